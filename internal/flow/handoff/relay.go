package handoff

import (
	"cmp"
	"errors"
	"slices"

	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/step"
)

// watchdog is Ralph, as the sender of a handoff.
const watchdog = "ralph"

// relay is where a task stands after its handoffs so far. It is folded from
// the journal, so a role that is started again gets the very same context.
type relay struct {
	// holder is the role whose turn it is.
	holder   string
	handoffs []handoff
	// counted is how many handoffs the roles have made since the task was last
	// given fresh attempts.
	counted int
	// last is the newest step of a role.
	last *journal.Step
	// fault is why the holder has to go again, and faults how often in a row.
	fault  string
	faults int
	// reviews are QA's steps on the work as it stands, and verdict is their outcome.
	reviews flow.Steps
	verdict step.Verdict
	// specifications, details and bugs are what the roles have put in the task's file.
	specifications string
	details        details
	bugs           []bug
}

// follow returns where the turn's task stands.
func follow(t flow.Turn) relay {
	r := relay{holder: pm}
	for _, round := range t.History.Live() {
		for _, s := range round.Steps {
			if s.Result.Settled() && (s.Result.Adopted || slices.Contains(roles, s.Step.Name)) {
				r.take(s)
			}
		}
		if round.Closed {
			r.close(round)
		}
	}
	return r
}

// take folds in a role's step.
func (r *relay) take(s *journal.Step) {
	r.last = s
	r.readTaskFile(s)
	h, err := handoffOf(s)
	if s.Step.Effect == step.Builds {
		r.reviews = nil
	}
	if s.Step.Name == qa {
		err = r.hear(s)
		if r.verdict == step.Approved {
			h.To = pm
		} else if h.To != pm {
			h.To = developer
		}
	}
	if err != nil {
		r.fault, r.faults = err.Error(), r.faults+1
		return
	}
	r.handoffs, r.counted, r.fault, r.faults = append(r.handoffs, h), r.counted+1, "", 0
	if r.verdict != step.Approved {
		r.holder = h.To
	}
}

// hear takes QA's verdict, or returns why it has to go again.
func (r *relay) hear(s *journal.Step) error {
	r.reviews, r.verdict = append(r.reviews, s), step.NoVerdict
	if s.Result.Verdict == step.NoVerdict {
		return whyUndecided(s)
	}
	if fault := flow.PutBack(r.reviews); fault != "" {
		return errors.New(fault)
	}
	r.verdict = s.Result.Verdict
	return nil
}

// readTaskFile keeps the part of the task's file that the step's role may write.
func (r *relay) readTaskFile(s *journal.Step) {
	file, err := taskFileOf(s) // it is written anew for the next role
	if (s.Step.Name == pm || s.Result.Adopted) && !errors.Is(err, errOtherTask) {
		r.specifications = cmp.Or(string(file.Specifications), r.specifications)
		r.details = r.details.with(s.Result.Files[taskFile])
	}
	if s.Step.Name == qa || s.Result.Adopted {
		r.bugs = file.Bugs
	}
}

// close folds in the end of a round.
func (r *relay) close(round *journal.Round) {
	next := developer
	switch rejection := round.Rejection; {
	case rejection == nil: // it has landed, or has fresh attempts
		next, r.counted = r.holder, 0
	case rejection.Resolve:
		next = qa
	case r.verdict == step.NeedsChanges, rejection.Cause == causeSignal && r.holder == pm:
		next = r.holder
	}
	if n := len(round.Steps); round.Rejection != nil && n > 0 && next != r.holder {
		r.handoffs = append(r.handoffs, handoff{
			From: watchdog, To: next,
			Context: "Sent back because " + round.Rejection.Reason + ".", At: round.Steps[n-1].Ended,
		})
	}
	if next != r.holder {
		r.fault = ""
	}
	r.holder, r.verdict, r.faults = next, step.NoVerdict, 0
}

// pending returns the handoff that the holder is to act on, if there is one.
func (r relay) pending() (handoff, bool) {
	if n := len(r.handoffs); n > 0 && r.handoffs[n-1].To == r.holder {
		return r.handoffs[n-1], true
	}
	return handoff{}, false
}

// withOpening returns the task's handoffs. Before the first, QA's word on the
// task that landed last stands in for them.
func (r relay) withOpening(t flow.Turn) []handoff {
	if len(r.handoffs) > 0 {
		return r.handoffs
	}
	var previous *journal.Task
	for _, task := range t.State.Tasks {
		if task.Landing != nil && (previous == nil || task.Landing.Time.After(previous.Landing.Time)) {
			previous = task
		}
	}
	if previous == nil {
		return nil
	}
	made := follow(flow.Turn{History: previous}).handoffs
	if len(made) == 0 {
		return nil
	}
	word := made[len(made)-1]
	word.Context = paragraphs(flow.Line(previous.ID)+" has passed and landed.", word.Context)
	return []handoff{word}
}
