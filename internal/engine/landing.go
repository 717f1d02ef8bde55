package engine

import (
	"context"
	"errors"
	"maps"

	"ralph/internal/engine/land"
	"ralph/internal/journal"
)

// Land implements land.Candidate.
func (c *candidate) Land(abort context.Context) error {
	ctx := context.WithoutCancel(abort)
	slot, err := c.landingSlot(ctx)
	if err != nil {
		return err
	}
	l, err := c.draft(ctx)
	if err != nil {
		return err
	}
	if c.Flow.Profile().NoEmptyCommit && c.stacked.Empty() {
		return c.conclude(l)
	}
	if err := c.vetHooks(); err != nil {
		return err
	}
	if err := store(c.Journal.Dir, landingFile, l); err != nil {
		return err
	}
	commit, err := c.commit(abort, slot, l)
	if err == nil {
		err = c.advance(ctx, commit, l)
	}
	if errors.Is(err, land.ErrHalfDone) {
		return err // the next run takes it back
	}
	if c.history(c.key).Pending != nil && !errors.Is(err, land.ErrMoved) && c.holds(ctx, commit) {
		return err // it is on the branch; the next run finishes the bookkeeping
	}
	if err != nil {
		if undoErr := c.takeBack(l); undoErr != nil {
			return errors.Join(err, undoErr) // the next run takes it back
		}
	}
	return errors.Join(err, forgetLanding(c.Journal.Dir))
}

// conclude lands a task that has nothing to commit, not even a done mark.
func (c *candidate) conclude(l *landing) error {
	c.ledger.Lock()
	defer c.ledger.Unlock()
	c.ledger.plan, c.iterating = l.closed, false
	return c.record(c.key, journal.Landed{Commit: c.stacked.Base, Subject: l.move.Subject, Partial: l.move.Partial})
}

// holds reports whether the branch holds a commit, or may.
func (c *candidate) holds(ctx context.Context, commit string) bool {
	if commit == "" {
		return false
	}
	held, err := holds(ctx, c.Repo, c.branch.Ref, commit)
	return held || err != nil
}

// advance moves the branch to the task's commit, and brings the checkout's
// books up to date.
func (c *candidate) advance(ctx context.Context, commit string, l *landing) (err error) {
	c.ledger.Lock()
	defer c.ledger.Unlock()
	here := c.pool.Taken()
	if !here {
		if changed, err := c.reread(ctx); err != nil || changed || c.ledger.plan != l.was {
			return land.ErrMoved // drafting anew reports a plan that stays unreadable
		}
	}
	landed := journal.Landed{Commit: commit, Subject: c.mask.Mask(l.move.Subject), Partial: l.move.Partial, Remarks: l.move.Remarks}
	if l.move.Tally {
		if landed.Tally, err = c.tally(ctx, commit); err != nil {
			return err
		}
	}
	if err := c.record(c.key, journal.Committed{Landed: landed, Branch: c.branch.Name, Private: c.branch.PrivateRef()}); err != nil {
		return err
	}
	checkedOut, err := land.Advance(ctx, c.Repo, c.branch, c.stacked.Base, commit, l.Committed)
	if err != nil {
		_, pinErr := c.pin(ctx, c.key, c.work.Revision, commit)
		return errors.Join(err, pinErr)
	}
	c.codes.Store(commit, c.code)
	if !c.branch.Unborn(c.stacked.Base) {
		c.parents.Store(commit, c.stacked.Base)
	}
	c.ledger.plan = l.closed
	if log, ok := l.After[c.paths.Progress]; ok {
		c.ledger.progress = log
	}
	if !here && !checkedOut {
		// The user is on another branch, which only uncommitted files belong to.
		maps.DeleteFunc(l.After, func(name string, _ []byte) bool { _, committed := l.books[name]; return committed })
	}
	if err := l.settle(c.root, true); err != nil {
		return err
	}
	c.learn(l.checks)
	c.iterating = false
	return c.record(c.key, landed)
}

// tally measures the task's commit.
func (c *candidate) tally(ctx context.Context, commit string) (*journal.Tally, error) {
	diff, err := c.Repo.Diff(ctx, c.stacked.Base, commit)
	tally := &journal.Tally{Files: len(diff.Files)}
	for _, f := range diff.Files {
		tally.Added, tally.Removed = tally.Added+f.Added, tally.Removed+f.Removed
	}
	return tally, err
}
