package sdd

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/file/excerpt"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/plan/fixplan"
	"ralph/internal/plan/taskfolder"
	"ralph/internal/step"
)

// states are a task's states in the state file, in order.
var states = []string{flow.StateImplement, fixStep, step.Review, cleanupStep, syncStep, flow.StateLand}

// Mirror returns the state file.
func (f *Flow) Mirror(t flow.Turn) plan.Files {
	s := f.found
	s.Spec, s.DefaultAgent = t.Plan.Path, cmp.Or(s.DefaultAgent, t.Agent)
	if t.Plan.Kind == plan.TaskFolder {
		s.Spec += "/"
	}
	s.LastUpdated = flow.Stamp(t.Now)
	s.StartedAt = cmp.Or(s.StartedAt, flow.Stamp(t.Run.Started))
	s.Completed, s.Failed, s.Retries, s.Error = nil, nil, map[string]int{}, ""
	s.Left.Completed = taskfolder.Listed(t.Plan)
	var tasks []plan.Task
	for _, task := range t.Plan.Tasks {
		h := t.State.Task(task.Key)
		switch h.Phase() {
		case journal.PhaseDone:
			s.Completed = append(s.Completed, task.ID)
		case journal.PhaseBlocked:
			s.Failed, s.Error = append(s.Failed, task.ID), task.ID+": "+h.Block.Reason
		}
		if h.Used > 0 {
			s.Retries[task.ID] = h.Used
		} else if left := s.Left.Retries[task.ID]; left > 0 && len(h.Rounds) == 0 {
			s.Retries[task.ID] = left
		}
		if f.inRange(t.Plan, task) {
			tasks = append(tasks, task)
		}
	}
	s.Step, s.CurrentTask = f.position(t, tasks)
	paths := fixplan.Paths(t.Plan.Dir)
	files := plan.Files{paths[0]: fixplan.Write(s, tasks), paths[1]: nil}
	if !f.noLogs {
		files[path.Join(logDir, ".gitignore")] = []byte("*\n")
	}
	return files
}

// position returns the state of the loop over some tasks, and the task it is at.
func (f *Flow) position(t flow.Turn, tasks []plan.Task) (state, id string) {
	state = flow.StateComplete
	for _, task := range tasks {
		t.Task, t.History = task, t.State.Task(task.Key)
		switch phase := t.History.Phase(); {
		case !t.History.Unfinished():
		case phase == journal.PhaseBlocked:
			state, id = flow.StateFailed, task.ID
		case len(t.History.Rounds) == 0 && task.ID == f.found.Left.Task:
			return f.found.Left.Step, task.ID
		case t.History.Work.Base != "":
			return f.stateOf(t), task.ID
		case state == flow.StateComplete:
			state = flow.StateChoose
		}
	}
	return state, id
}

// stateOf returns the state of a task that is under way. Checks have none of
// their own.
func (f *Flow) stateOf(t flow.Turn) string {
	switch move := f.Next(t).(type) {
	case flow.Reject, flow.Block:
		return flow.StateFix
	case flow.Run:
		if move[0].Kind == step.Agent {
			return flow.StateOf(move, t.History, true)
		}
		if len(t.SinceBuilt().Named(step.Review)) == 0 {
			return step.Review
		}
	}
	return flow.StateLand
}

// inherits reports whether the task goes on from where another loop left it,
// which it does until an agent has worked on it here.
func inherits(t flow.Turn) bool {
	ranHere := func(s *journal.Step) bool { return s.Step.Kind == step.Agent && !s.Result.Adopted }
	return t.History.Since == 0 && !slices.ContainsFunc(t.History.Steps(), ranHere)
}

// passed reports whether another loop took the task beyond a state, in the
// attempt that is under way.
func (f *Flow) passed(t flow.Turn, state string) bool {
	left := f.found.Left
	return t.Task.ID == left.Task && slices.Index(states, left.Step) > slices.Index(states, state) &&
		inherits(t) && len(t.History.Rejections()) == f.usedBefore(t)
}

// usedBefore returns how many of the task's attempts another loop has used.
func (f *Flow) usedBefore(t flow.Turn) int {
	left := f.found.Left
	if slices.Contains(left.Failed, t.Task.ID) {
		return t.Attempts
	}
	used := left.Retries[t.Task.ID]
	if t.Task.ID == left.Task && left.Step == fixStep {
		used = max(used, 1)
	}
	return min(used, max(t.Attempts-1, 0))
}

// maxFindings bounds what a retry is told of a review that another loop left.
const maxFindings = 16 << 10

// inheritAttempts ends a round for each that failed in another loop.
func (f *Flow) inheritAttempts(t flow.Turn) flow.Move {
	if len(t.History.Rejections()) >= f.usedBefore(t) || !inherits(t) {
		return nil
	}
	reason := fmt.Sprintf("its review failed in the loop that wrote %s", fixplan.Name)
	return flow.Reject{Cause: journal.CauseReview, Reason: reason, Feedback: excerpt.Of(leftReview(t), maxFindings)}
}

func leftReview(t flow.Turn) string {
	files := filesOf(t.Plan, t.Task)
	return strings.TrimSpace(cmp.Or(t.Text(files.review), t.Text(files.misnamed)))
}

var finished = agent.Result{Outcome: agent.Finished}

// inheritWork takes the implementation as made if another loop has got past it.
// It is checked all the same.
func (f *Flow) inheritWork(t flow.Turn) flow.Move {
	if !f.passed(t, fixStep) || len(t.Round().Building()) > 0 {
		return nil
	}
	return flow.Adopt{Step: f.builder(t).Step, Result: step.Result{Result: finished, Claimed: true}}
}

// inheritApproval takes the review, and the steps after it, as made if another
// loop has got past them and the review file bears that out.
func (f *Flow) inheritApproval(t flow.Turn) flow.Move {
	review := leftReview(t)
	if verdictIn(review) != step.Approved {
		return nil
	}
	calls := []flow.Call{f.reviewCall(t), flow.Agent(cleanupStep, step.Polishes), flow.Agent(syncStep, step.Polishes)}
	for _, c := range calls {
		if f.passed(t, c.Name) && len(t.SinceBuilt().Like(c.Step)) == 0 {
			result := step.Result{Result: finished}
			if c.Name == step.Review {
				result.Files = map[string]string{c.Outputs[0]: review}
			}
			return flow.Adopt{Step: c.Step, Result: result}
		}
	}
	return nil
}

// committed reports whether the task's work may be on the branch already: that
// of another loop, or what was committed during a step taken by hand.
func committed(steps flow.Steps, work step.Work) bool {
	return slices.ContainsFunc(steps.Building(), func(s *journal.Step) bool {
		return s.Result.Adopted || s.Result.ByHand && s.From.Base != work.Base
	})
}
