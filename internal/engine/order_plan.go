package engine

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
func (r records) add(ctx context.Context, o control.Order) (said string, err error) {
	if err := r.vetEdit(ctx); err != nil {
		return "", err
	}
	task := plan.NewTask{Title: o.Text, After: o.ID}
	for _, criterion := range o.Criteria {
		task.Criteria = append(task.Criteria, r.project.Mask.Mask(criterion))
	}
	var added plan.Addition
	err = r.store.Edit(ctx, func(p *plan.Plan) (_ *plan.Plan, err error) {
		added, err = p.Add(task)
		return added.Plan, err
	})
	if err != nil {
		return "", err
	}
	id := flow.Line(added.Task.ID)
	notice := journal.Notice{Text: "you added " + id + ": " + flow.Line(added.Task.Title)}
	return id + " is added to " + added.Plan.Path + ".", r.log.Record(added.Task.Key, notice)
}

// revise reopens a task that is done, with what the user wants changed.
func (r records) revise(ctx context.Context, o control.Order) (said string, err error) {
	if err := r.vetEdit(ctx); err != nil {
		return "", err
	}
	var task plan.Task
	commands := r.commands(o.From)
	err = r.store.Edit(ctx, func(p *plan.Plan) (_ *plan.Plan, err error) {
		if task, err = lookUp(p, o.ID); err != nil {
			return nil, err
		}
		if err := vetRevision(task, r.log.Task(task.Key), commands); err != nil {
			return nil, err
		}
		reopened, err := p.Reopen(task.Key)
		if err != nil {
			return nil, err
		}
		// Recorded first: a task that is open without the words would be done all over again.
		return reopened, r.log.Record(task.Key, journal.Revised{Text: strings.TrimSpace(o.Text)})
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
func (r records) vetEdit(ctx context.Context) error {
	if r.project.Plan.IsPrompt() {
		return fmt.Errorf("%s is a prompt, not a plan; edit it, or use 'ralph tell'", r.project.Plan.Path)
	}
	if manual.Pending(r.log, r.branch.Name) != nil {
		return errors.New("'ralph step' has a task under way in your checkout; finish or skip that first")
	}
	if r.live != nil && r.live.InPlace {
		return errors.New("the live run works in your checkout, so the plan is in an agent's hands; " +
			"end it with 'ralph stop' first")
	}
	elsewhere, err := r.project.Elsewhere(ctx, r.branch.Name)
	if err != nil {
		return err
	}
	current, err := r.project.Repo.Branch(ctx)
	if err != nil {
		return err
	}
	if len(elsewhere) > 0 || r.live != nil && r.live.Plan == r.log.Plan() && current != r.branch.Name {
		return notCheckedOut(r.branch.Name)
	}
	return nil
}

func notCheckedOut(branch string) error {
	return fmt.Errorf("the plan's branch is not checked out; run 'git switch %s' first", suggest.Word(branch))
}
