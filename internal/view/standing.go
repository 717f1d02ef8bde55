package view

import (
	"cmp"
	"fmt"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/suggest"
)

// Standing is where a plan stands. Every view draws from one, so that they agree.
type Standing struct {
	Plan *journal.Plan
	// Runs are the plan's, oldest first. Live says that the last is going on.
	Runs []*journal.Run
	Live bool
	// Wording is the plan as its files have it, or nil if they cannot be read.
	Wording *plan.Plan
	// Dir holds the steps' files.
	Dir journal.Dir
	// Moved maps each landed commit that has left the branch to the one that
	// took its place, or to "" if none did.
	Moved    map[string]string
	Commands suggest.Commands
}

// Stand returns where a plan stands, for a user at the given place. The state
// must be that of dir.
func Stand(dir journal.Dir, state *journal.State, p *journal.Plan, at suggest.Place) Standing {
	s := Standing{Plan: p, Dir: dir}
	for _, run := range state.Runs {
		if run.Plan == p.ID {
			s.Runs = append(s.Runs, run)
		}
	}
	s.Live = s.Run() != nil && s.Run() == LiveRun(dir, state)
	s.Commands = suggest.For(state, p, at)
	return s
}

// LiveRun returns the run that is going on, of whichever plan, or nil.
func LiveRun(dir journal.Dir, state *journal.State) *journal.Run {
	run := state.LastRun()
	if dir == "" || run == nil || !run.Ended.IsZero() {
		return nil
	}
	if pid, held := journal.Holder(dir); !held || pid != run.PID {
		return nil
	}
	return run
}

// Run returns the plan's newest run, or nil.
func (s Standing) Run() *journal.Run {
	if len(s.Runs) == 0 {
		return nil
	}
	return s.Runs[len(s.Runs)-1]
}

// Commit returns the commit that now holds what landed, or "" if none does.
func (s Standing) Commit(l journal.Landing) string {
	if now, moved := s.Moved[l.Commit]; moved {
		return now
	}
	return l.Commit
}

// ShortCommit is Commit for people.
func (s Standing) ShortCommit(l journal.Landing) string { return cmp.Or(Commit(s.Commit(l)), "(gone)") }

// Asks returns a task's wording, as far as it is known.
func (s Standing) Asks(t *journal.Task) plan.Task {
	if s.Wording == nil {
		return plan.Task{}
	}
	asks, _ := s.Wording.Task(t.Key)
	return asks
}

// Progress says how far a plan is: "2 of 5 tasks done, 1 blocked".
func Progress(p *journal.Plan) string {
	states := map[string]int{}
	for _, t := range p.Tasks {
		states[State(t)]++
	}
	parts := []string{fmt.Sprintf("%d of %s done", p.Count(journal.PhaseDone), Count(len(p.Tasks), "task"))}
	for _, state := range []journal.Phase{
		journal.PhaseRunning, journal.PhaseBlocked, journal.PhaseWaiting, journal.PhaseSkipped, setAside,
	} {
		if n := states[string(state)]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, state))
		}
	}
	return strings.Join(parts, ", ")
}

const setAside = "set aside"

// State names a task's phase for a person, who is told why it is skipped.
func State(t *journal.Task) string {
	if t.SetAside() {
		return setAside
	}
	return string(t.Phase())
}

// maxNamed is how many tasks a sentence names.
const maxNamed = 20

// Names lists ids in a sentence: "A, B and 30 more".
func Names(ids []string) string {
	if len(ids) <= maxNamed {
		return strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(ids[:maxNamed], ", "), len(ids)-maxNamed)
}

// Partial stands in for the reason "complete" while tasks are open: the run
// was asked for only some, or they were opened after it.
const Partial journal.Reason = "partial"

// Reason says why the plan's last run ended. It is empty before a run and
// during one, and is "complete" only while no task is open.
func (s Standing) Reason() journal.Reason {
	switch run := s.Run(); {
	case run == nil || s.Live:
		return ""
	case run.Ended.IsZero():
		return journal.ReasonInterrupted
	case run.End.Reason == journal.ReasonComplete && s.Plan.Unfinished() > 0:
		return Partial
	default:
		return run.End.Reason
	}
}

// WorkLeft reports whether another run has anything to do: a task, or to catch
// the branch up with those that have landed.
func (s Standing) WorkLeft() bool {
	return s.Plan.Unfinished() > 0 || s.Reason() == journal.ReasonInTheWay
}

// Killed reports whether the plan's last run ended without a word.
func (s Standing) Killed() bool { return s.Run() != nil && !s.Live && s.Run().Ended.IsZero() }

// Ending says how the plan's last run ended, in words that follow "run".
func (s Standing) Ending() string {
	switch {
	case s.Killed():
		return "killed"
	case s.cleared() && len(s.Needs()) == 0:
		return "stopped"
	default:
		return Ending(s.Reason())
	}
}

// Hindrance returns what the last run said on stopping, while that still holds, and what
// the last review of the branch has left, until there is another.
func (s Standing) Hindrance() (words []string) {
	if s.Run() == nil {
		return nil
	}
	if !s.cleared() && (s.WorkLeft() || !s.Run().Overtaken) {
		words = Words(s.Run().End.Message)
	}
	if reviews := s.Plan.Reviews; len(reviews) > 0 && (s.Reason() != journal.ReasonFindings || len(words) == 0) {
		for _, f := range reviews[len(reviews)-1].Left {
			words = append(words, "The review of the branch left this to you: "+Line(f.Text))
		}
	}
	return words
}

// StoppedForTask reports whether the last run ended because tasks needed a person.
func (s Standing) StoppedForTask() bool {
	return s.Reason() == journal.ReasonBlocked || s.Reason() == journal.ReasonQuestion
}

// cleared reports whether a person has seen to the tasks since they stopped a run.
func (s Standing) cleared() bool { return s.StoppedForTask() && s.Run().Overtaken }

var endings = map[journal.Reason]string{
	Partial:                    "finished what it was asked for",
	journal.ReasonComplete:     "finished",
	journal.ReasonIterationCap: "stopped at the iteration cap",
	journal.ReasonBlocked:      "stopped at a blocked task",
	journal.ReasonQuestion:     "stopped for an answer",
	journal.ReasonBudget:       "stopped at its budget",
	journal.ReasonDeadline:     "stopped at its deadline",
	journal.ReasonUsageLimit:   "stopped at a usage limit",
	journal.ReasonAgent:        "stopped without a working agent",
	journal.ReasonRedChecks:    "stopped at failing checks",
	journal.ReasonFindings:     "stopped in the review of the branch",
	journal.ReasonInTheWay:     "stopped with the branch behind",
	journal.ReasonInterrupted:  "interrupted",
	journal.ReasonByHand:       "paused in the manual loop",
	journal.ReasonError:        "stopped by an error",
}

// Ending words a reason for a run to end, in words that follow "run".
func Ending(reason journal.Reason) string {
	return cmp.Or(endings[reason], "stopped ("+Line(string(reason))+")")
}
