package workspace

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/git"
)

// mirrorMessage is the message of a commit that records the user's own changes
// on a private ref.
const mirrorMessage = "Uncommitted changes found by Ralph"

// BranchOf returns the branch of that name or, given a ref, a stand-in for it: tasks
// land on that ref, and the checkout shows them as uncommitted changes to the branch.
func BranchOf(repo *git.Repo, name, ref string) *Branch {
	b := NewBranch(repo, name)
	if ref != "" {
		b.Ref, b.public = ref, NewBranch(repo, name)
	}
	return b
}

// Private reports whether the branch is a stand-in.
func (b *Branch) Private() bool { return b.public != nil }

// PrivateRef returns the ref of a stand-in, and "" for a real branch.
func (b *Branch) PrivateRef() string {
	if b.Private() {
		return b.Ref
	}
	return ""
}

// uncommitted returns the paths in which a commit of a stand-in differs from
// the real branch, and that branch's tip.
func (b *Branch) uncommitted(ctx context.Context, commit string) (paths pathSet, tip string, err error) {
	if tip, err = b.public.Tip(ctx); err != nil || commit == "" {
		return nil, tip, err
	}
	changed, err := b.repo.Changed(ctx, tip, commit)
	paths = pathSet{}
	for _, e := range changed {
		paths[e.Path] = true
	}
	return paths, tip, err
}

// Mirror brings a stand-in up to date with the checkout, where the user may have
// edited, committed or discarded anything. Of the untracked files it takes only
// those that it had, and it leaves out Ralph's own.
func (b *Branch) Mirror(ctx context.Context, own []string) error {
	old, err := b.repo.Resolve(ctx, b.Ref)
	if err != nil {
		return err
	}
	had, tip, err := b.uncommitted(ctx, old)
	if err != nil {
		return err
	}
	status, err := b.repo.Status(ctx, false)
	if err != nil {
		return err
	}
	var paths []string
	for _, c := range status.Changes {
		if (!c.Untracked || had[c.Path]) && !Matches(own, c.Path) {
			paths = append(paths, c.Path)
		}
	}
	next := tip
	if len(paths) > 0 {
		if next, err = b.mirrorOf(ctx, old, tip, paths); err != nil {
			return err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.repo.Advance(ctx, b.Ref, old, next, "mirror the checkout"); err != nil {
		return err
	}
	b.known = next
	return nil
}

// mirrorOf returns a commit of the files at paths on top of tip. It keeps old,
// and its history, if that is on top of tip too.
func (b *Branch) mirrorOf(ctx context.Context, old, tip string, paths []string) (string, error) {
	parent := tip
	if old != "" {
		follows, err := b.repo.Contains(ctx, old, tip)
		if err != nil {
			return "", err
		}
		if follows {
			parent = old
		}
	}
	tree, err := b.repo.OverlayFiles(ctx, tip, paths)
	if err != nil {
		return "", err
	}
	return commitUnlessSame(ctx, b.repo, tree, parent, mirrorMessage)
}

// commitUnlessSame returns a commit of tree on parent, or parent if it has that tree.
func commitUnlessSame(ctx context.Context, repo *git.Repo, tree, parent, message string) (string, error) {
	if was, err := repo.Tree(ctx, parent); err != nil || was == tree {
		return parent, err
	}
	return repo.CommitTree(ctx, tree, parent, message)
}

// Retire removes a stand-in's ref, unless the checkout still holds a change of
// its that the real branch lacks: a run on that branch would not see it.
func (b *Branch) Retire(ctx context.Context, own []string) error {
	old, err := b.repo.Resolve(ctx, b.Ref)
	if err != nil || old == "" {
		return err
	}
	had, _, err := b.uncommitted(ctx, old)
	if err != nil {
		return err
	}
	status, err := b.repo.Status(ctx, false)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(status.Changes, func(c git.Change) bool { return had[c.Path] && !Matches(own, c.Path) })
	if i >= 0 {
		return fmt.Errorf(
			"what a run with --no-commit left is still uncommitted (%s); commit it, or go on with --no-commit",
			status.Changes[i].Path,
		)
	}
	return b.repo.DeleteRefs(ctx, b.Ref)
}
