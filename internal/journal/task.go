package journal

import (
	"cmp"
	"slices"
	"time"

	"ralph/internal/agent"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// Task is a task of a plan with everything that has happened to it.
type Task struct {
	Listed
	// Chore is set for work that is no task of the plan; see ChoreStarted.
	Chore bool
	// Fingerprint identifies the wording that the work so far answers.
	Fingerprint string
	// Active is set while a run is working on the task.
	Active bool
	Slot   int

	// Work is the attempt as it stands, and Ref where it is saved.
	Work step.Work
	Ref  string
	// Used counts the attempts used since the task was last given fresh ones.
	Used int
	// Serial counts every attempt that has ended; it is never reset.
	Serial int
	// Rounds holds the whole history. Those before Since no longer bear on the
	// work: it has landed, or the task was rewritten.
	Rounds []*Round
	Since  int
	// Running holds the steps whose work is not saved yet.
	Running []*Step
	// Salvaged is what they left in the checkout, once recovery has taken it out.
	Salvaged *step.Product
	// Guidance is what the user has told the agent, oldest first.
	Guidance []Guidance
	Usage    agent.Usage

	// Question is what the task waits to have answered.
	Question string
	Block    *Block
	// Skipped is set when the user told Ralph to pass over the task.
	// SkippedAs is its Fingerprint then.
	Skipped   bool
	SkippedAs string
	// Awaits holds the keys of the tasks that must land before it can go on.
	Awaits []string
	// Pending is a verified commit that the branch may not hold yet.
	Pending *Committed
	Landing *Landing
	// Partials are the commits that landed without finishing the task, or before the
	// user asked for a change.
	Partials []Landing
	// Revising is what the user wants changed in the landed work, and Revisions what
	// they have had changed before.
	Revising, Revisions []string
	// Reversals are its undos, oldest first. Undone is the last, until it lands again.
	Reversals []*Reversal
	Undone    *Reversal
}

// Round is one go at a task: steps, ended by a rejection or a landing. An
// attempt is one round, or several if rejections that use no attempt end them.
type Round struct {
	Steps []*Step
	// Rejection is why the round failed, if it did.
	Rejection *Rejected
	Closed    bool
	// Landed is set when the round's work reached the branch.
	Landed bool
}

// Guidance is a hint from the user, or an answer if there was a question.
type Guidance struct{ Question, Text string }

// Block is why and since when a task is blocked.
type Block struct {
	Blocked
	Time time.Time
}

// Landing is a commit that the branch holds, and the work that went into it.
type Landing struct {
	Landed
	Time time.Time
	Work step.Work
	// Round is the one whose work it is.
	Round *Round
	// NoCommit is set when it went to a private ref, and not to the branch.
	NoCommit bool
	// Refitted is the work as an agent left it in a rebase, if one had to change it.
	Refitted *step.Work
}

// Code returns the work that the commit holds.
func (l Landing) Code() step.Work { return *cmp.Or(l.Refitted, &l.Work) }

// Phase is where a task stands. Scripts read it as state.
type Phase string

// The phases of a task.
const (
	PhasePending Phase = "pending"
	PhaseRunning Phase = "running"
	PhaseWaiting Phase = "waiting"
	PhaseDone    Phase = "done"
	PhaseBlocked Phase = "blocked"
	PhaseSkipped Phase = "skipped"
)

// Phase returns where the task stands.
func (t *Task) Phase() Phase {
	switch {
	case t.Status == plan.Done:
		return PhaseDone
	case t.Status == plan.Cancelled || t.Skipped:
		return PhaseSkipped
	case t.Block != nil:
		return PhaseBlocked
	case t.Question != "":
		return PhaseWaiting
	case t.Active:
		return PhaseRunning
	case t.Status == plan.SetAside:
		return PhaseSkipped
	default:
		return PhasePending
	}
}

// SetAside reports whether the task is skipped only because the plan sets it aside.
func (t *Task) SetAside() bool {
	return t.Status == plan.SetAside && !t.Skipped && t.Phase() == PhaseSkipped
}

// Unfinished reports whether the task is neither done nor skipped.
func (t *Task) Unfinished() bool { return t.Phase() != PhaseDone && t.Phase() != PhaseSkipped }

// NeedsUser reports whether the task is blocked, or waits for an answer.
func (t *Task) NeedsUser() bool { return t.Block != nil || t.Question != "" }

// Workable reports whether the task is open, and needs no person.
func (t *Task) Workable() bool { return t.Status.Runnable() && !t.Skipped && !t.NeedsUser() }

// Job returns the job of the running steps, without its inputs and prompts.
func (t *Task) Job() step.Job {
	job := step.Job{Slot: t.Running[0].Slot, TaskID: t.ID, From: t.Running[0].From}
	for _, s := range t.Running {
		job.Calls = append(job.Calls, step.Call{ID: s.ID, Step: s.Step, Agent: s.Agent, Model: s.Model})
	}
	return job
}

// Attempt returns the number, from 1, of the attempt that is under way or next.
func (t *Task) Attempt() int { return t.Used + 1 }

// Attempts returns how many attempts the task has taken, counting the one that
// is running, that landed or that it blocked in.
func (t *Task) Attempts() int {
	if t.Active || t.Landing != nil || t.Block != nil && len(t.Round().Steps) > 0 {
		return t.Attempt()
	}
	return t.Used
}

// Landings returns all that the task has landed, oldest first.
func (t *Task) Landings() []Landing {
	if t.Landing == nil {
		return t.Partials
	}
	return append(slices.Clone(t.Partials), *t.Landing)
}

// LostLanding reports whether the task had landed, and is open again with nothing to show
// for it, as after a git reset.
func (t *Task) LostLanding() bool {
	return t.Status == plan.Open && len(t.Landings()) == 0 &&
		slices.ContainsFunc(t.Rounds, func(r *Round) bool { return r.Landed })
}

// Live returns the rounds that bear on the work, oldest first.
func (t *Task) Live() []*Round { return t.Rounds[t.Since:] }

// Round returns the round under way; it has no steps if none has begun.
func (t *Task) Round() *Round {
	if n := len(t.Rounds); n > t.Since && !t.Rounds[n-1].Closed {
		return t.Rounds[n-1]
	}
	return &Round{}
}

// Rejections returns why the live rounds failed, oldest first.
func (t *Task) Rejections() []Rejected {
	var all []Rejected
	for _, r := range t.Live() {
		if r.Rejection != nil {
			all = append(all, *r.Rejection)
		}
	}
	return all
}

// Steps returns every step that the task has had, oldest first.
func (t *Task) Steps() []*Step {
	var all []*Step
	for _, r := range t.Rounds {
		all = append(all, r.Steps...)
	}
	return all
}

// open returns the round under way, beginning it if need be.
func (t *Task) open() *Round {
	t.Awaits = nil
	r := t.Round()
	if n := len(t.Rounds); n == 0 || t.Rounds[n-1] != r {
		t.Rounds = append(t.Rounds, r)
	}
	return r
}

// restart puts the history aside: the next round starts from nothing.
func (t *Task) restart() {
	t.Round().Closed = true
	t.Since, t.Serial = len(t.Rounds), t.Serial+1
	t.Work, t.Used = step.Work{}, 0
	t.Guidance, t.Question, t.Block, t.Pending = nil, "", nil, nil
}

// TaskStarted records that a slot has taken up a task.
type TaskStarted struct {
	Slot        int    `json:"slot"`
	Fingerprint string `json:"fingerprint"`
	// Tip is where a task without work starts: the branch, with the work that is Ahead.
	Tip   string            `json:"tip"`
	Ahead []step.Dependency `json:"ahead,omitempty"`
	// Restart drops the work so far, because the task was rewritten.
	Restart bool `json:"restart,omitempty"`
}

func (TaskStarted) kind() string { return "task_started" }

func (p TaskStarted) apply(s *State, e Event) {
	t := s.task(e)
	if p.Restart {
		t.restart()
	}
	t.Active, t.Slot, t.Fingerprint = true, p.Slot, p.Fingerprint
	if t.Work.Empty() {
		t.Work.Snapshot, t.Work.Ahead = step.At(p.Tip), p.Ahead
	}
}

// IterationStarted records that the run begins, or takes up, an attempt.
type IterationStarted struct {
	// Number counts from 1 within the run.
	Number  int `json:"number"`
	Attempt int `json:"attempt"`
}

func (IterationStarted) kind() string { return "iteration_started" }

func (IterationStarted) apply(s *State, _ Event) { s.run().Iterations++ }
