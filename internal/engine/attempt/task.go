// Package attempt works on one task: it asks the flow for the next move, has that made,
// and records it, until the task has landed or needs a person.
package attempt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/control"
	"ralph/internal/engine/baseline"
	"ralph/internal/engine/halt"
	"ralph/internal/engine/overlap"
	"ralph/internal/engine/planstore"
	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
)

// Driver has what all the tasks of a run share.
type Driver struct {
	Log      journal.Log
	Brake    *control.Brake
	Store    *planstore.Store
	Turns    *turn.Source
	Files    *turn.Files
	Peers    *overlap.Tracker
	Baseline *baseline.Baseline
	Bases    *Bases
	Steps    *Steps
	Landings *Landings
}

// Task is one task being worked on in one slot. One goroutine owns it.
type Task struct {
	d    *Driver
	key  string
	slot int
	// counted is set while the attempt under way has been counted as an iteration.
	counted bool
	queue   queueState
}

// Task returns the task with that key, to be worked on in a slot.
func (d *Driver) Task(key string, slot int) *Task { return &Task{d: d, key: key, slot: slot} }

func (t *Task) history() journal.Task { return t.d.Log.Task(t.key) }

// Drive makes the flow's moves until the task has landed, needs a person, or is no
// longer wanted.
func (t *Task) Drive(ctx context.Context) error {
	defer t.queue.leaveLane()
	err := t.drive(ctx)
	if errors.Is(err, overlap.ErrStranded) {
		return t.d.Log.Record(t.key, journal.Awaiting{Parked: true})
	}
	return err
}

func (t *Task) drive(ctx context.Context) error {
	for begun := false; ; begun = true {
		if err := t.d.Store.Refresh(ctx); err != nil {
			return err
		}
		listed, ok := t.d.Store.Plan().Task(t.key)
		h := t.history()
		if !ok || !h.Workable() {
			return nil
		}
		if t.d.Brake.Stopped() || ctx.Err() != nil {
			return halt.ErrInterrupted
		}
		if err := t.vetNeeds(); err != nil {
			return err
		}
		if !begun || !h.Active || h.Fingerprint != listed.Fingerprint() || h.Work.Base == "" {
			if err := t.Begin(ctx, listed); err != nil {
				return err
			}
		}
		move, err := t.Decide()
		if err != nil {
			return err
		}
		if err := t.count(move); err != nil {
			return err
		}
		if err := t.Make(ctx, move); err != nil {
			return err
		}
	}
}

// vetNeeds returns overlap.ErrStranded if the task has to wait for one that it depends on:
// that has ended without landing, or the user has taken its landing away.
func (t *Task) vetNeeds() error {
	ahead, err := t.d.Peers.Ahead(t.key)
	if err != nil {
		return err
	}
	lost := func(h *journal.Task) bool { return h.LostLanding() && h.Key != t.key && !slices.Contains(ahead, h.Key) }
	waits, err := turn.Get(t.d.Turns, t.key, func(now flow.Turn) bool {
		if !slices.ContainsFunc(now.State.Tasks, lost) {
			return false
		}
		due := slices.DeleteFunc(t.d.Turns.Selected(now), func(o plan.Task) bool { return !lost(now.State.Task(o.Key)) })
		free := now.Plan.Unhindered(append(due, now.Task), t.d.Landings.Project.Config.Independent)
		return !slices.ContainsFunc(free, func(o plan.Task) bool { return o.Key == t.key })
	})
	if waits {
		return overlap.ErrStranded
	}
	return err
}

// Begin takes the task up. One that the user has rewritten starts from nothing. Earlier
// work is inspected again, since the settings may have changed.
func (t *Task) Begin(ctx context.Context, listed plan.Task) error {
	ctx, h := context.WithoutCancel(ctx), t.history()
	base, err := t.d.Bases.of(ctx, t.key)
	if err != nil {
		return err
	}
	started := journal.TaskStarted{Slot: t.slot, Fingerprint: listed.Fingerprint(), Tip: base.commit, Ahead: base.ahead}
	if started.Restart = h.Fingerprint != "" && h.Fingerprint != started.Fingerprint; started.Restart {
		t.counted = false // so that the cap also bounds fresh starts
		if err := t.d.Files.Clear(t.key); err != nil {
			return err
		}
		return t.d.Log.Record(t.key, started, journal.Notice{Text: "the task was rewritten, so it starts afresh"})
	}
	if err := t.d.Log.Record(t.key, started); err != nil {
		return err
	}
	return t.d.Bases.reinspect(ctx, t.key)
}

