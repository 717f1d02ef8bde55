package attempt

import (
	"context"
	"reflect"
	"slices"

	"ralph/internal/engine/inspect"
	"ralph/internal/engine/land"
	"ralph/internal/engine/overlap"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Bases says what a task's work is based on, and moves it when that changes.
type Bases struct {
	Log       journal.Log
	Branch    *workspace.Branch
	Peers     *overlap.Tracker
	Lineage   *land.Lineage
	Inspector *inspect.Inspector
}

// base is a commit to start from, and the unlanded work that it holds.
type base struct {
	commit string
	ahead  []step.Dependency
}

// of returns a task's base: the tip, with the work of the tasks that it started from.
// Work that conflicts there is left out, since it will have to change.
func (b *Bases) of(ctx context.Context, key string) (at base, err error) {
	ahead, err := b.Peers.Ahead(key)
	if err != nil {
		return at, err
	}
	// Read before the tip: work that lands meanwhile is then there twice, which merges.
	var unlanded []journal.Task
	for _, key := range ahead {
		if h := b.Log.Task(key); h.Unfinished() {
			unlanded = append(unlanded, h)
		}
	}
	if at.commit, err = b.Branch.Tip(ctx); err != nil {
		return at, err
	}
	for _, h := range unlanded {
		stacked, err := b.Lineage.Stack(ctx, h.Work.Snapshot, at.commit)
		if err != nil {
			return at, err
		}
		dependency := step.Dependency{Key: h.Key}
		if len(stacked.Conflicts) == 0 {
			at.commit, dependency.Revision = stacked.Commit, h.Work.Revision
		}
		at.ahead = append(at.ahead, dependency)
	}
	return at, nil
}

// outdated reports whether a task's work is based on work that has not landed as it was.
func (b *Bases) outdated(key string) bool {
	return slices.ContainsFunc(b.Log.Task(key).Work.Ahead, func(d step.Dependency) bool {
		landing := b.Log.Task(d.Key).Landing
		return landing == nil || landing.Work.Revision != d.Revision
	})
}

// catchUp moves the work onto the task's base, so that an agent builds on what has
// landed and on what the user has committed.
func (b *Bases) catchUp(ctx context.Context, key string) (moved bool, err error) {
	work := b.Log.Task(key).Work
	at, err := b.of(ctx, key)
	if err != nil || at.commit == work.Base && slices.Equal(at.ahead, work.Ahead) {
		return false, err
	}
	stacked, err := b.Lineage.Stack(ctx, work.Snapshot, at.commit)
	if err != nil {
		return false, err
	}
	saved, err := b.moved(ctx, key, stacked, at.ahead)
	if err != nil {
		return false, err
	}
	return true, b.Log.Record(key, saved)
}

// moved returns the event that makes stacked the task's work.
func (b *Bases) moved(
	ctx context.Context, key string, stacked land.Stacked, ahead []step.Dependency,
) (journal.WorkSaved, error) {
	h := b.Log.Task(key)
	work := h.Work
	work.Snapshot, work.Ahead, work.Conflicts = stacked.Snapshot, ahead, slices.Concat(work.Conflicts, stacked.Conflicts)
	saved, err := b.Inspector.Inspect(ctx, key, work)
	if err != nil || len(stacked.Conflicts) == 0 {
		return saved, err
	}
	unmerged := slices.Clone(saved.Work.Unmerged)
	for _, file := range stacked.Conflicts {
		if !slices.Contains(saved.Work.Conflicts, file) { // git has left no markers
			unmerged = slices.DeleteFunc(unmerged, func(u step.Unmerged) bool { return u.Path == file })
			unmerged = append(unmerged, step.Unmerged{Path: file, Own: sideOf(h.Work, file)})
		}
	}
	saved.Work.Unmerged = unmerged
	return saved, nil
}

// sideOf returns the step.Unmerged.Own of a file.
func sideOf(work step.Work, file string) string {
	switch i := slices.Index(work.Paths(), file); {
	case i < 0: // the work has it under another name
		return work.Commit
	case work.Changes[i].Deleted:
		return ""
	default:
		return work.Commit + ":" + file
	}
}

// reinspect inspects a task's work again, and records it if anything else is found.
func (b *Bases) reinspect(ctx context.Context, key string) error {
	h := b.Log.Task(key)
	if h.Work.Empty() {
		return nil
	}
	saved, err := b.Inspector.Again(ctx, h)
	if err != nil || reflect.DeepEqual(*saved.Work, h.Work) {
		return err
	}
	return b.Log.Record(key, saved)
}
