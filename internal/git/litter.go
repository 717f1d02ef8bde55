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
// have left in the way. What is older or newer is somebody else's, and stays.
func (r *Repo) ClearLitter(killed time.Time) error {
	var errs []error
	for _, path := range r.litter() {
		found, err := os.Stat(path)
		if err != nil || found.ModTime().Before(killed.Add(-10*time.Second)) ||
			found.ModTime().After(killed.Add(time.Second)) {
			continue
		}
		// A command that is alive is done with it by then.
		time.Sleep(time.Until(found.ModTime().Add(lockPatience)))
		if still, err := os.Stat(path); err == nil && still.ModTime().Equal(found.ModTime()) &&
			slices.Contains(r.litter(), path) {
			errs = append(errs, os.RemoveAll(path))
		}
	}
	return errors.Join(errs...)
}

// litter returns what a git command has while it runs, and removes as it ends.
func (r *Repo) litter() (paths []string) {
	for _, dir := range slices.Compact([]string{r.GitDir, r.CommonDir}) {
		_ = fs.WalkDir(
			os.DirFS(dir),
			".",
			func(name string, d fs.DirEntry, err error) error { // git reports a lock that was missed
				switch top, _, _ := strings.Cut(name, "/"); {
				case err != nil:
				case d.IsDir() && !slices.Contains([]string{".", "refs", "reftable"}, top):
					return fs.SkipDir
				case strings.HasSuffix(name, ".lock") || name == "packed-refs.new":
					paths = append(paths, filepath.Join(dir, name))
				}
				return nil
			},
		)
	}
	return paths
}
