package workspace

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/git"
	"ralph/internal/step"
)

// unstash keeps the user's stashed edits out of what an agent left. Its "git
// stash; git stash pop" pops their entry whenever it had nothing to stash itself.
func (s *inPlace) unstash(ctx context.Context, p *step.Product) error {
	if len(s.stash) == 0 || s.job.Kind() != step.Agent {
		return nil
	}
	now, err := s.repo.Stashes(ctx)
	if err != nil {
		return err
	}
	for _, entry := range slices.Backward(s.stash) {
		if slices.Contains(now, entry) {
			continue
		}
		removed, err := takeOut(ctx, s.repo, entry, p)
		if err != nil {
			return err
		}
		if err := s.repo.Restash(ctx, entry); err != nil {
			return err
		}
		outcome := "look for its edits in the work"
		if removed {
			outcome = "its edits are taken out of the work"
		}
		p.Warnings = append(
			p.Warnings,
			fmt.Sprintf(
				"your stash %q was popped or dropped during a step, and is back on the stash; %s", entry.Message, outcome,
			),
		)
	}
	return nil
}

// takeOut removes the edits of a stash from a product, if it holds them whole.
func takeOut(ctx context.Context, repo *git.Repo, entry git.Stash, p *step.Product) (removed bool, err error) {
	if p.Unchanged || p.Empty() {
		return false, nil
	}
	tree, conflicts, err := repo.Unapply(ctx, entry, p.Commit)
	if err != nil || len(conflicts) > 0 {
		return false, err
	}
	if was, err := repo.Tree(ctx, p.Commit); err != nil || was == tree {
		return false, err
	}
	// Edits that the user has popped and committed are part of the base.
	if onBase, _, err := repo.Unapply(ctx, entry, p.Base); err != nil {
		return false, err
	} else if base, err := repo.Tree(ctx, p.Base); err != nil || base != onBase {
		return false, err
	}
	p.Commit, err = repo.CommitTree(ctx, tree, p.Base, AttemptMessage)
	return err == nil, err
}
