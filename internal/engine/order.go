package engine

import (
	"context"
	"errors"
	"slices"

	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/engine/orders"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/workspace"
)

// Obey carries out an order about a plan that no run is working on, and returns what to
// tell the user. For an undo, see Undo.
func Obey(ctx context.Context, p *project.Project, j *journal.Journal, o control.Order) (said string, err error) {
	r, err := recordsForOrder(ctx, p, j)
	if err != nil {
		return "", err
	}
	return r.orders(nil).Obey(ctx, o)
}

// Undo takes a task's code back while no run is live, and returns what to tell the user.
// It is no run itself, so the report still tells of the last.
func Undo(ctx context.Context, o Options, order control.Order) (said string, err error) {
	p := o.Project
	boundGit(ctx, p)
	r, err := recordsForOrder(ctx, p, o.Journal)
	if err != nil {
		return "", err
	}
	task, err := r.orders(nil).Undoable(ctx, order)
	if err != nil {
		return "", err
	}
	unlock, err := r.branch.Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	var place project.Place
	if place.Sandboxed, _, err = project.Sandbox(p.Config); err != nil {
		return "", err
	}
	r.files.LeaveMirrors()
	d, err := r.driver(ctx, o, place)
	if err != nil {
		return "", err
	}
	if err := errors.Join(p.Repo.CanCommit(ctx), r.resume(ctx, o.Journal, d)); err != nil {
		return "", err
	}
	if p.Config.OnRed == config.IgnoreRed { // finds the checks to excuse
		if err := d.Baseline.Open(ctx); err != nil {
			return "", err
		}
	}
	return r.undoer(d, order).Undo(ctx, task.Key, workspace.FirstSlot)
}

// recordsForOrder is openRecords without a run, which would have switched to the plan's
// branch. It refuses a version of the plan that lacks marks which are there: to record it
// would reopen those tasks.
func recordsForOrder(ctx context.Context, p *project.Project, j *journal.Journal) (records, error) {
	name, err := p.BranchName(ctx)
	if err != nil {
		return records{}, err
	}
	elsewhere, err := p.Elsewhere(ctx, name)
	if err != nil {
		return records{}, err
	}
	log := p.Log(j)
	unmarked := func(t plan.Task) bool { return t.Status != plan.Done && log.Task(t.Key).Landing != nil }
	if len(elsewhere) > 0 && slices.ContainsFunc(p.Plan.Tasks, unmarked) {
		return records{}, orders.NotCheckedOut(name)
	}
	return openRecords(ctx, p, j, workspace.NewBranch(p.Repo, name))
}
