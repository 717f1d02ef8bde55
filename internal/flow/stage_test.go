package flow

import (
	"cmp"
	"fmt"
	"testing"

	"ralph/internal/agent"
	"ralph/internal/check"
	"ralph/internal/journal"
	"ralph/internal/plan"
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
		Result: step.Result{
			Result: agent.Result{Outcome: outcome, Message: message}, Claimed: step.Claims(message, nil),
		},
	}
}

func checksRan(c step.Checked) journal.Step {
	s := ran(Call{Step: step.Step{Kind: step.Check, Name: step.Verify}}, agent.Finished, "")
	s.Result.Checks = []step.Checked{c}
	return s
}

// plainFlow has every shared stage.
type plainFlow struct{}

func (plainFlow) Profile() Profile       { return Profile{} }
func (plainFlow) Paths(*plan.Plan) Paths { return Paths{} }
func (plainFlow) Next(t Turn) Move {
	return First(t, Build(implement), Verify, Review(review), Polish(cleanup), Feature)
}

var driver, _ = NewDriver(plainFlow{}, plan.Files{"cleanup.md": []byte("Tidy up.")})

// turnAfter returns the turn of a task whose only round has had the given steps.
func turnAfter(steps ...journal.Step) Turn {
	task := plan.Task{Key: "A", ID: "A", Title: "Sort", Criteria: []string{"It sorts", "It is stable"}}
	t := Turn{
		Settings: Settings{Attempts: 3}, Plan: &plan.Plan{Tasks: []plan.Task{task}}, Task: task,
		State: &journal.Plan{}, History: &journal.Task{},
	}
	return t.then(steps...)
}

func (t Turn) then(steps ...journal.Step) Turn {
	for _, s := range steps {
		if s.Step.Name == step.Review {
			s.Step.Criteria = t.Criteria()
		}
		t = t.after(s.Step, driver.Judge(t.History, s.Step, s.Result))
	}
	return t
}

func describe(move Move) string {
	switch move := move.(type) {
	case Run:
		return "run " + cmp.Or(move[0].Template, move[0].Name)
	case Reject:
		return "reject " + string(move.Cause)
	case Revert:
		return fmt.Sprint("revert to ", move.To.Revision)
	case Land:
		return "land"
	case Block:
		return "block: " + move.Reason
	default:
		return fmt.Sprintf("%#v", move)
	}
}

// wantMove returns the driver's next move, which has to be the one described.
func wantMove(t *testing.T, turn Turn, want string) Move {
	t.Helper()
	move, err := driver.Decide(turn)
	if got := describe(move); err != nil || got != want {
		t.Fatalf("%s (%v), want %s", got, err, want)
	}
	return move
}

func TestStages(t *testing.T) {
	type steps = []journal.Step
	var (
		claimed   = ran(implement, agent.Finished, step.Done)
		green     = checksRan(step.Checked{Result: check.Result{Passed: true}})
		red       = checksRan(step.Checked{})
		approved  = ran(review, agent.Finished, "Result: APPROVED")
		undecided = ran(review, agent.Finished, "Looks good.")
		nearly    = ran(implement, agent.Finished, "It is `"+step.Done+"`.")
		gaveUp    = ran(implement, agent.Finished, "<blocked>No such API.</blocked>\n"+step.Done)
		halfMet   = ran(review, agent.Finished, "1. met: ran it\n2. not met: it swaps\nResult: APPROVED")
		tidied    = ran(cleanup, agent.Finished, "")
	)
	for name, tt := range map[string]struct {
		history steps
		want    string
	}{
		"nothing yet":             {nil, "run implement"},
		"no claim":                {steps{ran(implement, agent.Finished, "Done, I think.")}, "reject no_claim"},
		"nearly a claim":          {steps{nearly}, "run confirm"},
		"confirmed":               {steps{nearly, claimed}, "run check"},
		"nearly a claim twice":    {steps{nearly, nearly}, "reject no_claim"},
		"given up":                {steps{gaveUp}, "block: " + Impossible + ": No such API"},
		"a criterion not met":     {steps{claimed, green, halfMet}, "reject review"},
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
		t.Run(name, func(t *testing.T) { wantMove(t, turnAfter(tt.history...), tt.want) })
	}
}

func TestTakenBack(t *testing.T) {
	edited, added := step.Change{Path: "main.go"}, step.Change{Path: "new.go", New: true}
	scratch := step.Change{Path: "debug.log", New: true}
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
