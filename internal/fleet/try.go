package fleet

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"ralph/internal/step"
)

// Why a try is ended early, besides the worker's own end.
var (
	errWithdrawn = errors.New("the run has cancelled the step")
	errOvertaken = errors.New("the step was given to another worker")
)

// workerRefs is the prefix of the refs in a worker's own clone.
const workerRefs = "refs/ralph/worker"

// try is one worker's go at a job. Tries of one job may overlap, since a silent
// worker need not be dead; Temporal accepts only the newest one's receipt.
type try struct {
	*machine
	ticket
	token []byte
	slot  int
	depot depot
	// end ends the job's steps.
	end context.CancelCauseFunc

	mu       sync.Mutex
	progress progress
	results  map[int]step.Result
}

// perform is the activity. It heeds the answers to its own heartbeats and not
// the activity's context, which the SDK cancels on any hiccup of the server:
// an hour's work should outlast that.
func (m *machine) perform(activityCtx context.Context, given ticket) (receipt, error) {
	info := activity.GetInfo(activityCtx)
	ctx, end := context.WithCancelCause(m.alive)
	defer end(nil)
	t := &try{
		machine: m, ticket: given, token: info.TaskToken, slot: <-m.free, end: end,
		progress: progress{Try: info.Attempt}, results: map[int]step.Result{},
	}
	defer func() { m.free <- t.slot }()
	defer t.keepBeating()()

	r, err := t.run(ctx, info.Attempt)
	if err == nil {
		m.log.Info("done", "job", t.Job)
		return r, nil
	}
	message := m.mask.Mask("worker " + m.name + ": " + err.Error())
	m.log.Warn("not done", "job", t.Job, "why", message)
	// Benign keeps the SDK from logging it again.
	return receipt{}, temporal.NewApplicationErrorWithOptions(
		message, "", temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign},
	)
}

func (t *try) run(ctx context.Context, number int32) (_ receipt, err error) {
	if t.depot, err = t.machine.depot(ctx, t.ticket); err != nil {
		return receipt{}, err
	}
	ref := reportRef(t.Job, number)
	if number > 1 {
		if earlier, err := t.salvage(ctx, ref); err != nil || earlier != (receipt{}) {
			return earlier, err
		}
	}
	// The slot's ref tells the next fetch which commits this clone has.
	if err := t.depot.fetch(ctx, t.Heartbeat/4, orderRef(t.Job), workerRefs+"/slot-"+strconv.Itoa(t.slot)); err != nil {
		return receipt{}, err
	}
	o, err := unpack[order](ctx, t.repo, t.Order)
	if err != nil {
		return receipt{}, err
	}
	t.log.Info("started", "job", t.Job, "task", o.Job.TaskID, "step", o.Job.Calls[0].Step.Label(), "try", number)
	r, err := t.work(ctx, o)
	saving := context.WithoutCancel(ctx)
	if t.beat(); errors.Is(context.Cause(ctx), errOvertaken) {
		err = errOvertaken
	}
	if err == nil && r.interrupted() && !o.Job.Edits() && !errors.Is(context.Cause(ctx), errWithdrawn) {
		err = errors.New("it was stopped") // there is no work to save, so another worker can start afresh
	}
	if err != nil {
		return receipt{}, t.setAside(saving, r.Product, err)
	}
	parcel, err := pack(saving, t.repo, r.Product.Commit, r)
	if err != nil {
		return receipt{}, t.setAside(saving, r.Product, err)
	}
	return t.deliver(ctx, receipt{Ref: ref, Commit: parcel})
}

// undelivered is the ref that keeps a report which could not be pushed.
func (t *try) undelivered() string { return workerRefs + "/undelivered/" + t.Job }

// deliver pushes a report, or keeps it for a later try on this worker.
func (t *try) deliver(ctx context.Context, r receipt) (receipt, error) {
	sending, cancel := linger(ctx)
	defer cancel()
	err := t.depot.send(sending, patience(t.Heartbeat), map[string]string{r.Ref: r.Commit})
	if err == nil {
		return r, nil
	}
	err = fmt.Errorf("%w\nThe step's work is kept in the worker's clone, as %s^", err, t.undelivered())
	return receipt{}, errors.Join(err, t.repo.SetRef(context.WithoutCancel(ctx), t.undelivered(), r.Commit))
}

// salvage returns the receipt for a report that an earlier try finished but
// could not hand in, if there is one, so that an outage has no step paid twice.
func (t *try) salvage(ctx context.Context, ref string) (receipt, error) {
	kept, err := t.repo.Resolve(ctx, t.undelivered())
	if err != nil {
		return receipt{}, err
	}
	if kept == "" {
		return t.depot.findReport(ctx, t.Job)
	}
	r, err := t.deliver(ctx, receipt{Ref: ref, Commit: kept})
	if err != nil {
		return r, err
	}
	return r, t.repo.DeleteRefs(context.WithoutCancel(ctx), t.undelivered())
}

// setAside keeps work that will not be sent in this clone, and adds where to why.
func (t *try) setAside(ctx context.Context, p step.Product, why error) error {
	if p.Unchanged || p.Empty() {
		return why
	}
	ref := fmt.Sprintf("%s/unsent/%s-%.7s", workerRefs, t.Job, p.Commit)
	if err := t.repo.SetRef(ctx, ref, p.Commit); err != nil {
		return errors.Join(why, err)
	}
	return fmt.Errorf("%w; the work is kept in the worker's clone, on %s", why, ref)
}

// keepBeating sends a heartbeat every pulse until the returned function is called.
func (t *try) keepBeating() (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for tick := time.Tick(pulse); ; t.beat() {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
		}
	}()
	return stop
}

// beat shows that the worker lives, and ends the try if it is no longer wanted.
// While Temporal does not answer, the work goes on.
func (t *try) beat() {
	t.mu.Lock()
	p := t.progress.brief()
	t.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), callLimit)
	defer cancel()
	switch err := t.temporal.RecordActivityHeartbeat(ctx, t.token, p); {
	case is[*temporal.CanceledError](err):
		t.end(errWithdrawn)
	case is[*serviceerror.NotFound](err):
		t.end(errOvertaken)
	}
}
