package engine

import (
	"context"
	"errors"
	"time"

	"ralph/internal/control"
	"ralph/internal/engine/attempt"
	"ralph/internal/engine/halt"
	"ralph/internal/engine/orders"
	"ralph/internal/engine/ready"
	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/workspace"
)

// blockStreak is how many tasks in a row may block before --keep-going gives up.
const blockStreak = 3

// scheduler starts each task the moment it is ready and a slot is free. One goroutine
// owns it.
type scheduler struct {
	options Options
	records records
	driver  *attempt.Driver
	orders  *orders.Taker

	// running holds the tasks by key, and under "" the opening checks or an undo.
	running map[string]*worker
	ended   chan *worker
	// poll says when to look for orders.
	poll <-chan time.Time
	// opened is set once the opening checks have been started.
	opened bool
	// streak counts the tasks that have blocked since one landed.
	streak int
	// halted, once set, keeps further tasks from starting.
	halted error
}

// worker is the goroutine of one task.
type worker struct {
	key  string
	slot int
	// cancel ends the task's step, and cancelled is set once an order has done so.
	cancel    context.CancelFunc
	cancelled bool
	err       error
}

func newScheduler(o Options, r *run) *scheduler {
	var live journal.Run
	r.records.log.View(func(s *journal.State, _ *journal.Plan) { live = *s.LastRun() })
	return &scheduler{
		options: o, records: r.records, driver: r.driver, orders: r.records.orders(&live),
		running: map[string]*worker{}, ended: make(chan *worker), poll: time.Tick(control.Interval),
	}
}

// run returns nil when the work asked for is done, and otherwise why not.
func (s *scheduler) run(ctx context.Context) error {
	if err := s.records.files.ReadBlocker(); err != nil {
		return err
	}
	for {
		s.receive(ctx)
		s.fail(s.fill(ctx))
		if len(s.running) == 0 {
			return s.verdict()
		}
		s.await(ctx)
	}
}

// chore does work that belongs to no task, and carries out orders meanwhile.
func (s *scheduler) chore(ctx context.Context, work func(context.Context) error) error {
	s.launch(ctx, "", func(ctx context.Context, _ int) error { return work(ctx) })
	for len(s.running) > 0 {
		s.await(ctx)
	}
	return s.halted
}

// await returns once something has happened that may let a task start.
func (s *scheduler) await(ctx context.Context) {
	for {
		select {
		case w := <-s.ended:
			s.finish(w)
			return
		case <-s.driver.Peers.Wake():
			return
		case <-s.poll:
			if s.receive(ctx) {
				return
			}
		}
	}
}

// fail records the first reason to end the run. After a failure, unlike a cap or a
// block, running tasks take no further step.
func (s *scheduler) fail(err error) {
	if s.halted == nil || halt.IsFailure(err) && !halt.IsFailure(s.halted) {
		s.halted = err
	}
	if halt.IsFailure(err) {
		s.options.Brake.Stop()
	}
}

// fill starts ready tasks while slots are free. Before the first, it starts the opening
// checks instead.
func (s *scheduler) fill(ctx context.Context) error {
	if s.halted != nil || s.running[""] != nil || s.streak >= blockStreak ||
		len(s.running) >= s.records.project.Config.Jobs {
		return nil
	}
	if err := s.records.store.Refresh(ctx); err != nil {
		return err
	}
	starts, err := turn.Get(s.records.turns, "", s.asker())
	switch {
	case err != nil || len(starts) == 0:
		return err
	case s.options.Brake.Stopped():
		return halt.ErrInterrupted
	case !s.opened:
		s.opened = true
		s.launch(ctx, "", func(ctx context.Context, _ int) error { return s.driver.Baseline.Open(ctx) })
		return nil
	}
	for _, start := range starts {
		s.driver.Peers.Start(start)
		s.launch(
			ctx, start.Key, func(ctx context.Context, slot int) error { return s.driver.Task(start.Key, slot).Drive(ctx) },
		)
	}
	return nil
}

// asker returns the question of what starts next, with the run's limits as they are now.
func (s *scheduler) asker() func(flow.Turn) []ready.Start {
	running, width, reach := s.driver.Peers.Now()
	left, capped := s.driver.Steps.Staff.IterationsLeft()
	return func(t flow.Turn) []ready.Start {
		state := s.state(t)
		if len(t.MustFix) > 0 { // the first task has to mend a red check
			width = 1
		}
		state.Running, state.Reach = running, reach
		state.Free, state.FreeEarly = width-len(running), width-len(running)
		if capped {
			// The last iterations go to the most urgent, and none to a guess while an earlier
			// task may need it. One task always starts, if only to report the cap.
			state.Free, state.FreeEarly = min(state.Free, max(left, 1)), min(state.Free, left-len(running))
		}
		return state.Next()
	}
}

func (s *scheduler) state(t flow.Turn) ready.State {
	c := s.records.project.Config
	return ready.State{
		Plan: t.Plan, History: t.State, Open: s.records.turns.Selected(t),
		Parallel: c.Jobs > 1, Independent: c.Independent, KeepGoing: c.KeepGoing,
	}
}

// launch runs work in the lowest free slot.
func (s *scheduler) launch(ctx context.Context, key string, work func(ctx context.Context, slot int) error) {
	taken := map[int]bool{}
	for _, other := range s.running {
		taken[other.slot] = true
	}
	w := &worker{key: key, slot: workspace.FirstSlot}
	for taken[w.slot] {
		w.slot++
	}
	ctx, w.cancel = context.WithCancel(ctx)
	s.running[key] = w
	go func() {
		defer w.cancel()
		w.err = work(ctx, w.slot)
		s.ended <- w
	}()
}

func (s *scheduler) finish(w *worker) {
	delete(s.running, w.key)
	h := s.records.log.Task(w.key)
	if w.key != "" {
		s.driver.Peers.End(w.key, !h.Unfinished(), h.Work.Paths())
	}
	if w.cancelled && halt.ReasonOf(w.err) == journal.ReasonInterrupted {
		return // an order ended its step, and not the run
	}
	s.fail(w.err)
	switch h.Phase() {
	case journal.PhaseDone:
		s.streak = 0
	case journal.PhaseBlocked:
		s.streak++
	}
}

// verdict says why a run in which no task is running, or can start, is over.
func (s *scheduler) verdict() error {
	verdict, err := turn.Get(s.records.turns, "", func(t flow.Turn) error {
		return s.state(t).Verdict(s.halted, s.records.project.Flow.Profile())
	})
	if err != nil {
		return errors.Join(s.halted, err)
	}
	return verdict
}
