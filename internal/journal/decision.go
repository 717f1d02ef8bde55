package journal

import (
	"slices"

	"ralph/internal/file/excerpt"
	"ralph/internal/memory"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// Cause is the kind of fault that ended a round.
type Cause string

// The causes of a rejection. A flow may add its own.
const (
	CauseNoClaim   Cause = "no_claim"
	CauseTimeLimit Cause = "time_limit"
	CauseCheck     Cause = "check"
	CauseReview    Cause = "review"
	CauseProtected Cause = "protected"
	CauseSecret    Cause = "secret"
	CauseEvidence  Cause = "evidence"
	CauseHook      Cause = "hook"
	CauseRefused   Cause = "refused"
	CauseConflict  Cause = "conflict"
	// CauseMerged is a check that fails only together with what landed meanwhile.
	CauseMerged Cause = "merged_check"
)

// Rejected ends a round. The next one builds on its work.
type Rejected struct {
	Cause Cause `json:"cause"`
	// Reason is one line for people, and Feedback the detail for the agent.
	Reason   string `json:"reason"`
	Feedback string `json:"feedback,omitempty"`
	// Free is set when no attempt is used.
	Free bool `json:"free,omitempty"`
	// Resolve is set when the next round is to fit finished work to the branch.
	Resolve bool `json:"resolve,omitempty"`
}

func (Rejected) kind() string { return "rejected" }

func (p Rejected) apply(s *State, e Event) {
	t := s.task(e)
	round := t.open()
	round.Rejection, round.Closed, t.Pending = &p, true, nil
	if !p.Free {
		t.Used++
		t.Serial++
	}
}

// Asked parks a task until the user answers.
type Asked struct {
	Question string `json:"question"`
}

func (Asked) kind() string { return "asked" }

func (p Asked) apply(s *State, e Event) {
	t := s.task(e)
	t.Question, t.Active = p.Question, false
}

// Answered puts a parked task back.
type Answered struct {
	Text string `json:"text"`
}

func (Answered) kind() string { return "answered" }

func (p Answered) apply(s *State, e Event) {
	t := s.task(e)
	t.Guidance = append(t.Guidance, Guidance{Question: t.Question, Text: p.Text})
	t.Question = ""
}

// Blocked records that a task needs a person.
type Blocked struct {
	Reason string `json:"reason"`
}

func (Blocked) kind() string { return "blocked" }

func (p Blocked) apply(s *State, e Event) {
	t := s.task(e)
	t.Block, t.Active = &Block{Blocked: p, Time: e.Time}, false
}

// Reopened gives a task fresh attempts, which build on its work.
type Reopened struct {
	Hint string `json:"hint,omitempty"`
}

func (Reopened) kind() string { return "reopened" }

func (p Reopened) apply(s *State, e Event) {
	t := s.task(e)
	// An empty round parts the fresh attempts from the old, so that rounds
	// which use no attempt are counted anew as well.
	t.Round().Closed = true
	t.open().Closed = true
	t.Used, t.Block, t.Question, t.Skipped = 0, nil, "", false
	if p.Hint != "" {
		t.Guidance = append(t.Guidance, Guidance{Text: p.Hint})
	}
}

// Reset puts a task's history aside, so that it starts from nothing.
type Reset struct{}

func (Reset) kind() string { return "reset" }

func (Reset) apply(s *State, e Event) { s.task(e).restart() }

// Skipped records that the user wants a task passed over.
type Skipped struct {
	Fingerprint string `json:"fingerprint,omitempty"`
}

func (Skipped) kind() string { return "skipped" }

func (p Skipped) apply(s *State, e Event) {
	t := s.task(e)
	t.Skipped, t.SkippedAs = true, p.Fingerprint
	t.Active, t.Block, t.Question, t.Awaits = false, nil, "", nil
}

// Committed records a verified commit before the branch is moved to it, so
// that a rerun can ask whether the branch holds it.
type Committed struct {
	Landed
	Branch string `json:"branch"`
	// Private is the ref that stands in for the branch under --no-commit.
	Private string `json:"private,omitempty"`
	// Undoes is set when the commit takes the task's work back.
	Undoes bool `json:"undoes,omitempty"`
}

// Outcome returns the event that follows once the branch holds the commit.
func (p Committed) Outcome() Payload {
	if p.Undoes {
		return Undone{Commit: p.Commit, Subject: p.Subject}
	}
	return p.Landed
}

func (Committed) kind() string { return "committed" }

func (p Committed) apply(s *State, e Event) { s.task(e).Pending = &p }

// Landed records that the branch holds a task's commit.
type Landed struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	// Partial is set when the task goes on after this commit.
	Partial bool `json:"partial,omitempty"`
	// Remarks are what a person should look at closely.
	Remarks []Remark `json:"remarks,omitempty"`
	// Tally is nil unless the flow asked for one.
	Tally *Tally `json:"tally,omitempty"`
}

// Tally is the size of a commit, with its bookkeeping.
type Tally struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

func (Landed) kind() string { return "landed" }

func (p Landed) apply(s *State, e Event) {
	t, run := s.task(e), s.run()
	landing := Landing{Landed: p, Time: e.Time, Work: t.Work, Round: t.Round(), NoCommit: run.NoCommit}
	landing.Round.Landed = true
	s.plan(e.Plan).Archived = nil
	t.Awaits, t.Undone = nil, nil
	t.shed()
	if p.Partial {
		t.Partials = append(t.Partials, landing)
		t.restart()
		return
	}
	t.Round().Closed = true
	t.Landing, t.Status, t.Active, t.Pending = &landing, plan.Done, false, nil
	t.Revisions, t.Revising = append(t.Revisions, t.Revising...), nil
	if !slices.Contains(run.Landed, e.Task) { // a revision is no further task
		run.Landed = append(run.Landed, e.Task)
	}
}

// landedMessage bounds what stays in memory of a building step's final message
// once its work has landed. The file has all of it.
const landedMessage = 4 << 10

// shed lets go of what only landing needed, so that memory stays flat however
// many tasks a run lands.
func (t *Task) shed() {
	for _, round := range t.Live() {
		for _, s := range round.Steps {
			if s.Result.Notes = (memory.Notes{}); s.Step.Effect == step.Builds {
				s.Result.Message = excerpt.Of(s.Result.Message, landedMessage)
			}
		}
	}
}

// Remark is a reason to look closely at landed work.
type Remark struct {
	Kind RemarkKind `json:"kind"`
	Text string     `json:"text"`
}

// RemarkKind sorts remarks.
type RemarkKind string

// The kinds of remark, the gravest first.
const (
	RemarkGuard      RemarkKind = "guard"
	RemarkUnverified RemarkKind = "unverified"
	RemarkFlaky      RemarkKind = "flaky"
	RemarkResolved   RemarkKind = "resolved"
	RemarkNoChange   RemarkKind = "no_change"
	RemarkByUser     RemarkKind = "by_user"
	RemarkReviewer   RemarkKind = "reviewer"
)
