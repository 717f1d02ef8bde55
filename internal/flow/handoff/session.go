package handoff

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/file/jsonfile"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// The session's files.
const (
	sessionDir  = ".claude/session/"
	signalFile  = sessionDir + "handoff-signal.json"
	pendingFile = sessionDir + "pending-handoff.json"
	taskFile    = sessionDir + "current-task.json"
	stateFile   = sessionDir + "coordinator-state.json"
	logFile     = sessionDir + "handoff-log.json"
)

// completed is the status of a task that has landed.
const completed = "completed"

// currentTask is the content of the task's file.
type currentTask struct {
	ID             prose   `json:"prdId"`
	Title          prose   `json:"title"`
	AssignedTo     prose   `json:"assignedTo"`
	AssignedAt     prose   `json:"assignedAt"`
	Specifications prose   `json:"specifications"`
	Criteria       []prose `json:"acceptanceCriteria"`
	Steps          []prose `json:"verificationSteps"`
	Context        prose   `json:"context"`
	Status         string  `json:"status"`
	Bugs           []bug   `json:"bugs"`
	RetryCount     int     `json:"retryCount"`
}

// bug is one of QA's findings.
type bug struct {
	Severity    prose `json:"severity,omitempty"`
	Description prose `json:"description"`
	Steps       prose `json:"steps,omitempty"`
	Expected    prose `json:"expected,omitempty"`
	Actual      prose `json:"actual,omitempty"`
}

// UnmarshalJSON takes a bug in any other shape as its own description.
func (b *bug) UnmarshalJSON(value []byte) error {
	type fields bug
	if json.Unmarshal(value, (*fields)(b)) == nil && b.Description != "" {
		return nil
	}
	*b = bug{}
	return b.Description.UnmarshalJSON(value)
}

var errOtherTask = errors.New("but the task is")

// taskFileOf returns the task's file as a step left it. One that names another
// task holds nothing.
func taskFileOf(s *journal.Step) (file currentTask, err error) {
	err = decode(taskFile, s.Result.Files[taskFile], &file)
	if id := flow.Line(string(file.ID)); id != "" && s.Step.About != "" &&
		!strings.EqualFold(id, flow.Line(s.Step.About)) {
		return currentTask{}, fmt.Errorf("%s has the prdId %q, %w %s",
			taskFile, id, errOtherTask, flow.Line(s.Step.About))
	}
	return file, err
}

// ruling returns the status as a line of a review; "" for one that Ralph gives
// to a task under way.
func (c currentTask) ruling() string {
	switch status := strings.ToLower(flow.Line(c.Status)); status {
	case "", "assigned", "in_progress", "ready_for_qa":
		return ""
	case "passed", completed:
		return "Result: " + string(step.Approved)
	case "bug_fix":
		return "Result: " + string(step.NeedsChanges)
	default:
		return "Verdict: " + status
	}
}

func (c currentTask) bugList() string {
	var list strings.Builder
	for _, b := range c.Bugs {
		fmt.Fprintf(&list, "- %s\n", b.Description)
		for _, detail := range [][2]prose{
			{"Severity", b.Severity}, {"Steps", b.Steps}, {"Expected", b.Expected}, {"Actual", b.Actual},
		} {
			if detail[1] != "" {
				fmt.Fprintf(&list, "  %s: %s\n", detail[0], detail[1])
			}
		}
	}
	return strings.TrimSpace(list.String())
}

func specificationsOf(task plan.Task) string {
	return strings.TrimSpace(cmp.Or(task.Description, task.Body))
}

func proseList(texts []string) []prose {
	list := make([]prose, len(texts))
	for i, text := range texts {
		list[i] = prose(text)
	}
	return list
}

// status returns the task's status as the session's files spell it. It is no
// verdict while QA is at work, since only QA may write one.
func (r relay) status(t flow.Turn) string {
	switch {
	case t.History.Landing != nil:
		return completed
	case r.holder == qa:
		return "ready_for_qa"
	case t.Retry() != nil || len(r.bugs) > 0:
		return "bug_fix"
	case r.holder == pm && len(r.handoffs) == 0:
		return "assigned"
	default:
		return "in_progress"
	}
}

// assignedAt returns when work on the task began.
func assignedAt(t flow.Turn) string {
	for _, round := range t.History.Live() {
		if len(round.Steps) > 0 {
			return flow.Stamp(round.Steps[0].Started)
		}
	}
	return flow.Stamp(t.Now)
}

