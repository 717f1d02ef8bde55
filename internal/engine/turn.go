package engine

import (
	"os"
	"slices"
	"time"

	"ralph/internal/file/excerpt"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
)

// promptDiff bounds the diff that a prompt or a blocker file shows.
const promptDiff = 24 << 10

// current returns the run's settings, which change as checks are found or mended.
func (e *Engine) current() flow.Settings {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.settings
}

// ask calls fn with all that the flow may know about a task, or about none. The
// journal stands still meanwhile, so fn must not record anything.
func (e *Engine) ask(key string, fn func(flow.Turn) error) (err error) {
	p, books := e.books()
	t := flow.Turn{Settings: e.current(), Plan: p, Paths: e.paths, Now: time.Now()}
	t.Task, _ = p.Task(key)
	if t.Files, err = e.root.Read(e.paths.Reads); err != nil {
		return err
	}
	if e.paths.Progress != "" {
		t.Files[e.paths.Progress] = books[e.paths.Progress]
	}
	if work := e.history(key).Work; !work.Empty() {
		patch, _ := os.ReadFile(e.Journal.Dir.StepFile(work.Revision, journal.DiffFile)) // a prompt does without one that was cleaned away
		t.Diff = excerpt.Of(string(patch), promptDiff)
	}
	e.Journal.View(func(s *journal.State) {
		t.State, t.Run = s.Plan(e.planID), s.LastRunOf(e.planID)
		t.History = t.State.Task(key)
		if l := s.Checkout.Loan; l != nil && s.Checkout.Plan == e.planID && l.Task == key {
			t.Offered = l.Offered != "" && l.Serial == t.History.Serial
		}
		err = fn(t)
	})
	return err
}

// about returns the turn for another task of the same plan.
func about(t flow.Turn, task plan.Task) flow.Turn {
	t.Task, t.History, t.Diff, t.Offered = task, t.State.Task(task.Key), "", false
	return t
}

// selected returns, in the order of work, the unfinished tasks that the run is
// asked to do.
func (e *Engine) selected(t flow.Turn) []plan.Task {
	return slices.DeleteFunc(t.Plan.Order(), func(task plan.Task) bool {
		if !task.Due(e.Only) {
			return true
		}
		t := about(t, task)
		return t.History.Skipped || !e.Flow.Selects(t)
	})
}

// mirror brings the files up to date that show the state in the flow's format.
func (e *Engine) mirror(key string) error {
	e.desk.Lock()
	defer e.desk.Unlock()
	var files plan.Files
	err := e.ask(key, func(t flow.Turn) error {
		files = e.Flow.Mirror(t)
		return nil
	})
	if err != nil {
		return err
	}
	return e.root.Write(files)
}

// working returns a task's working files.
func (e *Engine) working(key string) (files plan.Files, err error) {
	err = e.ask(key, func(t flow.Turn) error {
		files = e.Flow.Working(t)
		return nil
	})
	return files, err
}

// absent returns files as they are once all are removed.
func absent(files plan.Files) plan.Files {
	gone := plan.Files{}
	for name := range files {
		gone[name] = nil
	}
	return gone
}

// sharedBooks returns the flow's shared books as they are in the checkout.
func (e *Engine) sharedBooks() (files plan.Files, err error) {
	files = plan.Files{}
	for _, name := range e.paths.Shared {
		if files[name], err = e.root.File(name); err != nil {
			return nil, err
		}
	}
	return files, nil
}
