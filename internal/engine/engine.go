// Package engine works through a plan: it picks ready tasks, asks the flow
// what each needs next, has that done, and records it in the journal. It knows
// no flow by name and draws nothing.
//
// Whatever must survive a crash is in the journal, or in a file that an event
// leads to. So the engine has no separate way to resume: it recovers what was
// in flight, and then asks the flow as always.
package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"ralph/internal/config"
	"ralph/internal/engine/land"
	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/proc/awake"
	"ralph/internal/runner"
	"ralph/internal/secret"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Options say what a run is to do. Every choice in Config has been made: it
// names the agent, the attempts and the iteration cap.
type Options struct {
	flow.Request
	Repo    *git.Repo
	Journal *journal.Journal
	Plan    *plan.Plan
	Flow    *flow.Driver

	// AgentGiven says that a flag named the agent.
	AgentGiven bool
	// Only is the key of the one task to do, if there is such a limit.
	Only      string
	NoBrowser bool
	// Held are the flags that hold for the next call of the manual loop.
	Held []string
	// Invocation is how the run was asked for.
	Invocation journal.Invocation
	// Notes are lines for the run's header.
	Notes []string
	// Remote, unless nil, runs the steps in place of this machine.
	Remote step.Runner
}

// Engine is one run.
type Engine struct {
	Options
	root workspace.Folder
	mask *secret.Masker
	// planID is the plan's instance in the journal.
	planID string
	paths  flow.Paths

	ledger *ledger
	branch *workspace.Branch
	pool   *workspace.Pool
	local  *runner.Local
	runner step.Runner
	queue  land.Queue
	roster *roster
	// manual is set in a call of the manual loop.
	manual *manual
	// deadline is the time after which no agent is started, if there is one.
	deadline time.Time
	steps    atomic.Int64

	// stopping is closed when no further step may start.
	stopping chan struct{}
	stopOnce sync.Once
	// desk is held while the blocker file or the flow's mirrors are written.
	desk sync.Mutex

	// codes holds the land.Top.Code of each commit that this run has landed, and
	// parents the parent of each that it has landed or queued.
	codes, parents sync.Map
	// ignored remembers which books git ignores.
	ignored map[string]bool
	// hooks are the commit hooks as the last landing, or the start, found them.
	hooks map[string]string
	// stashed is the stash as the start found it, and so the user's.
	stashed struct {
		sync.Mutex
		entries []git.Stash
	}

	mu         sync.Mutex
	settings   flow.Settings
	iterations int
}

// New returns an engine that has not touched anything yet.
func New(o Options) *Engine {
	e := &Engine{
		Options:  o,
		root:     workspace.Folder(o.Repo.Root),
		mask:     runner.Masker(o.Config),
		roster:   newRoster(o.Config),
		stopping: make(chan struct{}),
		ignored:  map[string]bool{},
	}
	e.queue.Tip = e.top
	e.Journal.View(func(s *journal.State) { e.steps.Store(int64(s.Steps)) })
	return e
}

// Stop lets the steps that are running finish, and starts no other.
func (e *Engine) Stop() { e.stopOnce.Do(func() { close(e.stopping) }) }

// Run works until the plan is done or something stops it, and returns why it
// ended. Cancelling ctx ends the running steps at once; their work is saved.
// An error means that the run could not start.
func (e *Engine) Run(ctx context.Context) (journal.RunEnded, error) {
	defer context.AfterFunc(ctx, e.Stop)()
	if err := e.start(ctx); err != nil {
		return journal.RunEnded{}, err
	}
	defer awake.Keep(ctx)()

	err := e.resumeJobs(ctx)
	if err == nil {
		err = e.schedule(ctx)
	}
	return e.end(ctx, err), nil
}

// end hands the checkout back and records why the run is over.
func (e *Engine) end(ctx context.Context, cause error) journal.RunEnded {
	if err := errors.Join(e.pool.Release(context.WithoutCancel(ctx)), e.mirror("")); err != nil {
		cause = errors.Join(cause, err)
	}
	ended := e.ending(cause)
	if err := e.record("", ended); err != nil && ended.Reason != journal.ReasonError {
		ended = e.ending(err)
	}
	_ = e.mirror("") // it was written a moment ago, and now only learns of the end
	return ended
}

// record appends events about a task, or about none, to the journal.
func (e *Engine) record(key string, events ...journal.Payload) error {
	return e.Journal.Append(e.planID, key, events...)
}

// history returns a task as the journal has it now.
func (e *Engine) history(key string) (t journal.Task) {
	e.Journal.View(func(s *journal.State) { t = *s.Plan(e.planID).Task(key) })
	return t
}

// equip sets up the slots, and the runner that uses them.
func (e *Engine) equip(ctx context.Context, inPlace bool) {
	e.pool = &workspace.Pool{
		Repo: e.Repo, Branch: e.branch, Own: e.paths.Own, Protect: e.protected(),
		InPlace: inPlace, Journal: e.Journal, Plan: e.planID,
		Config: e.Config.Workspace, SetupLimit: e.Config.Limits.Step, Abort: ctx, Mask: e.mask,
	}
	if e.Config.Sandbox {
		e.pool.Sandbox = workspace.Sandbox(e.Repo, e.Config.Workspace.Writable)
	}
	e.local = &runner.Local{Pool: e.pool, Config: *e.Config, Dir: e.Journal.Dir, Mask: e.mask}
	if e.runner = e.Remote; e.runner == nil {
		e.runner = e.local
	}
}

// protected returns the patterns of the files that no attempt may change.
func (e *Engine) protected() []string {
	return append([]string{config.FileName}, e.Config.Protect...)
}
