// Package manual is the loop that a person drives, one step a call. Between two calls
// the checkout is theirs, with a task's work in it. Each call takes that work in as a
// step's product, makes the flow's next moves as any run does, and hands it back.
package manual

import (
	"context"
	"errors"
	"slices"

	"ralph/internal/engine/attempt"
	"ralph/internal/engine/halt"
	"ralph/internal/engine/ready"
	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/project"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Action is what one call asks for.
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

// Hand is what the user brings to a call.
type Hand struct {
	Action Action
	// Message goes with Report.
	Message string
	// Marked is set when the task was found marked done, which is a claim.
	Marked bool
}

// errPaused ends a call that leaves work to do.
var errPaused = halt.For(journal.ReasonByHand, "")

// Loop is the manual loop of one plan.
type Loop struct {
	Project  *project.Project
	Branch   *workspace.Branch
	Checkout *workspace.Checkout
	Driver   *attempt.Driver
}

// call is one call of the loop, on the task that is under way.
type call struct {
	loop *Loop
	log  journal.Log
	hand Hand
	key  string
	task *attempt.Task
	// last is what the last call left, if it is still of use.
	last    *journal.Handover
	outcome Outcome
}

// Outcome is what a call has to tell the user.
type Outcome struct {
	// Prompts names a file for each call of a move that is offered.
	Prompts []string
	// Stayed is set when the call found no result of the step that was offered, and
	// Refused when the work has just failed a check.
	Stayed, Refused bool
}

func (l *Loop) newCall(hand Hand, key string) *call {
	d := l.Driver
	return &call{loop: l, log: d.Log, hand: hand, key: key, task: d.Task(key, workspace.FirstSlot), last: l.handover()}
}

// Step makes one move that a person would call a step: it chooses a task, takes an
// agent's step, or lands, with the checks in between. Then it leaves the work in the
// checkout. The error says why the call is over: nil once all the work is done.
func (l *Loop) Step(ctx context.Context, hand Hand) (Outcome, error) {
	if err := l.Driver.Files.ReadBlocker(); err != nil {
		return Outcome{}, err
	}
	saving := context.WithoutCancel(ctx)
	key, err := l.choose(ctx)
	if err != nil {
		return Outcome{}, err
	}
	if key == "" || hand.Action == Open {
		return Outcome{}, l.verdict(saving)
	}
	c := l.newCall(hand, key)
	if err := errors.Join(c.step(ctx), c.handOver(saving)); err != nil {
		return c.outcome, err
	}
	return c.outcome, l.verdict(saving)
}

// choose returns the task under way, else the next one that can start, else "".
func (l *Loop) choose(ctx context.Context) (string, error) {
	if last := l.handover(); last != nil {
		if l.Driver.Log.Task(last.Task).Question != "" {
			return "", nil
		}
		return last.Task, nil
	}
	return l.next(ctx)
}

// next returns the task that can start next, or "".
func (l *Loop) next(ctx context.Context) (string, error) {
	if err := l.Driver.Store.Refresh(ctx); err != nil {
		return "", err
	}
	starts, err := turn.Get(l.Driver.Turns, "", func(t flow.Turn) []ready.Start { return l.state(t).Next() })
	if len(starts) == 0 {
		return "", err
	}
	return starts[0].Key, err
}

func (l *Loop) state(t flow.Turn) ready.State {
	return ready.State{
		Plan: t.Plan, History: t.State, Open: l.Driver.Turns.Selected(t), Free: 1,
		Independent: l.Project.Config.Independent,
	}
}

// verdict says why a call is over.
func (l *Loop) verdict(ctx context.Context) error {
	at, err := l.Position()
	if err != nil {
		return err
	}
	next, err := l.next(ctx)
	if err != nil {
		return err
	}
	if next != "" && at.History.Question == "" {
		return errPaused
	}
	verdict, err := turn.Get(
		l.Driver.Turns, "", func(t flow.Turn) error { return l.state(t).Verdict(nil, l.Project.Flow.Profile()) },
	)
	return errors.Join(verdict, err)
}

func (c *call) step(ctx context.Context) error {
	took, err := c.takeOver(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	if err := c.loop.Driver.Baseline.Recall(ctx, c.log.Task(c.key).Work.Base); err != nil {
		return err
	}
	return c.proceed(ctx, took)
}

// proceed makes the flow's moves up to the next that is a step of its own. If the call
// has taken such a step already, it takes no other.
func (c *call) proceed(ctx context.Context, took bool) error {
	for h := c.log.Task(c.key); h.Phase() == journal.PhaseRunning; h = c.log.Task(c.key) {
		if c.loop.Driver.Brake.Stopped() {
			return halt.ErrInterrupted
		}
		if err := c.loop.Driver.Store.Refresh(ctx); err != nil {
			return err
		}
		move, err := c.task.Decide()
		if err != nil || c.stopsAt(move, took) {
			return err
		}
		if revert, ok := move.(flow.Revert); ok {
			move, err = turn.Get(
				c.loop.Driver.Turns, c.key, func(t flow.Turn) flow.Move { return c.unreverted(t, revert) },
			)
			if err != nil {
				return err
			}
		}
		settled := settledSteps(h)
		if err := c.task.Make(ctx, move); err != nil {
			return err
		}
		switch made := move.(type) {
		case flow.Reject:
			c.outcome.Refused = c.outcome.Refused || made.Cause == journal.CauseCheck
		case flow.Land:
			took = true
		case flow.Run: // it may only have waited, or moved the work
			ran := settledSteps(c.log.Task(c.key)) > settled
			took = took || ran && (made[0].Kind == step.Agent || c.hand.Action != Perform)
		}
	}
	return nil
}

// settledSteps counts the steps that a task has had, but for checks that only rewrote its work.
func settledSteps(h journal.Task) int {
	return len(slices.DeleteFunc(h.Steps(), func(s *journal.Step) bool { return len(s.Result.Mended) > 0 }))
}

// stopsAt reports whether a move is left for the next call. The checks on a step by
// hand belong to that step, and those on one of Ralph's to the next.
func (c *call) stopsAt(move flow.Move, took bool) bool {
	switch next := move.(type) {
	case flow.Run:
		if c.hand.Action == Perform {
			return took || c.outcome.Refused
		}
		return next[0].Kind == step.Agent
	case flow.Land:
		return took
	default:
		return false
	}
}

// unreverted returns the rejection that stands in for taking back what the user did to
// approved work, since by hand nothing is undone. What an agent of Ralph's did is taken
// back as always.
func (c *call) unreverted(t flow.Turn, revert flow.Revert) flow.Move {
	edited := func(s *journal.Step) bool { return s.Result.ByHand && s.Step.Effect == step.Polishes }
	if c.hand.Action == Report || !slices.ContainsFunc(t.SinceBuilt(), edited) {
		return revert
	}
	if checked := t.Checked(); checked != nil && len(checked.Result.Red()) > 0 {
		return flow.Red(journal.CauseCheck, checked.Result)
	}
	return flow.Reject{
		Cause: journal.CauseReview, Reason: "the changes after the review need a review of their own", Free: true,
	}
}
