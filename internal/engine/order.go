package engine

import (
	"context"
	"fmt"

	"ralph/internal/flow"
	"ralph/internal/journal"
)

// Order is something that a person tells Ralph to do, from any terminal.
type Order struct {
	Verb Verb `json:"verb"`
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

// Obey carries out an order about a task while no run is live.
func (e *Engine) Obey(ctx context.Context, o Order) error {
	if err := e.open(ctx); err != nil {
		return err
	}
	key, event, err := e.interpret(o)
	if err != nil {
		return err
	}
	return e.carryOut(key, event)
}

// interpret returns the task that an order is about, and the event that it comes to.
func (e *Engine) interpret(o Order) (key string, event journal.Payload, err error) {
	p, _ := e.books()
	task, ok := p.Lookup(o.ID)
	if !ok {
		return "", nil, fmt.Errorf("%s has no task %q; 'ralph status' lists the ids", p.Path, o.ID)
	}
	h, text := e.history(task.Key), e.mask.Mask(o.Text)
	profile := e.Flow.Profile()
	switch phase := h.Phase(); {
	case phase == journal.PhaseDone:
		err = fmt.Errorf("%s is done; to have it done again, clear its mark in the plan", flow.Line(task.ID))
	case o.Verb == Skip && profile.SkipRefusal != "":
		err = fmt.Errorf("%s %s", p.Path, profile.SkipRefusal)
	case o.Verb == Skip:
		event = journal.Skipped{}
	case o.Verb == Answer && phase != journal.PhaseWaiting:
		err = fmt.Errorf("%s has asked no question; 'ralph retry %s --hint TEXT' gives it a hint", flow.Line(task.ID), flow.ShellWord(task.ID))
	case o.Verb == Answer:
		event = journal.Answered{Text: text}
	case phase == journal.PhaseRunning && profile.RunningAdvice != "":
		err = fmt.Errorf("%s %s", p.Path, profile.RunningAdvice)
	case phase == journal.PhaseRunning:
		err = fmt.Errorf("%s is running; wait until it has ended, or skip it first", flow.Line(task.ID))
	case h.SetAside():
		err = fmt.Errorf("%s is set aside in the plan; 'ralph run --task %s' does it", flow.Line(task.ID), flow.ShellWord(task.ID))
	case phase == journal.PhaseSkipped && !h.Skipped:
		err = fmt.Errorf("%s is cancelled in the plan; change its status there", flow.Line(task.ID))
	default:
		event = journal.Reopened{Hint: text}
	}
	return task.Key, event, err
}

// carryOut records an order's event. The blocker file is rewritten only if the
// task is in it, since the file may be another tool's.
func (e *Engine) carryOut(key string, event journal.Payload) error {
	file, err := e.root.File(flow.BlockerFile)
	if err != nil {
		return err
	}
	p, _ := e.books()
	if named, _ := flow.BlockedTask(file, p); file != nil && (e.history(key).Block != nil || named.Key == key) {
		return e.amend(key, event)
	}
	return e.record(key, event)
}
