package web

import (
	"cmp"
	"time"

	"ralph/internal/journal"
	"ralph/internal/view"
)

// summary is the head of the page: where the plan stands, what needs a person
// and what is going on.
type summary struct {
	Name, Path string
	// Command is the one that works on the plan.
	Command string
	// Run is the plan's newest, or nil.
	Run          *journal.Run
	Status, Tone string
	Done, Total  int
	Shares       []share
	Elapsed      time.Duration
	// Remaining is zero while there is no estimate.
	Remaining time.Duration
	Spend     view.Spend
	// Wait is the pause that the run is in, and Pause what is left of it.
	Wait  *journal.Waiting
	Pause time.Duration
	Calls []call
	Busy  []busy
}

// share is the stretch of the progress bar for one phase, in percent.
type share struct {
	Phase    journal.Phase
	Count    int
	X, Width percent
}

// call is a task that cannot go on without a person.
type call struct {
	Key string
	view.Need
}

// busy is a step that is under way.
type busy struct {
	Task ref
	Step stepView
}

func (s *scene) summary() summary {
	m := summary{
		Name: cmp.Or(s.plan.Name, s.plan.Path, "No plan yet"), Path: s.plan.Path, Run: s.lastRun(),
		Done: s.plan.Count(journal.PhaseDone), Total: len(s.plan.Tasks), Shares: s.shares(),
		Spend: view.SpendSince(s.plan, time.Time{}), Command: view.NextCommand(s.plan, s.lastRun()),
	}
	m.Status, m.Tone = s.status()
	if m.Run != nil {
		m.Elapsed = s.runEnd(len(s.runs) - 1).Sub(m.Run.Started)
	}
	if s.live {
		m.Remaining, _ = view.Remaining(s.plan, m.Run, s.now)
		if wait := m.Run.Wait; wait != nil && wait.Until.After(s.now) {
			m.Wait, m.Pause = wait, wait.Until.Sub(s.now)
		}
	}
	for _, t := range s.everyTask() {
		if c := callFor(t); c != nil {
			m.Calls = append(m.Calls, *c)
		}
		for _, st := range s.running(t) {
			m.Busy = append(m.Busy, busy{refTo(t), s.stepView(st)})
		}
	}
	return m
}

func (s *scene) status() (text, tone string) {
	switch run := s.lastRun(); {
	case run == nil:
		return "not run yet", "pending"
	case s.live:
		return "live", "running"
	case run.Ended.IsZero():
		return "killed", "blocked"
	case run.End.Reason == journal.ReasonComplete:
		return view.Ending(run.End.Reason), "done"
	default:
		return view.Ending(run.End.Reason), "waiting"
	}
}

func (s *scene) shares() []share {
	var all []share
	var x percent
	for _, phase := range []journal.Phase{
		journal.PhaseDone, journal.PhaseSkipped, journal.PhaseRunning,
		journal.PhaseWaiting, journal.PhaseBlocked, journal.PhasePending,
	} {
		if n := s.plan.Count(phase); n > 0 {
			width := percentOf(n, len(s.plan.Tasks))
			all = append(all, share{phase, n, x, width})
			x += width
		}
	}
	return all
}

// callFor returns what t needs of a person, or nil.
func callFor(t *journal.Task) *call {
	needs := view.Needs(&journal.Plan{Tasks: []*journal.Task{t}})
	if len(needs) == 0 {
		return nil
	}
	return &call{t.Key, needs[0]}
}
