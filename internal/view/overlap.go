package view

import (
	"time"

	"ralph/internal/journal"
	"ralph/internal/step"
)

// Awaits says which unlanded tasks a task waits for, as in "waits for A to land", or
// returns "".
func Awaits(p *journal.Plan, t *journal.Task) string {
	var ids []string
	for _, key := range t.Awaits {
		if earlier := p.Task(key); earlier.Unfinished() {
			ids = append(ids, Line(earlier.ID))
		}
	}
	if len(ids) == 0 {
		return ""
	}
	return "waits for " + Names(ids) + " to land"
}

// Overlap returns how long tasks worked before those that they depend on had landed,
// and the steps that had to be repeated because those changed.
func Overlap(p *journal.Plan) (saved time.Duration, wasted Spend) {
	for _, s := range Steps(p) {
		switch {
		case s.Result.Void:
			wasted.Add(s)
		case s.Result.Settled():
			saved += early(p, s)
		}
	}
	return saved, wasted
}

// early returns how much of a step came before the work that it started from landed.
func early(p *journal.Plan, s *journal.Step) (longest time.Duration) {
	for _, d := range s.Before.Ahead {
		longest = max(longest, before(p, d, s))
	}
	return longest
}

func before(p *journal.Plan, d step.Dependency, s *journal.Step) time.Duration {
	landing := p.Task(d.Key).Landing
	if landing == nil {
		return 0
	}
	return min(s.Ended.Sub(s.Started), landing.Time.Sub(s.Started))
}
