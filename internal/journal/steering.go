package journal

import (
	"slices"
	"time"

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
	if len(t.Revising) > 0 {
		t.resumeLanding()
	}
	t.Revising = nil
}

// resumeLanding makes the last commit that finished the task its Landing again.
func (t *Task) resumeLanding() {
	if last := len(t.Partials) - 1; last >= 0 && !t.Partials[last].Partial {
		t.Landing, t.Partials = &t.Partials[last], slices.Clip(t.Partials[:last])
	}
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
	t.Undone = &Reversal{Undone: p, Time: e.Time, Landings: t.Landings(), revisions: t.Revisions}
	t.Reversals = append(t.Reversals, t.Undone)
	t.Landing, t.Partials, t.Revising, t.Revisions = nil, nil, nil, nil
	t.Status, t.Skipped, t.SkippedAs = plan.Open, true, ""
	s.plan(e.Plan).Archived = nil
	if run := s.LastRunOf(e.Plan); run != nil && run.Ended.IsZero() {
		run.Landed = slices.DeleteFunc(run.Landed, func(key string) bool { return key == e.Task })
	}
}

// Reversal is an undo, with the landings that it took back.
type Reversal struct {
	Undone
	Time     time.Time
	Landings []Landing

	revisions []string
}

// AsLanding returns the undo's own commit.
func (r *Reversal) AsLanding() Landing {
	return Landing{Landed: Landed{Commit: r.Commit, Subject: r.Subject}, Time: r.Time}
}

// reinstate makes a task as it was before it was undone.
func (t *Task) reinstate() {
	t.Partials, t.Revisions = t.Undone.Landings, t.Undone.revisions
	t.Undone, t.Reversals = nil, slices.Clip(t.Reversals[:len(t.Reversals)-1])
	t.resumeLanding()
}
