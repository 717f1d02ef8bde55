package engine

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/git"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// unstash keeps the user's stashed edits out of what an agent left. Its "git
// stash; git stash pop" pops their entry whenever it had nothing to stash itself.
func (e *Engine) unstash(ctx context.Context, p *step.Product) error {
	e.stashed.Lock()
	defer e.stashed.Unlock()
	if len(e.stashed.entries) == 0 {
		return nil
	}
	now, err := e.Repo.Stashes(ctx)
	if err != nil {
		return err
	}
	for _, entry := range slices.Backward(e.stashed.entries) {
		if slices.Contains(now, entry) {
			continue
		}
		removed, err := e.takeOut(ctx, entry, p)
		if err != nil {
			return err
		}
		if !removed && !e.pool.Taken() {
			continue // the user may have popped it, or an agent that is still at work
		}
		if err := e.Repo.Restash(ctx, entry); err != nil {
			return err
		}
		outcome := "look for its edits in the work"
		if removed {
			outcome = "its edits are taken out of the work"
		}
		p.Warnings = append(p.Warnings, fmt.Sprintf("your stash %q was popped or dropped during a step, and is back on the stash; %s", entry.Message, outcome))
	}
	return nil
}

// takeOut removes the edits of a stash from a product, if it holds them whole.
func (e *Engine) takeOut(ctx context.Context, entry git.Stash, p *step.Product) (removed bool, err error) {
	if p.Unchanged || p.Empty() {
		return false, nil
	}
	tree, conflicts, err := e.Repo.Unapply(ctx, entry, p.Commit)
	if err != nil || len(conflicts) > 0 {
		return false, err
	}
	if was, err := e.Repo.Tree(ctx, p.Commit); err != nil || was == tree {
		return false, err
	}
	// Edits that the user has popped and committed are part of the base.
	if onBase, _, err := e.Repo.Unapply(ctx, entry, p.Base); err != nil {
		return false, err
	} else if base, err := e.Repo.Tree(ctx, p.Base); err != nil || base != onBase {
		return false, err
	}
	p.Commit, err = e.Repo.CommitTree(ctx, tree, p.Base, workspace.AttemptMessage)
	return err == nil, err
}
