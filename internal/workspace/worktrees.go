package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/proc/sandbox"
	"ralph/internal/secret"
	"ralph/internal/step"
	"ralph/internal/workspace/environment"
)

// Options describe the worktrees of a run.
type Options struct {
	// Repo is the user's checkout, and Home the folder that holds the worktrees.
	Repo *git.Repo
	Home Home
	// Branch is nil on a machine that lands nothing.
	Branch *Branch
	// Own are globs of Ralph's own files, which are not copied from the checkout.
	Own      []string
	Settings config.Workspace
	// Bare leaves out the environment, for steps that only read the code.
	Bare bool
	// Sandboxed confines whatever runs in a worktree.
	Sandboxed bool
	// SetupLimit bounds each command that installs or builds.
	SetupLimit time.Duration
	Mask       *secret.Masker
	// Say tells the user what takes a while.
	Say func(string)
}

// Worktrees are the slots outside the user's checkout. Each is made when it is
// first needed, and kept from run to run.
type Worktrees struct {
	shared func() (*common, error)

	mu    sync.Mutex
	slots map[string]*worktree
}

// common is what all worktrees of a run have in common.
type common struct {
	Options
	// abort ends a command that installs or builds.
	abort    context.Context
	template *git.Template
	// environment is nil if the worktrees are bare, and sandbox if they are not confined.
	environment *environment.Environment
	sandbox     *sandbox.Policy
}

// NewWorktrees returns worktrees that have looked at nothing yet. Cancelling ctx
// ends the commands that prepare them.
func NewWorktrees(ctx context.Context, o Options) *Worktrees {
	return &Worktrees{
		shared: sync.OnceValues(func() (*common, error) { return survey(ctx, o) }),
		slots:  map[string]*worktree{},
	}
}

func survey(abort context.Context, o Options) (_ *common, err error) {
	ctx, c := context.WithoutCancel(abort), &common{Options: o, abort: abort}
	err = together(func() (err error) {
		c.template, err = o.Repo.Template(ctx)
		return err
	}, func() (err error) {
		if !o.Bare {
			c.environment, err = environment.Open(ctx, o.Repo, o.Settings, o.Own, o.Say)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("look at what the worktrees need: %w", err)
	}
	if o.Sandboxed {
		closed := append(
			o.Repo.LinkedRoots(), o.Repo.Root, o.Repo.GitDir, o.Repo.CommonDir, o.Repo.Hooks, filepath.Dir(string(o.Home)),
		)
		c.sandbox = sandbox.New(sandbox.Options{Closed: closed, Extra: o.Settings.Writable, Root: o.Repo.Root})
	}
	return c, nil
}

// Slot implements Slots.
func (w *Worktrees) Slot(ctx context.Context, n int, kind step.Kind) (Slot, error) {
	name := SlotName(n, kind)
	w.mu.Lock()
	slot := w.slots[name]
	w.mu.Unlock()
	if slot != nil {
		return slot, nil
	}
	c, err := w.shared()
	if err != nil {
		return nil, err
	}
	site := c.Home.site(name)
	if site.retired() {
		if site, err = site.renew(ctx, c.Repo); err != nil {
			return nil, err
		}
	}
	if slot, err = newWorktree(c, site); err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.slots[name] = slot
	return slot, nil
}

// Salvage implements Slots. A process of the killed run may have outlived it, so
// the worktree is not used again.
func (w *Worktrees) Salvage(ctx context.Context, job step.Job) (step.Product, error) {
	nothing := step.Product{Snapshot: job.From, Unchanged: true}
	c, err := w.shared()
	if err != nil {
		return nothing, err
	}
	site := c.Home.site(SlotName(job.Slot, job.Kind()))
	if !site.exists() {
		return nothing, nil
	}
	if err := site.retire(); err != nil || job.Kind() == step.Check {
		return nothing, err
	}
	slot, err := newWorktree(c, site)
	if err != nil {
		return nothing, err
	}
	return slot.salvage(ctx, job)
}

// Forget has the worktrees of job number n reset before their next use, whatever a
// failure left in them.
func (w *Worktrees) Forget(n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.slots, SlotName(n, step.Agent))
	delete(w.slots, SlotName(n, step.Check))
}

// Omitted implements Slots. It only explains a failure, so what cannot be found out
// is left unsaid.
func (w *Worktrees) Omitted(ctx context.Context) (o Omitted) {
	c, err := w.shared()
	if err != nil || c.environment == nil {
		return o
	}
	o.Ignored = c.environment.LeftOut()
	status, _ := c.Repo.Status(ctx, false)
	for _, change := range status.Changes {
		copied := slices.ContainsFunc(
			c.Settings.Copy, func(glob string) bool { return Matches([]string{glob, glob + "/**"}, change.Path) },
		)
		switch {
		case Matches(c.Own, change.Path) || copied || change.Path == config.FileName:
		case change.Untracked:
			o.Untracked = append(o.Untracked, change.Path)
		default:
			o.Edited = append(o.Edited, change.Path)
		}
	}
	return o
}
