package workspace

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"ralph/internal/git"
)

// Retreat undoes what an Advance to commit had done to the checkout when it was
// killed, at the given time and before the branch moved. A file goes back only
// if it holds the commit's version or the start of it, so no edit is lost.
func Retreat(ctx context.Context, checkout *git.Repo, commit string, records []string, killed time.Time) error {
	status, err := checkout.Status(ctx, false)
	if err != nil {
		return err
	}
	empty, err := checkout.EmptyCommit(ctx)
	if err != nil {
		return err
	}
	if exists, err := checkout.Resolve(ctx, commit+"^{commit}"); err != nil || exists == "" {
		return err
	}
	back, err := checkout.Changed(ctx, commit, cmp.Or(status.Head, empty))
	if err != nil {
		return err
	}
	root := Folder(checkout.Root)
	var index, files []git.Entry
	for _, e := range back {
		if !slices.ContainsFunc(status.Changes, func(c git.Change) bool { return c.Path == e.Path }) || e.Submodule() {
			continue
		}
		if slices.Contains(records, e.Path) {
			index = append(index, e)
			continue
		}
		ours, err := begun(ctx, checkout, commit, e.Path)
		if err != nil {
			return err
		}
		if info, absent := os.Lstat(root.Path(e.Path)); ours && (absent != nil || !info.ModTime().After(killed)) {
			index, files = append(index, e), append(files, e)
		}
	}
	if err := checkout.SetIndex(ctx, index); err != nil {
		return err
	}
	return checkout.RestoreFiles(ctx, files)
}

// begun reports whether a file is as git leaves it while it checks out commit's
// version: absent, partly written or whole.
func begun(ctx context.Context, checkout *git.Repo, commit, name string) (bool, error) {
	root := Folder(checkout.Root)
	have, err := root.File(name)
	if target, notLink := os.Readlink(root.Path(name)); notLink == nil {
		have, err = []byte(target), nil
	}
	if err != nil {
		return false, err
	}
	want, err := checkout.File(ctx, commit, name)
	return bytes.HasPrefix(want, have), err
}
