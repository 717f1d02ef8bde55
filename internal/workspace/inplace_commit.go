package workspace

import (
	"context"
	"errors"
	"maps"
	"slices"

	"ralph/internal/step"
)

// Commit implements Slot.
func (s *inPlace) Commit(ctx, hooks context.Context, c Commit) (string, error) {
	if err := s.hold(ctx, c.Commit); err != nil {
		return "", err
	}
	if err := s.root.Write(c.Files); err != nil {
		return "", err
	}
	// From here on, only a capture can tell what a failure has left.
	s.job, s.dirty, s.edited = readOnly(c.Snapshot), true, s.editedSubmodules(ctx)
	if err := s.repo.Stage(ctx, slices.Collect(maps.Keys(c.Files))); err != nil {
		return "", err
	}
	if c.hooked(s.repo) {
		return s.commitOnStandIn(ctx, hooks, c)
	}
	commit, err := c.ofIndex(hooks, s.repo, s.branch)
	if err != nil {
		return "", errors.Join(err, s.tidy(ctx))
	}
	s.holds, s.dirty = commit, false
	return commit, s.setHead(ctx, head{commit: commit})
}

// readOnly returns a job that is to change nothing in a snapshot.
func readOnly(snap step.Snapshot) step.Job {
	return step.Job{From: snap, Calls: []step.Call{{Step: step.Step{Kind: step.Check}}}}
}

// standInSuffix ends the name of the branch that hooks commit to in place.
const standInSuffix = "-ralph-landing"

// DropStandIn removes that branch, if a killed run has left it.
func (b *Branch) DropStandIn(ctx context.Context) error {
	if current, err := b.repo.Branch(ctx); err != nil || current == b.Name+standInSuffix {
		return err
	}
	return b.repo.DeleteRefs(ctx, b.Ref+standInSuffix)
}

// commitOnStandIn commits with hooks, which ask for the branch's name, and so get a
// branch that stands in for it.
func (s *inPlace) commitOnStandIn(ctx, hooks context.Context, c Commit) (commit string, err error) {
	standIn := s.branch.Ref + standInSuffix
	if s.branch.Unborn(c.Base) {
		err = s.repo.DeleteRefs(ctx, standIn)
	} else {
		err = s.repo.SetRef(ctx, standIn, c.Base)
	}
	s.head = head{}
	if err == nil {
		commit, err = s.draftFromBranch(ctx, hooks, c, standIn)
	}
	if commit != "" {
		commit, err = c.ofDraft(hooks, s.repo, s.branch, commit)
	}
	if commit != "" {
		s.job = readOnly(step.At(commit))
		err = s.setHead(ctx, head{commit: commit})
	}
	return commit, errors.Join(err, s.tidy(ctx), s.repo.DeleteRefs(ctx, standIn))
}

// draftFromBranch commits to the stand-in while the first hooks see the real
// branch, since some forbid or quote its name. HEAD ends on the stand-in.
func (s *inPlace) draftFromBranch(ctx, hooks context.Context, c Commit, standIn string) (string, error) {
	tip, err := s.branch.Tip(ctx)
	if err != nil {
		return "", err
	}
	seen := s.branch.Ref
	if tip != c.Base {
		seen = standIn // the branch has moved, so this commit will not land
	}
	if err := s.repo.Attach(ctx, seen); err != nil {
		return "", err
	}
	draft, err := c.draft(ctx, hooks, s.repo, standIn)
	if draft == "" {
		err = errors.Join(err, s.repo.Attach(ctx, standIn))
	}
	_, takeBackErr := s.branch.Tip(ctx) // a hook may have committed
	if err = errors.Join(err, takeBackErr); err != nil {
		return "", err
	}
	return draft, nil
}

// tidy learns what the checkout holds after hooks have run in it. What is in no
// commit will be reset, and may be an edit that the user typed meanwhile.
func (s *inPlace) tidy(ctx context.Context) error {
	p, err := s.capture(ctx)
	if err != nil || p.Unchanged || p.Empty() {
		return err
	}
	return s.save(ctx, p.Commit, "what changed in the checkout during the commit hooks is undone")
}
