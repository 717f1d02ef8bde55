package undo

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/engine/land"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// reverse returns the work that takes landings back from the tip, or a *land.Misfit.
func (u *Undoer) reverse(ctx context.Context, landings []journal.Landing) (work step.Work, err error) {
	repo := u.Project.Repo
	tip, err := u.Branch.Tip(ctx)
	if err != nil {
		return work, err
	}
	work.Snapshot = step.At(tip)
	for _, l := range slices.Backward(landings) {
		without, err := u.without(ctx, l.Commit)
		if err != nil {
			return work, err
		}
		tree, conflicts, err := repo.Replay(ctx, l.Commit, without, work.Commit)
		if err != nil {
			return work, fmt.Errorf("reverse %.7s: %w", l.Commit, err)
		}
		if len(conflicts) > 0 {
			return work, &land.Misfit{Stacked: land.Stacked{Conflicts: conflicts}}
		}
		if work.Commit, err = repo.CommitTree(ctx, tree, tip, workspace.AttemptMessage); err != nil {
			return work, err
		}
	}
	changed, err := repo.Changed(ctx, tip, work.Commit)
	for _, e := range changed {
		work.Changes = append(work.Changes, step.Change{Path: e.Path, Deleted: e.Absent()})
	}
	return work, err
}

// without returns a child of a task's commit that has the code as it was before, and
// Ralph's own files as they are. That commit is the one that landed, even if the user has
// since rebased or squashed it: no other is known to hold this task's code alone.
func (u *Undoer) without(ctx context.Context, commit string) (string, error) {
	repo := u.Project.Repo
	found, err := repo.Resolve(ctx, commit+"^{commit}")
	if err != nil {
		return "", err
	}
	if found == "" {
		return "", obstacle(fmt.Sprintf("its commit %.7s was rewritten, and is gone; use 'git revert'", commit))
	}
	parent, err := repo.Resolve(ctx, commit+"^")
	if err == nil && parent == "" {
		parent, err = repo.EmptyCommit(ctx)
	}
	if err != nil {
		return "", err
	}
	before, err := repo.Changed(ctx, commit, parent)
	if err != nil {
		return "", err
	}
	own := func(e git.Entry) bool { return workspace.Matches(u.Project.Paths.Own, e.Path) }
	tree, err := repo.Overlay(ctx, commit, slices.DeleteFunc(before, own))
	if err != nil {
		return "", err
	}
	return repo.CommitTree(ctx, tree, commit, workspace.AttemptMessage)
}
