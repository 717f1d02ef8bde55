package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"

	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// firstCommit starts the name of the ref that HEAD points at while a branch's
// first commit is made, since git commit gives a detached HEAD's commit a parent.
const firstCommit = "refs/worktree/ralph-first-commit-"

// Commit makes the real commit of a snapshot and some further files, with the
// user's hooks and signing. No branch moves. Cancelling hooks ends the hooks.
func (s *Slot) Commit(ctx, hooks context.Context, snap step.Snapshot, files plan.Files, message string) (string, error) {
	if err := s.hold(ctx, snap.Commit); err != nil {
		return "", err
	}
	if err := s.Write(files); err != nil {
		return "", err
	}
	// From here on, only a Capture can tell what a failure has left.
	s.shown, s.dirty = snap, true
	if err := s.repo.Stage(ctx, slices.Collect(maps.Keys(files))); err != nil {
		return "", err
	}
	if s.branch.Unborn(snap.Base) {
		return s.commitFirst(ctx, hooks, message)
	}
	if err := s.setHead(ctx, head{commit: snap.Base}); err != nil {
		return "", err
	}
	return s.commitIndexAsUser(ctx, hooks, message)
}

func (s *Slot) commitFirst(ctx, hooks context.Context, message string) (string, error) {
	s.head = head{}
	ref := firstCommit + rand.Text()
	if err := s.repo.Attach(ctx, ref); err != nil {
		return "", err
	}
	commit, err := s.repo.Commit(hooks, message)
	if err == nil {
		s.shown = step.At(commit)
	}
	err = errors.Join(err, s.setHead(ctx, head{commit: s.shown.Base}))
	_ = s.repo.DeleteRefs(ctx, ref) // a confined git cannot; the ref then goes with its worktree
	return commit, errors.Join(err, s.tidy(ctx))
}

func (s *Slot) commitIndexAsUser(ctx, hooks context.Context, message string) (string, error) {
	commit, err := s.repo.Commit(hooks, message)
	if err != nil {
		return "", errors.Join(err, s.tidy(ctx))
	}
	s.head, s.holds, s.shown = head{commit: commit}, commit, step.At(commit)
	if s.dirty = len(s.repo.CommitHooks()) > 0; s.dirty {
		err = s.tidy(ctx)
	}
	return commit, err
}

// tidy learns what the slot holds after hooks have run in it.
func (s *Slot) tidy(ctx context.Context) error {
	_, err := s.Capture(ctx)
	return err
}

// Repo returns the slot's working tree.
func (s *Slot) Repo() *git.Repo { return s.repo }
