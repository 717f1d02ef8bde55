// Package board draws where the manual loop stands, and what to do next.
package board

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"ralph/internal/config"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
	"ralph/internal/suggest"
	"ralph/internal/view"
)

// Board is where the manual loop stands.
type Board struct {
	// Plan is the plan's path, and StateFile that of the flow's own view, if it has one.
	Plan, StateFile string
	Config          *config.Config
	At              suggest.Place
	Commands        suggest.Commands

	// Tasks are all that the loop is asked to do. Task, with its History and its next
	// Move, is the one under way, if any.
	Tasks   []journal.Task
	Task    plan.Task
	History journal.Task
	Move    flow.Move
	// Offered are the agent steps that are next, and Prompts their files. Stayed says
	// that the call before offered them too.
	Offered flow.Run
	Prompts []string
	Stayed  bool
}

func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, "[ralph-loop]", view.Line(fmt.Sprintf(format, args...)))
}

// state returns the name of the loop's state.
func (b Board) state() string {
	_, open := b.tally()
	return flow.StateOf(b.Move, &b.History, len(open) > 0)
}

// tally returns the ids of the tasks that are done, and of those still to do.
func (b Board) tally() (done, open []string) {
	for _, t := range b.Tasks {
		switch t.Phase() {
		case journal.PhaseDone:
			done = append(done, t.ID)
		case journal.PhaseSkipped:
		default:
			open = append(open, t.ID)
		}
	}
	return done, open
}

func (b Board) progress(w io.Writer) {
	done, open := b.tally()
	say(w, "Progress: %d/%d tasks completed", len(done), len(done)+len(open))
	if skipped := b.skipped(); skipped != "" {
		say(w, "%s", skipped)
	}
}

// skipped names the tasks that the tally leaves out, or is "".
func (b Board) skipped() string {
	var ids []string
	for _, t := range b.Tasks {
		if t.Phase() == journal.PhaseSkipped {
			ids = append(ids, t.ID)
		}
	}
	if len(ids) == 0 {
		return ""
	}
	return "Skipped or set aside: " + view.Line(view.Names(ids))
}

// Opening says what the loop has been set up to do.
func (b Board) Opening(w io.Writer) {
	if b.StateFile != "" {
		say(w, "Initialized %s", b.StateFile)
	}
	if n := len(b.Tasks); n > 0 {
		say(w, "Tasks: %s through %s", b.Tasks[0].ID, b.Tasks[n-1].ID)
	}
	say(w, "Default agent: %s", b.Config.Agent)
}

// Status lists what is done and what is left.
func (b Board) Status(w io.Writer) {
	done, open := b.tally()
	var completed, remaining []string
	for _, id := range done {
		completed = append(completed, id+" ✓")
	}
	for _, id := range open {
		switch {
		case id != b.Task.ID:
			remaining = append(remaining, id)
		case b.History.Phase() == journal.PhaseBlocked:
			remaining = append(remaining, id+" (blocked)")
		default:
			completed = append(completed, id+" (in "+b.state()+")")
		}
	}
	say(w, "Status for %s", b.At.Typed(b.Plan))
	say(w, "Current state: %s", b.state())
	say(w, "Current task: %s", cmp.Or(b.Task.ID, "none"))
	say(w, "Retries: %d/%d", b.History.Used, b.Config.Attempts)
	b.progress(w)
	say(w, "Completed: %s", cmp.Or(strings.Join(completed, ", "), "none"))
	say(w, "Remaining: %s", cmp.Or(strings.Join(remaining, ", "), "none"))
}

// Next says how a call has left the loop, and what to do now: take the next step
// if offer is set, and otherwise call again.
func (b Board) Next(w io.Writer, ended journal.RunEnded, offer bool) {
	say(w, "State: %s", b.state())
	if b.Task.Key != "" {
		say(w, "Selected: %s (%s)", b.Task.ID, b.Task.Title)
	}
	switch {
	case ended.Reason == journal.ReasonComplete:
		b.progress(w)
	case ended.Reason == journal.ReasonQuestion:
		say(w, "%s %s", ended.Message, b.answering())
	case ended.Reason != journal.ReasonByHand:
		say(w, "%s", ended.Message)
	case offer && len(b.Prompts) > 0 && b.Offered != nil:
		b.offer(w)
	default:
		b.progress(w)
		say(w, "Next: %s", b.Commands.Step("--action=loop"))
	}
}

// Ending says in one line why the loop is over.
func (b Board) Ending(ended journal.RunEnded) string {
	done, open := b.tally()
	progress := fmt.Sprintf("%d of %s done", len(done), view.Count(len(done)+len(open), "task"))
	switch ended.Reason {
	case journal.ReasonComplete:
		return strings.TrimSpace("Ralph has finished: " + progress + ". " + b.skipped())
	case journal.ReasonQuestion:
		ended.Message += " " + b.answering()
	}
	return "Ralph has stopped with " + progress + ". " + view.Clean(ended.Message)
}

func (b Board) answering() string {
	return "Give it with: " + b.Commands.Answer(b.Task.ID)
}

func (b Board) offer(w io.Writer) {
	calls := b.Offered
	if b.Stayed {
		say(w, "The %s step has left no result yet.", calls[0].Label())
	}
	var outputs []string
	for _, c := range calls {
		if c.Notice.Text != "" {
			say(w, "%s", c.Notice.Text)
		}
		if len(c.Outputs) > 0 {
			outputs = append(outputs, b.At.Typed(c.Outputs[0]))
		}
	}
	say(w, "Agent: %s", cmp.Or(calls[0].Agent, b.Config.Agent))
	for _, prompt := range b.Prompts {
		say(w, "Prompt: %s", b.At.Typed(prompt))
	}
	say(w, "Next: Execute the following command, then run loop again:")
	fmt.Fprintf(w, "\n%s\n\n", b.Commands.Step("--exec"))
	switch c := calls[0]; {
	case c.Effect != step.ReadOnly:
		say(w, "Or give the prompt to your own agent, or edit by hand; then: %s", b.Commands.Step("--action=loop"))
	case c.Signal != "" && c.Word != flow.Approval:
		say(w, "Or have %s written; then: %s", b.At.Typed(c.Signal), b.Commands.Step("--action=loop"))
	case len(outputs) > 0:
		say(w, "Or have %s written; then: %s", strings.Join(outputs, " and "), b.Commands.Step("--action=loop"))
	}
	if calls[0].Word == flow.Approval {
		say(w, "To approve the work yourself: %s", b.Commands.Step("--action=next"))
	} else if calls[0].Effect != step.Builds || b.Stayed {
		say(w, "To move on as things are: %s", b.Commands.Step("--action=next"))
	}
}
