package recovery

import (
	"context"
	"errors"
	"maps"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/engine/planstore"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
	"ralph/internal/project"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// inPlace takes the checkout back from a run that had it: first the landing and the
// records, then the code.
func (r recovery) inPlace(ctx context.Context, taken journal.Checkout) error {
	kept, err := planstore.LoadKept(r.journal.Dir)
	if err != nil {
		return err
	}
	log, branch := r.journal.Of(taken.Plan), workspace.BranchOf(r.repo, taken.Branch, taken.Private)
	checkout := workspace.NewCheckout(
		r.repo, branch, log, kept.Own, project.Protected(&config.Config{Protect: kept.Protect}),
	)
	records, err := r.root.Glob(kept.Globs())
	if err != nil {
		return err
	}
	switched, err := checkout.Retake(ctx, taken.CheckoutTaken, r.alive, records)
	if err != nil {
		return err
	}
	// From here on, what changes is recovery's doing, and not the user's.
	r.journal.Heartbeat()
	if err := r.landing(ctx, checkout); err != nil {
		return err
	}
	key, job := openJob(log, kept.Own)
	if len(job.Calls) > 0 && job.Kind() == step.Agent {
		if err := r.restoreRecords(ctx, kept, checkout, taken.Plan, key, switched); err != nil {
			return err
		}
	}
	if switched {
		// Recorded first: once the checkout is the user's, nothing says where the job ran.
		if err := drop(log, key); err != nil {
			return err
		}
		return checkout.Withdraw(ctx)
	}
	left, err := checkout.Salvage(ctx, job)
	switch {
	case errors.Is(err, workspace.ErrSwitched):
		return drop(log, key)
	case err == nil && len(job.Calls) > 0:
		err = keep(ctx, r.repo, log, key, job, left)
	}
	if err != nil {
		return err
	}
	return checkout.Release(ctx)
}

// openJob returns the job whose work is in the checkout; one without calls, if none is.
func openJob(log journal.Log, own []string) (key string, job step.Job) {
	log.View(func(_ *journal.State, p *journal.Plan) {
		for _, t := range p.OpenJobs() {
			if t.Salvaged == nil {
				key, job = t.Key, t.Job()
			}
		}
	})
	job.Own = own
	return key, job
}

// drop closes a job whose work cannot be built on, so that its steps run again.
func drop(log journal.Log, key string) error {
	var events []journal.Payload
	for _, s := range log.Task(key).Running {
		events = append(
			events, journal.StepFinished{ID: s.ID, Result: step.Result{Result: agent.Result{Outcome: agent.Interrupted}}},
		)
	}
	return log.Record(key, append(events, journal.WorkSaved{})...)
}

// restoreRecords puts back the plan and the other records that an agent was given, with
// the edits that it may make. A file edited since the crash is the user's, but for a mark
// on the agent's own task.
func (r recovery) restoreRecords(
	ctx context.Context, kept planstore.Kept, checkout *workspace.Checkout, planID, key string, switched bool,
) error {
	left, err := r.root.Read(kept.Globs())
	if err != nil {
		return err
	}
	restored := workspace.Absent(left)
	maps.Copy(restored, kept.Files)
	maps.Copy(restored, kept.Shared)
	edited, err := r.permitted(ctx, kept, left, key)
	if err != nil {
		return err
	}
	maps.Copy(restored, edited)
	maps.DeleteFunc(restored, func(name string, _ []byte) bool {
		if left[name] == nil {
			return switched
		}
		return checkout.Theirs(name)
	})
	if err := r.root.Write(restored); err != nil {
		return err
	}
	if switched {
		return nil
	}
	return r.mark(planID, key, false)
}

// permitted returns the plan's files with those of an agent's edits that it may make,
// and without any secret that it wrote into them.
func (r recovery) permitted(ctx context.Context, kept planstore.Kept, left plan.Files, key string) (plan.Files, error) {
	given, unreadable := kept.Plan(r.repo.Root)
	settings, unsound := config.Load(r.repo.Root)
	if unreadable != nil || unsound != nil {
		return nil, nil // the edits cannot be judged, so none is kept
	}
	mask, err := project.Secrets(ctx, r.repo, &settings)
	if err != nil {
		return nil, err
	}
	edited := plan.Files{}
	for name, data := range left {
		if _, shared := kept.Shared[name]; !shared && name != kept.Progress {
			edited[name] = mask.MaskEdit(given.Files[name], data)
		}
	}
	return given.Reconcile(given, edited, key, planstore.MaxAdded).Plan.Files, nil
}

// mark makes the plan in the checkout say whether a task is done, whatever else the user
// has changed in it.
func (r recovery) mark(planID, key string, done bool) error {
	var path string
	var options planfile.Options
	r.journal.View(func(s *journal.State) {
		if run := s.LastRunOf(planID); run != nil {
			path, options.DonePath = s.Plan(planID).Path, run.DonePath
		}
	})
	p, unreadable := planfile.Open(r.repo.Root, path, options)
	if unreadable != nil {
		return nil // whoever needs the plan reports it
	}
	same := false
	r.journal.View(func(s *journal.State) { same = s.Instance(journal.Listing(p, "")) == planID })
	if task, listed := p.Task(key); !same || !listed || (task.Status == plan.Done) == done {
		return nil
	}
	if !done {
		return r.root.Write(p.Unmark(key))
	}
	marked, err := p.Mark(key)
	if err != nil {
		return err
	}
	return r.root.Write(marked.Files)
}
