// Package tui draws a live run on the whole terminal.
//
// The journal's subscriber only adds lines to a buffer of fixed size; the
// screen is drawn from the state a few times a second, on another goroutine.
// So a slow or frozen terminal never holds up the run.
package tui

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	tea "charm.land/bubbletea/v2"

	"ralph/internal/journal"
	"ralph/internal/view"
	"ralph/internal/view/text"
)

// Options set up a Screen.
type Options struct {
	text.Options
	// In and Out are the terminal.
	In  io.Reader
	Out io.Writer
	// Stop is called each time the user asks the run to stop. It must not block.
	Stop func()
	// Leave, if set, is called in its place. The run is then another process's, and
	// goes on without the screen.
	Leave func()
	// Send gives every other order.
	Send view.Send
}

// Screen shows a run from its start to Close. The run's header stays on the
// terminal above it, and the flow's closing lines follow it.
type Screen struct {
	out     io.Writer
	program *tea.Program
	quit    func()
	feed    *tail
	// toFeed prints to the screen's log, and toKept what outlasts the screen.
	toFeed, toKept *text.Printer

	mu   sync.Mutex
	kept bytes.Buffer
	// done is nil until the run starts, and closed when the screen is gone.
	done chan struct{}
	// gone is set once the screen has closed or failed; plain lines then take
	// its place.
	gone bool
}

const (
	feedLines       = 500
	framesPerSecond = 20
)

// Journal is a run's state, which no event changes during a call of View.
type Journal interface {
	View(func(*journal.State))
}

// New returns a Screen for a run of the journal in dir. Its Event must be given
// each of j's, from the run's start.
func New(dir journal.Dir, j Journal, o Options) *Screen {
	s := &Screen{out: o.Out, feed: newTail(feedLines)}
	s.toKept = text.New(&s.kept, o.Options)
	o.Landmarks = nil // banners are for scripts; the screen has its own
	o.Width = 0       // the screen's width changes
	s.toFeed = text.New(s.feed, o.Options)
	closed, quit := context.WithCancel(context.Background())
	m := &model{Palette: view.Palette(o.Color), opts: o, dir: dir, journal: j, feed: s.feed, cursor: following}
	m.closed, s.quit = closed.Done(), quit
	s.program = tea.NewProgram(m, tea.WithInput(o.In), tea.WithOutput(o.Out),
		tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())
	return s
}

// Event takes note of an event. It does not wait for the screen.
func (s *Screen) Event(e journal.Event, state *journal.State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gone {
		s.toKept.Event(e, state)
		s.flush()
		return
	}
	_, starts := e.Data.(journal.RunStarted)
	if s.done == nil || outlasts(e) {
		s.toKept.Event(e, state)
	}
	if !starts && inFeed(e, state) {
		s.toFeed.Event(e, state)
	}
	if starts && s.done == nil {
		s.done = make(chan struct{})
		go s.show(bytes.Clone(s.kept.Bytes()))
		s.kept.Reset()
	}
}

// outlasts reports whether an event's lines are printed after the screen.
func outlasts(e journal.Event) bool {
	switch e.Data.(type) {
	case journal.Archived, journal.RunEnded:
		return true
	default:
		return false
	}
}

// inFeed leaves out the talk of several agents at once, which would scroll by
// too fast to read.
func inFeed(e journal.Event, state *journal.State) bool {
	_, talk := e.Data.(journal.Activity)
	run := state.LastRun()
	return !talk || run == nil || run.Jobs <= 1
}

func (s *Screen) show(header []byte) {
	defer close(s.done)
	_, err := s.out.Write(header)
	if _, runErr := s.program.Run(); errors.Join(err, runErr) != nil {
		fmt.Fprintf(s.out, "The terminal view failed (%v); the run goes on in plain lines.\n", errors.Join(err, runErr))
	}
	s.giveWay()
}

// giveWay hands the terminal over to plain lines.
func (s *Screen) giveWay() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gone = true
	s.flush()
}

// flush prints what was kept. As for any Printer, nobody need be reading.
func (s *Screen) flush() { _, _ = s.kept.WriteTo(s.out) }

// Write takes whole lines that would otherwise be scribbled over the screen,
// such as warnings. It shows them in the log, and prints them afterwards.
func (s *Screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gone {
		return s.out.Write(p)
	}
	s.kept.Write(p)
	return s.feed.Write(p)
}

// Close gives the terminal back as it was, and prints the run's closing lines.
// The journal must not be locked by the caller.
func (s *Screen) Close() {
	s.mu.Lock()
	done := s.done
	s.mu.Unlock()
	if done != nil {
		s.quit()
		<-done
	}
	s.giveWay()
}
