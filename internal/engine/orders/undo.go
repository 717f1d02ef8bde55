package orders

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/control"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/suggest"
)

// Undoable returns the task that an order names, or why it cannot be undone, as far as that is
// known without trying.
func (t *Taker) Undoable(ctx context.Context, o control.Order) (plan.Task, error) {
	if err := t.vetEdit(ctx); err != nil {
		return plan.Task{}, err
	}
	commands := suggest.In(t.Log, o.From)
	task, err := lookUp(t.Store.Plan(), o.ID)
	if err != nil {
		return task, commands.Explain(err)
	}
	id := flow.Line(task.ID)
	switch h := t.Log.Task(task.Key); {
	case h.Phase() == journal.PhaseRunning:
		return task, fmt.Errorf("%s is running; wait until it has ended, or skip it first", id)
	case len(h.Landings()) == 0 && h.Phase() == journal.PhaseDone:
		return task, fmt.Errorf("%s is marked done, but no run in this checkout landed it; use 'git revert'", id)
	case len(h.Landings()) == 0 && h.Undone != nil:
		return task, fmt.Errorf("%s is undone already; '%s' reopens it", id, commands.Task("retry", task.ID))
	case len(h.Landings()) == 0:
		return task, fmt.Errorf("%s has not landed, so there is nothing to undo; '%s' passes over it",
			id, commands.Task("skip", task.ID))
	case slices.ContainsFunc(h.Landings(), func(l journal.Landing) bool { return l.NoCommit }):
		return task, fmt.Errorf("%s was done with --no-commit, so it has no commit; take it back yourself", id)
	}
	return task, t.vetBranch(ctx)
}

// vetBranch refuses an order that makes a commit, unless the plan's branch is checked out.
func (t *Taker) vetBranch(ctx context.Context) error {
	repo, name := t.Project.Repo, t.Branch.Name
	if current, err := repo.Branch(ctx); err != nil || current == name {
		return err
	}
	tip, err := repo.Resolve(ctx, t.Branch.Ref)
	if err != nil {
		return err
	}
	if tip == "" {
		return fmt.Errorf("the plan's branch is gone; run 'git switch -c %s' first, to make it anew from here",
			suggest.Word(name))
	}
	return NotCheckedOut(name)
}
