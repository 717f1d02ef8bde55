package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"ralph/internal/git"
)

// Rewind implements Slot. To look at every file of a large tree takes a while, and only the
// worktree's next use has to wait for that, unless a Mendable file has changed.
func (w *worktree) Rewind(ctx context.Context) (mended []string, err error) {
	job, look := w.job, sync.OnceValues(func() (git.Leftovers, error) { return w.view.Leftovers(ctx) })
	go look() //nolint:errcheck // the next call returns the same
	w.holds, w.mended = contents{}, nil
	if w.Folder().fingerprint(job.Mendable) != w.shown {
		left, err := look()
		if w.mended = w.Folder().mendable(job, left.Changed); err != nil || len(w.mended) > 0 {
			return w.mended, err
		}
	}
	w.rewinding = func() error {
		left, err := look()
		if err != nil {
			return err
		}
		own := func(name string) bool { return Matches(job.Own, name) }
		if err := w.view.CheckOut(ctx, slices.DeleteFunc(slices.Clone(left.Changed), own)); err != nil {
			return err
		}
		loose := slices.DeleteFunc(left.Changed, func(name string) bool { return !own(name) })
		w.holds = contents{commit: job.From.Commit, loose: loose, others: append([]string{}, left.Others...)}
		return nil
	}
	return nil, nil
}

func (w *worktree) finishRewind() error {
	finish := w.rewinding
	if finish == nil {
		return nil
	}
	w.rewinding = nil
	if err := finish(); err != nil {
		return fmt.Errorf("undo what a check changed: %w", err)
	}
	return nil
}

// fingerprint changes when the content or the kind of any of some files does.
type fingerprint [sha256.Size]byte

func (f Folder) fingerprint(names []string) fingerprint {
	sum := sha256.New()
	for _, name := range names {
		info, err := os.Lstat(f.Path(name))
		if err != nil {
			fmt.Fprintln(sum, "absent")
			continue
		}
		target, _ := os.Readlink(f.Path(name)) // most are no links
		fmt.Fprintln(sum, info.Mode(), info.Size(), target)
		if info.Mode().IsRegular() {
			fmt.Fprintln(sum, copyContent(sum, f.Path(name)))
		}
	}
	return fingerprint(sum.Sum(nil))
}

func copyContent(to io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}
