// Package control is how a person steers a run from outside it: by orders, which
// any process can send, and by the brake, which signals and keys press.
package control

import (
	"errors"
	"fmt"
	"strings"

	"ralph/internal/suggest"
)

// Order is something that a person tells Ralph to do.
type Order struct {
	Verb Verb `json:"verb"`
	// Plan is the path of the plan that is meant, from the root; "" is the run's.
	Plan string `json:"plan,omitempty"`
	// ID names a task: for Add, one that the new task has to follow.
	ID string `json:"id,omitempty"`
	// Text is the user's words: for Add, the title.
	Text string `json:"text,omitempty"`
	// Criteria are those of a task to Add.
	Criteria []string `json:"criteria,omitempty"`
	// Clear has Tell withdraw what was said before.
	Clear bool `json:"clear,omitempty"`
	// From is where the person is, for the commands that a reply suggests.
	From suggest.Place `json:"from,omitzero"`
}

// Verb says what an Order asks for.
type Verb string

// The verbs, each a command of the same name.
const (
	Retry  Verb = "retry"
	Skip   Verb = "skip"
	Answer Verb = "answer"
	Tell   Verb = "tell"
	Add    Verb = "add"
	Revise Verb = "revise"
	Undo   Verb = "undo"
	Stop   Verb = "stop"
)

// MaxText bounds the text of an order, which goes into prompts.
const MaxText = 64 << 10

// Validate returns what is wrong with an order, whatever the plan.
func (o Order) Validate() error {
	switch blank := strings.TrimSpace(o.Text) == ""; {
	case len(o.Text) > MaxText:
		return fmt.Errorf("the text is longer than %d KB; put the details in a file of the project, and name that",
			MaxText>>10)
	case blank && o.Verb == Answer:
		return errors.New("the answer is empty; write it after the id, or skip the task")
	case blank && o.Verb == Revise:
		return errors.New("the text is empty; write after the id what is to change")
	case blank && o.Verb == Tell && !o.Clear:
		return errors.New("the text is empty; write what agents should know, or withdraw what you said with --clear")
	default:
		return nil
	}
}

// Failure is the error for a sound order that the work itself stands against, as when a
// check fails. Nothing has changed.
type Failure string

func (f Failure) Error() string { return string(f) }
