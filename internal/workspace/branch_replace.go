package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"ralph/internal/git"
)

// Own returns the branch's own newest commit, which is the Tip unless it is Behind.
func (b *Branch) Own(ctx context.Context) (string, error) { return b.settle(ctx, nil) }

// ReplaceAhead puts other commits in the place of those that the branch lacks.
func (b *Branch) ReplaceAhead(ctx context.Context, from, to string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ahead != from {
		return ErrMoved
	}
	return b.setAhead(ctx, to)
}

// Replace moves the branch to a commit that need not descend from its tip. Where it is
// checked out the files follow. If that would touch something of the user's, Replace
// changes nothing and returns an *InTheWay.
func (b *Branch) Replace(ctx context.Context, from, to string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	checkout, err := b.vacant(ctx, from, from, to)
	if err != nil {
		return err
	}
	if checkout == nil {
		err = b.advanceRef(ctx, from, to)
	} else {
		err = b.switchTo(ctx, checkout, from, to)
	}
	if err == nil {
		b.known = to
	}
	return err
}

func (b *Branch) switchTo(ctx context.Context, checkout *git.Repo, from, to string) error {
	err := checkout.MoveTree(ctx, from, to)
	if lock, locked := errors.AsType[*git.LockError](err); locked {
		return &InTheWay{What: "another git command holds " + lock.Path}
	}
	if git.InTheWay(err) {
		return &InTheWay{What: "a file of yours is in the way (" + err.Error() + ")"}
	}
	if err == nil {
		err = b.repo.Advance(ctx, b.Ref, from, to, "rebase")
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrHalfDone, err)
	}
	return nil
}

// Vet returns the *InTheWay that would keep Replace from bringing in what has changed
// between two commits, if there is one already.
func (b *Branch) Vet(ctx context.Context, tip, from, to string) error {
	_, err := b.vacant(ctx, tip, from, to)
	return err
}

// vacant returns the checkout that has the branch at tip, or nil. The user must have
// nothing there in the files that differ between two commits.
func (b *Branch) vacant(ctx context.Context, tip, from, to string) (*git.Repo, error) {
	if b.repo.Rebasing(b.Ref) {
		return nil, &InTheWay{What: "you are rebasing it"}
	}
	tree, err := b.checkedOut(ctx)
	if err != nil || tree == nil {
		return nil, err
	}
	if tree.Head != tip {
		return nil, ErrMoved
	}
	checkout := b.repo
	if !SameFolder(tree.Path, b.repo.Root) {
		if checkout, err = git.Open(ctx, tree.Path); err != nil {
			return nil, err
		}
	}
	if what := checkout.HalfDone(); what != "" {
		return nil, &InTheWay{What: "your " + what + " is unfinished"}
	}
	files, err := obstacles(ctx, checkout, from, to)
	if err == nil && len(files) > 0 {
		err = &InTheWay{What: "your changes to " + Some(files) + " are in the way"}
	}
	return checkout, err
}

// obstacles returns the paths that differ between two commits, and at which a checkout
// holds something uncommitted. That may be ignored, which git would overwrite.
func obstacles(ctx context.Context, checkout *git.Repo, from, to string) (files []string, err error) {
	changed, err := checkout.Changed(ctx, from, to)
	if err != nil {
		return nil, err
	}
	status, err := checkout.Status(ctx, true)
	if err != nil {
		return nil, err
	}
	for _, e := range changed {
		taken := func(c git.Change) bool {
			if strings.HasSuffix(c.Path, "/") && strings.HasPrefix(e.Path, c.Path) {
				_, absent := os.Lstat(Folder(checkout.Root).Path(e.Path))
				return absent == nil
			}
			return c.Path == e.Path || strings.HasPrefix(c.Path, e.Path+"/") || strings.HasPrefix(e.Path, c.Path+"/")
		}
		if !e.Submodule() && slices.ContainsFunc(status.Changes, taken) {
			files = append(files, e.Path)
		}
	}
	return files, nil
}
