package project

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"ralph/internal/check/browser"
	"ralph/internal/file/textfile"
	"ralph/internal/flow"
	"ralph/internal/plan"
	"ralph/internal/workspace"
)

// Preflight looks for what a person has to put right before a run. Remote says that
// its steps go to other machines.
func (p *Project) Preflight(ctx context.Context, remote bool) error {
	if err := p.vetPlace(remote); err != nil {
		return err
	}
	if !remote && !p.NoBrowser {
		if err := p.vetBrowser(); err != nil {
			return err
		}
	}
	if err := p.vetRecords(); err != nil {
		return err
	}
	if err := p.Repo.NewEnough(ctx); err != nil {
		return err
	}
	return p.Repo.CanCommit(ctx)
}

func (p *Project) vetBrowser() error {
	i := slices.IndexFunc(p.Plan.Tasks, func(t plan.Task) bool { return t.Due(p.Only) && t.WantsBrowser() })
	if i < 0 {
		return nil
	}
	if _, err := browser.Find(p.Config.Browser.Path); err != nil {
		return fmt.Errorf(
			"task %s has to be verified in a browser: %w; --no-browser lands such tasks marked as not seen in one",
			flow.Line(p.Plan.Tasks[i].ID), err,
		)
	}
	return nil
}

// vetRecords refuses a plan or a progress log that Ralph could not keep.
func (p *Project) vetRecords() error {
	names := slices.Sorted(maps.Keys(workspace.Inside(p.Plan.Files)))
	if progress := p.Paths.Progress; progress != "" {
		if info, err := os.Stat(p.Root.Path(progress)); err == nil && info.Size() > plan.MaxFileSize {
			return fmt.Errorf(
				"%s is larger than %d MB; move it away, and Ralph starts a new one", progress, plan.MaxFileSize>>20,
			)
		}
		if err := textfile.CheckCase(p.Root.Path(progress)); err != nil {
			return err
		}
		names = append(names, progress)
	}
	if i := slices.IndexFunc(names, p.Root.Irregular); i >= 0 {
		return fmt.Errorf(
			"%s is a folder or a link, and Ralph has to write and commit it; put a plain file in its place", names[i],
		)
	}
	return nil
}

// vetPlace refuses settings that contradict each other about where steps run.
func (p *Project) vetPlace(remote bool) error {
	c := p.Config
	switch {
	case p.NoCommit && (c.Jobs > 1 || c.Worktree.On() || c.Sandbox.On() || remote):
		return errors.New(
			"--no-commit leaves the work in your checkout, so it cannot go with --jobs, --worktree, --sandbox or a fleet; " +
				"leave one of them out",
		)
	case p.ByHand && c.Sandbox.On():
		return errors.New(
			"the manual loop works in your checkout, where the sandbox cannot be enforced; add --no-sandbox, or use 'ralph run'",
		)
	case remote:
		return nil
	}
	_, _, err := Sandbox(c)
	return err
}