// Decide asks the flow for the task's next move.
func (t *Task) Decide() (flow.Move, error) { return t.d.Turns.Decide(t.key) }

// CatchUp moves the work onto the base that it would start from now.
func (t *Task) CatchUp(ctx context.Context) error {
	_, err := t.d.Bases.catchUp(ctx, t.key)
	return err
}

// count records an iteration before the first move of an attempt that does any work.
func (t *Task) count(move flow.Move) error {
	switch move.(type) {
	case flow.Run, flow.Land:
		if !t.counted {
			t.counted = true
			return t.d.Steps.Staff.Iterate(t.key, t.history().Used+1)
		}
	}
	return nil
}

// Make does what the flow has asked for, or something that has to come first. The flow
// is then asked again, with what has changed.
func (t *Task) Make(ctx context.Context, move flow.Move) (err error) {
	switch move := move.(type) {
	case flow.Run:
		err = t.run(ctx, move)
	case flow.Adopt:
		err = t.Adopt(move)
	case flow.Reject:
		err = t.judge(ctx, journal.Rejected(move))
	case flow.Revert:
		err = t.d.Log.Record(t.key, journal.WorkSaved{Work: &move.To}, journal.Notice{Text: move.Reason, Warning: true})
	case flow.Land:
		err = t.land(ctx, false)
	case flow.Block:
		err = t.block(ctx, move.Reason)
	default:
		err = fmt.Errorf("unknown move %T", move)
	}
	if err != nil {
		return err
	}
	return t.d.Files.Mirror(t.key)
}

// Adopt records a step that was done before Ralph came.
func (t *Task) Adopt(move flow.Adopt) error {
	move.Result.Adopted = true
	_, events := t.d.Steps.Jobs.Taken(t.key, t.slot, t.history().Work.Snapshot, move.Step, move.Result)
	return t.d.Log.Record(t.key, append(events, journal.WorkSaved{})...)
}

// await returns once the tasks that this one started from have landed.
func (t *Task) await(ctx context.Context) error {
	ahead, err := t.d.Peers.Ahead(t.key)
	if err != nil || len(ahead) == 0 {
		return err
	}
	if err := t.d.Log.Record(t.key, journal.Awaiting{Tasks: ahead}); err != nil {
		return err
	}
	return t.d.Peers.Await(ctx, t.key)
}

// judge ends the round as the flow has asked, unless the fault may be that of the
// unlanded work which the task started from.
func (t *Task) judge(abort context.Context, r journal.Rejected) error {
	t.d.Peers.Claim(t.key, false)
	if err := t.await(abort); err != nil {
		return err
	}
	ctx := context.WithoutCancel(abort)
	if (r.Cause == journal.CauseCheck || r.Cause == journal.CauseReview) && t.d.Bases.outdated(t.key) {
		return t.rejudge(ctx)
	}
	if r.Cause != journal.CauseCheck {
		return t.reject(r)
	}
	if err := t.reject(t.d.Steps.explain(ctx, t.history().Work, r)); err != nil {
		return err
	}
	// No further attempt is paid for if the fault may lie in a file that no agent can mend.
	failed, err := turn.Get(t.d.Turns, t.key, lastRed)
	if err != nil || !t.d.Baseline.Suspects(failed) {
		return err
	}
	return t.d.Baseline.Excuse(abort, t.key, t.slot, failed)
}

// rejudge carries the work onto the tip, and has it checked and reviewed there.
func (t *Task) rejudge(ctx context.Context) error {
	if _, err := t.d.Bases.catchUp(ctx, t.key); err != nil {
		return err
	}
	if files := t.history().Work.Conflicts; len(files) > 0 {
		return t.reject(conflictIn(files))
	}
	return t.d.Log.Record(t.key, journal.Carried{})
}

// reject ends the round, after any events that lead up to that.
func (t *Task) reject(r journal.Rejected, before ...journal.Payload) error {
	t.d.Peers.Claim(t.key, false)
	t.counted, t.queue.checked = t.counted && r.Free, nil
	return t.d.Log.Record(t.key, append(before, r)...)
}

// block gives the task up, unless the fault turns out not to be its own.
func (t *Task) block(ctx context.Context, reason string) error {
	t.d.Peers.Claim(t.key, false)
	if err := t.await(ctx); err != nil {
		return err
	}
	failed, err := turn.Get(t.d.Turns, t.key, lastRed)
	if err != nil {
		return err
	}
	if err := t.d.Baseline.Excuse(ctx, t.key, t.slot, failed); err != nil {
		return err
	}
	return t.d.Files.Block(t.key, reason)
}
