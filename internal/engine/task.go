package engine

import (
	"context"
	"fmt"

	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// task is one task being worked on in one slot.
type task struct {
	*Engine
	key  string
	slot int
	// iterating is set while the attempt under way has been counted.
	iterating bool
	// queued holds the result of every code that the merge queue has checked in
	// this round. It is nil until the work has been there.
	queued map[string]step.Result

	// cancel ends the task's step, and err is why its goroutine returned.
	cancel context.CancelFunc
	err    error
}

// drive makes the flow's moves until the task has landed, needs a person, or
// is no longer wanted.
func (t *task) drive(ctx context.Context) error {
	for started := false; ; started = true {
		if err := t.refresh(ctx); err != nil {
			return err
		}
		p, _ := t.books()
		listed, ok := p.Task(t.key)
		h := t.history(t.key)
		if phase := h.Phase(); !ok || phase != journal.PhasePending && phase != journal.PhaseRunning {
			return nil
		}
		if err := t.interrupted(); err != nil {
			return err
		}
		if !started || !h.Active || h.Fingerprint != listed.Fingerprint() || h.Work.Base == "" {
			if err := t.begin(ctx, listed, h); err != nil {
				return err
			}
		}
		if err := t.advance(ctx); err != nil {
			return err
		}
	}
}

// begin takes the task up. One that the user has rewritten starts from nothing.
func (t *task) begin(ctx context.Context, listed plan.Task, h journal.Task) error {
	tip, err := t.branch.Tip(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	started := journal.TaskStarted{Slot: t.slot, Fingerprint: listed.Fingerprint(), Tip: tip}
	if started.Restart = h.Fingerprint != "" && h.Fingerprint != started.Fingerprint; !started.Restart {
		return t.record(t.key, started)
	}
	t.iterating = false // so that the cap also bounds fresh starts
	old, err := t.working(t.key)
	if err != nil {
		return err
	}
	if err := t.root.Write(absent(old)); err != nil {
		return err
	}
	return t.record(t.key, started, journal.Notice{Text: "the task was rewritten, so it starts afresh"})
}

// decide asks the flow for the task's next move.
func (t *task) decide() (move flow.Move, err error) {
	err = t.ask(t.key, func(turn flow.Turn) (err error) {
		move, err = t.Flow.Decide(turn)
		return err
	})
	return move, err
}

// advance makes one move.
func (t *task) advance(ctx context.Context) error {
	move, err := t.decide()
	if err != nil {
		return err
	}
	if err := t.count(move); err != nil {
		return err
	}
	if err := t.makeMove(ctx, move); err != nil {
		return err
	}
	return t.mirror(t.key)
}

// makeMove does what the flow has asked for.
func (t *task) makeMove(ctx context.Context, move flow.Move) error {
	switch move := move.(type) {
	case flow.Run:
		if early, err := t.mayQueueEarly(move); err != nil {
			return err
		} else if early {
			return t.land(ctx, true)
		}
		return t.run(ctx, move)
	case flow.Adopt:
		return t.adopt(move)
	case flow.Reject:
		return t.reject(journal.Rejected(move))
	case flow.Revert:
		return t.record(t.key, journal.WorkSaved{Work: &move.To}, journal.Notice{Text: move.Reason, Warning: true})
	case flow.Land:
		return t.land(ctx, false)
	case flow.Block:
		return t.block(ctx, move.Reason)
	default:
		return fmt.Errorf("unknown move %T", move)
	}
}

// count records an iteration before the first move of an attempt that does any
// work, or returns the halt of the cap.
func (t *task) count(move flow.Move) error {
	switch move.(type) {
	case flow.Run, flow.Land:
	default:
		return nil
	}
	if t.iterating {
		return nil
	}
	attempt := t.history(t.key).Used + 1
	t.mu.Lock()
	defer t.mu.Unlock()
	if limit := *t.Config.MaxIterations; limit > 0 && t.iterations >= limit {
		return halt(journal.ReasonIterationCap, "Stopped at the iteration cap of %d. The same command goes on; --max-iterations 0 lifts the cap.", limit)
	}
	t.iterations, t.iterating = t.iterations+1, true
	return t.record(t.key, journal.IterationStarted{Number: t.iterations, Attempt: attempt})
}

// reject ends the round, after any events that lead up to that.
func (t *task) reject(r journal.Rejected, before ...journal.Payload) error {
	t.iterating, t.queued = t.iterating && r.Free, nil
	return t.record(t.key, append(before, r)...)
}

// adopt records a step that was done before Ralph came.
func (t *task) adopt(move flow.Adopt) error {
	h, id := t.history(t.key), int(t.steps.Add(1))
	move.Result.Adopted = true
	return t.record(t.key,
		journal.StepStarted{ID: id, Step: move.Step, Slot: t.slot, Attempt: h.Attempt(), From: h.Work.Snapshot},
		t.finished(t.key, id, move.Step, move.Result),
		journal.WorkSaved{},
	)
}

// run has the flow's calls performed on the task's work. If it has to wait or
// to move the work first, it does only that: the flow is then asked again, with
// what has changed meanwhile.
func (t *task) run(ctx context.Context, calls flow.Run) error {
	if calls[0].Effect == step.Builds {
		if moved, err := t.catchUp(context.WithoutCancel(ctx)); moved || err != nil {
			return err
		}
	}
	ready := make([]step.Call, len(calls))
	for i, c := range calls {
		ready[i] = step.Call{Step: c.Step, Prompt: t.mask.Mask(c.Prompt)}
		if c.Kind != step.Agent {
			continue
		}
		if waited, err := t.staff(ctx, &ready[i]); waited || err != nil {
			return err
		}
	}
	for _, c := range calls {
		if c.Notice.Text == "" {
			continue
		}
		if err := t.record(t.key, c.Notice); err != nil {
			return err
		}
	}
	if _, err := t.perform(ctx, t.key, t.slot, t.history(t.key).Work.Snapshot, ready); err != nil || calls[0].Kind != step.Agent {
		return err
	}
	return t.pause(ctx, t.Delay)
}
