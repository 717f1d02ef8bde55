// Package staff says which agent takes a step, and when. It sits out usage limits and
// outages, turns to fallbacks, and holds a run to its budget, deadline and cap.
package staff

import (
	"context"
	"maps"
	"sync"
	"time"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/engine/halt"
	"ralph/internal/journal"
	"ralph/internal/step"
)

// Staff is shared by all the tasks of a run.
type Staff struct {
	config *config.Config
	log    journal.Log
	// stopping is closed when no further step may start.
	stopping <-chan struct{}
	// deadline is the time after which no agent is started, if there is one.
	deadline time.Time
	agents   *availability

	mu         sync.Mutex
	iterations int
}

// New returns the staff of a run that starts now.
func New(c *config.Config, log journal.Log, stopping <-chan struct{}) (*Staff, error) {
	s := &Staff{config: c, log: log, stopping: stopping, agents: newAvailability(c)}
	if c.Limits.Until == "" {
		return s, nil
	}
	var err error
	s.deadline, err = config.ParseUntil(c.Limits.Until, time.Now())
	return s, err
}

// Note takes in how a run of an agent ended.
func (s *Staff) Note(name string, r agent.Result) { s.agents.note(name, r) }

// Assign gives a task's call its agent, model and effort. If no agent can be called
// now, it returns the wait until one can.
func (s *Staff) Assign(key string, c *step.Call) (*journal.Waiting, error) {
	var spent agent.Usage
	var windows map[string]agent.Window
	s.log.View(func(state *journal.State, _ *journal.Plan) {
		spent, windows = state.LastRun().Usage, maps.Clone(state.Windows)
	})
	if err := s.afford(spent, wallClock()); err != nil {
		return nil, err
	}
	wish := config.Wish{
		Step: c.Step.Name, Agent: c.Step.Agent, Model: c.Step.Model,
		LastAttempt: c.Step.Effect == step.Builds && s.log.Task(key).Used+1 >= s.config.Attempts,
	}
	first := s.config.Choose(wish).Agent
	name, wait, err := s.agents.pick(first, windows)
	if err != nil {
		return nil, err
	}
	if wait != nil {
		return wait, s.afford(agent.Usage{}, wait.Until)
	}
	choice := s.config.ChooseFor(name, wish)
	c.Agent, c.Model, c.Effort = choice.Agent, choice.Model, choice.Effort
	if name == first {
		return nil, nil
	}
	return nil, s.log.Record(key, journal.Notice{Text: first + " is not available, so " + name + " stands in"})
}

// afford returns the halt of a limit that forbids starting an agent at a time.
func (s *Staff) afford(spent agent.Usage, at time.Time) error {
	const goOn = "The work so far is saved, and the next run goes on from here."
	switch limits := s.config.Limits; {
	case limits.BudgetUSD > 0 && spent.CostUSD != nil && *spent.CostUSD >= limits.BudgetUSD:
		return halt.For(
			journal.ReasonBudget, "The budget of $%.2f is spent ($%.2f). %s", limits.BudgetUSD, *spent.CostUSD, goOn,
		)
	case limits.BudgetTokens > 0 && spent.Tokens() >= limits.BudgetTokens:
		return halt.For(
			journal.ReasonBudget, "The budget of %d tokens is spent (%d). %s", limits.BudgetTokens, spent.Tokens(), goOn,
		)
	case !s.deadline.IsZero() && !at.Before(s.deadline):
		why := "that time has passed"
		if wallClock().Before(s.deadline) {
			why = "no agent is available before then"
		}
		return halt.For(journal.ReasonDeadline, "The run was to end at %s, and %s. %s", s.deadline.Format("15:04"), why, goOn)
	default:
		return nil
	}
}

// Wait sits out a usage limit or an outage.
func (s *Staff) Wait(ctx context.Context, key string, w journal.Waiting) error {
	if err := s.log.Record(key, w); err != nil {
		return err
	}
	return s.Pause(ctx, w.Until.Sub(wallClock()))
}

// Pause lets time pass, or less of it if the run is stopped. It looks at the wall clock
// every second, since timers stand still while a laptop sleeps.
func (s *Staff) Pause(ctx context.Context, d time.Duration) error {
	for end := wallClock().Add(d); d > 0; d = end.Sub(wallClock()) {
		select {
		case <-time.After(min(d, time.Second)):
		case <-s.stopping:
			return halt.ErrInterrupted
		case <-ctx.Done():
			return halt.ErrInterrupted
		}
	}
	return nil
}

// Iterate records that an attempt at a task begins, or returns the halt of the cap.
func (s *Staff) Iterate(key string, attempt int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if limit := *s.config.MaxIterations; limit > 0 && s.iterations >= limit {
		return halt.For(journal.ReasonIterationCap,
			"Stopped at the iteration cap of %d. The same command goes on; --max-iterations 0 lifts the cap.", limit)
	}
	s.iterations++
	return s.log.Record(key, journal.IterationStarted{Number: s.iterations, Attempt: attempt})
}

// IterationsLeft returns how many more attempts the cap allows, and false if there is none.
func (s *Staff) IterationsLeft() (left int, capped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	limit := *s.config.MaxIterations
	return limit - s.iterations, limit > 0
}
