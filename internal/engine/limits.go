package engine

import (
	"cmp"
	"context"
	"maps"
	"time"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/step"
)

// staff gives a call its agent and model. If no agent can be called now, it
// waits until one can, and reports that in place of choosing.
func (t *task) staff(ctx context.Context, c *step.Call) (waited bool, err error) {
	var spent agent.Usage
	var windows map[string]agent.Window
	t.Journal.View(func(s *journal.State) { spent, windows = s.LastRun().Usage, maps.Clone(s.Windows) })
	if err := t.afford(spent, wallClock()); err != nil {
		return false, err
	}
	wish := cmp.Or(c.Step.Agent, t.Config.Agent)
	name, wait, err := t.roster.pick(wish, windows)
	if err != nil {
		return false, err
	}
	if wait != nil {
		return true, t.wait(ctx, *wait)
	}
	c.Agent, c.Model = name, c.Step.Model
	if name == t.Config.Agent && t.Config.Model != "" {
		c.Model = t.Config.Model
	}
	if name != wish {
		err = t.record(t.key, journal.Notice{Text: wish + " is not available, so " + name + " stands in"})
	}
	return false, err
}

// afford returns the halt of a limit that forbids starting an agent at a time.
func (e *Engine) afford(spent agent.Usage, at time.Time) error {
	const goOn = "The work so far is saved, and the next run goes on from here."
	switch limits := e.Config.Limits; {
	case limits.BudgetUSD > 0 && spent.CostUSD != nil && *spent.CostUSD >= limits.BudgetUSD:
		return halt(journal.ReasonBudget, "The budget of $%.2f is spent ($%.2f). %s", limits.BudgetUSD, *spent.CostUSD, goOn)
	case limits.BudgetTokens > 0 && spent.Tokens() >= limits.BudgetTokens:
		return halt(journal.ReasonBudget, "The budget of %d tokens is spent (%d). %s", limits.BudgetTokens, spent.Tokens(), goOn)
	case !e.deadline.IsZero() && !at.Before(e.deadline):
		why := "that time has passed"
		if wallClock().Before(e.deadline) {
			why = "no agent is available before then"
		}
		return halt(journal.ReasonDeadline, "The run was to end at %s, and %s. %s", e.deadline.Format("15:04"), why, goOn)
	default:
		return nil
	}
}

// wait sits out a usage limit or an outage.
func (t *task) wait(ctx context.Context, w journal.Waiting) error {
	if err := t.afford(agent.Usage{}, w.Until); err != nil {
		return err
	}
	if err := t.pool.Release(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	if err := t.record(t.key, w); err != nil {
		return err
	}
	return t.pause(ctx, w.Until.Sub(wallClock()))
}

// pause lets time pass, or less of it if the run is stopped. It looks at the
// wall clock every second, since timers stand still while a laptop sleeps.
func (e *Engine) pause(ctx context.Context, d time.Duration) error {
	for end := wallClock().Add(d); d > 0; d = end.Sub(wallClock()) {
		select {
		case <-time.After(min(d, time.Second)):
		case <-e.stopping:
			return errInterrupted
		case <-ctx.Done():
			return errInterrupted
		}
	}
	return nil
}
