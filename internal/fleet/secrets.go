package fleet

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/check/guard"
	"ralph/internal/secret"
	"ralph/internal/step"
)

// withhold keeps the worker's secrets out of the parts of a report that the
// runner has not masked. The coordinator does not know them, and by the time it
// saw one the remote would have it.
func (t *try) withhold(ctx context.Context, r *report, job step.Job) error {
	mask := t.local.Mask
	r.Product.Message = mask.Mask(r.Product.Message)
	for _, result := range r.Results {
		for name, data := range result.Left {
			result.Left[name] = mask.MaskEdit(job.Inputs[name], data)
		}
	}
	names, err := t.leaks(ctx, job.From, r.Product)
	if err != nil || len(names) == 0 {
		return err
	}
	// Code cannot be masked, so none of the step's changes is sent.
	why := "the work would commit the value of " + strings.Join(names, ", ")
	refusal := t.setAside(ctx, r.Product, fmt.Errorf("%s refused to send what the %s step changed: %s", t.name, job.Calls[0].Step.Label(), why))
	r.Product = step.Product{Snapshot: job.From, Unchanged: true, Warnings: append(r.Product.Warnings, masked(mask, refusal).Error())}
	for id, result := range r.Results {
		if job.Edits() && result.Outcome == agent.Finished {
			result.Outcome, result.Claimed, result.Question = agent.Failed, false, ""
			result.Detail = why + ", so it was dropped; read the value from the environment instead"
			r.Results[id] = result
		}
	}
	return nil
}

// leaks returns the variables whose values a product adds to the code, in a
// file of any kind or in its name.
func (t *try) leaks(ctx context.Context, from step.Snapshot, p step.Product) ([]string, error) {
	if p.Commit == from.Commit {
		return nil, nil
	}
	changed, err := t.repo.Changed(ctx, from.Commit, p.Commit)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range changed {
		if !entry.Absent() {
			paths = append(paths, entry.Path)
		}
	}
	patch, err := t.repo.WholePatch(ctx, from.Commit, p.Commit, paths)
	return t.local.Mask.Find(strings.Join(append(paths, guard.AddedLines(patch)), "\n")), err
}

// masked returns an error's text without secrets, which git may quote from a
// remote's address.
func masked(mask *secret.Masker, err error) error { return errors.New(mask.Mask(err.Error())) }
