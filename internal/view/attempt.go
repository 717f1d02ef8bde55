package view

import "ralph/internal/journal"

// Attempt is one try at a task: a round, with those before it that were sent
// back without using an attempt.
type Attempt struct {
	// Number counts from 1 over the task's whole history, through every retry.
	Number int
	Rounds []*journal.Round
}

// Attempts returns every attempt that a task has had, oldest first.
func Attempts(t *journal.Task) []Attempt {
	var all []Attempt
	ended := true
	for _, round := range t.Rounds {
		if len(round.Steps) > 0 || round.Rejection != nil {
			if ended {
				all = append(all, Attempt{Number: len(all) + 1})
			}
			last := &all[len(all)-1]
			last.Rounds = append(last.Rounds, round)
		}
		ended = round.Rejection == nil || !round.Rejection.Free
	}
	return all
}

// Steps returns the attempt's steps, oldest first.
func (a Attempt) Steps() []*journal.Step {
	var all []*journal.Step
	for _, round := range a.Rounds {
		all = append(all, round.Steps...)
	}
	return all
}

// Last returns the round that the attempt has come to.
func (a Attempt) Last() *journal.Round { return a.Rounds[len(a.Rounds)-1] }

// Leading returns the attempts that led to one of a task's landings, from the
// landing before it.
func Leading(t *journal.Task, l journal.Landing) []Attempt {
	var led []Attempt
	for _, a := range Attempts(t) {
		led = append(led, a)
		if a.Last() == l.Round {
			return led
		}
		if a.Last().Landed {
			led = nil
		}
	}
	return nil
}

// Tried counts a task's attempts: all that it took to land, or else those that
// count against its limit.
func Tried(t *journal.Task) int {
	if t.Landing == nil {
		return t.Attempts()
	}
	return max(1, len(Leading(t, *t.Landing)))
}

// LandingOf returns what an attempt at a task landed, or nil.
func LandingOf(t *journal.Task, a Attempt) *journal.Landing {
	for _, l := range t.Landings() {
		if l.Round == a.Last() {
			return &l
		}
	}
	return nil
}

// UndoOf returns the undo that took back what an attempt landed, and that landing; or nil.
func UndoOf(t *journal.Task, a Attempt) (*journal.Reversal, journal.Landing) {
	for _, r := range t.Reversals {
		for _, l := range r.Landings {
			if l.Round == a.Last() {
				return r, l
			}
		}
	}
	return nil, journal.Landing{}
}
