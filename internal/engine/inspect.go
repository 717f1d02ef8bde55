package engine

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"ralph/internal/check"
	"ralph/internal/check/guard"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// inspect pins a task's new work, takes out its changes to protected files,
// and returns the event that says what is in it.
func (e *Engine) inspect(ctx context.Context, key string, w step.Work) (saved journal.WorkSaved, err error) {
	var diff git.Diff
	var ref string
	if !w.Empty() {
		var both errgroup.Group
		both.Go(func() (err error) { diff, err = e.Repo.Diff(ctx, w.Base, w.Commit); return err })
		both.Go(func() (err error) { ref, err = e.pin(ctx, key, w.Revision, w.Commit); return err })
		if err := both.Wait(); err != nil {
			return saved, err
		}
	}
	conflicts := w.Conflicts
	w.Changes, w.Findings, w.Secrets, w.Conflicts = nil, nil, nil, nil
	if saved.Work = &w; len(diff.Files) == 0 {
		w.Snapshot = step.At(w.Base)
		return saved, nil
	}
	saved.Ref = ref
	for _, f := range diff.Files {
		w.Changes = append(w.Changes, step.Change{Path: f.Path, Added: f.Added, Removed: f.Removed, New: f.New, Deleted: f.Absent()})
	}
	if touched := guard.Protected(w.Paths(), e.protected()); len(touched) > 0 {
		w.Conflicts = conflicts
		return e.unprotect(ctx, key, w, touched)
	}
	if w.Secrets, err = e.secrets(ctx, w, diff.Patch); err != nil {
		return saved, err
	}
	if w.Findings, err = e.guard(ctx, key, w, diff); err != nil {
		return saved, err
	}
	w.Findings = append(w.Findings, guard.Ignored(w.Ignored, w.Paths())...)
	if w.Conflicts, err = e.marked(ctx, w, conflicts); err != nil {
		return saved, err
	}
	// The patch is only a copy of what the ref holds, so it need not be synced.
	patch := e.Journal.Dir.StepFile(w.Revision, journal.DiffFile)
	if err := os.MkdirAll(filepath.Dir(patch), 0o700); err != nil {
		return saved, err
	}
	return saved, os.WriteFile(patch, []byte(e.mask.Mask(diff.Patch)), 0o600)
}

// secrets names the variables whose values the work brings into a line or a
// file's name. A value that it also removes has only moved.
func (e *Engine) secrets(ctx context.Context, w step.Work, patch string) ([]string, error) {
	var added, removed strings.Builder
	added.WriteString(guard.AddedLines(patch))
	for line := range strings.Lines(patch) {
		if text, ok := strings.CutPrefix(line, "-"); ok {
			removed.WriteString(text)
		}
	}
	for _, c := range w.Changes {
		if c.Deleted {
			removed.WriteString(c.Path + "\n")
		}
		if c.New && len(e.mask.Find(c.Path)) > 0 {
			name, err := e.newPart(ctx, w.Base, c.Path)
			if err != nil {
				return nil, err
			}
			added.WriteString(name + "\n")
		}
	}
	return e.mask.FindNew(removed.String(), added.String()), nil
}

// newPart returns a new file's path without the folders that base has already.
func (e *Engine) newPart(ctx context.Context, base, file string) (string, error) {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if id, err := e.Repo.Resolve(ctx, base+":"+dir); err != nil || id != "" {
			return file[len(dir)+1:], err
		}
	}
	return file, nil
}

// unprotect is inspect for work without its changes to some files.
func (e *Engine) unprotect(ctx context.Context, key string, w step.Work, touched []string) (saved journal.WorkSaved, err error) {
	back, err := e.Repo.Changed(ctx, w.Commit, w.Base)
	if err != nil {
		return saved, err
	}
	back = slices.DeleteFunc(back, func(entry git.Entry) bool { return !slices.Contains(touched, entry.Path) })
	tree, err := e.Repo.Overlay(ctx, w.Commit, back)
	if err != nil {
		return saved, err
	}
	if w.Commit, err = e.Repo.CommitTree(ctx, tree, w.Base, workspace.AttemptMessage); err != nil {
		return saved, err
	}
	saved, err = e.inspect(ctx, key, w)
	saved.Undone = touched
	return saved, err
}

// guard returns where the work may weaken the task's checks.
func (e *Engine) guard(ctx context.Context, key string, w step.Work, diff git.Diff) (findings []guard.Finding, err error) {
	if slices.ContainsFunc(w.Paths(), guard.NeedsContext) {
		var texts []string
		for _, c := range w.Changes {
			if c.Added+c.Removed > 0 || guard.NeedsContext(c.Path) {
				texts = append(texts, c.Path)
			}
		}
		if diff.Patch, err = e.Repo.WholePatch(ctx, w.Base, w.Commit, texts); err != nil {
			return nil, err
		}
	}
	checks := slices.Clone(e.current().Checks)
	p, _ := e.books()
	listed, _ := p.Task(key)
	for _, run := range listed.Checks {
		checks = append(checks, check.Check{Run: run})
	}
	findings = guard.Inspect(diff.Patch, checks, func(name string) []byte {
		data, _ := e.Repo.StoredFile(ctx, w.Base, name) // a command may name what is no file
		return data
	})
	if err := ctx.Err(); err != nil {
		return nil, err // what could not be read may have hidden a finding
	}
	for i := range findings {
		findings[i].Detail = e.mask.Mask(findings[i].Detail)
	}
	return findings, nil
}

var conflictMarker = regexp.MustCompile(`(?m)^(<{7}|>{7})( |\r?$)`)

// displaced matches the name that git gives a file whose own name a folder has
// on the other side of a merge.
var displaced = regexp.MustCompile(`~[0-9a-f]{40,64}$`)

// marked returns those of the conflicted files to which the work still adds a
// conflict marker, or that it keeps under a makeshift name.
func (e *Engine) marked(ctx context.Context, w step.Work, conflicts []string) ([]string, error) {
	var marked []string
	for _, file := range slices.Compact(slices.Sorted(slices.Values(conflicts))) {
		patch, err := e.Repo.WholePatch(ctx, w.Base, w.Commit, []string{file})
		if err != nil {
			return nil, err
		}
		if conflictMarker.MatchString(guard.AddedLines(patch)) || patch != "" && displaced.MatchString(file) {
			marked = append(marked, file)
		}
	}
	return marked, nil
}
