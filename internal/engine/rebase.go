package engine

import (
	"context"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// catchUp moves the work onto the tip of the branch, so that an agent builds
// on what has landed and on what the user has committed.
func (t *task) catchUp(ctx context.Context) (moved bool, err error) {
	work := t.history(t.key).Work
	tip, err := t.branch.Tip(ctx)
	if err != nil || tip == work.Base {
		return false, err
	}
	snap, conflicts, err := t.replay(ctx, work.Snapshot, tip)
	if err != nil {
		return false, err
	}
	saved, err := t.rebased(ctx, snap, conflicts)
	if err != nil {
		return false, err
	}
	return true, t.record(t.key, saved)
}

// replay returns a snapshot's changes on another base, and the files that conflict.
func (e *Engine) replay(ctx context.Context, snap step.Snapshot, onto string) (_ step.Snapshot, conflicts []string, err error) {
	switch {
	case snap.Base == onto:
		return snap, nil, nil
	case snap.Empty():
		return step.At(onto), nil, nil
	}
	var tree string
	if e.descends(onto, snap.Base) {
		tree, conflicts, err = e.Repo.Merge(ctx, snap.Commit, onto)
	} else {
		tree, conflicts, err = e.Repo.Replay(ctx, snap.Base, snap.Commit, onto)
	}
	if err != nil {
		return snap, nil, err
	}
	commit, err := e.Repo.CommitTree(ctx, tree, onto, workspace.AttemptMessage)
	return step.Snapshot{Base: onto, Commit: commit}, conflicts, err
}

// rebased returns the event that makes a replayed snapshot the task's work.
func (t *task) rebased(ctx context.Context, snap step.Snapshot, conflicts []string) (journal.WorkSaved, error) {
	own := t.history(t.key).Work
	work := own
	work.Snapshot, work.Conflicts = snap, slices.Concat(work.Conflicts, conflicts)
	saved, err := t.inspect(ctx, t.key, work)
	if err != nil || len(conflicts) == 0 {
		return saved, err
	}
	ref, err := t.pin(ctx, t.key, own.Revision, own.Commit)
	for _, file := range conflicts {
		if !slices.Contains(saved.Work.Conflicts, file) {
			saved.Work.Unmerged = slices.DeleteFunc(slices.Clone(saved.Work.Unmerged), func(u step.Unmerged) bool { return u.Path == file })
			saved.Work.Unmerged = append(saved.Work.Unmerged, step.Unmerged{Path: file, Own: sideOf(own, ref, file)})
		}
	}
	return saved, err
}

// sideOf returns the step.Unmerged.Own of a file, for work that is on ref.
func sideOf(work step.Work, ref, file string) string {
	switch i := slices.Index(work.Paths(), file); {
	case i < 0: // the work has it under another name
		return ref
	case work.Changes[i].Deleted:
		return ""
	default:
		return ref + ":" + file
	}
}

// descends reports whether this run has itself built commit on top of base.
func (e *Engine) descends(commit, base string) bool {
	for commit != base {
		parent, known := e.parents.Load(commit)
		if !known {
			return false
		}
		commit = parent.(string)
	}
	return true
}
