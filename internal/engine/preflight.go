package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"ralph/internal/check/browser"
	"ralph/internal/config"
	"ralph/internal/file/textfile"
	"ralph/internal/flow"
	"ralph/internal/plan"
	"ralph/internal/proc"
	"ralph/internal/workspace"
)

// preflight looks for what a person has to put right first.
func (e *Engine) preflight(ctx context.Context) (err error) {
	if err := e.onlyInPlace(); err != nil {
		return err
	}
	if until := e.Config.Limits.Until; until != "" {
		if e.deadline, err = config.ParseUntil(until, time.Now()); err != nil {
			return err
		}
	}
	if e.Config.Sandbox && e.Remote == nil {
		if err := proc.SandboxAvailable(); err != nil {
			return fmt.Errorf("--sandbox cannot be enforced here, so nothing was started: %w", err)
		}
	}
	wantsBrowser := func(t plan.Task) bool {
		return t.Due(e.Only) && t.WantsBrowser()
	}
	if i := slices.IndexFunc(e.Plan.Tasks, wantsBrowser); i >= 0 && !e.NoBrowser && e.Remote == nil {
		if _, err := browser.Find(e.Config.Browser.Path); err != nil {
			return fmt.Errorf("task %s has to be verified in a browser: %w; --no-browser lands such tasks marked as not seen in one", flow.Line(e.Plan.Tasks[i].ID), err)
		}
	}
	if err := e.vetBooks(); err != nil {
		return err
	}
	return e.Repo.CanCommit(ctx)
}

// vetOnly refuses to do a single task ahead of one that it declares it needs.
func (e *Engine) vetOnly() error {
	task, ok := e.Plan.Task(e.Only)
	if !ok || !e.Plan.Declared || !task.Status.Runnable() {
		return nil
	}
	for _, key := range e.Plan.Needs(task.Key, false) {
		if need, _ := e.Plan.Task(key); need.Status == plan.Open && !e.history(key).Skipped {
			return fmt.Errorf("task %s depends on %s, which is not done; do that first, or pass over it with 'ralph skip'", flow.Line(task.ID), flow.Line(need.ID))
		}
	}
	return nil
}

// vetBooks refuses a plan or a progress log that Ralph could not keep.
func (e *Engine) vetBooks() error {
	names := slices.Sorted(maps.Keys(workspace.Inside(e.Plan.Files)))
	if progress := e.Flow.Paths(e.Plan).Progress; progress != "" {
		if info, err := os.Stat(e.root.Path(progress)); err == nil && info.Size() > plan.MaxFileSize {
			return fmt.Errorf("%s is larger than %d MB; move it away, and Ralph starts a new one", progress, plan.MaxFileSize>>20)
		}
		if err := textfile.CheckCase(e.root.Path(progress)); err != nil {
			return err
		}
		names = append(names, progress)
	}
	if i := slices.IndexFunc(names, e.root.Irregular); i >= 0 {
		return fmt.Errorf("%s is a folder or a link, and Ralph has to write and commit it; put a plain file in its place", names[i])
	}
	return nil
}

// onlyInPlace refuses the settings that would take the steps of a run out of the
// checkout, if it can work nowhere else.
func (e *Engine) onlyInPlace() error {
	if c := e.Config; e.NoCommit && (c.Jobs > 1 || c.Worktree || c.Sandbox || e.Remote != nil) {
		return errors.New("--no-commit leaves the work in your checkout, so it cannot go with --jobs, --worktree, --sandbox or a fleet; leave one of them out")
	}
	if e.ByHand && e.Config.Sandbox {
		return errors.New("the manual loop works in your checkout, where the sandbox cannot be enforced; add --sandbox=false, or use 'ralph run'")
	}
	return nil
}
