package web

import (
	"context"
	"maps"
	"slices"
	"time"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/suggest"
	"ralph/internal/view"
)

// source follows the journal and the plan's file.
type source struct {
	reader  journal.Reader
	at      suggest.Place
	project Project
	// file is the plan as it was last read, if it ever could be.
	file       *plan.Plan
	reinstated []string // as of then
	// previewed is set while the reader's state holds a listing of the file
	// that the journal does not, which later events must not be folded onto.
	previewed bool
	feeds     map[int]*feed // by running step

	scene scene
}

// scene is what there is to draw.
type scene struct {
	// version changes whenever anything but the clock and the feeds does.
	version int
	now     time.Time
	view.Standing
	// outline gives the order and the wording of the plan's tasks.
	outline *plan.Plan
	steps   map[int]*journal.Step
	feeds   map[int]*feed
}

// refresh brings the scene up to date.
func (s *source) refresh(ctx context.Context) error {
	changed, relisted := s.scene.Plan == nil, false
	err := s.reader.Poll(func(e journal.Event) {
		changed = true
		switch e.Data.(type) {
		case journal.PlanRead, journal.RunStarted:
			relisted = true
		}
	})
	live := view.LiveRun(s.reader.Dir, &s.reader.State)
	// During a run the file may hold marks that an agent set and Ralph will undo.
	if (live == nil || relisted || s.file == nil) && s.reload(ctx) {
		changed = true
	}
	if err == nil && (changed || s.scene.Live && live == nil) {
		err = s.compose()
	}
	if err != nil { // start afresh next time: the cure is to move the journal away
		s.reader, s.scene.Plan = journal.Reader{Dir: s.reader.Dir}, nil
		return err
	}
	if live == nil || relisted {
		s.trace(ctx)
	}
	s.follow()
	s.scene.now = time.Now()
	return nil
}

// trace follows commits that the user has rewritten. While git cannot say, they
// stay where they were last seen.
func (s *source) trace(ctx context.Context) {
	if moved, err := s.project.Moved(ctx, s.scene.Standing); err == nil && !maps.Equal(moved, s.scene.Moved) {
		s.scene.Moved = moved
		s.scene.version++
	}
}

// reload reads the plan's file, and reports whether it has changed. A file that
// is missing or half written leaves the plan as it was.
func (s *source) reload(ctx context.Context) bool {
	p, err := s.project.Current(ctx)
	if err != nil || s.file != nil && s.file.Files.Equal(p.Files) {
		return false
	}
	reinstated, err := s.project.Reinstated(ctx, p)
	if err != nil {
		return false
	}
	s.file, s.reinstated = p, reinstated
	return true
}

func (s *source) compose() error {
	if s.previewed {
		s.reader, s.previewed = journal.Reader{Dir: s.reader.Dir}, false
		if err := s.reader.Poll(nil); err != nil {
			return err
		}
	}
	shown := s.choose(view.LiveRun(s.reader.Dir, &s.reader.State))
	standing := view.Stand(s.reader.Dir, &s.reader.State, shown, s.at)
	standing.Wording, standing.Moved = s.file, s.scene.Moved
	s.scene = scene{
		Standing: standing, version: s.scene.version + 1,
		outline: outline(shown, s.file), steps: map[int]*journal.Step{},
	}
	for _, st := range view.Steps(shown) {
		s.scene.steps[st.ID] = st
	}
	return nil
}

// choose returns the plan to show: as its live run sees it, else as its file
// now has it, else as the newest run left it.
func (s *source) choose(live *journal.Run) *journal.Plan {
	state := &s.reader.State
	switch last := state.LastRun(); {
	case s.file == nil && last == nil:
		return &journal.Plan{}
	case s.file == nil, live != nil && state.Plan(live.Plan).Path == s.file.Path:
		return state.Plan(last.Plan)
	}
	listing := journal.Listing(s.file, "")
	known := state.Plan(state.Instance(listing))
	if listing.Flow, listing.Reinstated = known.Flow, s.reinstated; known.Lists(listing) {
		return known
	}
	s.previewed = true
	return state.Preview(listing)
}

// outline returns file if it holds the tasks that are shown. Otherwise it makes
// do with the journal's listing, which knows no priorities and no wording.
func outline(shown *journal.Plan, file *plan.Plan) *plan.Plan {
	same := func(t *journal.Task, u plan.Task) bool { return t.Key == u.Key }
	if file != nil && slices.EqualFunc(shown.Tasks, file.Tasks, same) {
		return file
	}
	p := &plan.Plan{}
	for _, t := range shown.Tasks {
		p.Tasks = append(p.Tasks, plan.Task{Key: t.Key, ID: t.ID, Status: t.Status, DependsOn: t.DependsOn})
		p.Declared = p.Declared || len(t.DependsOn) > 0
	}
	return p
}

// follow reads on in the activity of the running steps, and forgets the others.
func (s *source) follow() {
	feeds := map[int]*feed{}
	for _, t := range s.scene.everyTask() {
		for _, st := range s.scene.running(t) {
			f := s.feeds[st.ID]
			if f == nil {
				f = newFeed(s.reader.Dir, st.ID, liveLines)
			}
			f.poll()
			feeds[st.ID] = f
		}
	}
	s.feeds, s.scene.feeds = feeds, feeds
}

// everyTask returns the plan's tasks, after the holder of the opening checks.
func (s *scene) everyTask() []*journal.Task {
	return append([]*journal.Task{s.Plan.Task("")}, s.Plan.Tasks...)
}

// independent reports whether the newest run let tasks pass each other.
func (s *scene) independent() bool { return s.Run() != nil && s.Run().Independent }

// running returns the steps of t that are under way.
func (s *scene) running(t *journal.Task) []*journal.Step {
	return slices.DeleteFunc(slices.Clone(t.Running), func(st *journal.Step) bool { return !s.underWay(st) })
}

// underWay tells a running step from one that a killed run left open.
func (s *scene) underWay(st *journal.Step) bool {
	return s.Live && st.Ended.IsZero() && !st.Started.Before(s.Run().Started)
}

// end returns when st ended, or now if it is under way. Nobody knows how long
// a step lasted that a killed run left open.
func (s *scene) end(st *journal.Step) time.Time {
	switch {
	case s.underWay(st):
		return s.now
	case st.Ended.IsZero() || st.Cut:
		return st.Started
	default:
		return st.Ended
	}
}
