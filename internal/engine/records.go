package engine

import (
	"context"
	"fmt"

	"ralph/internal/check"
	"ralph/internal/engine/attempt"
	"ralph/internal/engine/planstore"
	"ralph/internal/engine/recovery"
	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/suggest"
	"ralph/internal/workspace"
)

// records are the parts that read and write what is known of a plan. They run no step.
type records struct {
	project  *project.Project
	log      journal.Log
	branch   *workspace.Branch
	checkout *workspace.Checkout
	store    *planstore.Store
	settings *turn.Settings
	turns    *turn.Source
	files    *turn.Files
}

// openRecords reads the project's plan into the journal.
func openRecords(
	ctx context.Context,
	p *project.Project,
	j *journal.Journal,
	branch *workspace.Branch,
) (r records, err error) {
	r = records{project: p, log: p.Log(j), branch: branch, settings: turn.NewSettings(p)}
	r.checkout = workspace.NewCheckout(p.Repo, branch, r.log, p.Paths.Own, project.Protected(p.Config))
	if r.store, err = planstore.Open(ctx, p, r.log, branch, r.checkout); err != nil {
		return r, err
	}
	r.turns = turn.NewSource(p, r.log, r.store, r.settings)
	r.files = turn.NewFiles(p, r.log, r.turns)
	return r, nil
}

// checksOf returns the checks that judge a task.
func (r records) checksOf(key string) []check.Check {
	checks := append([]check.Check{}, r.settings.Now().Checks...)
	listed, _ := r.store.Plan().Task(key)
	for _, run := range listed.Checks {
		checks = append(checks, check.Check{Run: run})
	}
	return checks
}

// vetOnly refuses a single task that is skipped, or ahead of one that it declares it needs.
func (r records) vetOnly() error {
	p := r.project.Plan
	task, ok := p.Task(r.project.Only)
	if h := r.log.Task(task.Key); ok && h.Skipped && (h.SkippedAs == "" || h.SkippedAs == task.Fingerprint()) {
		return fmt.Errorf("task %s is skipped; '%s' brings it back",
			flow.Line(task.ID), suggest.In(r.log, r.project.At).Task("retry", task.ID))
	}
	if !ok || !p.Declared || !task.Status.Runnable() {
		return nil
	}
	for _, key := range p.Needs(task.Key, false) {
		if need, _ := p.Task(key); need.Status == plan.Open && !r.log.Task(key).Skipped {
			return fmt.Errorf("task %s depends on %s, which is not done; do that first, or pass over it with '%s'",
				flow.Line(task.ID), flow.Line(need.ID), suggest.In(r.log, r.project.At).Task("skip", need.ID))
		}
	}
	return nil
}

// resume saves what a killed run left in the worktrees, and closes its jobs.
func (r records) resume(ctx context.Context, j *journal.Journal, d *attempt.Driver) error {
	steps := d.Steps
	err := recovery.Vacate(
		context.WithoutCancel(ctx), r.project.Repo, j, r.log, steps.Slots, r.project.Paths.Own,
	)
	if err != nil {
		return err
	}
	return steps.Jobs.Resume(ctx)
}
