package workspace

import (
	"context"
	"fmt"
	"path"
	"slices"

	"ralph/internal/git"
	"ralph/internal/step"
)

// submodules returns the filled submodules of a working tree by path, with those
// within them. One whose repository a step has broken has none.
func submodules(ctx context.Context, repo *git.Repo) (paths []string) {
	own, _ := repo.Submodules(ctx)
	for _, name := range own {
		inner := repo.Submodule(name)
		if inner == nil {
			continue
		}
		for _, below := range submodules(ctx, inner) {
			paths = append(paths, path.Join(name, below))
		}
		paths = append(paths, name)
	}
	return paths
}

// editedSubmodules returns those of submodules that have uncommitted changes.
func editedSubmodules(ctx context.Context, repo *git.Repo) []string {
	return slices.DeleteFunc(submodules(ctx, repo), func(name string) bool {
		dirty, _ := repo.Submodule(name).Dirty(ctx) // one that git cannot read has nothing to save
		return !dirty
	})
}

// keepSubmodules copies to the user's checkout what a step in a worktree has
// committed or edited within submodules.
func keepSubmodules(ctx context.Context, worktree, checkout *git.Repo, p *step.Product) error {
	for _, name := range submodules(ctx, worktree) {
		if err := keepCommit(ctx, worktree, checkout, name, p); err != nil {
			return fmt.Errorf("keep the commit of the submodule %s: %w", name, err)
		}
	}
	return takeOutEdits(ctx, worktree, checkout, editedSubmodules(ctx, worktree), p)
}

// keeperOf returns the user's repository that keeps the commits of a submodule, and
// what to call it.
func keeperOf(checkout *git.Repo, name string) (keeper *git.Repo, place string) {
	if own := checkout.Submodule(name); own != nil {
		return own, "your copy of it"
	}
	return checkout, "this repository"
}

// takeOutEdits saves and undoes uncommitted changes within submodules. No commit of
// the project can hold them, so no task may be done on their strength.
func takeOutEdits(ctx context.Context, tree, checkout *git.Repo, edited []string, p *step.Product) error {
	for _, name := range edited {
		inner := tree.Submodule(name)
		commit, err := inner.CommitAll(ctx, "Edits made during a step of Ralph's")
		if err != nil {
			return fmt.Errorf("save the edits within the submodule %s: %w", name, err)
		}
		keeper, place := keeperOf(checkout, name)
		if _, err := keeper.Keep(ctx, inner, commit); err != nil {
			return fmt.Errorf("save the edits within the submodule %s: %w", name, err)
		}
		if err := inner.Discard(ctx); err != nil {
			return fmt.Errorf("undo the edits within the submodule %s: %w", name, err)
		}
		p.Tampered = append(p.Tampered, name)
		p.Warnings = append(
			p.Warnings,
			fmt.Sprintf("edits within the submodule %s cannot land without a commit there; they are kept on %s in %s",
				name, git.KeptRef(commit), place),
		)
	}
	return nil
}

// keepCommit copies the commit of a worktree's submodule, if the user lacks it. Other
// worktrees are filled from there too.
func keepCommit(ctx context.Context, worktree, checkout *git.Repo, name string, p *step.Product) error {
	inner := worktree.Submodule(name)
	commit, err := inner.Resolve(ctx, "HEAD")
	if err != nil || commit == "" {
		return err
	}
	keeper, place := keeperOf(checkout, name)
	if has, err := keeper.Resolve(ctx, commit+"^{commit}"); err != nil || has != "" {
		return err
	}
	unpushed, err := inner.Unpushed(ctx)
	if err != nil || !unpushed && keeper == checkout {
		return err
	}
	switch ref, err := keeper.Keep(ctx, inner, commit); {
	case !unpushed: // the origin has it, so the copy only spares a fetch
	case err != nil:
		return err
	default:
		p.Warnings = append(
			p.Warnings,
			fmt.Sprintf("a commit in the submodule %s is not pushed, so other clones cannot check it out; push it from %s in %s",
				name, ref, place),
		)
	}
	return nil
}
