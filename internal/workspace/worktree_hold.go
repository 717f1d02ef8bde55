package workspace

import (
	"context"
	"fmt"
	"os"
	"slices"

	"ralph/internal/file/atomicfile"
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
	} else {
		err = w.reset(ctx, commit)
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

// attributesFile, in a site's state, says under which attributes the files were written.
const attributesFile = "attributes"

// reset is hold for a worktree in any state.
func (w *worktree) reset(ctx context.Context, commit string) error {
	if err := w.site.make(); err != nil {
		return err
	}
	_, err := os.Stat(w.view.Index)
	used := err == nil
	if err := w.view.ResetTree(ctx, commit); err != nil {
		return err
	}
	now, err := w.view.Attributes(ctx)
	was, _ := os.ReadFile(w.site.path(attributesFile)) // most projects have none
	if err != nil || now == string(was) {
		return err
	}
	// Git leaves alone a file that the index has, though a clone would now get other bytes.
	if used {
		if err := os.Remove(w.view.Index); err != nil {
			return err
		}
		if err := w.view.ResetTree(ctx, commit); err != nil {
			return err
		}
	}
	return atomicfile.WriteUnsynced(w.site.path(attributesFile), []byte(now), 0o600)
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
		if e.Absent() || e.Submodule() || git.IsAttributesFile(e.Path) {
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
