// Package turn is the engine's side of a flow. It gathers all that the flow may know
// into a flow.Turn, and writes the files in which the flow shows its state.
package turn

import (
	"fmt"
	"os"
	"slices"
	"time"

	"ralph/internal/engine/planstore"
	"ralph/internal/file/excerpt"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/suggest"
)

// promptDiff bounds the diff that a prompt or a blocker file shows.
const promptDiff = 24 << 10

// Source makes the turns of one run. It is safe for concurrent use.
type Source struct {
	project  *project.Project
	log      journal.Log
	store    *planstore.Store
	settings *Settings
}

// NewSource returns the source of a project's turns.
func NewSource(p *project.Project, log journal.Log, store *planstore.Store, settings *Settings) *Source {
	return &Source{project: p, log: log, store: store, settings: settings}
}

// Ask returns what fn makes of the turn for a task, or with the key "" for none. The
// journal stands still meanwhile, so fn must not record anything.
func Ask[T any](s *Source, key string, fn func(flow.Turn) (T, error)) (answer T, err error) {
	paths, now := s.project.Paths, s.store.Now()
	t := flow.Turn{Settings: s.settings.Now(), Plan: now.Plan, Paths: paths, Now: time.Now()}
	t.Task, _ = now.Plan.Task(key)
	if t.Files, err = s.project.Root.Read(paths.Reads); err != nil {
		return answer, fmt.Errorf("read the flow's files: %w", err)
	}
	if paths.Progress != "" {
		t.Files[paths.Progress] = now.Progress
	}
	if work := s.log.Task(key).Work; !work.Empty() {
		// A prompt does without a diff that was cleaned away.
		patch, _ := os.ReadFile(s.log.Dir().StepFile(work.Revision, journal.DiffFile))
		t.Diff = excerpt.Of(string(patch), promptDiff)
	}
	s.log.View(func(state *journal.State, p *journal.Plan) {
		t.State, t.Run, t.History = p, state.LastRunOf(p.ID), p.Task(key)
		t.Commands = suggest.For(state, p, s.project.At.Lasting())
		if h := state.Checkout.Handover; h != nil && state.Checkout.Plan == p.ID && h.Task == key {
			t.Offered = h.Offered != "" && h.Serial == t.History.Serial
		}
		s.foresee(t)
		answer, err = fn(t)
	})
	return answer, err
}

// Get is Ask for a question that cannot fail.
func Get[T any](s *Source, key string, fn func(flow.Turn) T) (T, error) {
	return Ask(s, key, func(t flow.Turn) (T, error) { return fn(t), nil })
}

// foresee gives the turn's progress log the entries of the unlanded tasks whose work
// the task starts from.
func (s *Source) foresee(t flow.Turn) {
	progress := t.Paths.Progress
	for _, dependency := range t.History.Work.Ahead {
		task, listed := t.Plan.Task(dependency.Key)
		if progress == "" || !listed || !t.State.Task(task.Key).Unfinished() {
			continue
		}
		if _, records, err := s.project.Flow.Close(About(t, task), flow.Land{Partial: true}); err == nil {
			t.Files[progress] = records[progress]
		}
	}
}

// About returns the turn for another task of the same plan.
func About(t flow.Turn, task plan.Task) flow.Turn {
	t.Task, t.History, t.Diff, t.Offered = task, t.State.Task(task.Key), "", false
	return t
}

// Decide asks the flow for a task's next move.
func (s *Source) Decide(key string) (flow.Move, error) { return Ask(s, key, s.project.Flow.Decide) }

// Working returns a task's working files.
func (s *Source) Working(key string) (plan.Files, error) { return Get(s, key, s.project.Flow.Working) }

// Selected returns, in the order of work, the unfinished tasks that the run is asked to do.
func (s *Source) Selected(t flow.Turn) []plan.Task {
	return slices.DeleteFunc(t.Plan.Order(), func(task plan.Task) bool {
		if !task.Due(s.project.Only) {
			return true
		}
		t := About(t, task)
		return t.History.Skipped || !s.project.Flow.Selects(t)
	})
}
