package engine

import (
	"context"
	"errors"
	"fmt"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/project"
)

// receive carries out the orders that have come, and reports whether any had. An undo
// stays in the inbox while other work that belongs to no task is under way.
func (s *scheduler) receive(ctx context.Context) (came bool) {
	due := func(o control.Order) bool { return o.Verb != control.Undo || s.running[""] == nil }
	for ; ; came = true {
		order, ok := control.Take(s.options.Journal.Dir, due)
		if !ok {
			return came
		}
		if order.Verb != control.Undo {
			s.fail(order.Reply(s.obey(ctx, order.Order)))
		} else if refusal := s.undo(ctx, order); refusal != nil {
			s.fail(order.Reply("", refusal))
		}
	}
}

func (s *scheduler) obey(ctx context.Context, o control.Order) (said string, err error) {
	if o.Verb == control.Stop {
		s.options.Brake.Stop()
		return "", s.records.log.Record("", journal.Notice{Text: "stopping after this step, as 'ralph stop' asked"})
	}
	other, err := s.otherPlan(ctx, o)
	if err != nil {
		return "", err
	}
	if other != nil {
		r, err := recordsForOrder(ctx, other, s.options.Journal)
		if err != nil {
			return "", err
		}
		return r.orders(s.orders.Live).Obey(ctx, o)
	}
	if said, err = s.orders.Obey(ctx, o); err != nil || o.Verb == control.Tell {
		return said, err
	}
	task, listed := s.records.store.Plan().Lookup(o.ID)
	if w := s.running[task.Key]; listed && w != nil && o.Verb == control.Skip {
		w.cancelled = true
		w.cancel()
	}
	s.streak = 0
	return said, nil
}

// otherPlan returns the project that an order is about, or nil if that is the run's.
func (s *scheduler) otherPlan(ctx context.Context, o control.Order) (*project.Project, error) {
	own := s.records.project.Plan.Path
	if o.Plan == "" || o.Plan == own {
		return nil, nil
	}
	other, err := s.options.Other(ctx, o.Plan)
	if err != nil || other.Plan.Path == own {
		return nil, err
	}
	return other, nil
}

// undo starts to undo a task, and replies when that is over. Running tasks go on, but
// none starts meanwhile: it would build on code that is about to go.
func (s *scheduler) undo(ctx context.Context, order control.Received) (refusal error) {
	other, err := s.otherPlan(ctx, order.Order)
	if err != nil {
		return err
	}
	if other != nil {
		return fmt.Errorf("the live run works on %s; wait for it, or end it with 'ralph stop'",
			s.records.project.Plan.Path)
	}
	task, err := s.orders.Undoable(ctx, order.Order)
	if err != nil {
		return err
	}
	s.launch(ctx, "", func(ctx context.Context, slot int) error {
		said, err := s.records.undoer(s.driver, order.Order).Undo(ctx, task.Key, slot)
		replyErr := order.Reply(said, err)
		if _, unchanged := errors.AsType[control.Failure](err); unchanged {
			return replyErr // the run has no cause to stop
		}
		return errors.Join(err, replyErr)
	})
	return nil
}
