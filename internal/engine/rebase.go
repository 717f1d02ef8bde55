package engine

import (
	"context"
	"errors"

	"ralph/internal/engine/halt"
	"ralph/internal/engine/rebase"
	"ralph/internal/journal"
)

// Rebase is Run for moving the branch onto another base. It starts no task.
func Rebase(ctx context.Context, o Options, request rebase.Request) (journal.RunEnded, error) {
	o.rebases = true
	return conduct(ctx, o, func(r *run) error {
		return newScheduler(o, r).chore(ctx, func(ctx context.Context) error { return r.rebaser().Onto(ctx, request) })
	})
}

func (r *run) rebaser() *rebase.Rebaser {
	return &rebase.Rebaser{Project: r.records.project, Branch: r.records.branch, Driver: r.driver}
}

// rejoin puts the tasks that the branch lacks on top of what the user has committed to
// it, unless cause forbids any further step. It returns the cause with what that adds.
func (r *run) rejoin(ctx context.Context, o Options, cause error) error {
	if !r.records.branch.Behind() || r.inPlace || halt.IsFailure(cause) || o.Brake.Stopped() {
		return cause
	}
	err := newScheduler(o, r).chore(ctx, r.rebaser().Rejoin)
	if cause != nil && err != nil && err.Error() == cause.Error() { // a limit has stopped both
		return cause
	}
	return errors.Join(cause, err)
}
