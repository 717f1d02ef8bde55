package engine

import (
	"context"
	"path/filepath"

	"ralph/internal/agent"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/runner"
	"ralph/internal/step"
)

// editStep stands for changes that were made by hand outside any step. Since it
// builds, the checks and reviews before it no longer count.
var editStep = step.Step{Kind: step.Agent, Name: "edit", Effect: step.Builds}

// takeIn makes what was found the task's work, and records the steps whose
// result is there. It reports whether there were any.
func (m *manual) takeIn(ctx context.Context, found step.Snapshot, lent step.Work) (took bool, err error) {
	edited, err := m.differs(ctx, found, lent.Snapshot)
	if err != nil {
		return false, err
	}
	move, err := m.decide()
	if err != nil {
		return false, err
	}
	offered := Position{Move: move}.Offered()
	steps, results := m.results(offered, edited)
	h := m.history(m.key)
	ownEdits := len(offered) > 0 && (offered[0].Effect == step.Builds || offered[0].Effect == step.Polishes && len(results) > 0)
	if edited && !ownEdits && len(flow.Steps(h.Round().Steps).Building()) > 0 {
		steps, results = []step.Step{editStep}, []step.Result{{Result: agent.Result{Outcome: agent.Finished}, Claimed: true, ByHand: true}}
	}
	var events []journal.Payload
	for i, s := range steps {
		id := int(m.steps.Add(1))
		events = append(events,
			journal.StepStarted{ID: id, Step: s, Slot: m.slot, Attempt: h.Attempt(), From: lent.Snapshot},
			m.finished(m.key, id, s, results[i]))
		if question := results[i].Question; question != "" {
			events = append(events, journal.Asked{Question: question})
		}
	}
	var saved journal.WorkSaved
	if work := h.Work; edited || !found.Empty() && work.Empty() {
		work.Snapshot, work.Revision = found, int(m.steps.Load())
		if len(steps) == 0 {
			work.Revision = int(m.steps.Add(1))
		}
		if saved, err = m.inspect(ctx, m.key, work); err != nil {
			return false, err
		}
	}
	return len(steps) > 0, m.record(m.key, append(events, saved)...)
}

// differs reports whether the checkout has changed since it was lent.
func (m *manual) differs(ctx context.Context, found, lent step.Snapshot) (bool, error) {
	if m.lent == nil || lent.Base == "" {
		return !found.Empty(), nil
	}
	changed, err := m.Repo.Changed(ctx, lent.Commit, found.Commit)
	return len(changed) > 0 || found.Base != lent.Base, err
}

// results returns those of the offered steps that are over, each with its result.
func (m *manual) results(offered flow.Run, edited bool) (steps []step.Step, results []step.Result) {
	if len(offered) == 0 || !m.stillOffered(offered) {
		return nil, nil
	}
	for _, c := range offered {
		r := step.Result{Result: agent.Result{Outcome: agent.Finished}, Claimed: c.Effect == step.Builds}
		files := runner.Written(m.root, c.Step, m.lent.Since, m.mask.Mask)
		switch edits := c.Effect != step.ReadOnly; {
		case m.Action == Report:
			r = m.local.Read(c.Step, agent.Result{Outcome: agent.Finished, Message: m.Message})
			r.Claimed = r.Claimed || m.marked
		case m.Action == Perform && (edits || len(files) == 0):
			continue // the agent goes on from the edits
		case len(files) > 0:
			r.Claimed = r.Claimed && files[c.Signal] == "" // a signal speaks for itself
		case edits && (edited || m.marked):
			r.Message = c.Word
		case m.Action != Pass || m.lent.Unseen:
			continue
		default:
			r.ByUser, r.Message = true, c.Word
		}
		r.ByHand, r.Files, r.Evidence = true, files, runner.Screenshots(m.evidence())
		steps, results = append(steps, c.Step), append(results, r)
	}
	m.stayed = len(steps) == 0 && m.Action != Perform && !m.lent.Unseen
	return steps, results
}

// evidence returns the attempt's folder for screenshots.
func (m *manual) evidence() string {
	return filepath.Join(m.Journal.Dir.Evidence(), m.evidenceOf(m.key))
}
