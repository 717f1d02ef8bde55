package recovery

import (
	"context"

	"ralph/internal/engine/planstore"
	"ralph/internal/journal"
	"ralph/internal/workspace"
)

// landing asks whether the branch holds the commit that was about to land, and makes
// the checkout and the journal agree with the answer. The checkout is nil unless the
// run had it.
func (r recovery) landing(ctx context.Context, checkout *workspace.Checkout) error {
	change, err := planstore.LoadChange(r.journal.Dir)
	if err != nil || change == nil {
		return err
	}
	if err := r.settle(ctx, change, checkout); err != nil {
		return err
	}
	return planstore.ForgetChange(r.journal.Dir)
}

func (r recovery) settle(ctx context.Context, change *planstore.Change, checkout *workspace.Checkout) error {
	task := r.journal.Of(change.Plan).Task(change.Task)
	if task.Pending == nil {
		if task.Landing != nil || task.Work.Base == "" {
			return nil // it was recorded as landed
		}
		return r.takeBack(change, checkout) // the commit was not even made
	}
	pending := *task.Pending
	held, err := workspace.BranchOf(r.repo, pending.Branch, pending.Private).Holds(ctx, pending.Commit)
	if err != nil {
		return err
	}
	current, err := r.repo.Branch(ctx)
	if err != nil {
		return err
	}
	if held {
		// A run in place commits with HEAD detached.
		return r.finish(change, pending, checkout != nil && current == "" || current == pending.Branch)
	}
	if checkout == nil && current == pending.Branch && pending.Private == "" {
		// The fast-forward may have written some of its files.
		if err := workspace.Retreat(ctx, r.repo, pending.Commit, change.Committed, r.alive); err != nil {
			return err
		}
	}
	return r.takeBack(change, checkout)
}

// finish does the rest of a landing whose commit the branch holds.
func (r recovery) finish(change *planstore.Change, landed journal.Committed, onBranch bool) error {
	if err := change.Finish(r.root, onBranch); err != nil {
		return err
	}
	if onBranch && !landed.Partial { // the user may have edited the plan since
		if err := r.mark(change.Plan, change.Task, !landed.Undoes); err != nil {
			return err
		}
	}
	return r.journal.Append(change.Plan, change.Task, landed.Outcome())
}

// takeBack undoes the bookkeeping of a landing that did not happen. Only one in place
// had written it.
func (r recovery) takeBack(change *planstore.Change, checkout *workspace.Checkout) error {
	if checkout == nil {
		return nil
	}
	if _, err := change.TakeBack(r.root, func(name string) bool { return !checkout.Theirs(name) }); err != nil {
		return err
	}
	return r.mark(change.Plan, change.Task, false)
}
