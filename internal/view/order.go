package view

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/journal"
)

// Order is what a person asks for through a view.
type Order struct {
	// Verb is the name of the command that gives the same order.
	Verb string `json:"verb"`
	// Plan is the path of the plan that was shown, and ID names one of its tasks.
	Plan string `json:"plan"`
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Send gives an order. It returns once that is carried out, with what to tell
// the user.
type Send func(ctx context.Context, o Order) (said string, err error)

// Offer is a kind of order, as a view puts it to a person.
type Offer struct {
	Verb string
	// Label names it, and Effect says in a sentence what it does.
	Label, Effect string
	// Asks names the text that it takes, if any. Unless Optional, that cannot be empty.
	Asks     string
	Optional bool
	// OfTask is set for an order about one task.
	OfTask bool
}

// The orders that a view can give.
var (
	Answer = Offer{
		Verb: "answer", Label: "Answer", Asks: "Your answer", OfTask: true,
		Effect: "The task goes on with your answer in its prompt.",
	}
	Retry = Offer{
		Verb: "retry", Label: "Retry", Asks: "A hint, if you have one", Optional: true, OfTask: true,
		Effect: "The task gets fresh attempts, which build on its saved work.",
	}
	Skip = Offer{
		Verb: "skip", Label: "Skip", OfTask: true,
		Effect: "The task is passed over, and those that depend on it go ahead.",
	}
	Revise = Offer{
		Verb: "revise", Label: "Revise", Asks: "What to change", OfTask: true,
		Effect: "The task is reopened, and the change lands as a further commit.",
	}
	Undo = Offer{
		Verb: "undo", Label: "Undo", OfTask: true,
		Effect: "A new commit takes the task's code back, if the checks pass.",
	}
	Tell = Offer{
		Verb: "tell", Label: "Tell", Asks: "What agents should know",
		Effect: "Your words go into the prompt of every later step.",
	}
	Stop = Offer{Verb: "stop", Label: "Stop", Effect: "The run ends once its running steps have finished."}
)

// Offers returns the orders that suit a task as it stands.
func Offers(p *journal.Plan, t *journal.Task) []Offer {
	var offers []Offer
	switch phase := t.Phase(); {
	case t.Key == "": // the opening checks
	case phase == journal.PhaseWaiting:
		offers = []Offer{Answer, Skip}
	case phase == journal.PhaseBlocked:
		offers = []Offer{Retry, Skip}
	case t.Unfinished():
		offers = []Offer{Skip}
	case t.Skipped:
		offers = []Offer{Retry}
	case t.Landing != nil:
		offers = []Offer{Revise, Undo}
	}
	if p.Prompt { // a loop is one task, which cannot be passed over or taken back
		return slices.DeleteFunc(offers, func(o Offer) bool { return o != Answer && o != Retry })
	}
	return offers
}

// MaxOrderText bounds, in bytes, the text of an order.
const MaxOrderText = 16 << 10

// Vet refuses an order that is malformed. Whether it suits its task is for the
// one who carries it out to say.
func (o Order) Vet() error {
	offers := []Offer{Answer, Retry, Skip, Revise, Undo, Tell, Stop}
	i := slices.IndexFunc(offers, func(known Offer) bool { return known.Verb == o.Verb })
	if i < 0 {
		return fmt.Errorf("there is no order %q", o.Verb)
	}
	switch offer, blank := offers[i], strings.TrimSpace(o.Text) == ""; {
	case offer.OfTask && o.ID == "":
		return fmt.Errorf("%s needs a task", o.Verb)
	case !offer.OfTask && o.ID != "":
		return fmt.Errorf("%s takes no task", o.Verb)
	case offer.Asks == "" && o.Text != "":
		return fmt.Errorf("%s takes no text", o.Verb)
	case offer.Asks != "" && !offer.Optional && blank:
		return fmt.Errorf("%s needs some text", o.Verb)
	case len(o.Text) > MaxOrderText:
		return fmt.Errorf("the text is longer than %d KB; put it in a file, and name that", MaxOrderText>>10)
	case strings.ContainsRune(o.Text+o.ID, 0):
		return errors.New("the text holds a NUL character; remove it")
	default:
		return nil
	}
}
