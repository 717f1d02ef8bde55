package control

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
)

// Brake ends a run in two stages: a stop lets the running steps finish, and an
// abort ends them. It is safe for concurrent use.
type Brake struct {
	stopped     context.Context
	stop, abort context.CancelFunc
	pressed     atomic.Bool
}

// NewBrake returns a brake, and the context that ends when it aborts. Call Abort
// when the run is over.
func NewBrake(ctx context.Context) (context.Context, *Brake) {
	b := &Brake{}
	ctx, b.abort = context.WithCancel(ctx)
	b.stopped, b.stop = context.WithCancel(ctx)
	return ctx, b
}

// Stop lets the steps that are running finish, and has no other start.
func (b *Brake) Stop() { b.stop() }

// Abort ends the running steps too. Their work is saved.
func (b *Brake) Abort() { b.abort() }

// Stopping returns a channel that is closed once no further step may start.
func (b *Brake) Stopping() <-chan struct{} { return b.stopped.Done() }

// Stopped reports whether that is so.
func (b *Brake) Stopped() bool { return b.stopped.Err() != nil }

// Press applies the next stage, and reports whether that was the first.
func (b *Brake) Press() (first bool) {
	if b.pressed.Swap(true) {
		b.Abort()
		return false
	}
	b.Stop()
	return true
}

// Listen makes Ctrl-C press the brake, and SIGTERM or the loss of the terminal
// abort, until the returned function is called.
func (b *Brake) Listen(w io.Writer) (release func()) {
	signals := make(chan os.Signal, 4)
	// A closed pipe is heard, and ignored, so that it cannot kill a run mid-step.
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		for sig := range signals {
			switch {
			case sig == syscall.SIGPIPE:
			case sig != os.Interrupt:
				b.Abort()
			case b.Press():
				fmt.Fprintln(w, "\nStopping after this step. Press Ctrl-C again to stop now.")
			}
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}
