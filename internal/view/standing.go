package view

import (
	"cmp"
	"fmt"
	"strings"

	"ralph/internal/file/excerpt"
	"ralph/internal/flow"
	"ralph/internal/journal"
)

// Progress says how far a plan is: "2 of 5 tasks done, 1 blocked".
func Progress(plan *journal.Plan) string {
	parts := []string{fmt.Sprintf("%d of %s done", plan.Count(journal.PhaseDone), Count(len(plan.Tasks), "task"))}
	for _, phase := range []journal.Phase{journal.PhaseRunning, journal.PhaseBlocked, journal.PhaseWaiting} {
		if n := plan.Count(phase); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, phase))
		}
	}
	states := map[string]int{}
	for _, t := range plan.Tasks {
		states[State(t)]++
	}
	for _, state := range []string{string(journal.PhaseSkipped), setAside} {
		if n := states[state]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, state))
		}
	}
	return strings.Join(parts, ", ")
}

const setAside = "set aside"

// State names a task's phase for a person, who is told why it is skipped.
func State(t *journal.Task) string {
	if t.SetAside() {
		return setAside
	}
	return string(t.Phase())
}

var endings = map[journal.Reason]string{
	journal.ReasonComplete:     "finished",
	journal.ReasonIterationCap: "stopped at the iteration cap",
	journal.ReasonBlocked:      "stopped at a blocked task",
	journal.ReasonQuestion:     "stopped for an answer",
	journal.ReasonBudget:       "stopped at its budget",
	journal.ReasonDeadline:     "stopped at its deadline",
	journal.ReasonUsageLimit:   "stopped at a usage limit",
	journal.ReasonAgent:        "stopped without a working agent",
	journal.ReasonRedChecks:    "stopped at failing checks",
	journal.ReasonInterrupted:  "interrupted",
	journal.ReasonByHand:       "paused in the manual loop",
	journal.ReasonError:        "stopped by an error",
}

// Ending says how a run ended, in words that follow "run".
func Ending(reason journal.Reason) string {
	return cmp.Or(endings[reason], "stopped ("+Line(string(reason))+")")
}

// RunCommand returns the command that works on a plan.
func RunCommand(plan *journal.Plan) string {
	if plan.Prompt {
		return "ralph loop " + flow.ShellWord(Line(plan.Path))
	}
	if plan.Path == "prd.json" || plan.Path == "" {
		return "ralph run"
	}
	return "ralph run --plan " + flow.ShellWord(Line(plan.Path))
}

// NextCommand is RunCommand for going on after the plan's last run, which may be nil.
func NextCommand(plan *journal.Plan, last *journal.Run) string {
	if last == nil || last.End.Rest == "" {
		return RunCommand(plan)
	}
	return RunCommand(plan) + " " + Line(last.End.Rest)
}

// Need is a task that goes no further without a person. Its text is clean.
type Need struct {
	ID, Title string
	Phase     journal.Phase
	// Why is one line, and Words are the question or what came with the last
	// rejection.
	Why   string
	Words []string
	// Ref is where the work so far is saved.
	Ref string
	// Commands are the ways on, the usual one first.
	Commands []string
}

// maxNeedWords bounds, in bytes, what a Need quotes of a rejection.
const maxNeedWords = 800

// Needs returns the tasks of a plan that are blocked or wait for an answer.
func Needs(plan *journal.Plan) []Need {
	var needs []Need
	for _, t := range plan.Tasks {
		phase := t.Phase()
		if phase != journal.PhaseBlocked && phase != journal.PhaseWaiting {
			continue
		}
		id := flow.ShellWord(Line(t.ID))
		if strings.HasPrefix(t.ID, "-") {
			id = "-- " + id
		}
		need := Need{ID: Phrase(t.ID), Title: Phrase(t.Title), Phase: phase}
		if phase == journal.PhaseWaiting {
			need.Why, need.Words = "asks a question", Words(t.Question)
			need.Commands = []string{"ralph answer " + id + ` "..."`, "ralph skip " + id}
		} else {
			need.Why, need.Ref = "is blocked: "+Phrase(t.Block.Reason), Line(t.Ref)
			if rejections := t.Rejections(); len(rejections) > 0 {
				need.Words = Words(excerpt.Of(rejections[len(rejections)-1].Feedback, maxNeedWords))
			}
			need.Commands = []string{retryCommand(id), "ralph skip " + id}
		}
		switch { // a loop cannot be skipped
		case plan.Prompt && phase == journal.PhaseWaiting:
			need.Commands[1] = retryCommand(id)
		case plan.Prompt:
			need.Commands = []string{RunCommand(plan), retryCommand(id)}
		}
		needs = append(needs, need)
	}
	return needs
}

func retryCommand(id string) string {
	if strings.HasPrefix(id, "-- ") {
		return `ralph retry --hint "..." ` + id
	}
	return "ralph retry " + id + ` --hint "..."`
}
