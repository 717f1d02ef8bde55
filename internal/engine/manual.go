package engine

import (
	"context"
	"errors"
	"slices"

	"ralph/internal/check"
	"ralph/internal/config"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Action is what one call of the manual loop asks for.
type Action int

// The actions.
const (
	// Open sets the loop up, and makes no move.
	Open Action = iota
	// Look moves on if the result of the step that was offered is there.
	Look
	// Pass moves on at the user's word.
	Pass
	// Perform has Ralph run the next step itself.
	Perform
	// Report moves on with the final message of the agent that took the step.
	Report
)

// Hand is one call of the manual loop.
type Hand struct {
	Action Action
	// Message goes with Report.
	Message string
}

// errPaused ends a call of the manual loop that leaves work to do.
var errPaused = &haltError{Reason: journal.ReasonByHand}

// Step is Run for the manual loop, for which Options.ByHand must be set. It makes
// one move that a person would call a step: it chooses a task, takes an agent's
// step, or lands, with the checks in between. Then it leaves the work in the
// checkout.
func (e *Engine) Step(ctx context.Context, h Hand) (Position, journal.RunEnded, error) {
	defer context.AfterFunc(ctx, e.Stop)()
	m := &manual{task: &task{Engine: e, slot: workspace.FirstSlot}, Hand: h}
	e.manual = m
	if err := e.start(ctx); err != nil {
		return Position{}, journal.RunEnded{}, err
	}
	err := e.resumeJobs(ctx)
	if err == nil {
		err = m.step(ctx)
	}
	if err = errors.Join(err, m.lend(context.WithoutCancel(ctx))); err == nil {
		err = m.verdict(context.WithoutCancel(ctx))
	}
	ended := e.end(ctx, err)
	p, err := e.position()
	p.Prompts, p.Stayed, p.Refused = m.prompts, m.stayed, m.refused
	return p, ended, err
}

// manual is one call of the manual loop, on the task that is under way.
type manual struct {
	*task
	Hand
	// lent is what the last call left, if it is still of use.
	lent *journal.Loan
	// marked is set when the task was found marked done, which is a claim.
	marked bool

	prompts         []string
	stayed, refused bool
}

func (m *manual) step(ctx context.Context) error {
	if err := m.readBlocker(); err != nil || m.Action == Open {
		return err
	}
	if err := m.choose(ctx); err != nil || m.key == "" {
		return err
	}
	took, err := m.borrow(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	if err := m.openingChecksOnce(ctx); err != nil {
		return err
	}
	return m.proceed(ctx, took)
}

// choose finds the task under way, else the next one that can start, if any.
func (m *manual) choose(ctx context.Context) error {
	if m.lent = m.loan(); m.lent != nil {
		if m.history(m.lent.Task).Question == "" {
			m.key = m.lent.Task
		}
		return nil
	}
	ready, err := (&scheduler{Engine: m.Engine}).ready(ctx)
	if len(ready) > 0 {
		m.key = ready[0]
	}
	return err
}

// proceed makes the flow's moves up to the next that is a step of its own. If
// the call has taken such a step already, it takes no other.
func (m *manual) proceed(ctx context.Context, took bool) error {
	for h := m.history(m.key); h.Phase() == journal.PhaseRunning; h = m.history(m.key) {
		if err := errors.Join(m.interrupted(), m.refresh(ctx)); err != nil {
			return err
		}
		move, err := m.decide()
		if err != nil {
			return err
		}
		if m.stopsAt(move, took) {
			return nil
		}
		if revert, ok := move.(flow.Revert); ok {
			if move, err = m.unreverted(revert); err != nil {
				return err
			}
		}
		steps := m.steps.Load()
		if err := errors.Join(m.makeMove(ctx, move), m.mirror(m.key)); err != nil {
			return err
		}
		switch made := move.(type) {
		case flow.Reject:
			m.refused = m.refused || made.Cause == journal.CauseCheck
		case flow.Land:
			took = true
		case flow.Run: // it may only have waited, or moved the work
			took = took || m.steps.Load() > steps && (made[0].Kind == step.Agent || m.Action != Perform)
		}
	}
	return nil
}

// stopsAt reports whether a move is left for the next call. The checks on a step
// by hand belong to that step, and those on one of Ralph's to the next.
func (m *manual) stopsAt(move flow.Move, took bool) bool {
	switch next := move.(type) {
	case flow.Run:
		if m.Action == Perform {
			return took || m.refused
		}
		return next[0].Kind == step.Agent
	case flow.Land:
		return took
	default:
		return false
	}
}

// unreverted returns the rejection that stands in for taking back what the user
// did to approved work, since by hand nothing is undone. What an agent of Ralph's
// did is taken back as always.
func (m *manual) unreverted(revert flow.Revert) (move flow.Move, err error) {
	move = revert
	err = m.ask(m.key, func(t flow.Turn) error {
		edited := func(s *journal.Step) bool {
			return s.Result.ByHand && s.Step.Effect == step.Polishes
		}
		if m.Action == Report || !slices.ContainsFunc(t.SinceBuilt(), edited) {
			return nil
		}
		if checked := t.Checked(); checked != nil && len(checked.Result.Red()) > 0 {
			move = flow.Red(journal.CauseCheck, checked.Result)
		} else {
			move = flow.Reject{Cause: journal.CauseReview, Reason: "the changes after the review need a review of their own", Free: true}
		}
		return nil
	})
	return move, err
}

// openingChecksOnce is openingChecks for a run of many calls: it goes by the
// last result for as long as that holds.
func (m *manual) openingChecksOnce(ctx context.Context) error {
	h := m.history("")
	last := flow.Steps(h.Steps()).Where(func(s *journal.Step) bool { return s.Result.Settled() }).Last()
	same := func(a, b check.Check) bool { return a.Run == b.Run }
	if last == nil || !slices.EqualFunc(last.Step.Checks, m.current().Checks, same) {
		return m.openingChecks(ctx)
	}
	red := last.Result.Red()
	if len(red) > 0 && (m.Config.OnRed == config.StopOnRed || last.From.Base != m.history(m.key).Work.Base) {
		return m.openingChecks(ctx)
	}
	return m.heed(red)
}

// verdict says why the call is over: nil once all the work asked for is done.
func (m *manual) verdict(ctx context.Context) error {
	p, err := m.position()
	if err != nil {
		return err
	}
	s := &scheduler{Engine: m.Engine}
	switch ready, err := s.ready(ctx); {
	case err != nil:
		return err
	case len(ready) > 0 && p.History.Question == "":
		return errPaused
	default:
		return s.verdict()
	}
}
