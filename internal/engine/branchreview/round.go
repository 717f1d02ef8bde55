package branchreview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/engine/attempt"
	"ralph/internal/engine/halt"
	"ralph/internal/engine/turn"
	"ralph/internal/file/excerpt"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/lazy"
	"ralph/internal/project"
	"ralph/internal/step"
)

// Limits on a round.
const (
	// maxFindings is how many are taken from one reading, maxText the bytes of each, and
	// maxTitle the characters of its task's title.
	maxFindings, maxText, maxTitle = 10, 3000, 100
	// maxAsks is how often a run has a step taken for the sake of one answer.
	maxAsks = 3
)

// round is one reading of a tip, with the confirmation of its findings.
type round struct {
	project *project.Project
	turns   *turn.Source
	chore   *attempt.Chore
	subject Subject
}

// confirmed returns the findings that two agents agree on.
func (r *round) confirmed(ctx context.Context) (confirmed []journal.Finding, err error) {
	read, err := r.ask(ctx, flow.Agent(step.BranchReview, step.ReadOnly), r.subject, func(s step.Result) bool {
		return s.Verdict == step.Approved || len(step.Findings(s.Message)) > 0
	})
	if err != nil {
		return nil, err
	}
	texts := step.Findings(read.Result.Message)
	if len(texts) > maxFindings {
		text := fmt.Sprintf("the review has %d findings, of which the first %d are taken up", len(texts), maxFindings)
		if err := r.chore.Record(journal.Notice{Text: text, Warning: true}); err != nil {
			return nil, err
		}
	}
	for i, text := range texts[:min(len(texts), maxFindings)] {
		call, about := flow.Agent(step.Confirm, step.ReadOnly), r.subject
		call.Template, call.Role, about.Finding = "finding", fmt.Sprint("finding ", i+1), excerpt.Of(text, maxText)
		answer, err := r.ask(ctx, call, about, func(s step.Result) bool { return s.Verdict != step.NoVerdict })
		if err != nil {
			return nil, err
		}
		if answer.Result.Verdict == step.Approved {
			confirmed = append(confirmed, journal.Finding{Title: titleOf(text, confirmed), Text: about.Finding})
		}
	}
	return confirmed, nil
}

// ask returns the run of a call that has given an answer in this round.
func (r *round) ask(
	ctx context.Context, call flow.Call, about Subject, answers func(step.Result) bool,
) (*journal.Step, error) {
	for before := len(r.runs(call)); ; {
		runs := r.runs(call)
		if last := runs.Last(); last != nil && last.Result.Outcome == agent.Finished && answers(last.Result) {
			return last, nil
		}
		if len(runs)-before >= maxAsks {
			return nil, halt.For(journal.ReasonFindings, "The review of the whole branch is not finished: "+
				"%s gave no answer, though asked three times. 'ralph review' goes on from here.", call.Label())
		}
		about.Again = len(runs) > 0
		call.Data, call.Agent = about, cmp.Or(r.project.Config.Steps[call.Name].Agent, r.project.Config.Reviewer)
		calls, err := turn.Ask(r.turns, r.chore.Key, func(t flow.Turn) (flow.Run, error) {
			return r.project.Flow.Prepare(t, flow.Run{call})
		})
		if err != nil {
			return nil, err
		}
		if err := r.chore.Perform(ctx, calls); err != nil {
			return nil, err
		}
	}
}

// runs returns those runs of a call on this tip that the agent ended by itself. Nobody
// answers a question here, so one counts as no answer.
func (r *round) runs(call flow.Call) flow.Steps {
	h := r.chore.History()
	return flow.Steps(h.Round().Steps).Like(call.Step).Where(func(s *journal.Step) bool {
		return s.From == h.Work.Snapshot && (s.Result.Settled() || s.Result.Question != "")
	})
}

// opening matches the first sentence or line of a text.
var opening = lazy.Compile(`^[#*\s]*(.*?)[*.:\s]*(?:[.!?]\**\s|\n|$)`)

// titleOf returns the title of a finding's task, which no earlier finding has.
func titleOf(text string, earlier []journal.Finding) string {
	title := flow.Line(opening().FindStringSubmatch(text)[1])
	if clipped := fmt.Sprintf("%.*s", maxTitle, title); clipped != title {
		title = strings.TrimSpace(clipped) + "…"
	}
	if title == "" || slices.ContainsFunc(earlier, func(f journal.Finding) bool { return f.Title == title }) {
		title = strings.TrimSpace(fmt.Sprintf("%s (finding %d)", title, len(earlier)+1))
	}
	return title
}
