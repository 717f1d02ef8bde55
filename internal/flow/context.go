package flow

import (
	"slices"
	"time"

	"ralph/internal/file/excerpt"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// Bounds on what a prompt recalls, so that it does not grow with the plan or the attempts.
const (
	// maxNeighbours is the number of tasks on each side, and maxRivals of those that landed meanwhile.
	maxNeighbours, maxRivals = 3, 5
	// maxDetailed is the number of earlier rounds that are told in more than a line.
	maxDetailed = 4
	// maxRecalled is the size of one earlier message or rejection.
	maxRecalled = 3 << 10
)

// recalled cuts an earlier text to a size that suits a prompt.
func recalled(text string) string { return excerpt.Of(text, maxRecalled) }

// Neighbours returns the tasks that are written around the turn's own, and that one.
func (t Turn) Neighbours() []plan.Task {
	tasks := t.Plan.Tasks
	at := slices.IndexFunc(tasks, func(task plan.Task) bool { return task.Key == t.Task.Key })
	if at < 0 || len(tasks) == 1 {
		return nil
	}
	return tasks[max(at-maxNeighbours, 0):min(at+maxNeighbours+1, len(tasks))]
}

// Setback is an earlier round that did not land. Only the newest have more than a reason.
type Setback struct {
	Reason string
	// Said is its builder's last message.
	Said string
	// Feedback is left out for the Retry, which a prompt shows whole.
	Feedback string
}

// Setbacks returns the rounds before this one, oldest first.
func (t Turn) Setbacks() []Setback {
	var all []Setback
	retry := t.Retry()
	for _, round := range slices.Backward(t.History.Live()) {
		built := settled(round.Steps).Building().Last()
		if !round.Closed || round.Rejection == nil && built == nil {
			continue
		}
		s := Setback{Reason: "it was blocked, and then given fresh attempts"}
		if round.Rejection != nil {
			s.Reason = round.Rejection.Reason
		}
		if len(all) < maxDetailed && round.Rejection != nil && round.Rejection != retry {
			s.Feedback = recalled(round.Rejection.Feedback)
		}
		// The feedback for a missing claim is the message itself.
		if len(all) < maxDetailed && built != nil && (round.Rejection == nil || !quotes(round.Rejection, built)) {
			s.Said = recalled(built.Result.Message)
		}
		all = append(all, s)
	}
	slices.Reverse(all)
	return all
}

func quotes(r *journal.Rejected, s *journal.Step) bool { return r.Feedback == Unclaimed(s).Feedback }

// LeadUp returns the message in which an agent asked a question, or "".
func (t Turn) LeadUp(question string) string {
	for _, round := range slices.Backward(t.History.Live()) {
		for _, s := range slices.Backward(round.Steps) {
			if question != "" && s.Result.Question == question {
				return recalled(s.Result.Message)
			}
		}
	}
	return ""
}

// Account returns the steps that tell what the work is: those that built it in
// the last round that did not merely fit it to the branch.
func (t Turn) Account() Steps {
	for _, round := range slices.Backward(t.History.Live()) {
		built := settled(round.Steps).Building().Where(func(s *journal.Step) bool {
			return s.Step.Name != step.Resolve && s.Result.Message != ""
		})
		if len(built) > 0 {
			return built
		}
	}
	return nil
}

// Rivals returns tasks that have landed since this one was last built, and that
// its work has to fit: first those that changed the same files.
func (t Turn) Rivals() []plan.Task {
	var since time.Time
	for _, s := range t.Live().Building() {
		if s.Step.Name != step.Resolve {
			since = s.Started
		}
	}
	var near, far []plan.Task
	for _, other := range t.State.Tasks {
		if other.Landing == nil || other.Landing.Time.Before(since) {
			continue
		}
		switch task, listed := t.Plan.Task(other.Key); {
		case !listed:
		case slices.ContainsFunc(other.Landing.Work.Paths(), t.Work().Touches):
			near = append(near, task)
		default:
			far = append(far, task)
		}
	}
	all := slices.Concat(near, far)
	return all[:min(len(all), maxRivals)]
}
