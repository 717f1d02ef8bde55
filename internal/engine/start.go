package engine

import (
	"context"
	"errors"
	"os"

	"ralph/internal/check"
	"ralph/internal/config"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
)

// start does everything that comes before the first step. It finds what would
// stop the run before it changes anything.
func (e *Engine) start(ctx context.Context) (err error) {
	if err := e.preflight(ctx); err != nil {
		return err
	}
	if err := e.checkOut(ctx); err != nil {
		return err
	}
	e.hooks = e.Repo.CommitHooks()
	if e.stashed.entries, err = e.Repo.Stashes(ctx); err != nil {
		return err
	}
	previous := readKept(e.Journal.Dir)
	if err := e.restorePlan(ctx); err != nil {
		return err
	}
	if err := e.open(ctx); err != nil {
		return err
	}
	if err := e.vetOnly(); err != nil {
		return err
	}
	if err := e.privatize(ctx); err != nil {
		return err
	}
	if err := e.reclaim(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	started, err := e.header(ctx)
	if err != nil {
		return err
	}
	if started.Tip, err = e.branch.Tip(ctx); err != nil {
		return err
	}
	e.equip(ctx, started.InPlace)
	reset := e.wasReset()
	if err := e.record("", e.withOmissions(started)...); err != nil {
		return err
	}
	if err := errors.Join(e.restart(reset), e.mirror("")); err != nil {
		return err
	}
	if err := e.archive(ctx, previous); err != nil {
		return err
	}
	return e.keep()
}

// open reads the plan into the journal, and settles what the flow is told.
func (e *Engine) open(ctx context.Context) (err error) {
	e.paths = e.Flow.Paths(e.Plan)
	e.settings = flow.Settings{
		Root: e.Repo.Root, Attempts: e.Config.Attempts, CommitSubject: e.Config.CommitSubject,
		Agent: e.Config.Agent, AgentGiven: e.AgentGiven, Installed: e.Installed,
		Review: e.Config.Review || e.Config.Reviewer != "", Reviewer: e.Config.Reviewer,
		ReviewAsked: e.Config.ReviewAsked(),
		NoBrowser:   e.NoBrowser, ServesApp: e.Config.Browser.URL != "",
		Checks: Checks(e.Repo.Root, *e.Config, e.Plan),
	}
	e.settings.Detect = len(e.settings.Checks) == 0 && e.Config.Checks == nil
	e.ledger = &ledger{plan: e.Plan}
	if e.paths.Progress != "" {
		if e.ledger.progress, err = e.root.File(e.paths.Progress); err != nil {
			return err
		}
	}
	listing := journal.Listing(e.Plan, e.Flow.Profile().Name)
	e.Journal.View(func(s *journal.State) { e.planID = s.Instance(listing) })
	return errors.Join(context.Cause(ctx), e.list())
}

// Checks returns the checks of a run: those configured, else the plan's own,
// else those that the project's files imply.
func Checks(root string, c config.Config, p *plan.Plan) []check.Check {
	if c.Checks != nil {
		return c.Checks
	}
	var checks []check.Check
	if p != nil {
		for _, own := range p.Checks {
			checks = append(checks, check.Check{Name: own.Name, Run: own.Run})
		}
	}
	if len(checks) > 0 {
		return checks
	}
	return check.Detect(os.DirFS(root))
}
