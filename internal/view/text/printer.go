// Package text writes the journal as plain lines: a run as it goes, and where a
// plan stands.
package text

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"ralph/internal/file/excerpt"
	"ralph/internal/journal"
	"ralph/internal/view"
)

// Options choose what a Printer shows.
type Options struct {
	// Verbose shows tool calls and output uncut, and where work is saved.
	Verbose bool
	Color   bool
	// Width is that of the terminal, at which sentences wrap; 0 wraps nothing.
	Width int
	// OneTask leaves out the id that opens every line under several jobs.
	OneTask bool
	// Landmarks returns lines to print as they are for an event. It may be nil.
	Landmarks func(journal.Event, *journal.State) []string
}

// Printer writes a run's events as lines. Ralph's own lines open with a mark
// such as ✓; whatever an agent or a check said stands behind a bar, so that it
// cannot pass for one of them. A Printer is not safe for concurrent use.
type Printer struct {
	w    io.Writer
	opts Options
}

// New returns a Printer that writes to w, once for each event.
func New(w io.Writer, o Options) *Printer { return &Printer{w: w, opts: o} }

// Event prints an event, given the state that includes it. A run goes on when
// nobody reads its output, so errors in writing are dropped.
func (p *Printer) Event(e journal.Event, s *journal.State) {
	plan := s.Plan(e.Plan)
	out := entry{
		Terminal: view.Terminal{Palette: view.Palette(p.opts.Color), Width: p.opts.Width},
		verbose:  p.opts.Verbose, event: e, plan: plan, task: plan.Task(e.Task), run: s.LastRun(),
	}
	if out.run == nil {
		out.run = &journal.Run{}
	}
	out.id = view.Phrase(out.task.ID)
	if out.id != "" && out.run.Plan != "" && e.Plan != out.run.Plan { // an order about another plan
		out.id += " of " + view.Phrase(plan.Path)
	}
	if out.run.Jobs > 1 && out.id != "" && !p.opts.OneTask {
		out.prefix = out.Dim("["+view.Clip(out.id, maxID)+"]") + " "
	}
	if started, ok := e.Data.(journal.RunStarted); ok {
		out.header(started, plan)
	}
	if p.opts.Landmarks != nil {
		for _, line := range p.opts.Landmarks(e, s) {
			out.text.WriteString(view.Clean(line) + "\n")
		}
	}
	out.describe()
	if out.text.Len() > 0 {
		_, _ = io.WriteString(p.w, out.text.String())
	}
}

// What is shown unless the user asks for everything.
const (
	maxID       = 24   // columns
	maxToolCall = 160  // columns
	maxQuote    = 2000 // bytes
)

// entry gathers the lines of one event.
type entry struct {
	view.Terminal
	verbose    bool
	event      journal.Event
	plan       *journal.Plan
	task       *journal.Task
	run        *journal.Run
	id, prefix string
	text       strings.Builder
}

// line adds a line of Ralph's own. The arguments must be clean.
func (o *entry) line(mark, format string, args ...any) {
	o.text.WriteString(o.Fold(o.prefix+mark+" ", o.prefix+"  ", fmt.Sprintf(format, args...)) + "\n")
}

// barred adds lines that someone else wrote, each behind the bar.
func (o *entry) barred(bar string, lines []string) {
	for _, line := range lines {
		o.text.WriteString(o.Fold(o.prefix+bar+" ", o.prefix+bar+" ", line) + "\n")
	}
}

func (o *entry) good(format string, args ...any) { o.line(o.Good("✓"), format, args...) }
func (o *entry) bad(format string, args ...any)  { o.line(o.Bad("✗"), format, args...) }
func (o *entry) warn(format string, args ...any) { o.line(o.Warn("!"), format, args...) }
func (o *entry) note(format string, args ...any) { o.line(o.Dim("·"), format, args...) }

// quote adds lines that someone else wrote.
func (o *entry) quote(text string) {
	if !o.verbose {
		text = excerpt.Of(text, maxQuote)
	}
	o.barred(o.Dim("  │"), view.Words(text))
}

// message adds a text of Ralph's that may span lines.
func (o *entry) message(add func(string, ...any), text string) {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	add("%s", view.Phrase(first))
	o.quote(rest)
}

func (o *entry) header(r journal.RunStarted, plan *journal.Plan) {
	field := func(name, value string) {
		if value != "" {
			o.text.WriteString(o.Hang(o.Dim(view.Pad(name+":", 7))+" ", value) + "\n")
		}
	}
	tasks := view.Count(len(plan.Tasks), "task")
	field("Plan", fmt.Sprintf("%s, %d of %s open", view.Line(plan.Path), plan.Unfinished(), tasks))
	field("Flow", view.Line(r.Flow))
	field("Branch", view.Line(r.Branch))
	field("Agent", view.Line(agents(r)))
	field("Where", view.Line(r.Where))
	labels := make([]string, len(r.Checks))
	for i, c := range r.Checks {
		labels[i] = view.Line(c.Label())
	}
	if len(labels) == 0 {
		labels = []string{o.Warn("none found, so the work is unverified") + "; name one with --check"}
	}
	field("Checks", strings.Join(labels, ", "))
	for _, note := range r.Notes {
		field("Note", view.Line(note))
	}
	o.text.WriteString("\n")
}

func agents(r journal.RunStarted) string {
	text := withModel(r.Agent, r.Model)
	if len(r.Fallback) > 0 {
		text += ", falling back to " + strings.Join(r.Fallback, ", ")
	}
	if r.Jobs > 1 {
		text += fmt.Sprintf(", %d jobs", r.Jobs)
	}
	return text
}

func withModel(agent, model string) string {
	if model == "" {
		return agent
	}
	return agent + " (" + model + ")"
}

// step returns the task's step with the given ID, or an empty one.
func (o *entry) step(id int) *journal.Step {
	for _, round := range slices.Backward(o.task.Rounds) {
		for _, s := range round.Steps {
			if s.ID == id {
				return s
			}
		}
	}
	return &journal.Step{}
}
