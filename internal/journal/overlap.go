package journal

import (
	"slices"

	"ralph/internal/step"
)

// Awaiting records that a task which started from unlanded work can go no further
// before that has landed.
type Awaiting struct {
	// Tasks are the keys of those that it waits for.
	Tasks []string `json:"tasks,omitempty"`
	// Parked is set when one of them has ended without landing. The task then leaves
	// its slot, and keeps its work for when they are done.
	Parked bool `json:"parked,omitempty"`
}

func (Awaiting) kind() string { return "awaiting" }

func (p Awaiting) apply(s *State, e Event) {
	t := s.task(e)
	t.Awaits, t.Active = p.Tasks, t.Active && !p.Parked
}

// Carried records that work has been moved from a base that did not land as it was.
// How it was judged there no longer counts.
type Carried struct{}

func (Carried) kind() string { return "carried" }

func (Carried) apply(s *State, e Event) {
	for _, judged := range slices.Backward(s.task(e).open().Steps) {
		if judged.Step.Effect != step.ReadOnly {
			return
		}
		judged.Result.Void = true
	}
}
