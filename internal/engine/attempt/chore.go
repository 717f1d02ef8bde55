package attempt

import (
	"context"

	"ralph/internal/engine/halt"
	"ralph/internal/engine/land"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Chore is work that is no task of the plan. Its steps have the agents, limits and
// records that any step has. It runs while no task does.
type Chore struct {
	d *Driver
	// Key is the chore's in the journal.
	Key string
}

// Chore takes up the chore of that name, which goes on from what the journal has of it.
func (d *Driver) Chore(name string, started journal.ChoreStarted) (*Chore, error) {
	c := &Chore{d: d, Key: "(" + name + ")"}
	return c, c.Record(started)
}

// History returns what has happened to the chore.
func (c *Chore) History() journal.Task { return c.d.Log.Task(c.Key) }

// Record adds to that.
func (c *Chore) Record(events ...journal.Payload) error { return c.d.Log.Record(c.Key, events...) }

// Perform has calls run on the chore's work. It may only wait for an agent, so the
// history says what was done.
func (c *Chore) Perform(ctx context.Context, calls flow.Run) error {
	if c.d.Brake.Stopped() || ctx.Err() != nil {
		return halt.ErrInterrupted
	}
	return c.d.Steps.perform(ctx, c.Key, workspace.FirstSlot, calls)
}

// Check returns the result of a check step on some code. It runs the step unless this
// round has done so.
func (c *Chore) Check(ctx context.Context, s step.Step, on step.Snapshot) (step.Result, error) {
	h := c.History()
	for _, ran := range flow.Steps(h.Round().Steps).Like(s) {
		if ran.From == on && ran.Result.Settled() {
			return ran.Result, nil
		}
	}
	if c.d.Brake.Stopped() || ctx.Err() != nil {
		return step.Result{}, halt.ErrInterrupted
	}
	return c.d.Steps.Jobs.Check(ctx, c.Key, workspace.FirstSlot, s, on)
}

// Inspect returns the event that makes stacked the chore's work, with all that is in it.
func (c *Chore) Inspect(ctx context.Context, stacked land.Stacked) (journal.WorkSaved, error) {
	return c.d.Bases.moved(ctx, c.Key, stacked, nil)
}
