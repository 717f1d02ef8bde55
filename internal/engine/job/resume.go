package job

import (
	"context"
	"errors"
	"sync"

	"ralph/internal/journal"
	"ralph/internal/step"
)

// Resume closes the jobs that a killed run left open. It saves what they left on this
// machine, and waits for those that still run on others.
func (js *Jobs) Resume(ctx context.Context) error {
	var open []*journal.Task
	js.o.Log.View(func(_ *journal.State, p *journal.Plan) { open = p.OpenJobs() })
	errs := make([]error, len(open))
	var all sync.WaitGroup
	for i, t := range open {
		was, salvaged := t.Job(), t.Salvaged
		j := js.open(ctx, t.Key, was.Slot, was.From, was.Calls)
		j.started = true
		j.job.Mendable = nil // its checks may have been cut off on another tree
		for _, s := range t.Running {
			j.before = append(j.before, *s)
		}
		all.Go(func() {
			product, err := j.resume(ctx, salvaged)
			errs[i] = errors.Join(err, j.close(product))
		})
	}
	all.Wait()
	return errors.Join(errs...)
}

// resume takes the job up where it ran, which need not be where this run's steps do.
func (j *openJob) resume(ctx context.Context, salvaged *step.Product) (step.Product, error) {
	switch {
	case salvaged != nil:
		return *salvaged, nil
	case !j.before[0].Remote:
		return j.o.Local.Resume(ctx, j.job, j)
	case j.o.Remote != nil:
		return j.o.Remote.Resume(ctx, j.job, j)
	default:
		warning := "the last run left a step on the fleet, which this run does not use; the step starts again here"
		return step.Product{Snapshot: j.job.From, Unchanged: true, Warnings: []string{warning}}, nil
	}
}
