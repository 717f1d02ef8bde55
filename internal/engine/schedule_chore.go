package engine

import (
	"context"
	"time"

	"ralph/internal/control"
)

// chore does work that belongs to no task, and carries out orders meanwhile.
func (s *scheduler) chore(ctx context.Context, work func(context.Context) error) error {
	s.launch(ctx, "", func(ctx context.Context, _ int) error { return work(ctx) })
	for poll := time.Tick(control.Interval); ; {
		select {
		case w := <-s.ended:
			s.finish(w)
			return s.halted
		case <-poll:
			s.receive(ctx)
		}
	}
}
