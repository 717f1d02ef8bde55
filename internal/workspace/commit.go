package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// Commit makes the real commit of a snapshot and some further files, with the
// user's hooks and signing. The branch stays. Cancelling hooks ends the hooks.
func (s *Slot) Commit(ctx, hooks context.Context, snap step.Snapshot, files plan.Files, message string) (string, error) {
	if err := s.hold(ctx, snap.Commit); err != nil {
		return "", err
	}
	if err := s.Write(files); err != nil {
		return "", err
	}
	// From here on, only a Capture can tell what a failure has left.
	s.shown, s.dirty = snap, true
	stage := func() error { return s.repo.Stage(ctx, slices.Collect(maps.Keys(files))) }
	if s.branch.Unborn(snap.Base) || len(s.repo.CommitHooks()) > 0 {
		if err := stage(); err != nil {
			return "", err
		}
		return s.commitOnStandIn(ctx, hooks, message)
	}
	if err := together(stage, func() error { return s.setHead(ctx, head{commit: snap.Base}) }); err != nil {
		return "", err
	}
	commit, err := s.repo.Commit(hooks, message)
	if err != nil {
		return "", errors.Join(err, s.tidy(ctx))
	}
	s.head, s.holds, s.shown, s.dirty = head{commit: commit}, commit, step.At(commit), false
	return commit, nil
}

// commitOnStandIn commits where a detached HEAD will not do: hooks ask for the
// branch's name, and git commit gives a detached HEAD's commit a parent.
func (s *Slot) commitOnStandIn(ctx, hooks context.Context, message string) (commit string, err error) {
	standIn, confined := s.branch.Ref+"-ralph-landing", s.repo.Writable != nil
	switch {
	case confined: // git can then write no shared ref, and delete none
		standIn = "refs/worktree/" + rand.Text() + "/" + s.branch.Name
	case s.branch.Unborn(s.shown.Base):
		err = s.repo.DeleteRefs(ctx, standIn)
	}
	if !s.branch.Unborn(s.shown.Base) {
		err = s.repo.SetRef(ctx, standIn, s.shown.Base)
	}
	if s.head = (head{}); err == nil {
		commit, err = s.commitFromBranch(ctx, hooks, standIn, message)
	}
	if err == nil {
		s.shown = step.At(commit)
		err = s.setHead(ctx, head{commit: commit})
	}
	if err = errors.Join(err, s.tidy(ctx)); !confined {
		err = errors.Join(err, s.repo.DeleteRefs(ctx, standIn))
	}
	return commit, err
}

// commitFromBranch commits to the stand-in while the first hooks see the real
// branch, since some forbid or quote its name. HEAD ends on the stand-in.
func (s *Slot) commitFromBranch(ctx, hooks context.Context, standIn, message string) (string, error) {
	seen := s.branch.Ref
	if tip, err := s.branch.Tip(ctx); err != nil {
		return "", err
	} else if tip != s.shown.Base {
		seen = standIn // the branch has moved, so this commit will not land
	}
	if err := s.repo.Attach(ctx, seen); err != nil {
		return "", err
	}
	commit, err := s.commitMended(ctx, hooks, standIn, message)
	if err != nil {
		err = errors.Join(err, s.repo.Attach(ctx, standIn))
	}
	_, takeBackErr := s.branch.Tip(ctx) // a hook may have committed
	return commit, errors.Join(err, takeBackErr)
}

// ReleaseBranches detaches the worktrees that a killed run left on a branch for
// its hooks, so that the branch can be checked out again.
func ReleaseBranches(ctx context.Context, repo *git.Repo) error {
	trees, err := repo.Worktrees(ctx)
	for _, tree := range trees {
		if tree.Ref == "" || tree.Head == "" || !SameFolder(filepath.Dir(tree.Path), Home(repo)) {
			continue
		}
		// A slot that git cannot use is made anew, and one that an agent moved is saved first.
		slot := &git.Repo{Root: tree.Path, Hold: repo.Hold}
		if moves, unusable := slot.MovesSince(ctx, "HEAD", ""); unusable == nil && len(moves) == 0 {
			err = errors.Join(err, slot.Detach(ctx, tree.Head))
		}
	}
	return err
}

// commitMended commits the index to a ref. A formatter in the pre-commit hook
// often mends files and then refuses, so that a person stages them and commits
// again; it does that too, once.
func (s *Slot) commitMended(ctx, hooks context.Context, ref, message string) (string, error) {
	commit, refusal := s.repo.CommitTo(hooks, ref, message)
	if hook, ok := errors.AsType[*git.HookError](refusal); !ok || hook.Hook != "pre-commit" {
		return commit, refusal
	}
	status, err := s.repo.Status(ctx, false)
	if err != nil {
		return "", err
	}
	var mended []string
	for _, c := range status.Changes {
		if c.Staged && c.Edited {
			mended = append(mended, c.Path)
		}
	}
	if len(mended) == 0 {
		return "", refusal
	}
	if err := s.repo.Stage(ctx, mended); err != nil {
		return "", err
	}
	return s.repo.CommitTo(hooks, ref, message)
}

// tidy learns what the slot holds after hooks have run in it.
func (s *Slot) tidy(ctx context.Context) error {
	_, err := s.Capture(ctx)
	return err
}

// Repo returns the slot's working tree.
func (s *Slot) Repo() *git.Repo { return s.repo }
