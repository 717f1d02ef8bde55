// Package engine works through a plan. It puts the parts in its subpackages together,
// starts each task when it is ready, and carries out orders. It knows no flow by name
// and draws nothing.
//
// Whatever must survive a crash is in the journal, or in a file that an event leads to.
// So there is no separate way to resume: what was in flight is saved, and the flow is
// asked as always.
package engine

import (
	"context"
	"errors"
	"time"

	"ralph/internal/control"
	"ralph/internal/engine/halt"
	"ralph/internal/engine/manual"
	"ralph/internal/journal"
	"ralph/internal/proc/awake"
	"ralph/internal/project"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Options say what a run works on, and how it is steered.
type Options struct {
	Project *project.Project
	// Journal must have been through recovery.Recover.
	Journal *journal.Journal
	Brake   *control.Brake
	// Remote, unless nil, runs the steps in place of this machine.
	Remote step.Runner
	// Other returns the project of another plan, for an order about that one.
	Other func(ctx context.Context, plan string) (*project.Project, error)

	// rebases is set in a run that is started to move commits.
	rebases bool
}

// Run works until the plan is done or something stops it, and returns why it ended.
// Ctx is that of the brake. An error means that the run could not start.
func Run(ctx context.Context, o Options) (journal.RunEnded, error) {
	if o.Project.FinalReview {
		return conduct(ctx, o, func(r *run) error { return r.workAndReview(ctx, o) })
	}
	return conduct(ctx, o, func(r *run) error { return r.work(ctx, o) })
}

// work does the open tasks. Before and after, it catches up a branch that is behind.
func (r *run) work(ctx context.Context, o Options) error {
	if err := r.rejoin(ctx, o, nil); err != nil {
		return err
	}
	return r.rejoin(ctx, o, newScheduler(o, r).run(ctx))
}

// conduct starts a run, has it do its work, and ends it.
func conduct(ctx context.Context, o Options, work func(*run) error) (journal.RunEnded, error) {
	r, err := start(ctx, o, &manual.Hand{Action: manual.Perform})
	if err != nil {
		return journal.RunEnded{}, err
	}
	defer r.unlock()
	defer awake.Keep(ctx)()
	if err = r.resume(ctx, o.Journal); err == nil {
		err = work(r)
	}
	return r.end(ctx, err), nil
}

// Step is Run for one call of the manual loop, for which the project must be ByHand.
func Step(ctx context.Context, o Options, hand manual.Hand) (manual.Position, journal.RunEnded, error) {
	r, err := start(ctx, o, &hand)
	if err != nil {
		return manual.Position{}, journal.RunEnded{}, err
	}
	defer r.unlock()
	stopListening := listenForStop(o)
	var outcome manual.Outcome
	if err = r.resume(ctx, o.Journal); err == nil {
		outcome, err = r.loop.Step(ctx, hand)
	}
	stopListening()
	ended := r.end(ctx, err)
	at, err := r.loop.Position()
	at.Outcome = outcome
	return at, ended, err
}

// listenForStop lets 'ralph stop' end a call of the manual loop. The call has only one
// step, so that is ended too. Other orders wait until the call is over.
func listenForStop(o Options) (done func()) {
	quit, over := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(over)
		for poll := time.Tick(control.Interval); ; {
			select {
			case <-quit:
				return
			case <-poll:
			}
			if control.TakeStop(o.Journal.Dir) {
				o.Brake.Abort()
			}
		}
	}()
	return func() {
		close(quit)
		<-over
	}
}

// end hands the checkout back, brings the branch up to date, and records why the run is
// over. Without a cause, the work asked for is done.
func (r *run) end(ctx context.Context, cause error) journal.RunEnded {
	ctx = context.WithoutCancel(ctx)
	failure := errors.Join(r.checkout.Release(ctx), r.files.Mirror(""))
	if failure == nil {
		cause = r.catchUp(ctx, cause)
	}
	if len(r.landed()) > 0 && !r.driver.Brake.Stopped() {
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
func (r *run) landed() (keys []string) {
	r.log.View(func(s *journal.State, _ *journal.Plan) { keys = s.LastRun().Landed })
	return keys
}

// catchUp moves the branch if it is behind, and returns the cause of the run's end with
// what stands in the way of that.
func (r *run) catchUp(ctx context.Context, cause error) error {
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
	return errors.Join(cause, halt.For(journal.ReasonInTheWay, "%s lacks tasks that have landed, because %s. They are on %s. %s",
		r.branch.Name, inTheWay.What, r.branch.AheadRef(), cure))
}

// ending returns the event for a run that cause has ended.
func (r *run) ending(cause error) journal.RunEnded {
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
	cause = r.commands(r.project.At.Lasting()).Explain(cause)
	return journal.RunEnded{Reason: reason, Message: r.project.Mask.Mask(cause.Error())}
}
