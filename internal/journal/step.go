package journal

import (
	"slices"
	"time"

	"ralph/internal/agent"
	"ralph/internal/step"
)

// Step is a step that was started, and how it ended.
type Step struct {
	StepStarted
	Started, Ended time.Time
	// Result has no outcome until the step ends, and never if it was killed.
	Result step.Result
	// Before is the task's work when the step began.
	Before step.Work
	// Undone lists protected files that the step changed.
	Undone []string
	// Doing is the agent's latest activity. Only a live run's state has it.
	Doing string
	// Cut is set when its run was killed while it ran. Ended is then when a
	// later run closed it.
	Cut bool
}

// Duration returns how long the step took, or has taken by now. One that was
// cut counts for nothing, since nobody knows when it ended.
func (s *Step) Duration(now time.Time) time.Duration {
	if s.Cut {
		return 0
	}
	if !s.Ended.IsZero() {
		now = s.Ended
	}
	return now.Sub(s.Started)
}

// StepStarted records a step before it runs.
type StepStarted struct {
	ID      int       `json:"id"`
	Step    step.Step `json:"step"`
	Slot    int       `json:"slot"`
	Attempt int       `json:"attempt,omitempty"`
	Agent   string    `json:"agent,omitempty"`
	Model   string    `json:"model,omitempty"`
	// From is the code that the step runs on.
	From step.Snapshot `json:"from"`
	// Remote is set when the step runs on another machine.
	Remote bool `json:"remote,omitempty"`
}

func (StepStarted) kind() string { return "step_started" }

func (p StepStarted) apply(s *State, e Event) {
	t := s.task(e)
	started := &Step{StepStarted: p, Started: e.Time, Before: t.Work}
	round := t.open()
	round.Steps = append(round.Steps, started)
	t.Running = append(t.Running, started)
	s.Steps = max(s.Steps, p.ID)
	if p.Step.Kind == step.Agent {
		s.run().Wait = nil
	}
}

// running returns the unsaved step with the given ID, or a throwaway.
func (t *Task) running(id int) *Step {
	if i := slices.IndexFunc(t.Running, func(s *Step) bool { return s.ID == id }); i >= 0 {
		return t.Running[i]
	}
	return &Step{}
}

// Activity is something that a running agent said or did. It is kept with the
// step's logs, not in the journal.
type Activity struct {
	Step int             `json:"step"`
	Kind agent.EventKind `json:"kind"`
	Tool string          `json:"tool,omitempty"`
	Text string          `json:"text,omitempty"`
}

func (Activity) kind() string { return "activity" }

func (p Activity) apply(s *State, e Event) { s.task(e).running(p.Step).Doing = p.String() }

func (p Activity) String() string {
	if p.Tool == "" {
		return p.Text
	}
	return p.Tool + " " + p.Text
}

// StepFinished records a step's result.
type StepFinished struct {
	ID     int         `json:"id"`
	Result step.Result `json:"result"`
}

func (StepFinished) kind() string { return "step_finished" }

func (p StepFinished) apply(s *State, e Event) {
	t, run := s.task(e), s.run()
	finished := t.running(p.ID)
	finished.Result, finished.Ended, finished.Doing = p.Result, e.Time, ""
	t.Usage, run.Usage = t.Usage.Add(p.Result.Usage), run.Usage.Add(p.Result.Usage)
	if p.Result.Window != nil {
		if s.Windows == nil {
			s.Windows = map[string]agent.Window{}
		}
		s.Windows[finished.Agent] = *p.Result.Window
	}
}

// Salvaged records what the running steps of a killed run had left in the checkout.
// They stay open, so that the next run inspects it as if they had just ended.
type Salvaged struct {
	Product step.Product `json:"product"`
}

func (Salvaged) kind() string { return "salvaged" }

func (p Salvaged) apply(s *State, e Event) { s.task(e).Salvaged = &p.Product }

// WorkSaved records that what the running steps left is safe, or that the
// work was moved or taken back between steps.
type WorkSaved struct {
	// Work is nil when the task's work is as it was.
	Work *step.Work `json:"work,omitempty"`
	Ref  string     `json:"ref,omitempty"`
	// Undone lists the protected files whose changes were left out.
	Undone []string `json:"undone,omitempty"`
}

func (WorkSaved) kind() string { return "work_saved" }

func (p WorkSaved) apply(s *State, e Event) {
	t := s.task(e)
	for _, r := range t.Running {
		r.Undone = p.Undone
		if r.Ended.IsZero() {
			r.Ended, r.Result.Outcome, r.Cut = e.Time, agent.Interrupted, true
		}
	}
	t.Running, t.Salvaged = nil, nil
	if p.Work != nil {
		t.Work, t.Pending = *p.Work, nil
	}
	if p.Ref != "" {
		t.Ref = p.Ref
	}
}
