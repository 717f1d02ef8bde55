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
	// Command goes on with the plan. It is empty during a run, and when nothing is open.
	Command string
	Killed  bool
	// Message is why the last run stopped.
	Message  []string
	Omitted  []string
	Warnings []view.Warning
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
	Wait    *journal.Waiting
	Pause   time.Duration
	Calls   []call
	Buttons []button
	Busy    []busy
}

// share is the stretch of the progress bar for one phase, in percent.
type share struct {
	Phase    journal.Phase
	Count    int
	X, Width percent
}

// call is a task that cannot go on without a person.
type call struct {
	*view.Need
	Buttons []button
}

// call returns nil for a task that needs nobody.
func (s *scene) call(t *journal.Task) *call {
	if need := s.Need(t); need != nil {
		return &call{need, s.buttons(t)}
	}
	return nil
}

// busy is a step that is under way.
type busy struct {
	Task ref
	Step stepView
}

func (s *scene) summary() summary {
	m := summary{
		Name: cmp.Or(s.Plan.Name, s.Plan.Path, "No plan yet"), Path: s.Plan.Path, Run: s.Run(),
		Done: s.Plan.Count(journal.PhaseDone), Total: len(s.Plan.Tasks), Shares: s.shares(),
		Spend: view.SpendSince(s.Plan, time.Time{}), Killed: s.Killed(), Message: s.Hindrance(),
		Buttons: s.runButtons(), Omitted: view.NameOmissions(s.Omissions()), Warnings: s.Warnings(),
	}
	if !s.Live && s.WorkLeft() {
		m.Command = s.Commands.Run()
	}
	m.Status, m.Tone = s.status()
	if m.Run != nil {
		m.Elapsed = s.runEnd(len(s.Runs) - 1).Sub(m.Run.Started)
	}
	if s.Live {
		left, _ := view.Remaining(s.Plan, m.Run, s.now)
		m.Remaining = left.Truncate(time.Second)
		if wait := m.Run.Wait; wait != nil && wait.Until.After(s.now) {
			m.Wait, m.Pause = wait, wait.Until.Sub(s.now)
		}
	}
	for _, t := range s.everyTask() {
		if c := s.call(t); c != nil {
			m.Calls = append(m.Calls, *c)
		}
		for _, st := range s.running(t) {
			m.Busy = append(m.Busy, busy{refTo(t), s.stepView(st)})
		}
	}
	return m
}

func (s *scene) status() (text, tone string) {
	switch {
	case s.Run() == nil:
		return "not run yet", "pending"
	case s.Live:
		return "live", "running"
	case s.Killed():
		return s.Ending(), "blocked"
	case s.Reason() == journal.ReasonComplete:
		return s.Ending(), "done"
	default:
		return s.Ending(), "waiting"
	}
}

func (s *scene) shares() []share {
	var all []share
	var x percent
	for _, phase := range []journal.Phase{
		journal.PhaseDone, journal.PhaseSkipped, journal.PhaseRunning,
		journal.PhaseWaiting, journal.PhaseBlocked, journal.PhasePending,
	} {
		if n := s.Plan.Count(phase); n > 0 {
			width := percentOf(n, len(s.Plan.Tasks))
			all = append(all, share{phase, n, x, width})
			x += width
		}
	}
	return all
}
