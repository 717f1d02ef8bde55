package view

import (
	"time"

	"ralph/internal/journal"
)

// Remaining estimates how long a run needs for the plan's open tasks, from the
// time that the steps of its landed tasks took. There is no estimate before a
// task has landed, or once the run has ended.
func Remaining(plan *journal.Plan, run *journal.Run, now time.Time) (time.Duration, bool) {
	if run == nil || !run.Ended.IsZero() {
		return 0, false
	}
	var landed, open int
	slots := 1 // those used so far: dependencies may keep some of the run's idle
	var total time.Duration
	var begun []time.Duration
	for _, t := range plan.Tasks {
		slots = max(slots, t.Slot)
		switch phase := t.Phase(); {
		case t.Landing != nil:
			landed++
			total += Worked(t, t.Landing.Time)
		case phase == journal.PhaseRunning:
			begun = append(begun, Worked(t, now))
		case phase == journal.PhasePending:
			open++
		}
	}
	if landed == 0 || open+len(begun) == 0 {
		return 0, false
	}
	each := total / time.Duration(landed)
	left := each * time.Duration(open)
	for _, spent := range begun {
		left += max(each-spent, each/10) // a task that is overdue is still not done
	}
	left /= time.Duration(max(1, min(run.Jobs, slots, open+len(begun))))
	if run.Wait != nil {
		left += max(0, run.Wait.Until.Sub(now))
	}
	return left, true
}

// Worked returns the time that a task's steps have taken. A step that a killed
// run left open counts for nothing, since nobody knows when it ended.
func Worked(t *journal.Task, now time.Time) time.Duration {
	var total time.Duration
	for _, round := range t.Rounds {
		for _, s := range round.Steps {
			if t.Active || !s.Ended.IsZero() {
				total += s.Duration(now)
			}
		}
	}
	return total
}
