package engine

import (
	"context"
	"maps"
	"slices"

	"ralph/internal/check"
	"ralph/internal/engine/attempt"
	"ralph/internal/engine/baseline"
	"ralph/internal/engine/inspect"
	"ralph/internal/engine/job"
	"ralph/internal/engine/land"
	"ralph/internal/engine/manual"
	"ralph/internal/engine/overlap"
	"ralph/internal/engine/planstore"
	"ralph/internal/engine/staff"
	"ralph/internal/engine/turn"
	"ralph/internal/journal"
	"ralph/internal/project"
	"ralph/internal/runner"
	"ralph/internal/workspace"
)

// records are the parts that read and write what is known of a plan. They run no step.
type records struct {
	project  *project.Project
	log      journal.Log
	branch   *workspace.Branch
	checkout *workspace.Checkout
	store    *planstore.Store
	settings *turn.Settings
	turns    *turn.Source
	files    *turn.Files
	// live is the run that takes the orders, as it started; nil if there is none.
	live *journal.Run
}

// openRecords reads the project's plan into the journal.
func openRecords(p *project.Project, j *journal.Journal, branch *workspace.Branch) (r records, err error) {
	r = records{project: p, log: p.Log(j), branch: branch, settings: turn.NewSettings(p)}
	r.checkout = workspace.NewCheckout(p.Repo, branch, r.log, p.Paths.Own, project.Protected(p.Config))
	if r.store, err = planstore.Open(p, r.log, branch, r.checkout); err != nil {
		return r, err
	}
	r.turns = turn.NewSource(p, r.log, r.store, r.settings)
	r.files = turn.NewFiles(p, r.log, r.turns)
	return r, nil
}

// checksOf returns the checks that judge a task.
func (r records) checksOf(key string) []check.Check {
	checks := append([]check.Check{}, r.settings.Now().Checks...)
	listed, _ := r.store.Plan().Task(key)
	for _, run := range listed.Checks {
		checks = append(checks, check.Check{Run: run})
	}
	return checks
}

// slots returns where steps run.
func (r records) slots(ctx context.Context, place project.Place) workspace.Slots {
	p := r.project
	worktrees := workspace.NewWorktrees(ctx, workspace.Options{
		Repo: p.Repo, Home: workspace.HomeOf(p.Repo), Branch: r.branch, Own: p.Paths.Own,
		Settings: p.Config.Workspace, Sandboxed: place.Sandboxed, SetupLimit: p.Config.Limits.Step, Mask: p.Mask,
		Say: func(text string) { _ = r.log.Record("", journal.Notice{Text: text}) }, // the next record reports a failure
	})
	if place.InPlace {
		return r.checkout.Or(worktrees)
	}
	return worktrees
}

// driver puts together the parts that work on tasks.
func (r records) driver(ctx context.Context, o Options, place project.Place) (*attempt.Driver, error) {
	p, slots, lineage := r.project, r.slots(ctx, place), land.NewLineage(r.project.Repo)
	agents, err := staff.New(p.Config, r.log, o.Brake.Stopping())
	if err != nil {
		return nil, err
	}
	inspector := inspect.New(p.Repo, r.log, p.Mask, project.Protected(p.Config), r.checksOf)
	jobs := job.New(job.Options{
		Project: p, Log: r.log, Store: r.store, Turns: r.turns, Files: r.files, Inspector: inspector,
		Checkout: r.checkout, Branch: r.branch.Name, InPlace: place.InPlace, Note: agents.Note,
		Local: runner.NewMachine(p.Repo, slots, p.Mask).With(*p.Config, r.log.Dir()), Remote: o.Remote,
	})
	base := &baseline.Baseline{
		Log: r.log, Branch: r.branch, Slots: slots, Jobs: jobs, Settings: r.settings, OnRed: p.Config.OnRed,
		Records: slices.Sorted(maps.Keys(r.store.Files(r.store.Now()))),
	}
	hooks, err := land.NewHooks(ctx, p.Repo, r.log, slots, p.Mask, base.OnRedHook)
	if err != nil {
		return nil, err
	}
	committer := &land.Committer{Repo: p.Repo, Log: r.log, Store: r.store, Branch: r.branch, Checkout: r.checkout, Hooks: hooks, Mask: p.Mask}
	landings := &attempt.Landings{Project: p, Lander: land.NewLander(r.branch, p.Paths.Own, lineage, committer), Settings: r.settings}
	if o.Remote != nil {
		landings.Room = workspace.FirstSlot
	}
	peers := overlap.NewTracker(p.Config.Jobs, p.Config.Overlap)
	return &attempt.Driver{
		Log: r.log, Brake: o.Brake, Store: r.store, Turns: r.turns, Files: r.files, Peers: peers, Baseline: base, Landings: landings,
		Bases: &attempt.Bases{Log: r.log, Branch: r.branch, Peers: peers, Lineage: lineage, Inspector: inspector},
		Steps: &attempt.Steps{Log: r.log, Staff: agents, Jobs: jobs, Slots: slots, Checkout: r.checkout, Mask: p.Mask, Delay: p.Delay},
	}, nil
}

// manual returns the loop that works through a driver.
func (r records) manual(d *attempt.Driver) *manual.Loop {
	return &manual.Loop{Project: r.project, Branch: r.branch, Checkout: r.checkout, Driver: d}
}
