package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/workspace"
)

// blockStreak is how many tasks in a row may block before --keep-going gives up.
const blockStreak = 3

// inboxInterval is how often a live run looks for orders.
const inboxInterval = 200 * time.Millisecond

// scheduler starts each task the moment it is ready and a slot is free. One
// goroutine owns it.
type scheduler struct {
	*Engine
	running map[string]*task
	ended   chan *task
	// opened is set once the opening checks have run.
	opened bool
	// streak counts the tasks that have blocked since one landed.
	streak int
	// halt, once set, keeps further tasks from starting.
	halt error
}

// schedule returns nil when the work asked for is done, and otherwise why not.
func (e *Engine) schedule(ctx context.Context) error {
	s := &scheduler{Engine: e, running: map[string]*task{}, ended: make(chan *task)}
	if err := e.readBlocker(); err != nil {
		return err
	}
	for poll := time.Tick(inboxInterval); ; {
		s.fail(s.fill(ctx))
		if len(s.running) == 0 {
			return s.verdict()
		}
		for changed := false; !changed; {
			select {
			case t := <-s.ended:
				s.finish(t)
				changed = true
			case <-poll:
				changed = s.readInbox()
			}
		}
	}
}

// fail records the first reason to end the run. After a failure, unlike a cap
// or a block, running tasks take no further step.
func (s *scheduler) fail(err error) {
	if err == nil {
		return
	}
	if s.halt == nil || reasonOf(err) == journal.ReasonError && reasonOf(s.halt) != journal.ReasonError {
		s.halt = err
	}
	if reasonOf(err) == journal.ReasonError {
		s.Stop()
	}
}

// fill starts ready tasks while slots are free.
func (s *scheduler) fill(ctx context.Context) error {
	if s.halt != nil || len(s.running) >= s.jobs() {
		return nil
	}
	s.readInbox()
	ready, err := s.ready(ctx)
	if err != nil || len(ready) == 0 {
		return err
	}
	if err := s.interrupted(); err != nil {
		return err
	}
	if !s.opened {
		if err := s.checkFirst(ctx); err != nil {
			return err
		}
	}
	for _, key := range ready[:min(len(ready), s.jobs()-len(s.running), s.room())] {
		s.launch(ctx, key)
	}
	return nil
}

// checkFirst runs the opening checks, and takes orders meanwhile.
func (s *scheduler) checkFirst(ctx context.Context) error {
	s.opened = true
	checked := make(chan error)
	go func() { checked <- s.openingChecks(ctx) }()
	for poll := time.Tick(inboxInterval); ; {
		select {
		case err := <-checked:
			return err
		case <-poll:
			s.readInbox()
		}
	}
}

// jobs returns how many tasks may run at once: one, while the first has to mend
// a red check.
func (s *scheduler) jobs() int {
	if len(s.current().MustFix) > 0 {
		return 1
	}
	return s.Config.Jobs
}

// room returns how many tasks the cap lets start, so that the last iterations
// go to the most urgent. One always starts, if only to report the cap.
func (s *scheduler) room() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if limit := *s.Config.MaxIterations; limit > 0 {
		return max(limit-s.iterations, 1)
	}
	return s.Config.Jobs
}

// freeSlot returns the lowest slot in which no task is running.
func (s *scheduler) freeSlot() int {
	taken := map[int]bool{}
	for _, t := range s.running {
		taken[t.slot] = true
	}
	slot := workspace.FirstSlot
	for taken[slot] {
		slot++
	}
	return slot
}

func (s *scheduler) launch(ctx context.Context, key string) {
	t := &task{Engine: s.Engine, key: key, slot: s.freeSlot()}
	ctx, t.cancel = context.WithCancel(ctx)
	s.running[key] = t
	go func() {
		defer t.cancel()
		t.err = t.drive(ctx)
		s.ended <- t
	}()
}

func (s *scheduler) finish(t *task) {
	delete(s.running, t.key)
	h := s.history(t.key)
	if h.Skipped && t.err != nil && reasonOf(t.err) == journal.ReasonInterrupted {
		return // the skip ended its step
	}
	s.fail(t.err)
	switch h.Phase() {
	case journal.PhaseDone:
		s.streak = 0
	case journal.PhaseBlocked:
		s.streak++
	}
}

// ready returns the keys of the tasks that can start now, the most urgent first.
func (s *scheduler) ready(ctx context.Context) (keys []string, err error) {
	if err := s.refresh(ctx); err != nil {
		return nil, err
	}
	err = s.ask("", func(t flow.Turn) error {
		open := s.selected(t)
		blocked := slices.ContainsFunc(open, func(task plan.Task) bool { return t.State.Task(task.Key).Block != nil })
		if blocked && !s.Config.KeepGoing || s.streak >= blockStreak {
			return nil
		}
		for _, task := range t.Plan.Unhindered(open, s.Config.Independent) {
			if phase := t.State.Task(task.Key).Phase(); s.running[task.Key] == nil && (phase == journal.PhasePending || phase == journal.PhaseRunning) {
				keys = append(keys, task.Key)
			}
		}
		if s.Config.Jobs > 1 && len(keys) > 1 {
			chains := t.Plan.Chains(s.Config.Independent)
			slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(chains[b], chains[a]) })
		}
		return nil
	})
	return keys, err
}

// verdict says why a run in which no task is running, or can start, is over.
func (s *scheduler) verdict() error {
	var open, blocked, waiting []string
	err := s.ask("", func(t flow.Turn) error {
		for _, task := range s.selected(t) {
			id := flow.Line(task.ID)
			open = append(open, id)
			switch t.State.Task(task.Key).Phase() {
			case journal.PhaseBlocked:
				blocked = append(blocked, id)
			case journal.PhaseWaiting:
				waiting = append(waiting, id)
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return errors.Join(s.halt, err)
	case s.halt != nil && prevails(s.halt, len(open) > 0, len(blocked) > 0):
		return s.halt
	case len(open) == 0:
		return nil
	case len(blocked) > 0 && s.Flow.Profile().BlockedMessage != nil:
		return halt(journal.ReasonBlocked, "%s", s.Flow.Profile().BlockedMessage(s.history(s.Plan.Tasks[0].Key).Block.Reason))
	case len(blocked) > 0:
		return halt(journal.ReasonBlocked, "Blocked: %s. %s says why, and how to go on.", strings.Join(blocked, ", "), flow.BlockerFile)
	case len(waiting) > 0:
		return halt(journal.ReasonQuestion, "Waiting for your answer: %s.", strings.Join(waiting, ", "))
	default:
		return halt(journal.ReasonBlocked, "No open task can start, because they wait for each other; 'ralph validate' shows how.")
	}
}

// prevails reports whether what halted a run is also the reason to give for its
// end. Nothing but a failure matters once the work is done, and a blocked task
// says more than the cap does.
func prevails(halted error, workLeft, blocked bool) bool {
	switch reasonOf(halted) {
	case journal.ReasonError:
		return true
	case journal.ReasonIterationCap:
		return workLeft && !blocked
	default:
		return workLeft
	}
}
