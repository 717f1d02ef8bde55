package workspace

import (
	"context"
	"errors"
	"slices"

	"ralph/internal/git"
	"ralph/internal/step"
)

// AttemptMessage is the message of a snapshot's commit.
const AttemptMessage = "Attempt saved by Ralph"

// ErrSwitched reports that the user checked out something else during a step.
// The checkout is theirs again, as it is.
var ErrSwitched = errors.New("the checkout was switched to another branch during a step, or into a rebase, so Ralph has left it alone; what the agent had changed is still in it, uncommitted")

// Capture returns what the slot holds now as one commit, whatever the step did
// with git. The branch is left without any commit of the agent's.
func (s *Slot) Capture(ctx context.Context) (step.Product, error) {
	var p step.Product
	if err := s.reclaim(ctx); err != nil {
		return p, err
	}
	status, err := s.repo.Status(ctx, s.editing)
	if err != nil {
		return p, err
	}
	if s.editing {
		p.Ignored = s.ignoredSources(status)
	} else {
		_, rewritten := s.rewritten(status)
		p.Rewritten = slices.Concat(s.rewound, rewritten)
	}
	s.editing, s.rewound = false, nil
	if s.isAt(status) {
		p.Snapshot, err = s.snapshot(ctx, status, s.shown.Base)
	} else {
		p.Snapshot, p.Message, err = s.repair(ctx, status)
	}
	if err != nil {
		return p, err
	}
	s.dirty, p.Unchanged = false, p.Snapshot == s.shown || p.Empty() && s.shown.Empty()
	if s.InPlace() {
		p.Tampered, p.Warnings, err = s.checkout.aside.restore()
	}
	p.Warnings, s.warnings = append(s.warnings, p.Warnings...), nil
	err = errors.Join(err, s.saveSubmodules(ctx, &p))
	return p, err
}

// reclaim makes the slot one that git can work in after a step, unless the user
// is in the middle of a rebase there.
func (s *Slot) reclaim(ctx context.Context) error {
	if !s.InPlace() {
		if err := errors.Join(s.relink(ctx), s.retie()); err != nil {
			return err
		}
	} else if s.repo.HalfDone() == "rebase" {
		moves, err := s.repo.MovesSince(ctx, "HEAD", "")
		if err != nil {
			return err
		}
		if starts := slices.DeleteFunc(moves, func(m git.Move) bool { return !m.StartsRebase() }); len(starts) > 0 && !starts[len(starts)-1].ByAgent() {
			return errors.Join(ErrSwitched, s.checkout.abandon())
		}
	}
	return s.repo.Quit(ctx)
}

// isAt reports whether HEAD is where Ralph left it.
func (s *Slot) isAt(status git.Status) bool {
	if s.head.attached {
		return status.Branch == s.branch.Name && (status.Head == s.head.commit || status.Head == "" && s.branch.Unborn(s.head.commit))
	}
	return status.Branch == "" && status.Head == s.head.commit
}

// snapshot commits the files, which status compares with HEAD, on base.
func (s *Slot) snapshot(ctx context.Context, status git.Status, base string) (step.Snapshot, error) {
	snap := step.Snapshot{Base: base, Commit: s.head.commit}
	changed, err := s.stage(ctx, status)
	if err == nil && changed {
		snap.Commit, err = s.commitIndex(ctx, base)
	}
	if err == nil {
		s.holds = snap.Commit
	}
	return snap, err
}

// commitIndex commits the index on base, unless it is the snapshot on show.
func (s *Slot) commitIndex(ctx context.Context, base string) (string, error) {
	tree, err := s.repo.WriteTree(ctx)
	if err != nil {
		return "", err
	}
	if !s.shown.Empty() && s.shown.Base == base {
		if shown, err := s.repo.Tree(ctx, s.shown.Commit); err != nil || shown == tree {
			return s.shown.Commit, err
		}
	}
	return s.repo.CommitTree(ctx, tree, base, AttemptMessage)
}

// stage makes the index hold the files, and HEAD's version of the paths that
// enter no snapshot. It reports whether the index may now differ from HEAD.
func (s *Slot) stage(ctx context.Context, status git.Status) (changed bool, err error) {
	var add []string
	var reset []git.Entry
	for _, c := range status.Changes {
		switch excluded := s.excludes(c.Path); {
		case excluded && c.Staged:
			reset = append(reset, c.Entry)
		case excluded || c.Ignored:
		case s.nested(c):
			return s.restage(ctx, c)
		case c.Edited || c.Untracked:
			if err := s.makeStageable(c.Path); err != nil {
				return false, err
			}
			add, changed = append(add, c.Path), true
		default:
			changed = true
		}
	}
	if err := s.repo.SetIndex(ctx, reset); err != nil {
		return false, err
	}
	return changed, s.repo.Stage(ctx, add)
}

// restage is stage once a nested repository is dealt with.
func (s *Slot) restage(ctx context.Context, nested git.Change) (bool, error) {
	if err := s.unnest(ctx, nested); err != nil {
		return false, err
	}
	status, err := s.repo.Status(ctx, false)
	if err != nil {
		return false, err
	}
	return s.stage(ctx, status)
}
