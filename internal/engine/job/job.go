// Package job has steps performed, and keeps the journal true to them: it records each
// start and result, and saves and inspects whatever a job leaves.
package job

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"

	"ralph/internal/agent"
	"ralph/internal/engine/halt"
	"ralph/internal/engine/inspect"
	"ralph/internal/engine/planstore"
	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Options are what jobs are made of, and who hears of them.
type Options struct {
	Project   *project.Project
	Log       journal.Log
	Store     *planstore.Store
	Turns     *turn.Source
	Files     *turn.Files
	Inspector *inspect.Inspector
	Checkout  *workspace.Checkout
	// Branch is the name of the branch that the work is for.
	Branch string
	// InPlace says that steps may run in the checkout.
	InPlace bool
	// Local performs jobs on this machine, unless there is a Remote.
	Local, Remote step.Runner
	// Note is told how each run of an agent ended.
	Note func(agent string, r agent.Result)
}

// Jobs performs the jobs of one run. Those in different slots may run at once.
type Jobs struct{ o Options }

// New returns Jobs.
func New(o Options) *Jobs { return &Jobs{o: o} }

// Perform has calls run on a snapshot, and saves what they leave. The task's key is
// empty for steps that belong to none.
func (js *Jobs) Perform(
	ctx context.Context, key string, slot int, from step.Snapshot, calls []step.Call,
) ([]step.Result, error) {
	for i := range calls {
		calls[i].ID = js.o.Log.NewStep()
	}
	j := js.open(ctx, key, slot, from, calls)
	shared, err := js.supply(j)
	if err != nil {
		return nil, err
	}
	runner := js.o.Local
	if js.o.Remote != nil {
		runner = js.o.Remote
	}
	product, err := runner.Run(ctx, j.job, j)
	if js.o.Checkout.Taken() {
		err = errors.Join(err, js.o.Project.Root.Write(shared))
	}
	if errors.Is(err, workspace.ErrSwitched) { // there is nothing of Ralph's left to save
		return nil, errors.Join(err, js.o.Log.Record(key, journal.WorkSaved{}))
	}
	return j.results, errors.Join(err, j.close(product))
}

// ErrMended reports that a check rewrote the task's files. The rewrite is now part of
// the work, which has yet to be checked.
var ErrMended = errors.New("a check rewrote the work")

// Check runs one check step, and returns its result.
func (js *Jobs) Check(ctx context.Context, key string, slot int, s step.Step, on step.Snapshot) (step.Result, error) {
	results, err := js.Perform(ctx, key, slot, on, []step.Call{{Step: s}})
	switch {
	case err != nil:
		return step.Result{}, err
	case len(results) > 0 && len(results[0].Mended) > 0:
		return step.Result{}, ErrMended
	case len(results) == 0 || !results[0].Settled():
		return step.Result{}, halt.ErrInterrupted
	default:
		return results[0], nil
	}
}

// open returns a job, with the plan as it is now for its inputs.
func (js *Jobs) open(ctx context.Context, key string, slot int, from step.Snapshot, calls []step.Call) *openJob {
	h, given := js.o.Log.Task(key), js.o.Store.Now()
	return &openJob{
		o: &js.o, ctx: context.WithoutCancel(ctx), key: key, given: given,
		job: step.Job{
			Slot: slot, TaskID: h.ID, Attempt: h.Attempt(), Branch: js.o.Branch, From: from, Calls: calls,
			Inputs: js.o.Store.Files(given), Watch: js.o.Store.Watched(), Own: js.o.Project.Paths.Own,
			Mendable: mendable(h, calls[0].Step, from), Evidence: Evidence(js.o.Log, key),
		},
	}
}

// mendable returns the files in which a check's rewrite joins a task's work: its own,
// unless the checks have each had a go at that and still rewrite them.
func mendable(h journal.Task, s step.Step, on step.Snapshot) []string {
	mends := 0
	for _, earlier := range h.Round().Steps {
		if len(earlier.Result.Mended) > 0 && earlier.Before.Revision == h.Work.Revision {
			mends++
		}
	}
	if s.Kind != step.Check || on.Empty() || mends > len(s.Checks) {
		return nil
	}
	return h.Work.Paths()
}

// supply adds the flow's files to a job's inputs. It returns those that the job must
// leave as they are.
func (js *Jobs) supply(j *openJob) (shared plan.Files, err error) {
	if j.key != "" && !js.o.Log.Task(j.key).Chore {
		working, err := js.o.Turns.Working(j.key)
		if err != nil {
			return nil, err
		}
		maps.Copy(j.job.Inputs, working)
		for name := range working { // the flow's globs cannot foresee a task that is added later
			if !workspace.Matches(j.job.Own, name) {
				j.job.Own = append(slices.Clip(j.job.Own), plan.Literal(name))
			}
		}
	}
	if js.o.InPlace { // after a kill, the plan there may be the agent's
		if err := js.o.Store.Keep(); err != nil {
			return nil, err
		}
	}
	if shared, err = js.o.Store.Shared(); err != nil {
		return nil, err
	}
	maps.Copy(j.job.Inputs, shared)
	if blocker, err := js.o.Project.Root.File(flow.BlockerFile); err == nil && blocker == nil {
		shared[flow.BlockerFile] = nil // only Ralph blocks a task
	}
	return shared, nil
}

// Evidence names the folder for the screenshots of a task's attempt.
func Evidence(log journal.Log, key string) string {
	return path.Join(project.TaskFolder(log.Plan(), key), strconv.Itoa(log.Task(key).Serial+1))
}

// Taken returns the events of a step that was taken outside any job, in a slot and on
// a snapshot. A journal.WorkSaved must follow them.
func (js *Jobs) Taken(
	key string, slot int, from step.Snapshot, s step.Step, r step.Result,
) (id int, events []journal.Payload) {
	h, id := js.o.Log.Task(key), js.o.Log.NewStep()
	started := journal.StepStarted{ID: id, Step: s, Slot: slot, Attempt: h.Attempt(), From: from}
	return id, append([]journal.Payload{started}, finished(js.o.Project.Flow, &h, id, s, r)...)
}

// finished returns the events for a step's result, which views can show without
// knowing how the flow's reviewers give a verdict.
func finished(f *flow.Driver, h *journal.Task, id int, s step.Step, r step.Result) []journal.Payload {
	events := []journal.Payload{journal.StepFinished{ID: id, Result: f.Judge(h, s, r)}}
	if r.Question != "" {
		events = append(events, journal.Asked{Question: r.Question})
	}
	return events
}
