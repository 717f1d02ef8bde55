package engine

import (
	"context"

	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/engine/manual"
	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/workspace"
)

// Rehearsal is what a run would begin with.
type Rehearsal struct {
	// Tasks are those that it would do, in order.
	Tasks []plan.Task
	// Waiting are those of them that are blocked, or wait for an answer.
	Waiting []plan.Task
	// Steps are the first task's if all goes well, with their agents and prompts.
	Steps flow.Run
}

// Rehearse returns what Run would do, and changes nothing provided that the journal is
// a scratch one. Its subscribers see the run's header.
func Rehearse(
	ctx context.Context, p *project.Project, j *journal.Journal, remote bool,
) (rehearsal Rehearsal, err error) {
	target, err := p.Target(ctx)
	if err != nil {
		return rehearsal, err
	}
	if p, err = remarked(ctx, p, j, target.Name); err != nil {
		return rehearsal, err
	}
	r, err := openRecords(ctx, p, j, workspace.NewBranch(p.Repo, target.Name))
	if err != nil {
		return rehearsal, err
	}
	if err := r.vetOnly(); err != nil {
		return rehearsal, err
	}
	place, err := p.Place(ctx, target.Name, remote)
	if err != nil {
		return rehearsal, err
	}
	started, err := r.header(place)
	if err != nil {
		return rehearsal, err
	}
	started.DryRun = true
	if err := r.log.Record("", r.withOmissions(started)...); err != nil {
		return rehearsal, err
	}
	if rehearsal.Tasks, err = turn.Get(r.turns, "", r.turns.Selected); err != nil || len(rehearsal.Tasks) == 0 {
		return rehearsal, err
	}
	for _, task := range rehearsal.Tasks {
		if h := r.log.Task(task.Key); h.NeedsUser() {
			rehearsal.Waiting = append(rehearsal.Waiting, task)
		}
	}
	rehearsal.Steps, err = turn.Ask(r.turns, rehearsal.Tasks[0].Key, p.Flow.Forecast)
	for i, call := range rehearsal.Steps {
		rehearsal.Steps[i].Agent = p.Config.Choose(config.Wish{Step: call.Name, Agent: call.Agent}).Agent
	}
	return rehearsal, err
}

// Position returns where the manual loop stands, and changes nothing provided that the
// journal is a scratch one.
func Position(ctx context.Context, p *project.Project, j *journal.Journal) (at manual.Position, err error) {
	target, err := p.Target(ctx)
	if err != nil {
		return at, err
	}
	unmarked, _, err := manual.Unmark(ctx, p, j, target.Name, manual.Look)
	if err != nil {
		return at, err
	}
	r, err := openRecords(ctx, p.With(unmarked), j, workspace.NewBranch(p.Repo, target.Name))
	if err != nil {
		return at, err
	}
	for _, key := range r.wasReset() {
		if err := r.log.Record(key, journal.Reset{}); err != nil {
			return at, err
		}
	}
	ctx, brake := control.NewBrake(ctx)
	defer brake.Abort()
	d, err := r.driver(ctx, Options{Project: p, Journal: j, Brake: brake}, project.Place{InPlace: true})
	if err != nil {
		return at, err
	}
	return r.manual(d).Locate(ctx)
}
