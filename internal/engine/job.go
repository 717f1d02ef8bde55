package engine

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"
	"sync"

	"ralph/internal/agent"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// job follows one job for the runner, and records what it reports.
type job struct {
	*Engine
	step.Job
	ctx   context.Context
	key   string
	given given
	// before holds the steps of a reopened job as the killed run recorded them.
	before []journal.Step

	mu      sync.Mutex
	started bool
	results []step.Result
}

// perform has calls run on a snapshot, and saves what they leave. The task's
// key is empty for steps that belong to none.
func (e *Engine) perform(ctx context.Context, key string, slot int, from step.Snapshot, calls []step.Call) ([]step.Result, error) {
	for i := range calls {
		calls[i].ID = int(e.steps.Add(1))
	}
	j := e.newJob(ctx, key, slot, from, calls)
	if key != "" {
		working, err := e.working(key)
		if err != nil {
			return nil, err
		}
		maps.Copy(j.Inputs, working)
		for name := range working { // the flow's globs cannot foresee a task that is added later
			if !workspace.Matches(j.Own, name) {
				j.Own = append(slices.Clip(j.Own), plan.Literal(name))
			}
		}
	}
	if e.pool.InPlace {
		if err := e.keep(); err != nil {
			return nil, err
		}
	}
	shared, err := e.sharedBooks()
	if err != nil {
		return nil, err
	}
	maps.Copy(j.Inputs, shared)
	if blocker, err := e.root.File(flow.BlockerFile); err == nil && blocker == nil {
		shared[flow.BlockerFile] = nil // only Ralph blocks a task
	}
	product, err := e.runner.Run(ctx, j.Job, j)
	if e.pool.Taken() {
		err = errors.Join(err, e.root.Write(shared))
	}
	if errors.Is(err, workspace.ErrSwitched) { // there is nothing of Ralph's left to save
		return nil, errors.Join(err, e.record(key, journal.WorkSaved{}))
	}
	return j.results, errors.Join(err, j.close(product))
}

// check runs one check step, and returns its result.
func (e *Engine) check(ctx context.Context, key string, slot int, s step.Step, on step.Snapshot) (step.Result, error) {
	results, err := e.perform(ctx, key, slot, on, []step.Call{{Step: s}})
	if err != nil {
		return step.Result{}, err
	}
	if len(results) == 0 || !results[0].Settled() {
		return step.Result{}, errInterrupted
	}
	return results[0], nil
}

func (e *Engine) newJob(ctx context.Context, key string, slot int, from step.Snapshot, calls []step.Call) *job {
	h := e.history(key)
	p, books := e.books()
	return &job{
		Engine: e, ctx: context.WithoutCancel(ctx), key: key,
		given: given{plan: p, progress: books[e.paths.Progress]},
		Job: step.Job{
			Slot: slot, TaskID: h.ID, Attempt: h.Attempt(), From: from, Calls: calls,
			Inputs: books, Watch: e.watched(), Own: e.paths.Own,
			Evidence: e.evidenceOf(key),
		},
	}
}

// evidenceOf names the folder for the screenshots of a task's attempt.
func (e *Engine) evidenceOf(key string) string {
	return path.Join(e.planID, folderOf(key), strconv.Itoa(e.history(key).Serial+1))
}

// folderOf returns the name under which a task's refs and screenshots are kept.
func folderOf(key string) string {
	if key == "" {
		return "base"
	}
	return flow.FileName(key)
}

// Started implements step.Observer.
func (j *job) Started() error {
	if j.started {
		return nil
	}
	events := make([]journal.Payload, len(j.Calls))
	for i, c := range j.Calls {
		events[i] = journal.StepStarted{ID: c.ID, Step: c.Step, Slot: j.Slot, Attempt: j.Attempt, Agent: c.Agent, Model: c.Model, From: j.From, Remote: j.Remote != nil}
	}
	err := j.record(j.key, events...)
	if j.started = err == nil; err != nil {
		return err
	}
	return j.mirror(j.key)
}

// Activity implements step.Observer.
func (j *job) Activity(id int, e agent.Event) {
	j.Journal.Announce(j.planID, j.key, journal.Activity{Step: id, Kind: e.Kind, Tool: e.Tool, Text: e.Text})
}

// Finished implements step.Observer.
func (j *job) Finished(id int, r step.Result) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if slices.ContainsFunc(j.before, func(s journal.Step) bool { return s.ID == id && !s.Ended.IsZero() }) {
		return nil // its cost is counted already
	}
	call := j.Calls[slices.IndexFunc(j.Calls, func(c step.Call) bool { return c.ID == id })]
	// The result is paid for, so it is recorded even if the plan is in a bad way.
	notices, err := j.reconcile(j.ctx, j.key, j.given, call, &r)
	events := append([]journal.Payload{j.finished(j.key, id, call.Step, r)}, notices...)
	if r.Question != "" {
		events = append(events, journal.Asked{Question: r.Question})
	}
	if call.Step.Kind == step.Agent {
		j.roster.note(call.Agent, r.Result)
	}
	j.results = append(j.results, r)
	return errors.Join(err, j.record(j.key, events...))
}

// finished returns the event for a step's result, which views can show without
// knowing how the flow's reviewers give a verdict.
func (e *Engine) finished(key string, id int, s step.Step, r step.Result) journal.StepFinished {
	history := e.history(key)
	return journal.StepFinished{ID: id, Result: e.Flow.Judge(&history, s, r)}
}

// close saves what the job left. Without a product, which only a failure
// causes, the job stays open for the next run to take up.
func (j *job) close(p step.Product) error {
	if !j.started || p.Commit == "" {
		return nil
	}
	var err error
	switch {
	case !j.pool.Taken():
	case j.Calls[0].Step.Kind == step.Agent:
		err = j.restoreBooks(j.ctx, j.key, j.From.Base, p.Base)
	case j.From.Base == p.Base: // otherwise the user has committed, and may have meant it
		err = j.keepTasksOpen(j.key, j.Calls[0].ID, j.given.plan)
	}
	if err == nil && j.Calls[0].Step.Kind == step.Agent {
		err = j.unstash(j.ctx, &p)
	}
	if err != nil {
		return err
	}
	return j.save(j.ctx, j.key, j.Job, p)
}
