// Package loop is the plain technique, with no plan: the same prompt in a fresh
// context, round after round. Each round that passes the checks is committed,
// until the agent claims that all is done.
package loop

import (
	"embed"
	"fmt"
	"path"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
)

//go:embed prompts
var embedded embed.FS

// causeIdle is a round that neither changed anything nor claimed the task.
const causeIdle journal.Cause = "no_change"

// Plan returns the plan whose one task is the prompt in a file.
func Plan(file, prompt string) *plan.Plan { return plan.Single(file, path.Base(file), prompt) }

// Flow is the loop. It runs on what Plan returns.
type Flow struct{}

var _ flow.Announcer = Flow{}

// Profile returns the flow's defaults. Every commit renews the attempts, so
// they bound the rounds in a row that commit nothing.
func (Flow) Profile() flow.Profile {
	return flow.Profile{
		Name: "loop", Agent: "claude", Attempts: 3, MaxIterations: 20, Prompts: flow.Prompts(embedded),
		SubjectOnly: true, NoEmptyCommit: true, Lenient: true, NoBlockerFile: true, BlockedMessage: stalled,
		SkipRefusal: "is a loop, with no other task to go on to; " +
			"'ralph stop' ends a live one, and a changed prompt starts afresh",
		RunningAdvice: "is running; edit it to steer the next round",
	}
}

func stalled(reason string) string {
	if !strings.HasPrefix(reason, flow.Impossible) {
		reason = "round after round has committed nothing. The last failed because " + reason
	}
	return "Stopped, since " + reason + ". Any work is saved, and the same command goes on from it."
}

// Paths names only the prompt, which is read anew for every round. What the
// prompt says of notes and lists is the agent's business.
func (Flow) Paths(p *plan.Plan) flow.Paths { return flow.Paths{Reads: []string{plan.Literal(p.Path)}} }

// Next runs a round, checks it and commits it.
func (Flow) Next(t flow.Turn) flow.Move { return flow.First(t, round, flow.Verify, review, land) }

// briefing is what the prompts are told besides the turn.
type briefing struct {
	Prompt string
	// Claimed is set when the agent says that all is done.
	Claimed bool
}

func brief(t flow.Turn) briefing {
	b := briefing{Prompt: t.Text(t.Plan.Path), Claimed: claimed(t)}
	if strings.TrimSpace(b.Prompt) == "" { // it is being saved, or is gone
		b.Prompt = t.Task.Body
	}
	return b
}

// claimed reports whether the newest round said that all is done. The claim of
// a resolve step is only that the round's work fits the branch again.
func claimed(t flow.Turn) bool {
	ran := t.Live().Named(step.Implement).Last()
	return ran != nil && ran.Result.Claimed
}

// round is met when the agent has finished with a change or a claim.
func round(t flow.Turn) flow.Move {
	if t.Resolving() {
		return nil
	}
	c := flow.Agent(step.Implement, step.Builds)
	c.Template, c.Data = "round", brief(t)
	if move := flow.Confirm(c)(t); move != nil {
		return move
	}
	switch ran := t.Round().Named(step.Implement).Last(); {
	case ran == nil:
		return flow.Run{c}
	case ran.Result.Outcome != agent.Finished:
		return flow.Unclaimed(ran)
	case !ran.Result.Claimed && t.Work().Empty():
		return flow.Reject{Cause: causeIdle, Reason: "the round made no change, and did not claim that all is done"}
	default:
		return nil
	}
}

// review is flow.ReviewIfNeeded, except that a prompt has no criteria, so that
// only the user's wish has every round reviewed, and that a claim needs no change
// of its own when it follows the loop's last commit.
func review(t flow.Turn) flow.Move {
	work, commits := t.Work(), t.History.Partials
	follows := len(commits) > 0 && commits[len(commits)-1].Commit == work.Base
	if !t.ReviewAsked && len(t.Findings()) == 0 && (follows || !work.Empty()) {
		return nil
	}
	c := flow.Agent(step.Review, step.ReadOnly)
	c.Template, c.Data = "round-review", brief(t)
	return flow.Approve(c)(t)
}

func land(t flow.Turn) flow.Move {
	if t.Work().Empty() && claimed(t) {
		return flow.Land{Subject: "nothing was left to do"}
	}
	move := flow.AsProposed(t, fmt.Sprintf("chore: round %d of %s", len(t.History.Partials)+1, flow.Line(t.Task.Title)))
	move.Partial = !claimed(t)
	return move
}

// Landmarks numbers the rounds, and prints the promise at the end.
func (Flow) Landmarks(e journal.Event, s *journal.State) []string {
	switch data := e.Data.(type) {
	case journal.IterationStarted:
		if limit := s.LastRun().MaxIterations; limit > 0 {
			return []string{"", fmt.Sprintf("=== Round %d of at most %d ===", data.Number, limit)}
		}
		return []string{"", fmt.Sprintf("=== Round %d ===", data.Number)}
	case journal.RunEnded:
		if data.Reason == journal.ReasonComplete {
			return []string{step.Complete}
		}
	}
	return nil
}
