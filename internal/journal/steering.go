package journal

import (
	"slices"

	"ralph/internal/plan"
)

// Told records words of the user's for every later step of a plan.
type Told struct {
	Text string `json:"text,omitempty"`
	// Clear withdraws all that they said before.
	Clear bool `json:"clear,omitempty"`
}

func (Told) kind() string { return "told" }

func (t Told) apply(s *State, e Event) {
	p := s.plan(e.Plan)
	if t.Clear {
		p.Told = nil
	}
	if t.Text != "" {
		p.Told = append(p.Told, t.Text)
	}
}

// Revised reopens a task that is done, for a change that the user asks for. What it
// has landed stays on the branch.
type Revised struct {
	Text string `json:"text"`
}

func (Revised) kind() string { return "revised" }

func (p Revised) apply(s *State, e Event) {
	t := s.task(e)
	if t.Status == plan.Done {
		t.Partials, t.Landing, t.Status = t.Landings(), nil, plan.Open
		t.restart()
	}
	t.Revising = append(t.Revising, p.Text)
}

// withdrawRevision makes a task as it was before it was reopened for a change.
func (t *Task) withdrawRevision() {
	if last := len(t.Partials) - 1; len(t.Revising) > 0 && last >= 0 && !t.Partials[last].Partial {
		t.Landing, t.Partials = &t.Partials[last], slices.Clip(t.Partials[:last])
	}
	t.Revising = nil
}

// Undone records that the branch holds the reverse of all that a task had landed. The
// task is skipped, and starts from nothing if it is taken up again.
type Undone struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
}

func (Undone) kind() string { return "undone" }

func (p Undone) apply(s *State, e Event) {
	t := s.task(e)
	t.restart()
	t.Landing, t.Partials, t.Revising, t.Revisions = nil, nil, nil, nil
	t.Undone, t.Status, t.Skipped, t.SkippedAs = &p, plan.Open, true, ""
	s.plan(e.Plan).Archived = nil
	if run := s.LastRunOf(e.Plan); run != nil {
		run.Landed = slices.DeleteFunc(run.Landed, func(key string) bool { return key == e.Task })
	}
}
