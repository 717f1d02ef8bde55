package land

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"ralph/internal/git"
	"ralph/internal/workspace"
)

// ErrHalfDone reports an Advance that may have changed files without moving the
// branch. Retreat undoes that.
var ErrHalfDone = errors.New("move the branch")

// Advance moves the branch from one commit to its child. Where the branch is
// checked out, the files there follow, except books in the user's own checkout:
// Advance leaves those for the caller to write, and reports whether it must.
func Advance(ctx context.Context, checkout *git.Repo, branch *workspace.Branch, from, to string, books []string) (here bool, err error) {
	old := from
	if branch.Unborn(from) {
		old = ""
	}
	err = branch.Move(to, func() error {
		tree, err := checkedOut(ctx, checkout, branch.Ref)
		switch {
		case err != nil:
			return err
		case checkout.Rebasing(branch.Ref):
			return fmt.Errorf("your rebase of %s is in the way of a verified commit, which is kept; finish or abort it, then start Ralph again", branch.Name)
		case tree == nil:
			return advanceRef(ctx, checkout, branch.Ref, old, to)
		case tree.Head != old:
			return ErrMoved
		}
		there := &git.Repo{Root: tree.Path, Hold: checkout.Hold}
		if here = workspace.SameFolder(tree.Path, checkout.Root); !here {
			books = nil
		}
		return fastForward(ctx, there, from, to, books)
	})
	return here, err
}

// checkedOut returns the user's working tree that is on the branch, or nil.
func checkedOut(ctx context.Context, repo *git.Repo, ref string) (*git.Worktree, error) {
	if !repo.Linked() {
		return nil, nil // so the checkout is the slot, and is detached while it commits
	}
	if repo.IsOn(ref) {
		head, err := repo.ReadRef(ctx, ref)
		return &git.Worktree{Path: repo.Root, Head: head, Ref: ref}, err
	}
	trees, err := repo.Worktrees(ctx)
	if err != nil {
		return nil, err
	}
	// What a slot says of itself is up to the agent that is at work there.
	users := append(repo.LinkedRoots(workspace.IsSlot), trees[0].Path, repo.Root)
	i := slices.IndexFunc(trees, func(t git.Worktree) bool {
		_, err := os.Stat(t.Path)
		return t.Ref == ref && err == nil && slices.Contains(users, t.Path)
	})
	if i < 0 {
		return nil, nil
	}
	return &trees[i], nil
}

func advanceRef(ctx context.Context, repo *git.Repo, ref, old, to string) error {
	err := repo.Advance(ctx, ref, old, to, "land")
	if err == nil {
		return nil
	}
	if now, resolveErr := repo.Resolve(ctx, ref); resolveErr == nil && now != old {
		return ErrMoved
	}
	return err
}

// fastForward stages the books first: they may hold edits of the user's, which
// the commit includes, and git refuses to pass over an edit that is not staged.
func fastForward(ctx context.Context, repo *git.Repo, from, to string, books []string) error {
	stage := func(was, is string) error {
		changed, err := repo.Changed(ctx, was, is)
		if err != nil {
			return err
		}
		return repo.SetIndex(ctx, slices.DeleteFunc(changed, func(e git.Entry) bool { return !slices.Contains(books, e.Path) }))
	}
	if err := stage(from, to); err != nil {
		return err
	}
	if err := repo.FastForward(ctx, to); err != nil {
		if !git.InTheWay(err) {
			return fmt.Errorf("%w: %w", ErrHalfDone, err)
		}
		return errors.Join(fmt.Errorf("something of yours in %s is in the way of a verified commit, which is kept; commit, stash or move it, then start Ralph again\n%w", repo.Root, err), stage(to, from))
	}
	return nil
}
