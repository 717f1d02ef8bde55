package manual

import (
	"context"
	"path/filepath"

	"ralph/internal/agent"
	"ralph/internal/engine/job"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/runner"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// editStep stands for changes that were made by hand outside any step. Since it builds,
// the checks and reviews before it no longer count.
var editStep = step.Step{Kind: step.Agent, Name: "edit", Effect: step.Builds}

// taken is a step that is over, and its result.
type taken struct {
	step   step.Step
	result step.Result
}

// takeIn makes what was found the task's work, given the work that was handed over, and
// records the steps whose result is there. It reports whether there were any.
func (c *call) takeIn(ctx context.Context, found step.Snapshot, given step.Work) (took bool, err error) {
	edited, err := c.differs(ctx, found, given.Snapshot)
	if err != nil {
		return false, err
	}
	move, err := c.task.Decide()
	if err != nil {
		return false, err
	}
	run, h := offered(move), c.log.Task(c.key)
	steps := c.results(run, edited)
	ownEdits := len(run) > 0 && (run[0].Effect == step.Builds || run[0].Effect == step.Polishes && len(steps) > 0)
	if edited && !ownEdits && len(flow.Steps(h.Round().Steps).Building()) > 0 {
		steps = []taken{{editStep, step.Result{Result: agent.Result{Outcome: agent.Finished}, Claimed: true, ByHand: true}}}
	}
	var events []journal.Payload
	var revision int
	for _, s := range steps {
		id, own := c.loop.Driver.Steps.Jobs.Taken(c.key, workspace.FirstSlot, given.Snapshot, s.step, s.result)
		revision, events = id, append(events, own...)
	}
	var saved journal.WorkSaved
	if work := h.Work; edited || !found.Empty() && work.Empty() {
		if work.Snapshot, work.Revision = found, revision; len(steps) == 0 {
			work.Revision = c.log.NewStep()
		}
		if saved, err = c.loop.Driver.Bases.Inspector.Inspect(ctx, c.key, work); err != nil {
			return false, err
		}
	}
	return len(steps) > 0, c.log.Record(c.key, append(events, saved)...)
}

// differs reports whether the checkout has changed since it was handed over.
func (c *call) differs(ctx context.Context, found, given step.Snapshot) (bool, error) {
	if c.last == nil || given.Base == "" {
		return !found.Empty(), nil
	}
	changed, err := c.loop.Project.Repo.Changed(ctx, given.Commit, found.Commit)
	return len(changed) > 0 || found.Base != given.Base, err
}

// results returns those of the offered steps that are over.
func (c *call) results(run flow.Run, edited bool) (steps []taken) {
	if len(run) == 0 || !c.stillOffered(run) {
		return nil
	}
	p, hand := c.loop.Project, c.hand
	for _, call := range run {
		r := step.Result{Result: agent.Result{Outcome: agent.Finished}, Claimed: call.Effect == step.Builds}
		files := runner.Written(p.Root, call.Step, c.last.Since, p.Mask.Mask)
		switch edits := call.Effect != step.ReadOnly; {
		case hand.Action == Report:
			r = runner.Read(p.Mask, call.Step, agent.Result{Outcome: agent.Finished, Message: hand.Message})
			r.Claimed = r.Claimed || hand.Marked
		case hand.Action == Perform && (edits || len(files) == 0):
			continue // the agent goes on from the edits
		case len(files) > 0:
			r.Claimed = r.Claimed && files[call.Signal] == "" // a signal speaks for itself
		case edits && (edited || hand.Marked):
			r.Message = call.Word
		case hand.Action != Pass || c.last.Unseen:
			continue
		default:
			r.ByUser, r.Message = true, call.Word
		}
		r.ByHand, r.Files, r.Evidence = true, files, runner.Screenshots(c.evidence())
		steps = append(steps, taken{call.Step, r})
	}
	c.outcome.Stayed = len(steps) == 0 && hand.Action != Perform && !c.last.Unseen
	return steps
}

// evidence returns the attempt's folder for screenshots.
func (c *call) evidence() string {
	return filepath.Join(c.log.Dir().Evidence(), job.Evidence(c.log, c.key))
}
