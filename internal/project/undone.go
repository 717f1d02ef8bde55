package project

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
)

// Reinstated returns the keys of the undone tasks that are done again because the user has
// taken the undo off the branch. One that they have marked done by hand is not among them.
func Reinstated(
	ctx context.Context, repo *git.Repo, p *plan.Plan, branch string, history func(key string) journal.Task,
) (keys []string, err error) {
	for _, task := range p.Tasks {
		if task.Status != plan.Done {
			continue
		}
		undo := history(task.Key).Undone
		if undo == nil {
			continue
		}
		stands, err := undoStands(ctx, repo, branch, undo)
		if err != nil {
			return nil, fmt.Errorf("look for the undo of %s: %w", task.ID, err)
		}
		if !stands {
			keys = append(keys, task.Key)
		}
	}
	return keys, nil
}

// undoStands reports whether a branch may still hold an undo: its commit, or one that the
// user has made of it, which keeps its subject or its author's time. A branch that is gone
// may have been merged into the one checked out.
func undoStands(ctx context.Context, repo *git.Repo, branch string, undo *journal.Reversal) (bool, error) {
	ref := git.BranchRef(branch)
	tip, err := repo.Resolve(ctx, ref)
	if err != nil {
		return false, err
	}
	since, err := repo.History(ctx, undo.Commit+"^", cmp.Or(tip, "HEAD"), git.AheadRef(ref))
	if err != nil || slices.Contains(since, undo.Commit) {
		return true, err
	}
	commits, err := repo.Log(ctx, append([]string{undo.Commit}, since...))
	if err != nil || len(commits) == 0 || commits[0].ID != undo.Commit { // git has pruned it
		return true, err
	}
	return slices.ContainsFunc(commits[1:], func(c git.Logged) bool {
		return c.Authored == commits[0].Authored || strings.Contains(c.Message, undo.Subject)
	}), nil
}
