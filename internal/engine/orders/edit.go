package orders

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ralph/internal/control"
	"ralph/internal/engine/manual"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/suggest"
)

// add writes a new task into the plan.
func (t *Taker) add(ctx context.Context, o control.Order) (said string, err error) {
	if err := t.vetEdit(ctx); err != nil {
		return "", err
	}
	task := plan.NewTask{Title: o.Text, After: o.ID}
	for _, criterion := range o.Criteria {
		task.Criteria = append(task.Criteria, t.Project.Mask.Mask(criterion))
	}
	var added plan.Addition
	err = t.Store.Edit(ctx, func(p *plan.Plan) (_ *plan.Plan, err error) {
		added, err = p.Add(task)
		return added.Plan, err
	})
	if err != nil {
		return "", err
	}
	id := flow.Line(added.Task.ID)
	notice := journal.Notice{Text: "you added " + id + ": " + flow.Line(added.Task.Title)}
	return id + " is added to " + added.Plan.Path + ".", t.Log.Record(added.Task.Key, notice)
}

// revise reopens a task that is done, with what the user wants changed.
func (t *Taker) revise(ctx context.Context, o control.Order) (said string, err error) {
	if err := t.vetEdit(ctx); err != nil {
		return "", err
	}
	var task plan.Task
	commands := suggest.In(t.Log, o.From)
	err = t.Store.Edit(ctx, func(p *plan.Plan) (_ *plan.Plan, err error) {
		if task, err = lookUp(p, o.ID); err != nil {
			return nil, err
		}
		if err := vetRevision(task, t.Log.Task(task.Key), commands); err != nil {
			return nil, err
		}
		reopened, err := p.Reopen(task.Key)
		if err != nil {
			return nil, err
		}
		// Recorded first: a task that is open without the words would be done all over again.
		return reopened, t.Log.Record(task.Key, journal.Revised{Text: strings.TrimSpace(o.Text)})
	})
	return flow.Line(task.ID) + " is reopened for your change.", err
}

// vetRevision refuses a task that is neither done nor waiting to be revised.
func vetRevision(task plan.Task, h journal.Task, c suggest.Commands) error {
	id := flow.Line(task.ID)
	switch phase := h.Phase(); {
	case phase == journal.PhaseDone, phase == journal.PhasePending && len(h.Revising) > 0:
		return nil
	case phase == journal.PhaseRunning:
		return fmt.Errorf("%s is running; revise it once it has landed, or reach its next step with '%s'",
			id, c.Tell())
	default:
		return fmt.Errorf("%s is not done, so there is nothing to revise; '%s' gives it a hint",
			id, c.Retry(task.ID))
	}
}

// vetEdit returns why the plan's files in the checkout are not the ones to write to.
func (t *Taker) vetEdit(ctx context.Context) error {
	if t.Project.Plan.IsPrompt() {
		return fmt.Errorf("%s is a prompt, not a plan; edit it, or use 'ralph tell'", t.Project.Plan.Path)
	}
	if manual.Pending(t.Log, t.Branch.Name) != nil {
		return errors.New("'ralph step' has a task under way in your checkout; finish or skip that first")
	}
	if t.Live != nil && t.Live.InPlace {
		return errors.New("the live run works in your checkout, so the plan is in an agent's hands; " +
			"end it with 'ralph stop' first")
	}
	elsewhere, err := t.Project.Elsewhere(ctx, t.Branch.Name)
	if err != nil {
		return err
	}
	current, err := t.Project.Repo.Branch(ctx)
	if err != nil {
		return err
	}
	if len(elsewhere) > 0 || t.Live != nil && t.Live.Plan == t.Log.Plan() && current != t.Branch.Name {
		return NotCheckedOut(t.Branch.Name)
	}
	return nil
}

// NotCheckedOut is the refusal of an order that needs the plan as a branch has it.
func NotCheckedOut(branch string) error {
	return fmt.Errorf("the plan's branch is not checked out; run 'git switch %s' first", suggest.Word(branch))
}
