// Package control is how a person steers a run from outside it: by orders, which
// any process can send, and by the brake, which signals and keys press.
package control

import (
	"errors"
	"fmt"
	"strings"
)

// Order is something that a person tells Ralph to do.
type Order struct {
	Verb Verb `json:"verb"`
	// Plan is the path of the plan that is meant, from the root; "" is the run's.
	Plan string `json:"plan,omitempty"`
	// ID names a task, and Text is a hint or an answer.
	ID   string `json:"id,omitempty"`
	Text string `json:"text,omitempty"`
}

// Verb says what an Order asks for.
type Verb string

// The verbs, each a command of the same name.
const (
	Retry  Verb = "retry"
	Skip   Verb = "skip"
	Answer Verb = "answer"
	Stop   Verb = "stop"
)

// MaxText bounds the text of an order, which goes into prompts.
const MaxText = 64 << 10

// Validate returns what is wrong with an order, whatever the plan.
func (o Order) Validate() error {
	switch {
	case len(o.Text) > MaxText:
		return fmt.Errorf("the text is longer than %d KB; put the details in a file of the project, and name that", MaxText>>10)
	case o.Verb == Answer && strings.TrimSpace(o.Text) == "":
		return errors.New("the answer is empty; write it after the id, or pass over the task with 'ralph skip'")
	default:
		return nil
	}
}
