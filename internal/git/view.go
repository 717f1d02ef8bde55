package git

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
)

// View returns the repository with another folder as its working tree, and an
// index of Ralph's own. Nothing that is done with git in that folder can hide a
// file from it. HEAD is still the user's, so of a Status only the comparison of
// the files with the index says anything.
func (r *Repo) View(dir, index string) *Repo {
	view := *r
	view.Root, view.Index, view.Exclusive = dir, index, false
	view.Env = append(slices.Clip(r.Env), "GIT_DIR="+r.GitDir, "GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+index)
	// Else a Status would write the whole index, just before the changes that it finds are staged.
	view.Env = append(view.Env, "GIT_OPTIONAL_LOCKS=0")
	return &view
}

// wholeIndex overrules the settings with which an index would miss a file or a
// change, or depend on files in the git directory.
var wholeIndex = []string{
	"-c", "core.sparseCheckout=false", "-c", "index.sparse=false", "-c", "core.splitIndex=false",
	"-c", "core.ignoreStat=false", "-c", "core.trustCtime=true", "-c", "core.checkStat=default",
	"-c", "core.fsmonitor=false", "-c", "core.untrackedCache=false",
}

// Leftovers is how a working tree differs from its index.
type Leftovers struct {
	// Changed are the tracked files that were edited or removed.
	Changed []string
	// Others are all other paths, ignored or not. A folder without a tracked
	// file stands for what is in it, and ends in a slash.
	Others []string
}

// Leftovers compares the working tree with the index.
func (r *Repo) Leftovers(ctx context.Context) (left Leftovers, err error) {
	var both errgroup.Group
	both.Go(func() (err error) { left.Changed, err = r.modified(ctx); return err })
	both.Go(func() (err error) { left.Others, err = r.UntrackedPaths(ctx); return err })
	err = both.Wait()
	return left, err
}

// modified returns the tracked files that were edited or removed.
func (r *Repo) modified(ctx context.Context) ([]string, error) {
	// This looks at files on every core, but also lists those that were only touched.
	out, err := r.run(ctx, "diff-files", "-z", "--raw", "--ignore-submodules=dirty")
	suspects, _ := cutRaw(out)
	if err != nil || len(suspects) == 0 {
		return nil, err
	}
	out, err = r.run(ctx, "ls-files", "-z", "--modified")
	changed := fields(out)
	for _, f := range suspects {
		if f.Absent() { // ls-files misses one that is now reached through a link
			changed = append(changed, f.Path)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(changed))), err
}

// CheckOut makes the files at paths agree with the index.
func (r *Repo) CheckOut(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	args := []string{"checkout-index", "--force", "--index", "-z", "--stdin"}
	_, err := r.exec(ctx, command{args: args, stdin: terminated(paths)})
	return err
}
