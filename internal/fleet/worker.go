package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/git"
	"ralph/internal/proc"
	"ralph/internal/proc/awake"
	"ralph/internal/project"
	"ralph/internal/runner"
	"ralph/internal/secret"
	"ralph/internal/workspace"
)

// machine is a worker: a clone, and the slots in which it performs jobs.
type machine struct {
	workerFlags
	repo      *git.Repo
	config    config.Config
	mask      *secret.Masker
	slots     *workspace.Worktrees
	local     *runner.Machine
	sandboxed bool
	// dir holds the lock, and the logs and screenshots of running jobs.
	dir string
	// free holds the numbers of the slots that have no job.
	free chan int
	// alive ends when the running jobs are to be handed back.
	alive context.Context

	temporal client.Client
	log      *slog.Logger
}

// serve performs jobs in the clone around the current folder until it is told
// to stop.
func serve(ctx context.Context, flags workerFlags, stdout, stderr io.Writer) error {
	repo, err := git.Open(ctx, ".")
	if err != nil {
		return err
	}
	alive, brake := control.NewBrake(ctx)
	defer brake.Abort()
	m := &machine{
		workerFlags: flags, repo: repo, dir: filepath.Join(repo.GitDir, "ralph-worker"),
		alive: alive, log: slog.New(slog.NewTextHandler(stdout, nil)),
	}
	if err := m.equip(ctx); err != nil {
		return err
	}
	unlock, err := m.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	m.temporal, err = m.server.dial(
		ctx, m.name, slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: slog.LevelWarn}),
	)
	if err != nil {
		return err
	}
	defer m.temporal.Close()
	defer awake.Keep(ctx)()

	taking, stop := context.WithCancelCause(alive)
	defer stop(nil)
	defer brake.Listen(stderr)()
	w := worker.New(m.temporal, m.server.queue, worker.Options{
		DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: m.jobs,
		WorkerStopTimeout: math.MaxInt64, // a job has limits of its own
		OnFatalError:      func(err error) { stop(m.server.unreachable(err)) },
	})
	w.RegisterActivityWithOptions(m.perform, activity.RegisterOptions{Name: activityName})
	if err := w.Start(); err != nil {
		return m.server.unreachable(err)
	}
	m.log.Info("ready", "worker", m.name, "jobs", m.jobs, "queue", m.server.queue, "temporal", m.server.address)
	select {
	case <-taking.Done():
	case <-brake.Stopping():
		stop(nil)
	}
	w.Stop()
	if err := context.Cause(taking); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// equip reads the clone's configuration, and finds what would fail every job.
func (m *machine) equip(ctx context.Context) error {
	c, err := config.Load(m.repo.Root)
	if err != nil {
		return err
	}
	if c.Jobs, c.Worktree = m.jobs, config.Turned(true); m.sandbox || m.noSandbox {
		c.Sandbox = config.Turned(m.sandbox)
	}
	if m.sandboxed, _, err = project.Sandbox(&c); err != nil {
		return err
	}
	if m.mask, err = project.Secrets(ctx, m.repo, &c); err != nil {
		return err
	}
	m.slots = workspace.NewWorktrees(m.alive, workspace.Options{
		// The usual home is for runs in this same clone, and 'ralph clean' empties it.
		Repo: m.repo, Home: workspace.HomeOf(m.repo) + "-worker",
		Settings: c.Workspace, Sandboxed: m.sandboxed, SetupLimit: c.Limits.Step, Mask: m.mask,
	})
	m.config, m.local, m.free = c, runner.NewMachine(m.repo, m.slots, m.mask), make(chan int, m.jobs)
	for n := range m.jobs {
		m.free <- workspace.FirstSlot + n
	}
	if m.remote != "" {
		if _, err := openDepot(ctx, m.repo, m.remote); err != nil {
			return masked(m.mask, err)
		}
	}
	return m.repo.CanCommit(ctx)
}

// lock makes this the clone's only worker, once what a killed one started has ended.
func (m *machine) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(m.dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(m.dir, "lock"), flock.SetPermissions(0o600))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the clone: %w", err)
	} else if !locked {
		return nil, errors.New("another worker is running in this clone; give that one more --jobs, or use another clone")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute,
		errors.New("commands that an earlier worker started are still running; wait for them to end, then start again"))
	defer cancel()
	hold := filepath.Join(m.dir, "hold")
	if err = proc.AwaitRelease(ctx, hold); err == nil {
		m.repo.Hold, err = proc.Hold(hold)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { _ = lock.Close() }, nil
}

// depot returns this clone's remote for a job. Only a configured name is taken
// from the ticket, never an address.
func (m *machine) depot(ctx context.Context, t ticket) (depot, error) {
	if m.remote != "" {
		return depot{m.repo, m.remote}, nil
	}
	for _, name := range []string{t.Remote, "origin"} {
		if known, err := m.repo.HasRemote(ctx, name); known || err != nil {
			return depot{m.repo, name}, err
		}
	}
	return depot{}, fmt.Errorf(
		"its clone has no remote %q; add it there with 'git remote add', or start the worker with --remote", t.Remote,
	)
}
