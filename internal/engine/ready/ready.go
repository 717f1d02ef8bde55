// Package ready says which tasks may start, and why a run is over when none may. It is
// pure: the same state gives the same answer.
package ready

import (
	"cmp"
	"slices"
	"strings"

	"ralph/internal/engine/halt"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
)

// State is all that bears on what starts next.
type State struct {
	Plan    *plan.Plan
	History *journal.Plan
	// Open are the unfinished tasks that the run is asked to do, in the order of work.
	Open    []plan.Task
	Running map[string]Running

	// Free is how many more tasks may run, and FreeEarly how many of those may start
	// from unlanded work, of at most Reach tasks.
	Free, FreeEarly, Reach int
	// Parallel puts the longest chains first.
	Parallel               bool
	Independent, KeepGoing bool
}

// Running is a task that is being worked on.
type Running struct {
	// Claimed is set while its work is being checked, reviewed or landed.
	Claimed bool
	// Ahead are the keys of the unlanded tasks that it started from.
	Ahead []string
}

// Start is a task that may start.
type Start struct {
	Key string
	// Ahead are the keys of the unlanded tasks whose work it starts from, earliest first.
	Ahead []string
}

// Next returns the tasks to start now. Those whose dependencies have landed come first.
func (s State) Next() []Start {
	blocked := slices.ContainsFunc(s.Open, func(t plan.Task) bool { return s.History.Task(t.Key).Block != nil })
	if blocked && !s.KeepGoing || s.Free <= 0 {
		return nil
	}
	var starts []Start
	now := s.startable(s.Open)
	for _, t := range now[:min(len(now), s.Free)] {
		starts = append(starts, Start{Key: t.Key})
	}
	free := min(s.Free, s.FreeEarly) - len(starts)
	if free <= 0 || s.Reach == 0 {
		return starts
	}
	claimed := slices.DeleteFunc(slices.Clone(s.Open), func(t plan.Task) bool { return !s.sound(t.Key) })
	if len(claimed) == 0 {
		return starts
	}
	rest := slices.DeleteFunc(slices.Clone(s.Open), func(t plan.Task) bool { return s.sound(t.Key) })
	for _, t := range s.startable(rest) {
		if ahead := s.ahead(t, claimed); len(ahead) > 0 && len(ahead) <= s.Reach && free > 0 {
			starts, free = append(starts, Start{Key: t.Key, Ahead: ahead}), free-1
		}
	}
	return starts
}

// startable returns those of open that wait for no other of them, the most urgent first.
func (s State) startable(open []plan.Task) []plan.Task {
	tasks := slices.DeleteFunc(s.Plan.Unhindered(open, s.Independent), func(t plan.Task) bool {
		_, running := s.Running[t.Key]
		h := s.History.Task(t.Key)
		return running || h.NeedsUser()
	})
	if s.Parallel && len(tasks) > 1 {
		chains := s.Plan.Chains(s.Independent)
		slices.SortStableFunc(tasks, func(a, b plan.Task) int { return cmp.Compare(chains[b.Key], chains[a.Key]) })
	}
	return tasks
}

// sound reports whether a task's work is claimed, and so is all that it started from.
func (s State) sound(key string) bool {
	r := s.Running[key]
	return r.Claimed && !slices.ContainsFunc(r.Ahead, func(earlier string) bool { return !s.Running[earlier].Claimed })
}

// ahead returns the keys of those claimed tasks that t depends on, directly or not.
func (s State) ahead(t plan.Task, claimed []plan.Task) (keys []string) {
	needed := map[string]bool{}
	for _, c := range claimed {
		if free := s.Plan.Unhindered([]plan.Task{c, t}, s.Independent); len(free) == 1 && free[0].Key == c.Key {
			needed[c.Key] = true
			for _, earlier := range s.Running[c.Key].Ahead {
				needed[earlier] = true
			}
		}
	}
	for _, c := range claimed {
		if needed[c.Key] {
			keys = append(keys, c.Key)
		}
	}
	return keys
}

// Verdict returns why a run is over in which no task is running, or can start: nil if
// the work asked for is done. Halted is what kept further tasks from starting, if anything.
func (s State) Verdict(halted error, profile flow.Profile) error {
	var blocked, waiting []string
	var why string
	for _, t := range s.Open {
		switch h := s.History.Task(t.Key); h.Phase() {
		case journal.PhaseBlocked:
			blocked, why = append(blocked, flow.Line(t.ID)), h.Block.Reason
		case journal.PhaseWaiting:
			waiting = append(waiting, flow.Line(t.ID))
		}
	}
	switch {
	case halted != nil && prevails(halted, len(s.Open) > 0, len(blocked) > 0):
		return halted
	case len(s.Open) == 0:
		return s.Plan.Refusal() // an edit during the run may have added work that is no task
	case len(blocked) > 0 && profile.BlockedMessage != nil:
		return halt.For(journal.ReasonBlocked, "%s", profile.BlockedMessage(why))
	case len(blocked) > 0:
		return halt.For(
			journal.ReasonBlocked, "Blocked: %s. %s says why, and how to go on.", strings.Join(blocked, ", "),
			flow.BlockerFile,
		)
	case len(waiting) > 0:
		return halt.For(journal.ReasonQuestion, "Waiting for your answer: %s.", strings.Join(waiting, ", "))
	default:
		stuck := halt.For(journal.ReasonBlocked, "No open task can start, because they wait for each other")
		return &plan.Pointer{Err: stuck, Verb: "validate", Tells: "shows how."}
	}
}

// prevails reports whether what halted a run is also the reason to give for its end.
// Nothing but a failure matters once the work is done, and a blocked task says more
// than the cap does.
func prevails(halted error, workLeft, blocked bool) bool {
	switch halt.ReasonOf(halted) {
	case journal.ReasonError:
		return true
	case journal.ReasonIterationCap:
		return workLeft && !blocked
	default:
		return workLeft
	}
}
