package cli

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
)

// brake stops a run in two stages.
type brake struct {
	// stop lets the running steps finish, and abort ends them.
	stop, abort func()
	pressed     atomic.Bool
}

// press applies the next stage, and reports whether that was the first.
func (b *brake) press() (first bool) {
	if first = !b.pressed.Swap(true); first {
		b.stop()
	} else {
		b.abort()
	}
	return first
}

// listen makes Ctrl-C press the brake, and SIGTERM or the loss of the terminal
// abort, until the returned function is called.
func (b *brake) listen(w io.Writer) (stop func()) {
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
				b.abort()
			case b.press():
				fmt.Fprintln(w, "\nStopping after this step. Press Ctrl-C again to stop now.")
			}
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// OnSignals gives a command the signals of a run, until the returned function
// is called: a first Ctrl-C calls stop, and a second or SIGTERM calls abort.
func OnSignals(w io.Writer, stop, abort func()) (release func()) {
	return (&brake{stop: stop, abort: abort}).listen(w)
}
