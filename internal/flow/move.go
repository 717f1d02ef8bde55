package flow

import (
	"strings"

	"ralph/internal/journal"
	"ralph/internal/step"
)

// Move is what a flow wants done next: one of Run, Adopt, Reject, Revert, Land
// and Block.
type Move interface{ move() }

// Run asks for steps to be run, side by side if there are several. They must
// have the same effect.
type Run []Call

// Call is a step with the makings of its prompt.
type Call struct {
	step.Step
	// Template names the prompt: "implement" for implement.md.
	Template string
	// Data is the template's .Data.
	Data any
	// Notice, if it has a text, tells the user why the step is run.
	Notice journal.Notice
	// Word is the final message for which the user's word stands, when they move
	// the manual loop past the step.
	Word string
	// Prompt is filled in by the Driver.
	Prompt string
}

// Adopt records a step as finished without running it, because its result was
// found in the user's files.
type Adopt struct {
	Step   step.Step
	Result step.Result
}

// Reject ends the round.
type Reject journal.Rejected

// Revert takes the work back to what it was.
type Revert struct {
	To     step.Work
	Reason string
}

// Land asks for the work to be committed to the branch.
type Land struct {
	// Subject is the commit's, unless the user has configured one.
	Subject string
	// Proposed is set when the subject is the agent's, who can be asked for
	// another if a hook refuses it.
	Proposed bool
	// Partial leaves the task open, to go on from the new commit.
	Partial bool
	// Tally asks for the size of the whole commit to be recorded.
	Tally bool
	// Body and Remarks are filled in by the Driver.
	Body    string
	Remarks []journal.Remark
}

// Message returns the commit's whole message.
func (l Land) Message() string { return strings.TrimSpace(l.Subject + "\n\n" + l.Body) }

// Block gives the task up until a person has looked at it.
type Block struct{ Reason string }

func (Run) move()    {}
func (Adopt) move()  {}
func (Reject) move() {}
func (Revert) move() {}
func (Land) move()   {}
func (Block) move()  {}
