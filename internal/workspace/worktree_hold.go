package workspace

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/git"
)

// contents is what Ralph knows of a worktree's files without looking.
type contents struct {
	// commit is the one that the index and the tracked files agree with; "" while that
	// is not known.
	commit string
	// loose lists those of Ralph's own files that differ from it all the same.
	loose []string
	// others lists the paths that the index lacks; nil while that is not known.
	others []string
}

// hold makes the index and the tracked files agree with a commit.
func (w *worktree) hold(ctx context.Context, commit string) (err error) {
	_ = w.finishRewind() // after a failure nothing is known, and so all is reset
	was := w.holds
	if was.commit == commit {
		return nil
	}
	w.holds = contents{}
	if files, few := w.fewFiles(ctx, was, commit); few {
		err = w.view.ResetFiles(ctx, commit, files)
	} else if err = w.site.make(); err == nil {
		err = w.view.ResetTree(ctx, commit)
	}
	if err != nil {
		return fmt.Errorf("fill the worktree: %w", err)
	}
	w.holds.commit = commit
	if len(was.others) == 0 { // else some may be tracked now
		w.holds.others = was.others
	}
	return nil
}

// maxFew is how many files are quicker to write by name than by a look at the whole tree.
const maxFew = 50

// fewFiles returns the files to write for a commit, if that is all it takes to get there.
// Only a sandbox makes sure that no step in another worktree has touched the rest.
func (w *worktree) fewFiles(ctx context.Context, was contents, commit string) (files []string, few bool) {
	if was.commit == "" || w.run.sandbox == nil || !w.site.exists() {
		return nil, false
	}
	changed, err := w.view.Changed(ctx, was.commit, commit)
	if err != nil { // git has pruned the old commit
		return nil, false
	}
	files = slices.Clone(was.loose)
	for _, e := range changed {
		if e.Absent() || e.Submodule() {
			return nil, false
		}
		files = append(files, e.Path)
	}
	return files, len(files) <= maxFew
}

// looseAmong returns those of the changed tracked files that no step's work includes.
func (w *worktree) looseAmong(changes []git.Change) (loose []string) {
	for _, c := range changes {
		if c.Edited && w.excludes(c.Path) {
			loose = append(loose, c.Path)
		}
	}
	return loose
}
