package team

import (
	"maps"
	"path"
	"slices"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/file/excerpt"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/step"
)

const briefGlob = "design-brief-*.md"

// files names a story's working files.
type files struct {
	Review, Diff, Commit string
	// briefs is how the name of each of its briefs begins.
	briefs string
}

func filesOf(task plan.Task) files {
	id := flow.FileName(task.ID)
	return files{
		Review: "review-" + id + ".md", Diff: "retry-diff-" + id + ".md", Commit: ".ralph-commit-" + id,
		briefs: "design-brief-" + id + "-",
	}
}

func (f files) brief(role string) string { return f.briefs + slug(role) + ".md" }

var number = lazy.Compile(`[0-9].*`)

// Paths names the working files, the metrics and the archive.
func (Flow) Paths(p *plan.Plan) flow.Paths {
	paths := flow.Paths{Progress: flow.ProgressLog(p)}
	paths.Branch = path.Join(p.Dir, ".ralph_branch")
	paths.Reads = []string{briefGlob, metricsFile, agentsDir + "**/*.{md,MD}"}
	paths.Own = []string{
		briefGlob, "retry-diff-*.md", ".ralph-commit-*", metricsFile,
		path.Join(plan.Literal(p.Dir), "archive", "prd-*-????????_??????.*"),
	}
	// A project may have a review-guide.md of its own, so only names that look
	// like the plan's ids are Ralph's.
	reviews := map[string]bool{}
	for _, task := range p.Tasks {
		reviews["review-"+number().ReplaceAllString(flow.FileName(task.ID), "[0-9]*")+".md"] = true
	}
	paths.Own = append(paths.Own, slices.Sorted(maps.Keys(reviews))...)
	return paths
}

// briefsOnDisk returns the story's briefs in the checkout. Those of US-1-a are
// not those of US-1.
func briefsOnDisk(t flow.Turn) []string {
	own := filesOf(t.Task).briefs
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.Files)), func(file string) bool {
		return !strings.HasPrefix(file, own) || slices.ContainsFunc(t.Plan.Tasks, func(other plan.Task) bool {
			theirs := filesOf(other).briefs
			return len(theirs) > len(own) && strings.HasPrefix(file, theirs)
		})
	})
}

// brief is a designer's advice, and the file that holds it.
type brief struct{ File, Text string }

// maxBrief bounds what a prompt shows of a brief. Its file has the rest.
const maxBrief = 12 << 10

// Excerpt returns the brief cut to a size that suits a prompt.
func (b brief) Excerpt() string { return excerpt.Of(b.Text, maxBrief) }

// briefs returns the story's briefs: what each designer wrote in its file, or
// failing that its final message.
func briefs(t flow.Turn) []brief {
	var all []brief
	for _, s := range t.Live().Named(designStep) {
		for _, file := range s.Step.Outputs {
			text := s.Result.Files[file]
			if strings.TrimSpace(text) == "" {
				text = s.Result.Message + "\n"
			}
			if s.Result.Outcome == agent.Finished && strings.TrimSpace(text) != "" {
				all = append(all, brief{File: file, Text: text})
			}
		}
	}
	return all
}

// Working returns the briefs, the attempt's commit, and after a rejection its
// review and its diff.
func (Flow) Working(t flow.Turn) plan.Files {
	names := filesOf(t.Task)
	working := plan.Files{names.Review: nil, names.Diff: nil, names.Commit: nil}
	for _, file := range briefsOnDisk(t) {
		working[file] = nil
	}
	for _, role := range staffOf(t.Task).Design {
		working[names.brief(role)] = nil
	}
	for _, b := range briefs(t) {
		working[b.File] = []byte(b.Text)
	}
	if len(t.Live().Building()) > 0 {
		working[names.Commit] = []byte(t.Work().Commit + "\n")
	}
	// A reviewer starts without an earlier verdict in the file that is now its own.
	if retry := t.Retry(); retry != nil && t.Checked() == nil {
		working[names.Review], working[names.Diff] = []byte(findings(retry)), []byte(t.Diff)
	}
	return working
}

// Mirror keeps the metrics, and removes the working files of the stories that
// have left the plan, as one does that is split.
func (Flow) Mirror(t flow.Turn) plan.Files {
	files := plan.Files{}
	maps.Copy(files, measured(t))
	if t.Task.Key != "" {
		return files
	}
	for _, story := range t.State.Histories() {
		if _, listed := t.Plan.Lookup(story.ID); listed || story.Key == "" || len(story.Rounds) == 0 {
			continue
		}
		t.Task, t.History = plan.Task{Key: story.Key, ID: story.ID}, story
		for name := range (Flow{}).Working(t) {
			files[name] = nil
		}
	}
	return files
}

// findings returns a rejection as a review, whether or not a reviewer made it.
func findings(r *journal.Rejected) string {
	text := strings.TrimSpace(r.Feedback) + "\n"
	if strings.Contains(text, "Result: "+string(step.NeedsChanges)) {
		return text
	}
	return "Result: " + string(step.NeedsChanges) + "\n\nRejected because " + r.Reason + ".\n\n" + text
}

// Archive copies the previous plan and the progress log, which goes on.
func (Flow) Archive(t flow.Turn, prev flow.Previous) plan.Files {
	suffix := flow.FileName(strings.ReplaceAll(prev.Branch, "/", "-")) + t.Now.Format("-20060102_150405")
	archive := plan.Files{}
	if prev.Plan != nil {
		archive[path.Join(t.Plan.Dir, "archive", "prd-"+suffix+path.Ext(t.Plan.Path))] = prev.Plan
	}
	if log := t.Files[t.Paths.Progress]; log != nil {
		archive[path.Join(t.Plan.Dir, "archive", "progress-"+suffix+".txt")] = log
	}
	return archive
}
