package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ClearLitter removes what git commands that were killed at about the given time
// have left in the way: lock files, and half-registered worktrees that are
// ours. What is older or newer is somebody else's, and stays.
func (r *Repo) ClearLitter(killed time.Time, ours func(name string) bool) error {
	var errs []error
	for _, path := range r.litter(ours) {
		found, err := os.Stat(path)
		if err != nil || found.ModTime().Before(killed.Add(-10*time.Second)) || found.ModTime().After(killed.Add(time.Second)) {
			continue
		}
		// A command that is alive is done with it by then.
		time.Sleep(time.Until(found.ModTime().Add(lockPatience)))
		if still, err := os.Stat(path); err == nil && still.ModTime().Equal(found.ModTime()) && slices.Contains(r.litter(ours), path) {
			errs = append(errs, os.RemoveAll(path))
		}
	}
	return errors.Join(errs...)
}

// litter returns what a git command has while it runs, and removes as it ends.
func (r *Repo) litter(ours func(name string) bool) (paths []string) {
	dirs := []string{r.GitDir, r.CommonDir}
	registered, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees")) // there may be none
	for _, entry := range registered {
		switch dir := filepath.Join(r.CommonDir, "worktrees", entry.Name()); {
		case !ours(entry.Name()):
		case halfRegistered(dir):
			paths = append(paths, dir)
		default:
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range slices.Compact(dirs) {
		_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error { // git reports a lock that was missed
			switch top, _, _ := strings.Cut(name, "/"); {
			case err != nil:
			case d.IsDir() && !slices.Contains([]string{".", "refs", "reftable"}, top):
				return fs.SkipDir
			case strings.HasSuffix(name, ".lock") || name == "packed-refs.new":
				paths = append(paths, filepath.Join(dir, name))
			}
			return nil
		})
	}
	return paths
}

// halfRegistered reports whether git worktree add has not finished with a
// worktree's git directory, which it keeps locked meanwhile.
func halfRegistered(dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, "commondir")); err != nil {
		return true
	}
	reason, err := os.ReadFile(filepath.Join(dir, "locked"))
	return err == nil && (len(reason) == 0 || string(reason) == "initializing\n")
}
