package engine

import (
	"cmp"
	"context"

	"ralph/internal/flow"
	"ralph/internal/plan"
	"ralph/internal/workspace"
)

// Rehearsal is what a run would begin with.
type Rehearsal struct {
	// Tasks are those that it would do, in order.
	Tasks []plan.Task
	// Steps are the first task's if all goes well, with their agents and prompts.
	Steps flow.Run
}

// Rehearse returns what Run would do, and changes nothing provided that the
// engine's journal is a scratch one. Its subscribers see the run's header.
func (e *Engine) Rehearse(ctx context.Context) (r Rehearsal, err error) {
	name, current, err := e.target(ctx)
	if err == nil && name != current {
		_, err = e.vetBranch(ctx, name)
	}
	if err != nil {
		return r, err
	}
	e.branch = workspace.NewBranch(e.Repo, name)
	if err := e.open(ctx); err != nil {
		return r, err
	}
	if err := e.vetOnly(); err != nil {
		return r, err
	}
	started, err := e.header(ctx)
	if err != nil {
		return r, err
	}
	started.DryRun = true
	if err := e.record("", e.withOmissions(started)...); err != nil {
		return r, err
	}
	err = e.ask("", func(t flow.Turn) error {
		r.Tasks = e.selected(t)
		return nil
	})
	if err != nil || len(r.Tasks) == 0 {
		return r, err
	}
	err = e.ask(r.Tasks[0].Key, func(t flow.Turn) (err error) {
		r.Steps, err = e.Flow.Forecast(t)
		return err
	})
	for i := range r.Steps {
		r.Steps[i].Agent = cmp.Or(r.Steps[i].Agent, e.Config.Agent)
	}
	return r, err
}
