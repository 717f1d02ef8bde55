// Package orders carries out what the user asks about a plan and its tasks, or says why
// that cannot be done. It is the same whether or not a run is live.
package orders

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/control"
	"ralph/internal/engine/planstore"
	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/suggest"
	"ralph/internal/workspace"
)

// Taker takes the orders about one plan.
type Taker struct {
	Project *project.Project
	Log     journal.Log
	Branch  *workspace.Branch
	Store   *planstore.Store
	Files   *turn.Files
	// Live is the run that passes the orders on, as it started; nil if there is none.
	Live *journal.Run
}

// Obey carries out an order that needs no step, and returns what to tell the user.
func (t *Taker) Obey(ctx context.Context, o control.Order) (said string, err error) {
	commands := suggest.In(t.Log, o.From)
	defer func() { err = commands.Explain(err) }()
	o.Text = t.Project.Mask.Mask(o.Text)
	switch o.Verb {
	case control.Tell:
		return t.tell(o)
	case control.Add:
		return t.add(ctx, o)
	case control.Revise:
		return t.revise(ctx, o)
	}
	p := t.Store.Plan()
	task, err := lookUp(p, o.ID)
	if err != nil {
		return "", err
	}
	event, err := interpret(o, p.Path, task, t.Log.Task(task.Key), t.Project.Flow.Profile(), commands)
	if err != nil {
		return "", err
	}
	outcomes := map[control.Verb]string{
		control.Retry: "has fresh attempts", control.Skip: "is skipped", control.Answer: "has your answer",
	}
	return flow.Line(task.ID) + " " + outcomes[o.Verb] + ".", t.Files.Unblock(task.Key, event)
}

func lookUp(p *plan.Plan, id string) (plan.Task, error) {
	task, ok := p.Lookup(id)
	if !ok {
		return task, p.NoTask(id)
	}
	return task, nil
}

// tell keeps the user's words for every later prompt.
func (t *Taker) tell(o control.Order) (said string, err error) {
	var earlier []string
	if !o.Clear {
		t.Log.View(func(_ *journal.State, p *journal.Plan) { earlier = slices.Clone(p.Told) })
	}
	text := strings.TrimSpace(o.Text)
	switch {
	case text == "":
		return "What you told agents is withdrawn.", t.Log.Record("", journal.Told{Clear: true})
	case slices.Contains(earlier, text):
		return "Every later step is told that already.", nil
	case len(strings.Join(earlier, ""))+len(text) > control.MaxText:
		return "", fmt.Errorf("with what you said before, that is more than %d KB for every prompt; "+
			"add --clear to put it in the place of the rest", control.MaxText>>10)
	default:
		return "Every later step is told.", t.Log.Record("", journal.Told{Text: text, Clear: o.Clear})
	}
}

// interpret returns the event that an order about a task of the plan at path comes to.
func interpret(
	o control.Order, path string, task plan.Task, h journal.Task, profile flow.Profile, c suggest.Commands,
) (journal.Payload, error) {
	id := flow.Line(task.ID)
	switch phase := h.Phase(); {
	case phase == journal.PhaseDone:
		return nil, fmt.Errorf("%s is done; '%s' has it changed, and '%s' takes it back",
			id, c.Revise(task.ID), c.Task("undo", task.ID))
	case o.Verb == control.Skip && profile.SkipRefusal != "":
		return nil, fmt.Errorf("%s %s", path, profile.SkipRefusal)
	case o.Verb == control.Skip:
		return journal.Skipped{Fingerprint: task.Fingerprint()}, nil
	case o.Verb == control.Answer && phase != journal.PhaseWaiting:
		return nil, fmt.Errorf("%s has asked no question; '%s' gives it a hint", id, c.Retry(task.ID))
	case o.Verb == control.Answer:
		return journal.Answered{Text: o.Text}, nil
	case phase == journal.PhaseRunning && profile.RunningAdvice != "":
		return nil, fmt.Errorf("%s %s", path, profile.RunningAdvice)
	case phase == journal.PhaseRunning:
		return nil, fmt.Errorf("%s is running; wait until it has ended, or skip it first", id)
	case h.SetAside():
		return nil, fmt.Errorf("%s is set aside in the plan; '%s' does it", id, c.RunTask(task.ID))
	case phase == journal.PhaseSkipped && !h.Skipped:
		return nil, fmt.Errorf("%s is cancelled in the plan; change its status there", id)
	default:
		return journal.Reopened{Hint: o.Text}, nil
	}
}
