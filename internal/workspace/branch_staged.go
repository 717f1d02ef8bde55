package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"ralph/internal/git"
)

// savedMessage is the message of a commit that holds what may be the user's edits.
const savedMessage = "Edits found in the checkout, saved by Ralph"

// savedRef names a place for something of the user's. 'ralph clean' leaves it.
func savedRef(id string) string { return fmt.Sprintf("refs/ralph/saved/%.7s", id) }

// SaveStaged keeps the records that the user has staged and then edited further: moving
// the branch takes in the files, and replaces what is staged. It returns the ref that it
// has made, or "" if there was nothing new to keep.
func (b *Branch) SaveStaged(ctx context.Context, tip string, records []string) (ref string, err error) {
	if current, err := b.repo.Branch(ctx); err != nil || git.BranchRef(current) != b.Ref {
		return "", err
	}
	staged, err := b.repo.Staged(ctx, tip)
	if err != nil {
		return "", err
	}
	staged = slices.DeleteFunc(
		staged,
		func(f git.FileDiff) bool { return f.Absent() || !slices.Contains(records, f.Path) },
	)
	if len(staged) == 0 {
		return "", nil
	}
	status, err := b.repo.Status(ctx, false)
	if err != nil {
		return "", err
	}
	twice := pathSet{}
	for _, c := range status.Changes {
		twice[c.Path] = c.Staged && c.Edited
	}
	var entries []git.Entry
	for _, f := range staged {
		if twice[f.Path] {
			entries = append(entries, f.Entry)
		}
	}
	if len(entries) == 0 {
		return "", nil
	}
	return b.saveEntries(ctx, cmp.Or(status.Head, tip), entries)
}

// saveEntries names the ref by the content, so that the same is not saved twice.
func (b *Branch) saveEntries(ctx context.Context, parent string, entries []git.Entry) (ref string, err error) {
	tree, err := b.repo.Overlay(ctx, parent, entries)
	if err != nil {
		return "", err
	}
	if kept, err := b.repo.Resolve(ctx, savedRef(tree)); err != nil || kept != "" {
		return "", err
	}
	commit, err := b.repo.CommitTree(ctx, tree, parent, savedMessage)
	if err != nil {
		return "", err
	}
	return savedRef(tree), b.repo.SetRef(ctx, savedRef(tree), commit)
}