// taskFile returns the content of the task's file.
func (r relay) taskFile(t flow.Turn) currentTask {
	task := currentTask{
		ID: prose(t.Task.ID), Title: prose(t.Task.Title), AssignedTo: prose(r.holder), AssignedAt: prose(assignedAt(t)),
		Specifications: prose(cmp.Or(r.specifications, specificationsOf(t.Task))),
		Criteria:       proseList(t.Task.Criteria), Steps: proseList(t.Task.Steps),
		Status: r.status(t), Bugs: []bug{}, RetryCount: t.History.Used,
	}
	if r.holder != qa { // QA lists only what is still wrong
		task.Bugs = append(task.Bugs, r.bugs...)
	}
	return task
}

// Working returns the task's file and the pending handoff.
func (Flow) Working(t flow.Turn) plan.Files {
	r := follow(t)
	task := r.taskFile(t)
	files := plan.Files{signalFile: nil, pendingFile: nil}
	details := r.news(t)
	r.handoffs = r.withOpening(t)
	if h, ok := r.pending(); ok {
		task.Context = prose(h.Context)
		files[pendingFile] = jsonfile.Encode(signal{
			Target: h.To, Context: prose(heading + h.From + "\n\n" + h.Context),
			Timestamp: prose(flow.Stamp(h.At)),
		})
	}
	files[taskFile] = details.into(task)
	if t.Run != nil && !t.Run.InPlace {
		files[stateFile] = jsonfile.Encode(stateOf(t)) // the checkout's is out of the agent's sight
	}
	return files
}

// heading opens the context of a pending handoff, before its sender.
const heading = "## Handoff from "

// session is what the checkout's session files say.
type session struct {
	task            currentTask
	signal, pending signal
	broken          []error
}

func readSession(t flow.Turn) (s session) {
	for _, err := range []error{
		decode(taskFile, t.Text(taskFile), &s.task),
		decode(signalFile, t.Text(signalFile), &s.signal),
		decode(pendingFile, t.Text(pendingFile), &s.pending),
	} {
		if err != nil {
			s.broken = append(s.broken, err)
		}
	}
	return s
}

// amidst reports whether the session stopped in the middle of a task.
func (s session) amidst(task plan.Task) bool {
	same := string(s.task.ID) == task.ID &&
		(s.task.Title == "" || strings.EqualFold(flow.Line(string(s.task.Title)), flow.Line(task.Title)))
	unbriefed := s.task.AssignedTo == pm && s.task.Status == "assigned" && s.signal.Target == ""
	return same && !unbriefed && s.task.Status != completed
}

// newest returns the last handoff of the session: the one signalled, else the
// one pending, else the one that the task's status implies.
func (s session) newest() handoff {
	if to, err := s.signal.target(); err == nil {
		from, _ := s.pending.target()
		return handoff{From: cmp.Or(from, watchdog), To: to, Context: string(s.signal.Context)}
	}
	if to, err := s.pending.target(); err == nil {
		h := handoff{From: watchdog, To: to, Context: string(s.pending.Context)}
		if rest, ok := strings.CutPrefix(h.Context, heading); ok {
			from, context, _ := strings.Cut(rest, "\n")
			h.From, h.Context = flow.Line(from), strings.TrimSpace(context)
		}
		return h
	}
	if strings.EqualFold(s.task.Status, "ready_for_qa") {
		return handoff{From: developer, To: qa}
	}
	return handoff{From: pm, To: developer, Context: string(s.task.Context)}
}

// takeUp adopts the last handoff of a session that another watchdog left in the
// middle of this task. A pass that Ralph did not see is validated again.
func takeUp(t flow.Turn) flow.Move {
	if len(t.History.Rounds) > 0 || t.Offered {
		return nil
	}
	s := readSession(t)
	if !s.amidst(t.Task) {
		return nil
	}
	if _, err := s.signal.target(); err != nil && s.task.AssignedTo == pm {
		return nil // nothing has been handed off yet
	}
	h := s.newest()
	if step.VerdictIn(s.task.ruling()) == step.Approved {
		h = handoff{
			From: watchdog, To: qa,
			Context: "The task passed in an earlier session, but was not marked done. Validate it again.",
		}
	}
	if bugs := s.task.bugList(); bugs != "" {
		h.Context = paragraphs(h.Context, "The bugs that QA last reported:\n"+bugs)
	}
	return flow.Adopt{
		Step: step.Step{Kind: step.Agent, Name: "handoff", Role: h.From},
		Result: step.Result{
			Result: agent.Result{Outcome: agent.Finished},
			Files: map[string]string{
				signalFile: string(jsonfile.Encode(signal{Target: h.To, Context: prose(h.Context)})),
				taskFile:   t.Text(taskFile),
			},
		},
	}
}
