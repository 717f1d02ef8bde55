package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"ralph/internal/config"
	"ralph/internal/engine"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/view"
)

// standing is a plan as it is now, with its history.
type standing struct {
	project
	config config.Config
	plan   *plan.Plan
	state  *journal.State
	// history is the plan's part of state.
	history *journal.Plan
	live    bool
}

// readStanding reads the plan named by a --plan flag, which may be empty, and
// the journal. It writes nothing.
func readStanding(ctx context.Context, planFlag string) (s standing, err error) {
	if s.project, err = findProject(ctx); err != nil {
		return s, err
	}
	if s.config, err = config.Load(s.root); err != nil {
		return s, err
	}
	s.state = &journal.State{}
	if s.repo != nil {
		if s.state, err = journal.Read(s.dir()); err != nil {
			return s, err
		}
		_, s.live = journal.Holder(s.dir())
	}
	if s.plan, err = s.currentPlan(s.relative(planFlag)); err != nil {
		return s, err
	}
	if s.state.LastRun() != nil && !s.state.Checkout.Taken {
		if s.plan, err = engine.PlanOnBranch(ctx, s.repo, s.plan); err != nil {
			return s, err
		}
	}
	name := s.config.Flow
	if ran := s.state.Plan(s.state.Instance(journal.Listing(s.plan, ""))); ran.Flow != "" {
		name = ran.Flow
	} else {
		usual, err := allFlows().choose(name, s.plan)
		if err != nil {
			return s, err
		}
		name = usual.Profile().Name
	}
	s.history = s.state.Preview(journal.Listing(s.plan, name))
	return s, nil
}

// currentPlan returns the plan at path. Without a path, a command that looks
// back means the plan of the last run, unless that one is gone or finished and
// another is waiting.
func (s standing) currentPlan(path string) (*plan.Plan, error) {
	if s.repo != nil {
		if given := engine.TruePlan(s.repo, s.state); given != nil && (path == "" || path == given.Path) {
			return given, nil
		}
	}
	run := s.state.LastRun()
	if run == nil || path != "" && path != s.state.Plan(run.Plan).Path {
		return s.openPlan(cmp.Or(path, s.config.Plan), "")
	}
	last, lastErr := s.planOf(run)
	if path != "" || lastErr == nil && last.Unfinished() {
		return last, lastErr
	}
	usual, err := s.openPlan(s.config.Plan, "")
	if lastErr == nil && (err != nil || usual.Path == last.Path || !usual.Unfinished()) {
		return last, nil
	}
	return usual, err
}

// planOf returns, as it is now, the plan that a run worked on.
func (s standing) planOf(run *journal.Run) (*plan.Plan, error) {
	ran := s.state.Plan(run.Plan)
	if !ran.Prompt {
		return s.openPlan(ran.Path, run.DonePath)
	}
	p, err := s.openPrompt(ran.Path)
	if err != nil || ran.Count(journal.PhaseDone) == 0 {
		return p, err
	}
	return p.Mark(p.Tasks[0].Key) // only the journal knows
}

// readPast is readStanding for a command that tells what was done. Without a
// flag it means the plan of the last run, even if another is waiting.
func readPast(ctx context.Context, planFlag string) (standing, error) {
	s, err := readStanding(ctx, planFlag)
	if err != nil || planFlag != "" {
		return s, err
	}
	if run := s.state.LastRun(); run != nil && run.Plan != s.history.ID {
		if last, err := readStanding(ctx, filepath.Join(s.root, s.state.Plan(run.Plan).Path)); err == nil && last.history.ID == run.Plan {
			return last, nil
		}
	}
	return s, nil
}

// readLastRun is readPast for a command that has nothing to show before a
// run. It also returns the plan's last run.
func readLastRun(ctx context.Context, planFlag string) (standing, *journal.Run, error) {
	s, err := readPast(ctx, planFlag)
	if err != nil {
		return s, nil, err
	}
	run := s.state.LastRunOf(s.history.ID)
	if run == nil {
		return s, nil, fmt.Errorf("%s has not been run in this checkout; start with: %s", s.history.Path, view.RunCommand(s.history))
	}
	return s, run, nil
}
