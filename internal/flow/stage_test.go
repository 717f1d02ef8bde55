package flow

import (
	"fmt"
	"testing"

	"ralph/internal/agent"
	"ralph/internal/check"
	"ralph/internal/journal"
	"ralph/internal/step"
)

var (
	implement = Agent(step.Implement, step.Builds)
	review    = Agent(step.Review, step.ReadOnly)
	cleanup   = Agent("cleanup", step.Polishes)
)

// ran returns a step that ended with an outcome and a final message.
func ran(c Call, outcome agent.Outcome, message string) journal.Step {
	return journal.Step{
		StepStarted: journal.StepStarted{Step: c.Step},
		Result:      step.Result{Result: agent.Result{Outcome: outcome, Message: message}, Claimed: step.Claims(message, nil)},
	}
}

func checksRan(c step.Checked) journal.Step {
	s := ran(Call{Step: step.Step{Kind: step.Check, Name: step.Verify}}, agent.Finished, "")
	s.Result.Checks = []step.Checked{c}
	return s
}

// turnAfter returns the turn of a task whose only round has had the given steps.
// Each that edits makes a new revision of the work.
func turnAfter(steps []journal.Step) Turn {
	history := &journal.Task{Rounds: []*journal.Round{{}}}
	for i, s := range steps {
		s.Before = history.Work
		history.Rounds[0].Steps = append(history.Rounds[0].Steps, &s)
		if s.Step.Effect != step.ReadOnly {
			history.Work.Revision = i + 1
		}
	}
	return Turn{History: history}
}

func describe(move Move) string {
	switch move := move.(type) {
	case Run:
		return "run " + move[0].Name
	case Reject:
		return "reject " + string(move.Cause)
	case Revert:
		return fmt.Sprint("revert to ", move.To.Revision)
	case Land:
		return "land"
	default:
		return fmt.Sprintf("%#v", move)
	}
}

func TestStages(t *testing.T) {
	type steps = []journal.Step
	var (
		claimed   = ran(implement, agent.Finished, step.Done)
		green     = checksRan(step.Checked{Result: check.Result{Passed: true}})
		red       = checksRan(step.Checked{})
		approved  = ran(review, agent.Finished, "Result: APPROVED")
		undecided = ran(review, agent.Finished, "Looks good.")
		tidied    = ran(cleanup, agent.Finished, "")
	)
	for name, tt := range map[string]struct {
		history steps
		want    string
	}{
		"nothing yet":             {nil, "run implement"},
		"no claim":                {steps{ran(implement, agent.Finished, "Done, I think.")}, "reject no_claim"},
		"out of time":             {steps{ran(implement, agent.TimedOut, "")}, "reject time_limit"},
		"usage limit":             {steps{ran(implement, agent.UsageLimit, "")}, "run implement"},
		"claimed":                 {steps{claimed}, "run check"},
		"red check":               {steps{claimed, red}, "reject check"},
		"excused check":           {steps{claimed, checksRan(step.Checked{Excused: true})}, "run review"},
		"changes asked":           {steps{claimed, green, ran(review, agent.Finished, "Result: NEEDS_CHANGES")}, "reject review"},
		"no verdict twice":        {steps{claimed, green, undecided, undecided}, "run review"},
		"no verdict three times":  {steps{claimed, green, undecided, undecided, undecided}, "reject review"},
		"a failed run's approval": {steps{claimed, green, ran(review, agent.Failed, "Result: APPROVED")}, "run review"},
		"built after approval":    {steps{claimed, green, approved, claimed}, "run check"},
		"approved":                {steps{claimed, green, approved}, "run cleanup"},
		"tidied":                  {steps{claimed, green, approved, tidied}, "run check"},
		"tidying turned red":      {steps{claimed, green, approved, tidied, red}, "revert to 1"},
		"tidying failed":          {steps{claimed, green, approved, ran(cleanup, agent.Failed, "")}, "revert to 1"},
		"all met":                 {steps{claimed, green, approved, tidied, green}, "land"},
	} {
		move := First(turnAfter(tt.history), Build(implement), Verify, Review(review), Polish(cleanup), Feature)
		if got := describe(move); got != tt.want {
			t.Errorf("%s: %s, want %s", name, got, tt.want)
		}
	}
}

func TestTakenBack(t *testing.T) {
	edited, added, scratch := step.Change{Path: "main.go"}, step.Change{Path: "new.go", New: true}, step.Change{Path: "debug.log", New: true}
	type changes = []step.Change
	for name, tt := range map[string]struct {
		approved, left changes
		want           string
	}{
		"all kept":             {changes{edited, added}, changes{added, edited, scratch}, ""},
		"scratch file removed": {changes{added, scratch}, changes{added}, ""},
		"edits stashed":        {changes{added, edited}, changes{added}, "main.go"},
		"all replaced":         {changes{added}, changes{scratch}, "new.go"},
		"nothing to lose":      {nil, nil, ""},
	} {
		if got := takenBack(step.Work{Changes: tt.left}, step.Work{Changes: tt.approved}); got != tt.want {
			t.Errorf("%s: %q, want %q", name, got, tt.want)
		}
	}
}
