// Package engine works through a plan. It puts the parts in its subpackages together,
// starts each task when it is ready, and passes orders on. It knows no flow by name
// and draws nothing.
//
// Whatever must survive a crash is in the journal, or in a file that an event leads to.
// So there is no separate way to resume: what was in flight is saved, and the flow is
// asked as always.
package engine

import (
	"context"
	"time"

	"ralph/internal/control"
	"ralph/internal/engine/manual"
	"ralph/internal/journal"
	"ralph/internal/proc/awake"
	"ralph/internal/project"
	"ralph/internal/step"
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
	if err = r.records.resume(ctx, o.Journal, r.driver); err == nil {
		err = work(r)
	}
	return r.records.end(ctx, o.Brake, err), nil
}

// Step is Run for one call of the manual loop, for which the project must be ByHand.
func Step(ctx context.Context, o Options, hand manual.Hand) (manual.Position, journal.RunEnded, error) {
	r, err := start(ctx, o, &hand)
	if err != nil {
		return manual.Position{}, journal.RunEnded{}, err
	}
	defer r.unlock()
	loop := r.records.manual(r.driver)
	stopListening := listenForStop(o)
	var outcome manual.Outcome
	if err = r.records.resume(ctx, o.Journal, r.driver); err == nil {
		outcome, err = loop.Step(ctx, hand)
	}
	stopListening()
	ended := r.records.end(ctx, o.Brake, err)
	at, err := loop.Position()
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
