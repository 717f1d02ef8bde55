package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
)

// grace is how long an interrupted run waits for what its workers have done.
// What comes later is there for the next run.
const grace = 10 * time.Second

// linger returns a context that ends a grace after ctx does.
func linger(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return longer, func() { stop(); cancel() }
}

// undoneError reports a job that is over, and that no worker has done.
type undoneError struct{ why string }

func (e *undoneError) Error() string { return e.why }

// follower watches one job's workflow.
type follower struct {
	*Coordinator
	job   string
	relay relay
	// since is when the watch began, and heard when Temporal last answered.
	since, heard time.Time
	// try is the number of the job's try at the last look.
	try int32
	// unserved is set once the job is withdrawn for want of a worker.
	unserved bool
}

// follow returns a job's receipt. There is none, and no error, for a job that
// was cancelled or never started. Cancelling ctx cancels the job.
func (f *follower) follow(ctx context.Context) (receipt, error) {
	f.since, f.heard = time.Now(), time.Now()
	waiting, cancel := linger(ctx)
	defer cancel()
	var got receipt
	ended := make(chan error, 1)
	go func() { ended <- f.await(waiting, &got) }()
	for interrupt, tick := ctx.Done(), time.Tick(pulse); ; {
		select {
		case err := <-ended:
			return got, f.explain(err)
		case <-interrupt:
			interrupt = nil
			f.withdraw(waiting)
		case <-tick:
			if err := f.look(waiting); err != nil {
				return receipt{}, err
			}
		}
	}
}

// await waits until the workflow is over, through any outage of the server.
func (f *follower) await(ctx context.Context, got *receipt) error {
	for {
		err := f.temporal.GetWorkflow(ctx, f.job, "").Get(ctx, got)
		if err == nil || is[*temporal.WorkflowExecutionError](err) || is[*serviceerror.NotFound](err) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pulse):
		}
	}
}

// explain turns the error that a workflow ended with into follow's.
func (f *follower) explain(err error) error {
	switch {
	case err == nil:
		f.serve(true)
		return nil
	case errors.Is(err, context.Canceled):
		return err
	case f.unserved:
		return &undoneError{
			fmt.Sprintf(
				"no worker has taken a step from the task queue %q for %s; "+
					"start one in a clone with 'ralph-fleet worker --temporal %s', then start again",
				f.server.queue,
				patience(f.heartbeat),
				f.server.address,
			),
		}
	case is[*temporal.TimeoutError](err):
		return &undoneError{
			fmt.Sprintf(
				"a step was tried %d times, and its last worker fell silent; "+
					"if the workers are only slow, give a longer --heartbeat than %s",
				maxTries,
				f.heartbeat,
			),
		}
	case is[*temporal.CanceledError](err), is[*serviceerror.NotFound](err):
		return nil
	}
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return &undoneError{"no worker could do a step; the last said: " + failure.Message()}
	}
	return &undoneError{"a step was ended in Temporal: " + err.Error()}
}

// look passes the job's activity on, and notices a lost server or an empty fleet.
func (f *follower) look(ctx context.Context) error {
	asking, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	described, err := f.temporal.DescribeWorkflow(asking, f.job, "")
	if err != nil {
		if ctx.Err() == nil && time.Since(f.heard) > patience(f.heartbeat) {
			return f.server.unreachable(err)
		}
		f.serve(true) // no worker could have come meanwhile
		return nil
	}
	f.heard = time.Now()
	for _, activity := range described.RawResponse.GetPendingActivities() {
		var p progress
		if converter.GetDefaultDataConverter().FromPayloads(activity.GetHeartbeatDetails(), &p) == nil {
			f.relay.pass(p)
		}
		// A try may start and fail between two looks.
		idle := f.serve(
			activity.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED || activity.GetAttempt() > max(f.try, 1),
		)
		f.try = activity.GetAttempt()
		if min(idle, time.Since(f.since)) > patience(f.heartbeat) {
			f.unserved = true
			f.withdraw(ctx)
		}
	}
	return nil
}

// serve notes whether a worker has the job, and returns for how long none has
// had any of the run's. Busy workers do not poll, so Temporal cannot tell a full
// fleet from an empty one; but a job may queue for as long as others are served.
func (c *Coordinator) serve(served bool) (idle time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if served {
		c.served = time.Now()
	}
	return time.Since(c.served)
}

// withdraw asks for the job to be cancelled.
func (f *follower) withdraw(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	_ = f.temporal.CancelWorkflow(ctx, f.job, "") // a job that goes on stays open, and the next run takes it up
}
