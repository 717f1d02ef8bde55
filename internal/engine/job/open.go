package job

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"ralph/internal/agent"
	"ralph/internal/engine/planstore"
	"ralph/internal/journal"
	"ralph/internal/step"
)

// openJob follows one job for the runner, and records what it reports.
type openJob struct {
	o     *Options
	ctx   context.Context
	key   string
	job   step.Job
	given planstore.Version
	// before holds the steps of a reopened job as the killed run recorded them.
	before []journal.Step

	mu      sync.Mutex
	started bool
	results []step.Result
}

// Started implements step.Observer.
func (j *openJob) Started() error {
	if j.started {
		return nil
	}
	events := make([]journal.Payload, len(j.job.Calls))
	for i, c := range j.job.Calls {
		events[i] = journal.StepStarted{
			ID: c.ID, Step: c.Step, Slot: j.job.Slot, Attempt: j.job.Attempt,
			Agent: c.Agent, Model: c.Model, From: j.job.From, Remote: j.o.Remote != nil,
		}
	}
	if err := j.o.Log.Record(j.key, events...); err != nil {
		return err
	}
	j.started = true
	return j.o.Files.Mirror(j.key)
}

// Activity implements step.Observer.
func (j *openJob) Activity(id int, e agent.Event) {
	j.o.Log.Announce(j.key, journal.Activity{Step: id, Kind: e.Kind, Tool: e.Tool, Text: e.Text})
}

// Finished implements step.Observer.
func (j *openJob) Finished(id int, r step.Result) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if slices.ContainsFunc(j.before, func(s journal.Step) bool { return s.ID == id && !s.Ended.IsZero() }) {
		return nil // its cost is counted already
	}
	call := j.job.Calls[slices.IndexFunc(j.job.Calls, func(c step.Call) bool { return c.ID == id })]
	// The result is paid for, so it is recorded even if the plan is in a bad way.
	notices, planErr := j.o.Store.Reconcile(j.ctx, j.key, id, j.given, &r)
	if call.Step.Kind == step.Agent {
		j.o.Note(call.Agent, r.Result)
	}
	j.results = append(j.results, r)
	h := j.o.Log.Task(j.key)
	events := finished(j.o.Project.Flow, &h, id, call.Step, r)
	return errors.Join(planErr, j.o.Log.Record(j.key, slices.Insert(events, 1, notices...)...))
}

// close saves what the job left. Without a product, which only a failure causes, the
// job stays open for the next run to take up.
func (j *openJob) close(p step.Product) error {
	if !j.started || p.Commit == "" {
		return nil
	}
	if err := j.o.Store.RestoreAfter(j.ctx, j.key, j.job, j.given, p.Base); err != nil {
		return err
	}
	var saved journal.WorkSaved
	var notices []journal.Payload
	var err error
	switch {
	case j.job.Edits():
		saved, err = j.saveWork(p)
	case p.Unchanged || p.Empty():
	case j.job.Kind() == step.Check:
		saved, notices, err = j.saveMended(p)
	default:
		notices, err = j.saveUndone(p)
	}
	if err != nil {
		return err
	}
	for _, warning := range p.Warnings {
		notices = append(notices, journal.Notice{Text: j.o.Project.Mask.Mask(warning), Warning: true})
	}
	return j.o.Log.Record(j.key, append([]journal.Payload{saved}, notices...)...)
}

// saveWork makes the product of a job that edits the task's work.
func (j *openJob) saveWork(p step.Product) (saved journal.WorkSaved, err error) {
	work, mask := j.o.Log.Task(j.key).Work, j.o.Project.Mask
	leftOut := !slices.Equal(p.Ignored, work.Ignored) || !slices.Equal(p.Refused, work.Refused)
	work.Ignored, work.Refused = p.Ignored, p.Refused
	if p.Message != "" {
		work.Message = mask.Mask(p.Message)
	}
	switch {
	case !p.Unchanged || leftOut:
		work.Snapshot, work.Revision = p.Snapshot, j.job.Calls[0].ID
		saved, err = j.o.Inspector.Inspect(j.ctx, j.key, work)
	case p.Message != "": // the agent only committed what was there
		saved.Work = &work
	}
	saved.Undone = append(saved.Undone, p.Tampered...)
	return saved, err
}

// saveMended makes a check's rewrite part of the task's work. It is still the same
// revision, so a review of it stands.
func (j *openJob) saveMended(p step.Product) (journal.WorkSaved, []journal.Payload, error) {
	h := j.o.Log.Task(j.key)
	h.Work.Snapshot = p.Snapshot
	saved, err := j.o.Inspector.Inspect(j.ctx, j.key, h.Work)
	files := strings.Join(h.Running[0].Result.Mended, ", ")
	return saved, []journal.Payload{
		journal.Notice{Text: "a check rewrote " + files + "; that joins the work, and the checks run again"},
	}, err
}

// saveUndone keeps on a ref what a step changed that was to change nothing.
func (j *openJob) saveUndone(p step.Product) ([]journal.Payload, error) {
	call := j.job.Calls[0]
	ref, err := j.o.Inspector.Keep(j.ctx, j.key, call.ID, p.Snapshot)
	if ref == "" {
		return nil, err
	}
	return []journal.Payload{
		journal.Notice{Text: "what the " + call.Step.Name + " step changed in the code is undone, and kept on " + ref},
	}, err
}
