package workspace

import (
	"context"
	"errors"
	"slices"

	"ralph/internal/git"
	"ralph/internal/step"
)

// ErrSwitched reports that the user checked out something else during a step.
// The checkout is theirs again, as it is.
var ErrSwitched = errors.New("the checkout was switched to another branch during a step, or into a rebase, " +
	"so Ralph has left it alone; what the agent had changed is still in it, uncommitted")

// Capture implements Slot. The branch is left without any commit of the agent's.
func (s *inPlace) Capture(ctx context.Context) (step.Product, error) {
	p, err := s.capture(ctx)
	if err != nil || p.Unchanged || p.Empty() || s.job.Edits() {
		return p, err
	}
	// Nothing was to change, so this may be the user's.
	found := p.Snapshot
	if p.Snapshot, err = s.mendedOnly(ctx, found); err != nil || p.Snapshot == found {
		return p, err
	}
	p.Unchanged = p.Snapshot == s.job.From
	return p, s.save(
		ctx, found.Commit, "what changed in the checkout during the "+s.job.Calls[0].Step.Name+" step is undone",
	)
}

// mendedOnly returns the snapshot on show, with what a check has mended in it.
func (s *inPlace) mendedOnly(ctx context.Context, found step.Snapshot) (step.Snapshot, error) {
	shown := s.job.From
	changed, err := s.repo.Changed(ctx, shown.Commit, found.Commit)
	if err != nil {
		return shown, err
	}
	mended := slices.DeleteFunc(
		slices.Clone(changed), func(e git.Entry) bool { return e.Absent() || !slices.Contains(s.job.Mendable, e.Path) },
	)
	switch {
	case len(mended) == 0 || found.Base != shown.Base:
		return shown, nil
	case len(mended) == len(changed):
		return found, nil
	}
	tree, err := s.repo.Overlay(ctx, shown.Commit, mended)
	if err != nil {
		return shown, err
	}
	shown.Commit, err = s.repo.CommitTree(ctx, tree, shown.Base, AttemptMessage)
	return shown, err
}

// capture returns all that the checkout holds.
func (s *inPlace) capture(ctx context.Context) (p step.Product, err error) {
	if err := s.reclaim(ctx); err != nil {
		return p, err
	}
	shown, editing := s.job.From, s.job.Edits()
	status, err := s.status(ctx, editing)
	if err != nil {
		return p, err
	}
	if editing {
		p.Ignored = s.ignoredSources(status)
	}
	if s.isAt(status) {
		err = s.snapshot(ctx, status, shown.Base, &p)
	} else {
		err = s.repair(ctx, status, &p)
	}
	if err != nil {
		return p, err
	}
	s.dirty, p.Unchanged = false, p.Snapshot == shown || p.Empty() && shown.Empty()
	if p.Tampered, p.Warnings, err = s.aside.restore(); err != nil || s.retaken {
		return p, err
	}
	edited := slices.DeleteFunc(s.editedSubmodules(ctx), func(name string) bool { return slices.Contains(s.edited, name) })
	if err := takeOutEdits(ctx, s.repo, s.repo, edited, &p); err != nil {
		return p, err
	}
	return p, s.unstash(ctx, &p)
}

// status returns how the checkout differs from HEAD, which a Rewind may have just found.
func (s *inPlace) status(ctx context.Context, ignored bool) (git.Status, error) {
	if known := s.afterCheck; known != nil {
		s.afterCheck = nil
		return *known, nil
	}
	return s.repo.Status(ctx, ignored)
}

// reclaim makes the checkout one that git can work in after a step, unless the user
// is in the middle of a rebase there.
func (s *inPlace) reclaim(ctx context.Context) error {
	if s.repo.HalfDone() == "rebase" {
		moves, err := s.repo.MovesSince(ctx, "HEAD", "")
		if err != nil {
			return err
		}
		starts := slices.DeleteFunc(moves, func(m git.Move) bool { return !m.StartsRebase() })
		if len(starts) > 0 && !starts[len(starts)-1].ByAgent() {
			return errors.Join(ErrSwitched, s.abandon())
		}
	}
	return s.repo.Quit(ctx)
}

// isAt reports whether HEAD is where Ralph left it.
func (s *inPlace) isAt(status git.Status) bool {
	if !s.head.attached {
		return status.Branch == "" && status.Head == s.head.commit
	}
	return status.Branch == s.branch.Name &&
		(status.Head == s.head.commit || status.Head == "" && s.branch.Unborn(s.head.commit))
}

// snapshot makes p the files, which status compares with HEAD, on base.
func (s *inPlace) snapshot(ctx context.Context, status git.Status, base string, p *step.Product) error {
	staged, err := s.stager().stage(ctx, status.Changes)
	if err != nil {
		return err
	}
	p.Snapshot, p.Refused = step.Snapshot{Base: base, Commit: s.head.commit}, staged.refused
	if staged.changed {
		if p.Snapshot, err = commitIndex(ctx, s.repo, base, s.job.From); err != nil {
			return err
		}
	}
	s.holds = p.Commit
	return nil
}
