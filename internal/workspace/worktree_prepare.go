package workspace

import (
	"context"
	"fmt"
	"os"

	"ralph/internal/check"
	"ralph/internal/git"
	"ralph/internal/step"
	"ralph/internal/workspace/environment"
)

// environmentCopy is what a worktree has beyond its tracked files; see environment.Copy.
type environmentCopy interface {
	Has(name string) bool
	Vars() []string
	Strays(ignored []string) []string
	Reset(ctx context.Context, untracked []string) error
	Update(ctx context.Context, commit string, run environment.Runner) (ran bool, failed *check.Result, err error)
}

// noEnvironment is the environmentCopy of a bare worktree, which is used once.
type noEnvironment struct{}

func (noEnvironment) Has(string) bool                       { return false }
func (noEnvironment) Vars() []string                        { return nil }
func (noEnvironment) Strays([]string) []string              { return nil }
func (noEnvironment) Reset(context.Context, []string) error { return nil }

func (noEnvironment) Update(context.Context, string, environment.Runner) (bool, *check.Result, error) {
	return false, nil, nil
}

// prepare gives the folder a snapshot and a new repository. Afresh, it also gets the
// environment that the snapshot needs, and loses all else.
func (w *worktree) prepare(ctx context.Context, snap step.Snapshot, head git.Head, afresh bool) (err error) {
	w.head, w.failedSetup = head, nil
	if !afresh {
		return w.fill(ctx, snap.Commit)
	}
	failed, err := w.install(ctx, snap.Commit)
	if err != nil || failed == nil {
		return err
	}
	// It is the work's fault only if the same passes without it.
	base := snap.Base
	if w.run.Branch != nil {
		if base, err = w.run.Branch.Tip(ctx); err != nil {
			return err
		}
	}
	onBase := failed
	if base != snap.Commit {
		if onBase, err = w.install(ctx, base); err != nil {
			return err
		}
	}
	if onBase != nil {
		return fmt.Errorf(
			"%s (%s) exited %d in a worktree; mend it, or set workspace.setup and workspace.copy in ralph.toml\n%s",
			onBase.Name, onBase.Run, onBase.ExitCode, onBase.Output,
		)
	}
	w.failedSetup = failed
	return w.fill(ctx, snap.Commit)
}

// fill gives the folder a commit's files, a new repository, and its submodules.
func (w *worktree) fill(ctx context.Context, commit string) error {
	if err := w.hold(ctx, commit); err != nil {
		return err
	}
	if err := w.run.template.Make(w.view, w.head); err != nil {
		return err
	}
	if !w.hasSubmodules() {
		return nil
	}
	if err := w.inner.UpdateSubmodules(ctx, w.run.Repo); err != nil {
		return fmt.Errorf(
			"fill the worktree's submodules: %w; 'git submodule update --init --recursive' in your checkout may help", err,
		)
	}
	return nil
}

func (w *worktree) hasSubmodules() bool {
	_, err := os.Stat(w.Folder().Path(".gitmodules"))
	return err == nil
}

// install is fill with the environment for the commit. It returns a command of that
// which failed.
func (w *worktree) install(ctx context.Context, commit string) (failed *check.Result, err error) {
	if err := w.fill(ctx, commit); err != nil {
		return nil, err
	}
	if w.holds.others == nil {
		if w.holds.others, err = w.view.UntrackedPaths(ctx); err != nil {
			return nil, err
		}
	}
	untracked := w.holds.others
	w.holds.others = nil
	if err := w.env.Reset(ctx, untracked); err != nil {
		return nil, fmt.Errorf("bring your ignored files into the worktree: %w", err)
	}
	ran, failed, err := w.env.Update(w.run.abort, commit, w.setUp)
	if err != nil {
		return nil, err
	}
	if ran { // nothing that it did to tracked files, or with git, counts
		w.holds = contents{}
		err = w.fill(ctx, commit)
	}
	if err != nil {
		return nil, err
	}
	return failed, w.confine()
}

// setUp runs a command that installs or builds.
func (w *worktree) setUp(ctx context.Context, c check.Check) (check.Result, error) {
	cmd, err := w.Command(Grant{})
	if err != nil {
		return check.Result{}, err
	}
	cmd.Env = append(git.Environ(), cmd.Env...)
	result, err := c.Exec(ctx, cmd, w.run.SetupLimit)
	result.Output = w.run.Mask.Mask(result.Output)
	return result, err
}
