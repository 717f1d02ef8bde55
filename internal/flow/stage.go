package flow

import (
	"fmt"
	"slices"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/check"
	"ralph/internal/file/excerpt"
	"ralph/internal/journal"
	"ralph/internal/step"
)

// Stage is one condition on the way to landing. It returns the move that the
// condition calls for, or nil once the history meets it.
type Stage func(Turn) Move

// First returns the move of the first stage that has one. A flow's Next is
// usually a single call of it that ends in a stage which lands.
func First(t Turn, stages ...Stage) Move {
	for _, stage := range stages {
		if move := stage(t); move != nil {
			return move
		}
	}
	return nil
}

// Agent returns a call of an agent step whose prompt has the step's name.
func Agent(name string, effect step.Effect) Call {
	return Call{Step: step.Step{Kind: step.Agent, Name: name, Effect: effect}, Template: name}
}

// Build is met when the call has run in this round and claimed the task.
func Build(c Call) Stage {
	return func(t Turn) Move {
		if t.Resolving() && c.Name != step.Resolve {
			return nil
		}
		switch ran := t.Round().Like(c.Step).Last(); {
		case ran == nil:
			return Run{c}
		case ran.Result.Claimed:
			return nil
		default:
			return First(t, Confirm(c), func(Turn) Move { return Unclaimed(ran) })
		}
	}
}

// Confirm is met unless the call's only run in this round came near to a claim.
// That is no claim, but too likely a slip to cost an attempt: the agent is asked.
func Confirm(c Call) Stage {
	return func(t Turn) Move {
		runs := t.Round().Like(c.Step)
		if len(runs) != 1 {
			return nil
		}
		r := runs[0].Result
		if r.Claimed || r.Outcome != agent.Finished || !step.NearlyClaims(r.Message, c.Phrases) {
			return nil
		}
		again := c
		again.Template = "confirm"
		again.Notice.Text = "the claim was not on a line of its own, so the agent is asked to confirm it"
		return Run{again}
	}
}

// lastWords bounds what a rejection quotes of an agent's final message.
const lastWords = 4 << 10

// Unclaimed returns the rejection of a step that should have claimed the task.
func Unclaimed(s *journal.Step) Reject {
	r := Reject{Cause: journal.CauseNoClaim, Feedback: excerpt.Of(s.Result.Message, lastWords)}
	switch s.Result.Outcome {
	case agent.TimedOut:
		r.Cause, r.Reason = journal.CauseTimeLimit, "the agent ran out of time"
	case agent.ContextOverflow:
		r.Reason = "the agent ran out of context"
	case agent.Failed:
		r.Reason = "the agent failed"
	default:
		r.Reason = "the agent ended without claiming the task"
		if mentionsClaim(s) {
			r.Reason += " on a line of its own"
		}
	}
	if s.Result.Detail != "" {
		r.Reason += ": " + Line(s.Result.Detail)
	}
	return r
}

// mentionsClaim reports whether a claim's words are anywhere in a step's message.
func mentionsClaim(s *journal.Step) bool {
	said := func(phrase string) bool { return strings.Contains(s.Result.Message, phrase) }
	return said(step.Done) || said(step.Complete) || slices.ContainsFunc(s.Step.Phrases, said)
}

// markersLeft opens the reason for rejecting work that holds conflict markers.
const markersLeft = "conflict markers are left in "

// Verify is met when the checks have passed on the work, and it comes with
// the screenshot that its task may ask for.
func Verify(t Turn) Move {
	work := t.Work()
	if len(work.Conflicts) > 0 {
		return Reject{Cause: journal.CauseConflict, Reason: markersLeft + strings.Join(work.Conflicts, ", ")}
	}
	if len(work.Leaks) > 0 {
		return Reject{Cause: journal.CauseSecret, Reason: work.Leaks.Reason(), Feedback: work.Leaks.Feedback()}
	}
	if len(work.Refused) > 0 {
		return refused(work.Refused)
	}
	checked := t.SinceBuilt().Checking()
	switch {
	case len(checked) == 0:
		return Run{{Step: t.CheckStep(step.Verify)}}
	case len(checked[0].Result.Red()) > 0:
		return Red(journal.CauseCheck, checked[0].Result)
	case t.NeedsEvidence() && len(t.Evidence()) == 0:
		return Reject{
			Cause:  journal.CauseEvidence,
			Reason: "the task asks for a look in a browser, and this attempt has no screenshot",
			Feedback: "Save a screenshot of the working page in the folder that $RALPH_EVIDENCE_DIR names. " +
				"It must be a real image, such as a PNG.",
		}
	default:
		return nil
	}
}

