package text

import (
	"cmp"
	"maps"
	"slices"

	"ralph/internal/journal"
)

// Replay reads a journal from its start together with what its agents said and
// did, which is kept apart, and gives both back in the order they happened.
type Replay struct {
	reader journal.Reader
	want   Filter
	each   func(journal.Event, *journal.State)

	// open follows the wanted steps that have not ended, and ahead holds their
	// activity that the journal has not caught up with.
	open  map[int]*journal.ActivityReader
	ahead []journal.Event
}

// Filter chooses events, given the state that includes them.
type Filter func(journal.Event, *journal.State) bool

// NewReplay returns a Replay that passes to each the events that want accepts,
// and the activity of the steps whose start it accepts.
func NewReplay(dir journal.Dir, want Filter, each func(journal.Event, *journal.State)) *Replay {
	return &Replay{reader: journal.Reader{Dir: dir}, want: want, each: each, open: map[int]*journal.ActivityReader{}}
}

// OfTask returns the filter that accepts the events of one task.
func OfTask(plan, key string) Filter {
	return func(e journal.Event, _ *journal.State) bool { return e.Plan == plan && e.Task == key }
}

// Poll passes on what was written since the last call.
func (r *Replay) Poll() error {
	err := r.reader.Poll(r.event)
	r.release(func(journal.Event) bool { return true })
	return err
}

func (r *Replay) event(e journal.Event) {
	if !r.want(e, &r.reader.State) {
		return
	}
	finished, ends := e.Data.(journal.StepFinished)
	r.release(func(a journal.Event) bool {
		activity, _ := a.Data.(journal.Activity)
		return !a.Time.After(e.Time) || ends && activity.Step == finished.ID
	})
	delete(r.open, finished.ID)
	if started, ok := e.Data.(journal.StepStarted); ok {
		r.open[started.ID] = &journal.ActivityReader{Dir: r.reader.Dir, Step: started.ID}
	}
	r.each(e, &r.reader.State)
}

// release passes on the activity that is due.
func (r *Replay) release(due func(journal.Event) bool) {
	known := len(r.ahead)
	for _, id := range slices.Sorted(maps.Keys(r.open)) {
		// Activity is not synced, so a crash may garble it. The rest of that
		// step's is given up, and the journal still tells the story.
		if r.open[id].Poll(func(a journal.Event) { r.ahead = append(r.ahead, a) }) != nil {
			delete(r.open, id)
		}
	}
	if len(r.ahead) > known {
		slices.SortStableFunc(
			r.ahead, func(a, b journal.Event) int { return cmp.Compare(a.Time.UnixNano(), b.Time.UnixNano()) },
		)
	}
	later := r.ahead[:0]
	for _, a := range r.ahead {
		if due(a) {
			r.each(a, &r.reader.State)
		} else {
			later = append(later, a)
		}
	}
	r.ahead = later
}
