package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// work performs an order in the try's slot. What it returns without an error
// holds none of this machine's secrets.
func (t *try) work(ctx context.Context, o order) (r report, err error) {
	c := t.config
	if o.Sandbox && !t.sandboxed {
		return r, errors.New("the run demands a sandbox, and this worker has none; start it with --sandbox")
	}
	c.Limits, c.Browser.Serve, c.Browser.URL = o.Limits, o.Browser.Serve, o.Browser.URL

	dir := journal.Dir(filepath.Join(t.dir, "slot-"+strconv.Itoa(t.slot)))
	job := o.Job
	job.Slot, job.Evidence = t.slot, ""
	for i, call := range job.Calls {
		job.Calls[i].Prompt = strings.ReplaceAll(call.Prompt, o.EvidenceDir, dir.Evidence())
	}
	if err := os.RemoveAll(string(dir)); err != nil {
		return r, err
	}
	if err := workspace.Folder(dir.Evidence()).Write(workspace.Inside(o.Screenshots)); err != nil {
		return r, err
	}
	if job.Calls[0].Step.Kind == step.Agent {
		t.Activity(job.Calls[0].ID, agent.Event{Kind: agent.Notice, Text: "on " + t.name})
	}
	if r.Product, err = t.local.With(c, dir).Run(ctx, job, t); err != nil {
		t.slots.Forget(t.slot)
		return r, err
	}
	if err := t.gather(&r, job, dir); err != nil {
		return r, err
	}
	maps.DeleteFunc(
		r.Screenshots, func(name string, data []byte) bool { return workspace.Same(o.Screenshots[name], data) },
	)
	return r, t.withhold(context.WithoutCancel(ctx), &r, job)
}

// gather puts into a report what the job's steps said, and left in dir.
func (t *try) gather(r *report, job step.Job, dir journal.Dir) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	r.Progress, r.Results, r.Logs, r.Screenshots = t.progress, t.results, map[int][]byte{}, plan.Files{}
	if r.Progress.Try > 1 {
		r.Product.Warnings = append(
			r.Product.Warnings,
			fmt.Sprintf(
				"%s took over the %s step from a worker that failed or fell silent; no attempt was used", t.name,
				job.Calls[0].Step.Label(),
			),
		)
	}
	for id, result := range r.Results {
		screenshots, err := readScreenshots(dir.Evidence(), result.Evidence)
		if err != nil {
			return err
		}
		if r.Logs[id], err = os.ReadFile(dir.StepFile(id, journal.OutputFile)); err != nil {
			return err
		}
		maps.Copy(r.Screenshots, screenshots)
		result.Worker, result.Evidence = t.name, slices.Sorted(maps.Keys(screenshots))
		if result.Outcome == agent.NeedsUser {
			result.Detail = "on the worker " + t.name + ": " + result.Detail
		}
		if result.Left != nil {
			result.Left = edits(watched(job), result.Left)
		}
		r.Results[id] = result
	}
	return nil
}

// interrupted reports whether any step was ended early.
func (r report) interrupted() bool {
	return slices.ContainsFunc(
		slices.Collect(maps.Values(r.Results)), func(r step.Result) bool { return r.Outcome == agent.Interrupted },
	)
}

// Started implements step.Observer. The coordinator has journalled the job.
func (*try) Started() error { return nil }

// Activity implements step.Observer.
func (t *try) Activity(id int, e agent.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progress.add(event{id, e})
}

// Finished implements step.Observer.
func (t *try) Finished(id int, r step.Result) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.results[id] = r
	return nil
}
