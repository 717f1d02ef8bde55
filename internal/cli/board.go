package cli

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"ralph/internal/engine/manual"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/view"
)

// board prints where the manual loop stands.
type board struct {
	*session
	manual.Position
	w io.Writer
}

func (s *session) board(w io.Writer, at manual.Position) board { return board{s, at, w} }

func (b board) say(format string, args ...any) {
	fmt.Fprintln(b.w, "[ralph-loop]", view.Line(fmt.Sprintf(format, args...)))
}

// typed returns a path from the root as the user would type it.
func (b board) typed(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(b.root, path)
	}
	if rel, err := filepath.Rel(b.cwd, path); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}

// command returns a call of the manual loop on this plan.
func (b board) command(flag string) string {
	names := "--plan="
	if b.Given("spec") {
		names = "--spec="
	}
	return "ralph step " + flag + " " + names + flow.ShellWord(b.typed(b.Plan.Path))
}

// state returns the name of the loop's state.
func (b board) state() string {
	_, open := b.tally()
	return flow.StateOf(b.Move, &b.History, len(open) > 0)
}

// tally returns the ids of the tasks that are done, and of those still to do.
func (b board) tally() (done, open []string) {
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

func (b board) progress() {
	done, open := b.tally()
	b.say("Progress: %d/%d tasks completed", len(done), len(done)+len(open))
}

func (b board) opening() {
	if file := b.Flow.Profile().StateFile; file != "" {
		b.say("Initialized %s", file)
	}
	if n := len(b.Tasks); n > 0 {
		b.say("Tasks: %s through %s", b.Tasks[0].ID, b.Tasks[n-1].ID)
	}
	b.say("Default agent: %s", b.Config.Agent)
}

func (b board) status() {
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
	b.say("Status for %s", b.typed(b.Plan.Path))
	b.say("Current state: %s", b.state())
	b.say("Current task: %s", cmp.Or(b.Task.ID, "none"))
	b.say("Retries: %d/%d", b.History.Used, b.Config.Attempts)
	b.progress()
	b.say("Completed: %s", cmp.Or(strings.Join(completed, ", "), "none"))
	b.say("Remaining: %s", cmp.Or(strings.Join(remaining, ", "), "none"))
}

// next says how a call has left the loop, and what to do now: take the next step
// if offer is set, and otherwise call again.
func (b board) next(ended journal.RunEnded, offer bool) {
	b.say("State: %s", b.state())
	if b.Task.Key != "" {
		b.say("Selected: %s (%s)", b.Task.ID, b.Task.Title)
	}
	switch {
	case ended.Reason == journal.ReasonComplete:
		b.progress()
	case ended.Reason == journal.ReasonQuestion:
		b.say("%s %s", ended.Message, b.answering())
	case ended.Reason != journal.ReasonByHand:
		b.say("%s", ended.Message)
	case offer && len(b.Prompts) > 0 && b.Offered() != nil:
		b.offer()
	default:
		b.progress()
		b.say("Next: %s", b.command("--action=loop"))
	}
}

// ending says in one line why the loop is over.
func (b board) ending(ended journal.RunEnded) string {
	done, open := b.tally()
	progress := fmt.Sprintf("%d of %s done", len(done), view.Count(len(done)+len(open), "task"))
	switch ended.Reason {
	case journal.ReasonComplete:
		return "Ralph has finished: " + progress + "."
	case journal.ReasonQuestion:
		ended.Message += " " + b.answering()
	}
	return "Ralph has stopped with " + progress + ". " + view.Clean(ended.Message)
}

func (b board) answering() string {
	return "Give it with: ralph answer " + flow.ShellWord(b.Task.ID) + ` "..."`
}

func (b board) offer() {
	calls := b.Offered()
	if b.Stayed {
		b.say("The %s step has left no result yet.", calls[0].Label())
	}
	var outputs []string
	for _, c := range calls {
		if c.Notice.Text != "" {
			b.say("%s", c.Notice.Text)
		}
		if len(c.Outputs) > 0 {
			outputs = append(outputs, b.typed(c.Outputs[0]))
		}
	}
	b.say("Agent: %s", cmp.Or(calls[0].Agent, b.Config.Agent))
	for _, prompt := range b.Prompts {
		b.say("Prompt: %s", b.typed(prompt))
	}
	b.say("Next: Execute the following command, then run loop again:")
	fmt.Fprintf(b.w, "\n%s\n\n", view.Line(b.command("--exec")))
	switch c := calls[0]; {
	case c.Effect != step.ReadOnly:
		b.say("Or give the prompt to your own agent, or edit by hand; then: %s", b.command("--action=loop"))
	case c.Signal != "" && c.Word != flow.Approval:
		b.say("Or have %s written; then: %s", b.typed(c.Signal), b.command("--action=loop"))
	case len(outputs) > 0:
		b.say("Or have %s written; then: %s", strings.Join(outputs, " and "), b.command("--action=loop"))
	}
	if calls[0].Word == flow.Approval {
		b.say("To approve the work yourself: %s", b.command("--action=next"))
	} else if calls[0].Effect != step.Builds || b.Stayed {
		b.say("To move on as things are: %s", b.command("--action=next"))
	}
}
