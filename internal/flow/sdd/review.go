package sdd

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// taskFiles names the files in which a task is judged.
type taskFiles struct {
	stem, review, kpi string
	// misnamed is the review with one hyphen, as agents_loop.py asks for it.
	misnamed string
}

// reviewDir returns the folder of the reviews. Beside the files of another kind
// of plan they could be taken for tasks.
func reviewDir(p *plan.Plan) string {
	if p.Kind == plan.TaskFolder {
		return path.Dir(p.Tasks[0].File)
	}
	return path.Join(p.Dir, "reviews")
}

func filesOf(p *plan.Plan, t plan.Task) taskFiles {
	stem := flow.FileName(t.Key)
	base := path.Join(reviewDir(p), stem)
	return taskFiles{stem: stem, review: base + "--review.md", misnamed: base + "-review.md", kpi: base + "--kpi.json"}
}

func (f *Flow) reviewCall(t flow.Turn) flow.Call {
	c, files := f.call(t, step.Review, step.ReadOnly), filesOf(t.Plan, t.Task)
	c.Outputs = []string{files.review, files.misnamed, files.kpi}
	c.Criteria = t.Criteria()
	return c
}

func (f *Flow) review(t flow.Turn) flow.Move {
	move := flow.Review(f.reviewCall(t))(t)
	rejected, ok := move.(flow.Reject)
	if !ok {
		return move
	}
	last := t.SinceBuilt().Named(step.Review).Last()
	if file, _ := writtenReview(last); file != "" && last.Result.Verdict == step.NoVerdict {
		rejected.Reason += ": " + file + " has no review_status, or an unknown verdict beside it"
	}
	return rejected
}

// writtenReview returns the review file that a step wrote, if it wrote one.
func writtenReview(s *journal.Step) (file, text string) {
	for _, file := range s.Step.Outputs {
		if text, ok := s.Result.Files[file]; ok && strings.HasSuffix(file, ".md") {
			return file, text
		}
	}
	return "", ""
}

// Ruling reads a review: the verdict of its final message, else of its file.
func (*Flow) Ruling(s *journal.Step) flow.Ruling {
	_, text := writtenReview(s)
	verdict := cmp.Or(step.VerdictIn(s.Result.Message), step.VerdictInReport(s.Result.Message, text))
	return flow.Ruling{Verdict: verdict, Texts: []string{s.Result.Message, text}}
}

// verdictIn returns the verdict of a review file.
func verdictIn(text string) step.Verdict { return step.VerdictInReport("", text) }

// reviewFile returns the file that records a review: the reviewer's own if that
// gives the verdict which counts, and otherwise one made from its words.
func reviewFile(task plan.Task, s *journal.Step) []byte {
	verdict := s.Result.Verdict
	_, text := writtenReview(s)
	if verdictIn(text) == verdict {
		return []byte(text)
	}
	status := "FAILED"
	if verdict == step.Approved {
		status = "PASSED"
	}
	body := strings.TrimSpace(s.Result.Message)
	if text != "" {
		body += "\n\nThe reviewer's own file read:\n\n" + flow.Quote(text)
	}
	// A formatter leaves fenced words as they are.
	return fmt.Appendf(nil, "---\nreview_status: %s\n---\n\n# Review of %s: %s\n\n%s\n",
		status, flow.Line(task.ID), flow.Line(task.Title), flow.Fence(body))
}
