package journal

import (
	"time"

	"ralph/internal/agent"
	"ralph/internal/check"
)

// Run is one invocation that worked on a plan.
type Run struct {
	RunStarted
	Plan    string
	Started time.Time
	// Ended is zero while the run is live, and for good if it was killed.
	Ended time.Time
	End   RunEnded
	// Iterations counts the attempts begun or taken up.
	Iterations int
	Usage      agent.Usage
	// Landed lists the keys of the tasks that it landed, in order.
	Landed []string
	// Warnings are the notices that a person should see afterwards.
	Warnings []TaskNotice
	// Wait is the pause that the run is in, if any.
	Wait *Waiting
	// Overtaken is set once one of its plan's tasks has changed after its end.
	Overtaken bool
}

// TaskNotice is a notice with the key of the task it concerns, if any.
type TaskNotice struct{ Task, Text string }

// RunStarted opens a run and says how it is set up.
type RunStarted struct {
	PID    int    `json:"pid"`
	Flow   string `json:"flow"`
	Branch string `json:"branch"`
	// Chosen is set when the user named the branch, which then holds for later runs.
	Chosen bool `json:"chosen,omitempty"`
	// Tip is the commit that the branch stood at.
	Tip      string   `json:"tip"`
	Agent    string   `json:"agent"`
	Model    string   `json:"model,omitempty"`
	Fallback []string `json:"fallback,omitempty"`
	Jobs     int      `json:"jobs"`
	InPlace  bool     `json:"in_place,omitempty"`
	// Independent is set when the plan's order is not taken as dependency.
	Independent bool `json:"independent,omitempty"`
	// Where says where agents work, and why there.
	Where         string        `json:"where"`
	Checks        []check.Check `json:"checks,omitempty"`
	Attempts      int           `json:"attempts"`
	MaxIterations int           `json:"max_iterations,omitempty"`
	// Notes are further lines for the run's header.
	Notes []string `json:"notes,omitempty"`
	// DonePath is the list of finished specs, if the user named one.
	DonePath string `json:"done_path,omitempty"`
	// Only is the key of the one task to do, if there is such a limit.
	Only string `json:"only,omitempty"`
	// NoCommit is set when tasks land on a private ref, and not on the branch.
	NoCommit bool `json:"no_commit,omitempty"`
	// ByHand is set in a call of the manual loop, and Held lists the flags that
	// hold for its next.
	ByHand bool     `json:"by_hand,omitempty"`
	Held   []string `json:"held,omitempty"`
	// Invocation is how the run was asked for.
	Invocation Invocation `json:"invocation,omitzero"`
	// DryRun is set in a rehearsal, whose events are never stored.
	DryRun bool `json:"dry_run,omitempty"`
}

func (RunStarted) kind() string { return "run_started" }

func (p RunStarted) apply(s *State, e Event) {
	s.idle()
	if p.Chosen {
		s.plan(e.Plan).Chosen = p.Branch
	}
	s.Runs = append(s.Runs, &Run{RunStarted: p, Plan: e.Plan, Started: e.Time})
}

// Reason says why a run ended. Scripts read it as stop_reason.
type Reason string

// The reasons for a run to end.
const (
	ReasonComplete     Reason = "complete"
	ReasonIterationCap Reason = "iteration_cap"
	ReasonBlocked      Reason = "blocked"
	ReasonQuestion     Reason = "question"
	ReasonBudget       Reason = "budget"
	ReasonDeadline     Reason = "deadline"
	ReasonUsageLimit   Reason = "usage_limit"
	ReasonAgent        Reason = "agent_unavailable"
	ReasonRedChecks    Reason = "red_checks"
	ReasonInTheWay     Reason = "in_the_way"
	ReasonFindings     Reason = "findings"
	ReasonInterrupted  Reason = "interrupted"
	ReasonByHand       Reason = "by_hand"
	ReasonError        Reason = "error"
)

// RunEnded closes a run.
type RunEnded struct {
	Reason Reason `json:"reason"`
	// Message explains a stop with work left, and names the way on.
	Message string `json:"message,omitempty"`
	// Partly is set when the work asked for is complete, but it was not the
	// whole plan.
	Partly bool `json:"partly,omitempty"`
	// Rest holds the flags that a run then needs to do the other tasks, if any.
	Rest string `json:"rest,omitempty"`
}

func (RunEnded) kind() string { return "run_ended" }

func (p RunEnded) apply(s *State, e Event) {
	s.idle()
	r := s.run()
	r.Ended, r.End, r.Wait = e.Time, p, nil
}

// Notice tells the user of something that changes no decision.
type Notice struct {
	Text string `json:"text"`
	// Warning marks a notice that the report repeats.
	Warning bool `json:"warning,omitempty"`
}

func (Notice) kind() string { return "notice" }

func (p Notice) apply(s *State, e Event) {
	if r := s.run(); p.Warning {
		r.Warnings = append(r.Warnings, TaskNotice{e.Task, p.Text})
	}
}

// Waiting says that no agent may be called before a time.
type Waiting struct {
	Agent string    `json:"agent"`
	Until time.Time `json:"until"`
	Why   string    `json:"why"`
	// Limit tells a usage limit or a reserve from a pause after an outage.
	Limit bool `json:"limit,omitempty"`
}

func (Waiting) kind() string { return "waiting" }

func (p Waiting) apply(s *State, _ Event) { s.run().Wait = &p }
