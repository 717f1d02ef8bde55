package cli

import (
	"sync"

	"ralph/internal/journal"
	"ralph/internal/suggest"
	"ralph/internal/view"
	"ralph/internal/view/text"
)

// watch follows one run of another process. View may be called from any goroutine, and
// the rest from one.
type watch struct {
	dir journal.Dir
	// each is given the run's events, from its first.
	each func(journal.Event, *journal.State)
	// run is nil until the run has been seen to start.
	run *journal.Run

	mu     sync.Mutex
	replay *text.Replay
	state  *journal.State
}

// newWatch returns the watch of the run that is accepted.
func newWatch(dir journal.Dir, accept func(*journal.Run) bool) *watch {
	w := &watch{dir: dir}
	want := func(_ journal.Event, s *journal.State) bool {
		last := s.LastRun()
		if w.run == nil && last != nil && accept(last) {
			w.run, w.state = last, s
		}
		return w.run != nil && w.run == last
	}
	w.replay = text.NewReplay(dir, want, func(e journal.Event, s *journal.State) {
		if _, doing := e.Data.(journal.Activity); doing {
			s.Apply(e) // it is not in the journal
		}
		w.each(e, s)
	})
	return w
}

// poll passes on what has happened since the last call.
func (w *watch) poll() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.replay.Poll()
}

// View calls fn with the state, once the run has started.
func (w *watch) View(fn func(*journal.State)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	fn(w.state)
}

// begun reports whether the run has begun an attempt.
func (w *watch) begun() bool { return w.run != nil && w.run.Iterations > 0 }

func (w *watch) standing(at suggest.Place) view.Standing {
	return view.Stand(w.dir, w.state, w.state.Plan(w.run.Plan), at)
}