// refused returns the rejection of work with files that git would not take.
func refused(files []step.Refusal) Reject {
	r := Reject{Cause: journal.CauseRefused, Reason: "git cannot commit " + Line(files[0].Path)}
	for _, f := range files {
		r.Feedback += f.Path + ": " + f.Why + "\n"
	}
	r.Feedback += "Change, rename or remove each of these files."
	return r
}

// CheckStep returns a step that runs the task's checks.
func (t Turn) CheckStep(name string) step.Step {
	return step.Step{
		Kind: step.Check, Name: name,
		Checks: t.AllChecks(), Detect: t.Detect, Excused: t.Excused, Lenient: t.Lenient,
		Proven: name == step.Merged && t.Proof() != nil,
		Browse: t.NeedsEvidence() && t.ServesApp,
	}
}

// Red returns the rejection for a check step that failed.
func Red(cause journal.Cause, r step.Result) Reject {
	var reasons, outputs []string
	for _, c := range r.Red() {
		reason := Failure(c.Result)
		reasons = append(reasons, reason)
		outputs = append(outputs, fmt.Sprintf("$ %s\n%s\n(%s)", c.Run, strings.TrimRight(c.Output, "\n"), reason))
	}
	return Reject{Cause: cause, Reason: strings.Join(reasons, "; "), Feedback: strings.Join(outputs, "\n\n")}
}

// Failure says in a few words how a check failed.
func Failure(c check.Result) string {
	if c.TimedOut {
		return fmt.Sprintf("check %q ran out of time", c.Name)
	}
	return strings.TrimSuffix(fmt.Sprintf("check %q exited %d: %s", c.Name, c.ExitCode, c.Fault), ": ")
}

// Polish is met when each call has run once on the approved work. What they
// change stays only if that work is still there, the checks still pass and the
// guard finds nothing new.
func Polish(calls ...Call) Stage {
	return func(t Turn) Move {
		since := t.SinceBuilt()
		for _, c := range calls {
			if len(since.Like(c.Step)) == 0 {
				return Run{c}
			}
		}
		polished := since.Where(func(s *journal.Step) bool { return s.Step.Effect == step.Polishes })
		if len(polished) == 0 || polished[0].Before.Revision == t.Work().Revision {
			return nil
		}
		approved := polished[0].Before
		drop := func(fault string) Move {
			return Revert{To: approved, Reason: "the tidying after the review is dropped: " + fault}
		}
		if fault := polishFault(t.Work(), approved, polished); fault != "" {
			return drop(fault)
		}
		checked := t.Checked()
		if checked == nil {
			return Run{{Step: t.CheckStep(step.Verify)}}
		}
		if len(checked.Result.Red()) > 0 {
			return drop(Red(journal.CauseCheck, checked.Result).Reason)
		}
		if fresh := added(checked.Result.Proof.Concerns(), t.Findings()); len(fresh) > 0 {
			return drop(fresh[0].String())
		}
		return nil
	}
}

func polishFault(work, approved step.Work, steps Steps) string {
	for _, s := range steps {
		if len(s.Undone) > 0 {
			return "it changed " + strings.Join(s.Undone, ", ")
		}
		if s.Result.Outcome != agent.Finished {
			return s.Step.Label() + " did not finish"
		}
	}
	if lost := takenBack(work, approved); lost != "" {
		return "it undid the approved change to " + lost
	}
	if fresh := added(work.Findings, approved.Findings); len(fresh) > 0 {
		return fresh[0].String()
	}
	if len(work.Leaks) > 0 {
		return work.Leaks.Reason()
	}
	return ""
}

// takenBack returns a file whose approved change the work no longer holds. Some
// new files may go, since removing scratch files is part of tidying.
func takenBack(work, approved step.Work) string {
	gone := slices.DeleteFunc(slices.Clone(approved.Changes), func(c step.Change) bool { return work.Touches(c.Path) })
	for _, c := range gone {
		if !c.New || len(gone) == len(approved.Changes) {
			return c.Path
		}
	}
	return ""
}

// Feature lands the work as "feat: ID - Title".
func Feature(t Turn) Move { return Land{Subject: t.Subject("feat: {id} - {title}")} }
