package workspace

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"ralph/internal/git"
	"ralph/internal/plan"
)

// Commit implements Slot.
func (w *worktree) Commit(ctx, hooks context.Context, c Commit) (commit string, err error) {
	if c.hooked(w.run.Repo) {
		return w.commitHooked(ctx, hooks, c)
	}
	if err := w.hold(ctx, c.Commit); err != nil {
		return "", err
	}
	was := w.holds
	if err := w.add(ctx, c.Files); err != nil {
		return "", err
	}
	if commit, err = c.ofIndex(hooks, w.view, w.run.Branch); err != nil {
		return "", err
	}
	// The next task is likely to start from this very commit.
	committed := func(name string) bool { _, is := c.Files[name]; return is }
	w.holds = contents{commit: commit, loose: slices.DeleteFunc(was.loose, committed)}
	if len(was.others) == 0 {
		w.holds.others = was.others
	}
	return commit, nil
}

// add writes files, and puts them in the index.
func (w *worktree) add(ctx context.Context, files plan.Files) error {
	w.holds = contents{}
	if err := w.write(files); err != nil {
		return err
	}
	return w.view.Stage(ctx, slices.Collect(maps.Keys(files)))
}

// commitHooked has the hooks make a draft in the inner repository, and takes that over.
func (w *worktree) commitHooked(ctx, hooks context.Context, c Commit) (string, error) {
	branch := w.run.Branch
	head := git.Head{Commit: c.parent(branch), Branch: branch.Name}
	if err := w.prepare(ctx, c.Snapshot, head, true); err != nil {
		return "", err
	}
	if err := w.add(ctx, c.Files); err != nil {
		return "", err
	}
	if err := w.run.template.Make(w.view, head); err != nil {
		return "", err
	}
	draft, err := w.draft(ctx, hooks, c)
	if err != nil || draft == "" {
		return "", err
	}
	if err := w.run.Repo.Receive(ctx, w.inner, draft, c.Base); err != nil {
		return "", fmt.Errorf("take the commit from the clean room: %w", err)
	}
	return c.ofDraft(hooks, w.run.Repo, branch, draft)
}

// draft is Commit.draft in the inner repository. If a hook has made a commit of its
// own, its files join the draft.
func (w *worktree) draft(ctx, hooks context.Context, c Commit) (string, error) {
	draft, err := c.draft(ctx, hooks, w.inner, "")
	if !git.Overtaken(err) {
		return draft, err
	}
	message, err := w.inner.Draft()
	if err != nil {
		return "", err
	}
	return w.inner.IndexCommit(ctx, c.Base, message)
}
