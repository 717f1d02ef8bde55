// Package inspect finds out what a piece of work really is: which files it changes,
// and whether it touches protected ones, leaks a secret, weakens a check or holds a
// conflict. All work comes through here, wherever it was done.
package inspect

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"ralph/internal/check"
	"ralph/internal/check/guard"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/project"
	"ralph/internal/secret"
	"ralph/internal/secret/leak"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Inspector inspects the work on one plan.
type Inspector struct {
	repo      *git.Repo
	log       journal.Log
	mask      *secret.Masker
	protected []string
	checksOf  func(key string) []check.Check
}

// New returns an inspector. ChecksOf returns the checks that judge a task.
func New(
	repo *git.Repo, log journal.Log, mask *secret.Masker, protected []string, checksOf func(key string) []check.Check,
) *Inspector {
	return &Inspector{repo: repo, log: log, mask: mask, protected: protected, checksOf: checksOf}
}

func (in *Inspector) pin(ctx context.Context, key string, id int, commit string) (ref string, err error) {
	return project.Pin(ctx, in.repo, in.log.Plan(), key, id, commit)
}

// Keep puts on a ref what step id of a task made and is not to be its work, without
// any file that leaks.
func (in *Inspector) Keep(ctx context.Context, key string, id int, snap step.Snapshot) (ref string, err error) {
	saved, err := in.Inspect(ctx, key, step.Work{Snapshot: snap, Revision: id})
	return saved.Ref, err
}

// Again inspects a task's work anew. If git has pruned the work, because it leaked and
// so was on no ref, what its ref holds takes its place.
func (in *Inspector) Again(ctx context.Context, h journal.Task) (journal.WorkSaved, error) {
	if len(h.Work.Leaks) > 0 {
		kept, err := in.repo.Resolve(ctx, h.Work.Commit+"^{commit}")
		if err == nil && kept == "" {
			h.Work.Commit, err = in.repo.Resolve(ctx, h.Ref)
		}
		if err != nil {
			return journal.WorkSaved{}, err
		}
	}
	return in.Inspect(ctx, h.Key, h.Work)
}

// Inspect pins a task's new work, takes out its changes to protected files, and returns
// the event that says what is in it.
func (in *Inspector) Inspect(ctx context.Context, key string, w step.Work) (saved journal.WorkSaved, err error) {
	var diff git.Diff
	var ref string
	if !w.Empty() {
		var both errgroup.Group
		both.Go(func() (err error) { diff, err = in.repo.Diff(ctx, w.Base, w.Commit); return err })
		both.Go(func() (err error) { ref, err = in.pin(ctx, key, w.Revision, w.Commit); return err })
		if err := both.Wait(); err != nil {
			return saved, err
		}
	}
	conflicted := w.Conflicts
	w.Changes, w.Findings, w.Leaks, w.Conflicts = nil, nil, nil, nil
	if len(diff.Files) == 0 {
		w.Snapshot = step.At(w.Base)
		return journal.WorkSaved{Work: &w}, nil
	}
	for _, f := range diff.Files {
		w.Changes = append(
			w.Changes, step.Change{Path: f.Path, Added: f.Added, Removed: f.Removed, New: f.New, Deleted: f.Absent()},
		)
	}
	if w.Leaks, err = leak.Find(ctx, in.repo, in.mask, w.Base, diff.Files); err != nil {
		return saved, fmt.Errorf("look for secrets in the work: %w", err)
	}
	if len(w.Leaks) > 0 {
		if ref, err = in.repin(ctx, key, w, ref); err != nil {
			return saved, err
		}
	}
	if touched := guard.Protected(w.Paths(), in.protected); len(touched) > 0 {
		w.Conflicts = conflicted
		if w.Commit, err = in.without(ctx, w.Snapshot, touched); err != nil {
			return saved, err
		}
		saved, err = in.Inspect(ctx, key, w)
		saved.Undone = touched
		return saved, err
	}
	if w.Findings, err = in.findings(ctx, key, w, diff); err != nil {
		return saved, fmt.Errorf("look for weakened checks: %w", err)
	}
	if w.Conflicts, err = in.conflicts(ctx, w, diff, conflicted); err != nil {
		return saved, fmt.Errorf("look for conflict markers: %w", err)
	}
	return journal.WorkSaved{Work: &w, Ref: ref}, in.keepPatch(w.Revision, diff.Patch)
}

// keepPatch writes a copy of what the ref holds, which therefore need not be synced.
func (in *Inspector) keepPatch(id int, patch string) error {
	file := in.log.Dir().StepFile(id, journal.DiffFile)
	err := os.MkdirAll(filepath.Dir(file), 0o700)
	if err == nil {
		err = os.WriteFile(file, []byte(in.mask.Mask(patch)), 0o600)
	}
	if err != nil {
		return fmt.Errorf("keep the work's diff: %w", err)
	}
	return nil
}

// without returns a commit of a snapshot without its changes to some files.
func (in *Inspector) without(ctx context.Context, snap step.Snapshot, files []string) (string, error) {
	tree, err := in.repo.TakeFiles(ctx, snap.Commit, snap.Base, files)
	if err != nil {
		return "", err
	}
	return in.repo.CommitTree(ctx, tree, snap.Base, workspace.AttemptMessage)
}

// repin replaces the ref of work that leaks by one without the files at fault, so that
// no push of refs can publish them. The retry still gets the whole work.
func (in *Inspector) repin(ctx context.Context, key string, w step.Work, leaking string) (ref string, err error) {
	var files []string
	for _, l := range w.Leaks {
		files = append(files, l.Files...)
	}
	rest, err := in.without(ctx, w.Snapshot, files)
	if err != nil {
		return "", err
	}
	if ref, err = in.pin(ctx, key, w.Revision, rest); err != nil {
		return "", err
	}
	return ref, in.repo.DeleteRefs(ctx, leaking)
}

// findings returns where the work may weaken the task's checks.
func (in *Inspector) findings(
	ctx context.Context, key string, w step.Work, diff git.Diff,
) (findings []guard.Finding, err error) {
	patch, err := in.repo.Widen(ctx, w.Base, w.Commit, diff, guard.NeedsContext)
	if err != nil {
		return nil, err
	}
	findings = guard.Inspect(patch, in.checksOf(key), func(name string) []byte {
		data, _ := in.repo.StoredFile(ctx, w.Base, name) // a command may name what is no file
		return data
	})
	if err := ctx.Err(); err != nil {
		return nil, err // what could not be read may have hidden a finding
	}
	for i := range findings {
		findings[i].Detail = in.mask.Mask(findings[i].Detail)
	}
	sources := slices.DeleteFunc(
		slices.Clone(w.Ignored), func(name string) bool { return !guard.IsSource(name) || guard.ToolsOwn(name) },
	)
	return append(findings, guard.Ignored(sources, w.Paths())...), nil
}
