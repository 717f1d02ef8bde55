package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/engine/attempt"
	"ralph/internal/engine/undo"
	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/workspace"
)

// Undo takes a task's code back while no run is live, and returns what to tell the user.
// It is no run itself, so the report still tells of the last.
func Undo(ctx context.Context, o Options, order control.Order) (said string, err error) {
	p := o.Project
	p.Repo.Patience = git.Patience{Limit: p.Config.Limits.Step, Abort: ctx.Done()}
	r := &run{}
	if r.records, err = recordsForOrder(ctx, p, o.Journal); err != nil {
		return "", err
	}
	task, err := r.undoable(ctx, order)
	if err != nil {
		return "", err
	}
	if r.unlock, err = r.branch.Lock(); err != nil {
		return "", err
	}
	defer r.unlock()
	var place project.Place
	if place.Sandboxed, _, err = project.Sandbox(p.Config); err != nil {
		return "", err
	}
	r.files.LeaveMirrors()
	if r.driver, err = r.records.driver(ctx, o, place); err != nil {
		return "", err
	}
	if err := errors.Join(p.Repo.CanCommit(ctx), r.resume(ctx, o.Journal)); err != nil {
		return "", err
	}
	if p.Config.OnRed == config.IgnoreRed { // finds the checks to excuse
		if err := r.driver.Baseline.Open(ctx); err != nil {
			return "", err
		}
	}
	return r.undoer(r.driver, order).Undo(ctx, task.Key, workspace.FirstSlot)
}

// undoable returns the task that an order names, or why it cannot be undone, as far as that is
// known without trying.
func (r records) undoable(ctx context.Context, o control.Order) (plan.Task, error) {
	if err := r.vetEdit(ctx); err != nil {
		return plan.Task{}, err
	}
	commands := r.commands(o.From)
	task, err := lookUp(r.store.Plan(), o.ID)
	if err != nil {
		return task, commands.Explain(err)
	}
	id := flow.Line(task.ID)
	switch h := r.log.Task(task.Key); {
	case h.Phase() == journal.PhaseRunning:
		return task, fmt.Errorf("%s is running; wait until it has ended, or skip it first", id)
	case len(h.Landings()) == 0 && h.Undone != nil:
		return task, fmt.Errorf("%s is undone already, by %.7s", id, h.Undone.Commit)
	case len(h.Landings()) == 0 && h.Phase() == journal.PhaseDone:
		return task, fmt.Errorf("%s is marked done, but no run in this checkout landed it; use 'git revert'", id)
	case len(h.Landings()) == 0:
		return task, fmt.Errorf("%s has not landed, so there is nothing to undo; '%s' passes over it",
			id, commands.Task("skip", task.ID))
	case slices.ContainsFunc(h.Landings(), func(l journal.Landing) bool { return l.NoCommit }):
		return task, fmt.Errorf("%s was done with --no-commit, so it has no commit; take it back yourself", id)
	}
	current, err := r.project.Repo.Branch(ctx)
	if err == nil && current != r.branch.Name {
		err = notCheckedOut(r.branch.Name)
	}
	return task, err
}

// undoer returns the part that undoes tasks through a driver's queue.
func (r records) undoer(d *attempt.Driver, o control.Order) *undo.Undoer {
	return &undo.Undoer{
		Project: r.project, Log: r.log, Store: r.store, Turns: r.turns, Files: r.files, Branch: r.branch,
		Jobs: d.Steps.Jobs, Lander: d.Landings.Lander, Room: d.Landings.Room, Commands: r.commands(o.From),
	}
}
