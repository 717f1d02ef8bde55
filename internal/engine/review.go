package engine

import (
	"context"

	"ralph/internal/engine/branchreview"
)

// workAndReview does the open tasks, and then has the branch reviewed as a whole, until
// that adds no task.
func (r *run) workAndReview(ctx context.Context, o Options) error {
	reviewer := &branchreview.Reviewer{Project: r.records.project, Branch: r.records.branch, Driver: r.driver}
	for {
		if err := r.work(ctx, o); err != nil {
			return err
		}
		var again bool
		err := newScheduler(o, r).chore(ctx, func(ctx context.Context) (err error) {
			again, err = reviewer.Round(ctx)
			return err
		})
		if err != nil || !again {
			return err
		}
	}
}
