package web

import (
	"cmp"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/view"
)

// summary is the head of the page: where the plan stands, what needs a person
// and what is going on.
type summary struct {
	Name, Path string
	// Run is the plan's newest, or nil.
	Run          *journal.Run
	Status, Tone string
	Done, Total  int
	Shares       []share
	Elapsed      time.Duration
	// Remaining is zero while there is no estimate.
	Remaining time.Duration
	Usage     agent.Usage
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
	ref
	Why, Command string
}

// busy is a step that is under way.
type busy struct {
	Task ref
	Step stepView
}

func (s *scene) summary() summary {
	m := summary{
		Name: cmp.Or(s.plan.Name, s.plan.Path, "No plan yet"), Path: s.plan.Path, Run: s.lastRun(),
		Done: s.plan.Count(journal.PhaseDone), Total: len(s.plan.Tasks), Shares: s.shares(), Usage: s.plan.Usage(),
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
		return "run complete", "done"
	default:
		return "stopped: " + words(run.End.Reason), "waiting"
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
	switch t.Phase() {
	case journal.PhaseBlocked:
		return &call{refTo(t), t.Block.Reason, "ralph retry " + shellWord(t.ID)}
	case journal.PhaseWaiting:
		return &call{refTo(t), t.Question, "ralph answer " + shellWord(t.ID) + ` "your answer"`}
	default:
		return nil
	}
}

// shellWord makes an id safe to paste into a shell.
func shellWord(id string) string {
	quoted, _ := syntax.Quote(strings.ReplaceAll(id, "\x00", ""), syntax.LangBash) // it refuses only NUL
	return quoted
}
