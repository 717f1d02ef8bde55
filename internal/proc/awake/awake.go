// Package awake keeps the machine from going to sleep during a run.
package awake

import "context"

// Keep asks the system to stay awake until release is called, ctx ends or
// Ralph dies. It returns at once, and does nothing where the system offers no
// way to ask, or refuses.
func Keep(ctx context.Context) (release func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		inhibit(ctx)
	}()
	return func() {
		cancel()
		<-done
	}
}
