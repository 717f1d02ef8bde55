package fleet

import (
	"context"
	"errors"
	"fmt"

	"ralph/internal/agent"
	"ralph/internal/secret"
	"ralph/internal/secret/leak"
	"ralph/internal/step"
)

// withhold keeps the worker's secrets out of the parts of a report that the
// runner has not masked. The coordinator does not know them, and by the time it
// saw one the remote would have it.
func (t *try) withhold(ctx context.Context, r *report, job step.Job) error {
	mask := t.mask
	r.Product.Message = mask.Mask(r.Product.Message)
	for _, result := range r.Results {
		for name, data := range result.Left {
			result.Left[name] = mask.MaskEdit(job.Inputs[name], data)
		}
	}
	leaks, err := t.leaks(ctx, job.From, r.Product)
	if err != nil || len(leaks) == 0 {
		return err
	}
	// Code cannot be masked, so none of the step's changes is sent.
	why := leaks.Reason()
	refusal := t.setAside(
		ctx, r.Product,
		fmt.Errorf("%s refused to send what the %s step changed: %s", t.name, job.Calls[0].Step.Label(), why),
	)
	r.Product = step.Product{
		Snapshot: job.From, Unchanged: true, Warnings: append(r.Product.Warnings, masked(mask, refusal).Error()),
	}
	for id, result := range r.Results {
		if job.Edits() && result.Outcome == agent.Finished {
			result.Outcome, result.Claimed, result.Question = agent.Failed, false, ""
			result.Detail = why + ", so it was dropped. " + leaks.Feedback()
			r.Results[id] = result
		}
	}
	return nil
}

// leaks returns what a product adds to the code that must not be sent.
func (t *try) leaks(ctx context.Context, from step.Snapshot, p step.Product) (leak.Leaks, error) {
	if p.Commit == from.Commit {
		return nil, nil
	}
	diff, err := t.repo.Diff(ctx, from.Commit, p.Commit)
	if err != nil {
		return nil, err
	}
	return leak.Find(ctx, t.repo, t.mask, from.Commit, diff.Files)
}

// masked returns an error's text without secrets, which git may quote from a
// remote's address.
func masked(mask *secret.Masker, err error) error { return errors.New(mask.Mask(err.Error())) }
