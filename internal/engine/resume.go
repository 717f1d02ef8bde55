package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// openJobs returns the tasks of a plan whose steps have not been saved.
func openJobs(p *journal.Plan) []*journal.Task {
	return slices.DeleteFunc(p.Histories(), func(t *journal.Task) bool { return len(t.Running) == 0 })
}

// reopen returns the jobs that a killed run left open.
func (e *Engine) reopen(ctx context.Context) []*job {
	var open []journal.Task
	e.Journal.View(func(s *journal.State) {
		for _, t := range openJobs(s.Plan(e.planID)) {
			open = append(open, *t)
		}
	})
	jobs := make([]*job, len(open))
	for i, t := range open {
		var calls []step.Call
		var before []journal.Step
		for _, s := range t.Running {
			before = append(before, *s)
			calls = append(calls, step.Call{ID: s.ID, Step: s.Step, Agent: s.Agent, Model: s.Model})
		}
		jobs[i] = e.newJob(ctx, t.Key, t.Running[0].Slot, t.Running[0].From, calls)
		jobs[i].started, jobs[i].before = true, before
	}
	return jobs
}

// resumeJobs saves what a killed run left in its worktrees, and waits for the
// steps that it left running on other machines.
func (e *Engine) resumeJobs(ctx context.Context) error {
	if err := e.vacate(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	jobs := e.reopen(ctx)
	errs := make([]error, len(jobs))
	var all sync.WaitGroup
	for i, j := range jobs {
		all.Go(func() {
			product, err := j.resume(ctx)
			errs[i] = errors.Join(err, j.close(product))
		})
	}
	all.Wait()
	return errors.Join(errs...)
}

// resume takes the job up where it ran, which need not be where this run's
// steps do.
func (j *job) resume(ctx context.Context) (step.Product, error) {
	switch {
	case !j.before[0].Remote:
		return j.local.Resume(ctx, j.Job, j)
	case j.Remote != nil:
		return j.Remote.Resume(ctx, j.Job, j)
	default:
		warning := "the last run left a step on the fleet, which this run does not use; the step starts again here"
		return step.Product{Snapshot: j.From, Unchanged: true, Warnings: []string{warning}}, nil
	}
}

// vacate saves what a killed run of another plan left in the worktrees, which
// this run is about to reuse.
func (e *Engine) vacate(ctx context.Context) error {
	var others []string
	e.Journal.View(func(s *journal.State) {
		for _, p := range s.Plans {
			if p.ID != e.planID && len(openJobs(p)) > 0 {
				others = append(others, p.ID)
			}
		}
	})
	for _, id := range others {
		other := New(e.Options)
		other.planID, other.ledger = id, e.ledger
		for _, j := range other.reopen(ctx) {
			if j.before[0].Remote {
				continue
			}
			left, err := e.pool.Salvage(ctx, j.Slot, j.From)
			if err != nil {
				return err
			}
			if err := j.drop(ctx, left.Snapshot); err != nil {
				return err
			}
		}
	}
	return nil
}

// salvage saves what is in the checkout as the job's, and gives the checkout
// back. A job that was not started stands for the time between two.
func (j *job) salvage(ctx context.Context, switched bool) error {
	if switched {
		return j.pool.Withdraw(ctx, func(left step.Snapshot) error { return j.drop(ctx, left) })
	}
	if !j.started {
		tip, err := j.branch.Tip(ctx)
		if err != nil {
			return err
		}
		j.From = step.At(tip)
	}
	product, err := j.pool.Salvage(ctx, workspace.FirstSlot, j.From)
	if errors.Is(err, workspace.ErrSwitched) {
		return j.drop(ctx, step.Snapshot{})
	}
	if err != nil {
		return err
	}
	if err := j.save(ctx, j.key, j.Job, product); err != nil {
		return err
	}
	return j.pool.Release(ctx)
}

// drop closes a job whose work cannot be built on, so that its steps run again.
// What is left of the work is kept on a ref.
func (j *job) drop(ctx context.Context, left step.Snapshot) error {
	var events []journal.Payload
	for _, s := range j.history(j.key).Running {
		events = append(events, journal.StepFinished{ID: s.ID, Result: step.Result{Result: agent.Result{Outcome: agent.Interrupted}}})
	}
	events = append(events, journal.WorkSaved{})
	if !left.Empty() {
		ref, err := j.pin(ctx, j.key, j.Calls[0].ID, left.Commit)
		if err != nil {
			return err
		}
		events = append(events, journal.Notice{Text: "a step that was cut off will start again; what it had changed is kept on " + ref, Warning: true})
	}
	return j.record(j.key, events...)
}
