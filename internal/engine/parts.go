package engine

import (
	"context"
	"maps"
	"slices"

	"ralph/internal/control"
	"ralph/internal/engine/attempt"
	"ralph/internal/engine/baseline"
	"ralph/internal/engine/inspect"
	"ralph/internal/engine/job"
	"ralph/internal/engine/land"
	"ralph/internal/engine/manual"
	"ralph/internal/engine/orders"
	"ralph/internal/engine/overlap"
	"ralph/internal/engine/staff"
	"ralph/internal/engine/undo"
	"ralph/internal/journal"
	"ralph/internal/project"
	"ralph/internal/runner"
	"ralph/internal/suggest"
	"ralph/internal/workspace"
)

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
		Records: slices.Sorted(maps.Keys(r.store.Files(r.store.Now()))), Own: p.Paths.Own,
	}
	hooks, err := land.NewHooks(ctx, p.Repo, r.log, slots, p.Mask, base.OnRedHook)
	if err != nil {
		return nil, err
	}
	committer := &land.Committer{
		Repo: p.Repo, Log: r.log, Store: r.store, Branch: r.branch, Checkout: r.checkout, Hooks: hooks, Mask: p.Mask,
	}
	landings := &attempt.Landings{
		Project: p, Lander: land.NewLander(r.branch, p.Paths.Own, lineage, committer), Settings: r.settings,
	}
	if o.Remote != nil {
		landings.Room = workspace.FirstSlot
	}
	peers := overlap.NewTracker(p.Config.Jobs, p.Config.Overlap)
	return &attempt.Driver{
		Log:      r.log,
		Brake:    o.Brake,
		Store:    r.store,
		Turns:    r.turns,
		Files:    r.files,
		Peers:    peers,
		Baseline: base,
		Landings: landings,
		Bases:    &attempt.Bases{Log: r.log, Branch: r.branch, Peers: peers, Lineage: lineage, Inspector: inspector},
		Steps: &attempt.Steps{
			Log: r.log, Staff: agents, Jobs: jobs, Slots: slots, Checkout: r.checkout, Mask: p.Mask, Delay: p.Delay,
		},
	}, nil
}

// manual returns the loop that works through a driver.
func (r records) manual(d *attempt.Driver) *manual.Loop {
	return &manual.Loop{Project: r.project, Branch: r.branch, Checkout: r.checkout, Driver: d}
}

// orders returns the part that takes orders, on behalf of the live run if there is one.
func (r records) orders(live *journal.Run) *orders.Taker {
	return &orders.Taker{Project: r.project, Log: r.log, Branch: r.branch, Store: r.store, Files: r.files, Live: live}
}

// undoer returns the part that undoes tasks through a driver's queue.
func (r records) undoer(d *attempt.Driver, o control.Order) *undo.Undoer {
	return &undo.Undoer{
		Project: r.project, Log: r.log, Store: r.store, Turns: r.turns, Files: r.files, Branch: r.branch,
		Jobs: d.Steps.Jobs, Lander: d.Landings.Lander, Room: d.Landings.Room, Commands: suggest.In(r.log, o.From),
	}
}
