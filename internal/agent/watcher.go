package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// grace is how long an agent that is done has to exit by itself.
const grace = 2 * time.Second

var errLingered = errors.New("the agent was done and did not exit")

// A timeLimitError says which limit ended a run.
type timeLimitError string

func (e timeLimitError) Error() string { return string(e) }

// A watcher reads the output of one run and ends the run when it is due.
type watcher struct {
	// ending is set once the watcher ends the run. What the CLI reports as it is
	// being stopped, a success in Copilot's case, is logged but not believed.
	ending atomic.Bool

	mu             sync.Mutex // guards all below
	transcript     *transcript
	decoder        decoder // nil for plain text
	stdout, stderr *lineWriter
	prose          *recentLines // of stdout, where it is not an event
	diagnostics    *recentLines // of stderr
	log            io.Writer

	idleLimit             time.Duration
	deadline, idle, grace *time.Timer
	inGrace, closed       bool
}

func newWatcher(format string, req Request, emit func(Event), end context.CancelCauseFunc) *watcher {
	var w *watcher
	endWith := func(cause error) *time.Timer {
		timer := time.AfterFunc(math.MaxInt64, func() {
			w.ending.Store(true)
			end(cause)
		})
		timer.Stop()
		return timer
	}
	w = &watcher{
		transcript:  newTranscript(emit, req.StopOn),
		prose:       new(recentLines),
		diagnostics: new(recentLines),
		log:         req.Log,
		idleLimit:   req.Idle,
		deadline:    endWith(timeLimitError(fmt.Sprintf("still running after %v (limits.step)", req.Timeout))),
		idle:        endWith(timeLimitError(fmt.Sprintf("silent for %v (limits.idle)", req.Idle))),
		grace:       endWith(errLingered),
	}
	prompt := newPromptIndex(req.Prompt)
	w.stderr = textLines(prompt.withoutEcho(w.diagnostics.add))
	switch f := formats[format]; {
	case f.newDecoder == nil:
		w.stdout = textLines(prompt.withoutEcho(w.readText))
		if !req.IdleSet {
			w.idleLimit = 0 // many CLIs print nothing until they are done
		}
	case f.prose:
		w.decoder = f.newDecoder()
		w.stdout = textLines(prompt.withoutEcho(w.readProse))
	default:
		w.decoder = f.newDecoder()
		w.stdout = jsonLines(w.readEvent, w.transcript.forgetTools)
	}
	if req.Timeout > 0 {
		w.deadline.Reset(req.Timeout)
	}
	w.update(func() {})
	return w
}

func (w *watcher) readEvent(line []byte) {
	if isObject(line) {
		w.transcript.started = true
		w.decoder.decode(w.transcript, line)
	} else {
		w.prose.add(string(line))
	}
}

func (w *watcher) readProse(line string) {
	w.prose.add(line)
	w.decoder.decode(w.transcript, []byte(line))
}

func (w *watcher) readText(line string) {
	w.prose.add(line)
	w.transcript.sayLine(line)
}

// writer returns a writer that logs one of the agent's streams and reads it.
func (w *watcher) writer(lines *lineWriter) io.Writer {
	return writerFunc(func(p []byte) {
		w.update(func() {
			if w.log != nil {
				_, _ = w.log.Write(p) // a log that fails is no reason to lose paid work
			}
			if !w.ending.Load() {
				lines.write(p)
			}
		})
	})
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

// update applies a change to the transcript and sets the timers to match.
func (w *watcher) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	w.idle.Stop() // time that a slow reader of events takes is not silence
	change()
	over := w.transcript.over()
	switch {
	case over && !w.inGrace:
		w.grace.Reset(grace)
	case !over:
		w.grace.Stop()
		if w.idleLimit > 0 && len(w.transcript.tools) == 0 {
			w.idle.Reset(w.idleLimit)
		}
	}
	w.inGrace = over
}

func (w *watcher) awaitStop(ctx context.Context, stop <-chan struct{}) {
	select {
	case <-stop:
		w.update(func() { w.transcript.signalled = true })
	case <-ctx.Done():
	}
}

// close reads last lines that lack a line ending and stops the timers. From then
// on the transcript does not change.
func (w *watcher) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stdout.flush()
	w.stderr.flush()
	w.transcript.endStream()
	w.closed = true
	w.deadline.Stop()
	w.idle.Stop()
	w.grace.Stop()
}

// exited judges an agent that ended by itself. It returns nil for a normal end.
func (w *watcher) exited(code int) *fault {
	t := w.transcript
	_, server := w.decoder.(*acpClient)
	switch {
	case t.failure != nil:
		return t.failure
	case w.decoder == nil:
		return textFault(code, w.prose, w.diagnostics)
	case t.reported && server: // how it leaves after the turn is of no account
		return nil
	case code == 0 && (t.reported || t.signalled || t.mayEnd):
		return nil
	}
	f := exitFault(code, w.prose, w.diagnostics)
	switch {
	case f.cause != causeUnknown:
	case t.retry != nil:
		return t.retry
	case !t.started && refusedToStart.MatchString(w.diagnostics.text()):
		f.cause = causeSetup
	case !t.started && refusedByDisk().MatchString(w.diagnostics.text()):
		return &fault{cause: causeDisk, text: refusedByDisk().FindString(w.diagnostics.text())}
	case !t.started && code == 0 && w.prose.count > 0 && len(t.message) == 0:
		return &fault{cause: causeSetup, text: `printed plain text where JSON events were expected; its format may be "text"`}
	case code == 0:
		f.text = "ended without reporting a result"
	}
	return f
}
