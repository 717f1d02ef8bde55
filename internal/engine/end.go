package engine

import (
	"context"
	"errors"

	"ralph/internal/control"
	"ralph/internal/engine/halt"
	"ralph/internal/journal"
	"ralph/internal/suggest"
	"ralph/internal/workspace"
)

// end hands the checkout back, brings the branch up to date, and records why the run is
// over. Without a cause, the work asked for is done.
func (r records) end(ctx context.Context, brake *control.Brake, cause error) journal.RunEnded {
	ctx = context.WithoutCancel(ctx)
	failure := errors.Join(r.checkout.Release(ctx), r.files.Mirror(""))
	if failure == nil {
		cause = r.catchUp(ctx, cause)
	}
	if len(r.landed()) > 0 && !brake.Stopped() {
		_ = r.project.Repo.Tidy(ctx) // it only saves space
	}
	ended := r.ending(errors.Join(cause, failure))
	if err := r.log.Record("", ended); err != nil && ended.Reason != journal.ReasonError {
		ended = r.ending(err)
	}
	_ = r.files.Mirror("") // it was written a moment ago, and now only learns of the end
	return ended
}

// landed returns the keys of the tasks that the run has landed.
func (r records) landed() (keys []string) {
	r.log.View(func(s *journal.State, _ *journal.Plan) { keys = s.LastRun().Landed })
	return keys
}

// catchUp moves the branch if it is behind, and returns the cause of the run's end with
// what stands in the way of that.
func (r records) catchUp(ctx context.Context, cause error) error {
	if !r.branch.Behind() {
		return cause
	}
	err := r.branch.CatchUp(ctx, r.project.Paths.Own)
	inTheWay, behind := errors.AsType[*workspace.InTheWay](err)
	if !behind {
		return errors.Join(cause, err)
	}
	cure := "Commit, stash or move what is yours; the next run then catches the branch up."
	if inTheWay.Diverged {
		cure = "The next run puts them on top of your commits."
	}
	return errors.Join(
		cause,
		halt.For(journal.ReasonInTheWay, "%s lacks tasks that have landed, because %s. They are on %s. %s",
			r.branch.Name, inTheWay.What, r.branch.AheadRef(), cure),
	)
}

// ending returns the event for a run that cause has ended.
func (r records) ending(cause error) journal.RunEnded {
	if cause == nil {
		ended := journal.RunEnded{Reason: journal.ReasonComplete}
		r.log.View(func(_ *journal.State, p *journal.Plan) { ended.Partly = p.Unfinished() > 0 })
		if ended.Partly && r.project.Only == "" {
			ended.Rest = r.project.Rest
		}
		return ended
	}
	reason := halt.ReasonOf(cause)
	if reason == journal.ReasonInterrupted {
		cause = halt.ErrInterrupted
	}
	cause = suggest.In(r.log, r.project.At.Lasting()).Explain(cause)
	return journal.RunEnded{Reason: reason, Message: r.project.Mask.Mask(cause.Error())}
}
