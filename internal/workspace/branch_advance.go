package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"ralph/internal/git"
)

// ErrMoved reports that the branch, or the plan, is no longer what a commit was made for.
var ErrMoved = errors.New("the branch or the plan keeps changing while a task lands")

// ErrHalfDone reports an Advance that may have changed files without moving the
// branch. Retreat undoes that.
var ErrHalfDone = errors.New("move the branch")

// InTheWay reports that the branch stays behind the tasks that have landed, because
// moving it would touch something of the user's.
type InTheWay struct {
	// What ends the sentence "the branch has not moved, because".
	What string
	// Diverged is set when the branch has new commits of its own.
	Diverged bool
}

func (w *InTheWay) Error() string { return w.What }

// AheadRef returns the ref that tasks land on while the branch cannot move.
func (b *Branch) AheadRef() string {
	return git.AheadRef(b.Ref)
}

// Behind reports whether tasks have landed that the branch lacks, as of the last Tip.
func (b *Branch) Behind() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.ahead != ""
}

// Holds reports whether a commit has landed.
func (b *Branch) Holds(ctx context.Context, commit string) (bool, error) {
	commit, err := b.repo.Resolve(ctx, commit+"^{commit}")
	if err != nil || commit == "" {
		return false, err
	}
	for _, ref := range []string{b.Ref, b.AheadRef()} {
		tip, err := b.repo.Resolve(ctx, ref)
		if err != nil {
			return false, err
		}
		if tip == "" {
			continue
		}
		if held, err := b.repo.Contains(ctx, tip, commit); err != nil || held {
			return held, err
		}
	}
	return false, nil
}

// Advance lands a child of the Tip. Where the branch is checked out the files follow,
// except records in Ralph's own checkout, which are left for the caller to write. If
// something of the user's is in the way, the commit lands on AheadRef instead, and
// the first time Advance says why.
func (b *Branch) Advance(ctx context.Context, from, to string, records []string) (inTheWay *InTheWay, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ahead == "" {
		err = b.move(ctx, from, to, records)
		if inTheWay, _ = errors.AsType[*InTheWay](err); inTheWay == nil {
			return nil, err
		}
	} else if b.ahead != from {
		return nil, ErrMoved
	}
	return inTheWay, b.setAhead(ctx, to)
}

func (b *Branch) setAhead(ctx context.Context, commit string) (err error) {
	if commit == "" {
		err = b.repo.DeleteRefs(ctx, b.AheadRef())
	} else {
		err = b.repo.Advance(ctx, b.AheadRef(), b.ahead, commit, "land")
	}
	if err == nil {
		b.ahead = commit
	}
	return err
}

// move takes the branch itself from one commit to a descendant.
func (b *Branch) move(ctx context.Context, from, to string, records []string) error {
	old := from
	if from == b.unborn {
		old = ""
	}
	if b.repo.Rebasing(b.Ref) {
		return &InTheWay{What: "you are rebasing it"}
	}
	tree, err := b.checkedOut(ctx)
	switch {
	case err != nil:
	case tree == nil:
		err = b.advanceRef(ctx, old, to)
	case tree.Head != old:
		err = ErrMoved
	case SameFolder(tree.Path, b.repo.Root):
		err = fastForward(ctx, b.repo, from, to, records)
	default:
		err = fastForward(ctx, b.repo.At(tree.Path), from, to, nil)
	}
	if err == nil {
		b.known = to
	}
	return err
}

// checkedOut returns the user's working tree that is on the branch, or nil.
func (b *Branch) checkedOut(ctx context.Context) (*git.Worktree, error) {
	if current, err := b.repo.Branch(ctx); err != nil || git.BranchRef(current) == b.Ref {
		head, readErr := b.repo.ReadRef(ctx, b.Ref)
		return &git.Worktree{Path: b.repo.Root, Head: head, Ref: b.Ref}, errors.Join(err, readErr)
	}
	elsewhere, err := b.Elsewhere(ctx)
	if len(elsewhere) == 0 {
		return nil, err
	}
	return &elsewhere[0], nil
}

// Elsewhere returns the user's other working trees that are on the branch.
func (b *Branch) Elsewhere(ctx context.Context) ([]git.Worktree, error) {
	if len(b.repo.LinkedRoots()) == 0 {
		return nil, nil
	}
	trees, err := b.repo.Worktrees(ctx)
	return slices.DeleteFunc(trees, func(t git.Worktree) bool {
		_, gone := os.Stat(t.Path)
		return t.Ref != b.Ref || gone != nil || SameFolder(t.Path, b.repo.Root) ||
			filepath.Dir(t.Path) == string(HomeOf(b.repo))
	}), err
}

func (b *Branch) advanceRef(ctx context.Context, old, to string) error {
	err := b.repo.Advance(ctx, b.Ref, old, to, "land")
	if err == nil {
		return nil
	}
	if now, resolveErr := b.repo.Resolve(ctx, b.Ref); resolveErr == nil && now != old {
		return ErrMoved
	}
	return err
}
