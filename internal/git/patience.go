package git

import (
	"context"
	"fmt"
	"time"
)

// Patience bounds commands. Work is saved even after an interrupt, so a caller's
// context does not end them; but a filter or a signing program may hang.
type Patience struct {
	// Limit is the longest that one command may take; 0 is no limit.
	Limit time.Duration
	// Abort, once closed, leaves each command only a moment.
	Abort <-chan struct{}
}

// abortGrace is that moment.
const abortGrace = 3 * time.Second

// bound returns a context that ends when patience with a command does.
func (p Patience) bound(ctx context.Context, command string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	var limit <-chan time.Time
	if p.Limit > 0 {
		limit = time.After(p.Limit)
	}
	go func() {
		select {
		case <-ctx.Done():
		case <-limit:
			cancel(
				fmt.Errorf("git %s took longer than limits.step (%s); a filter or the signing program may hang", command, p.Limit),
			)
		case <-p.Abort:
			select {
			case <-ctx.Done():
			case <-time.After(abortGrace):
				cancel(context.Canceled)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
