package tui

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ralph/internal/journal"
	"ralph/internal/view"
)

const (
	maxID    = 16 // columns
	maxLabel = 24
	// wide is the width from which a task's row has room for its figures.
	wide = 64
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

func (f frame) spin() string {
	return f.Accent(string(spinner[int(f.now.UnixMilli()/beat.Milliseconds()%int64(len(spinner)))]))
}

// tasks returns the rows of n tasks around the selected one.
func (f frame) tasks(n int) []string {
	if f.cursor == following {
		f.top = f.selected - n/4
	}
	f.top = max(0, min(max(f.top, f.selected-n+1), f.selected, len(f.plan.Tasks)-n))
	shown := f.plan.Tasks[f.top : f.top+n]
	idWidth := 0
	for _, t := range shown {
		idWidth = max(idWidth, ansi.StringWidth(id(t)))
	}
	rows := make([]string, n)
	for i, t := range shown {
		pointer, title := " ", view.Line(t.Title)
		if f.top+i == f.selected {
			pointer, title = f.Accent("❯"), f.Bold(title)
		} else if !t.Unfinished() {
			title = f.Dim(title)
		}
		rows[i] = spread(pointer+" "+f.mark(t)+" "+view.Pad(id(t), idWidth)+"  "+title, f.standing(t), f.inner())
	}
	return rows
}

func id(t *journal.Task) string { return view.Clip(view.Line(t.ID), maxID) }

var marks = map[journal.Phase]string{
	journal.PhasePending: "·", journal.PhaseDone: "✓", journal.PhaseBlocked: "✗",
	journal.PhaseWaiting: "?", journal.PhaseSkipped: "-",
}

func (f frame) mark(t *journal.Task) string {
	if t.Phase() == journal.PhaseRunning {
		return f.spin()
	}
	return f.Phase(t.Phase(), marks[t.Phase()])
}

// standing returns the end of a task's row: its phase, time and cost.
func (f frame) standing(t *journal.Task) string {
	phase := view.State(t)
	switch {
	case t.Landing != nil:
		phase = view.Commit(t.Landing.Commit)
	case t.Phase() == journal.PhaseRunning:
		if phase = f.between(t); len(t.Running) > 0 {
			phase = view.Line(t.Running[0].Step.Name)
		}
		if t.Attempt() > 1 {
			phase += fmt.Sprintf(" %d/%d", t.Attempt(), f.run.Attempts)
		}
	case t.Phase() == journal.PhasePending && len(t.Rounds) == 0:
		return ""
	}
	phase = f.Phase(t.Phase(), phase)
	if f.inner() < wide {
		return phase
	}
	var took, cost string
	if len(t.Rounds) > 0 {
		took = ticking(view.Worked(t, f.now))
	}
	if spend := view.TaskSpend(t); spend.Usage.CostUSD != nil {
		cost = strings.Replace(spend.Cost(), "at least ", "≥", 1)
	}
	if f.run.Usage.CostUSD == nil && cost == "" { // no column of blanks for an agent that reports none
		return phase + f.Dim(fmt.Sprintf(" %6s", took))
	}
	return phase + f.Dim(fmt.Sprintf(" %6s %6s", took, cost))
}

// slots returns a row for each step that is running, and for each task that is
// between steps.
func (f frame) slots() []string {
	var rows [][]string
	for _, t := range append([]*journal.Task{f.plan.Task("")}, f.active...) {
		before := len(rows)
		for _, s := range t.Running {
			if s.Ended.IsZero() && !s.Started.Before(f.run.Started) {
				label := view.Clip(view.Line(s.Step.Label()), maxLabel)
				rows = append(rows, []string{id(t), f.Accent(label), f.Dim(ticking(s.Duration(f.now))), f.doing(s)})
			}
		}
		if len(rows) == before && t.Active {
			rows = append(rows, []string{id(t), f.Dim(f.between(t)), "", ""})
		}
	}
	if len(rows) == 0 {
		return []string{f.Dim("  no step is running")}
	}
	// The heading is not shown; it keeps the columns from jumping.
	lines := f.Table(append([][]string{{"", "implement", "00s", ""}}, rows...))[1:]
	for i := range lines {
		lines[i] = "  " + f.spin() + " " + strings.TrimLeft(lines[i], " ") // the opening checks have no task
	}
	return lines
}

// doing returns the last thing that a step's agent said or did, else what the
// step runs.
func (f frame) doing(s *journal.Step) string {
	if words := view.Words(s.Doing); len(words) > 0 {
		return f.Dim("│ ") + view.Line(words[0])
	}
	var checks []string
	for _, c := range s.Step.Checks {
		checks = append(checks, c.Label())
	}
	return f.Dim(view.Line(cmp.Or(strings.Join(checks, ", "), s.Agent+" "+s.Model)))
}

// between says what a task does while none of its steps is running.
func (f frame) between(t *journal.Task) string {
	switch awaits := view.Awaits(f.plan, t); {
	case awaits != "":
		return awaits
	case t.Pending != nil:
		return "landing"
	case f.run.Wait != nil && f.run.Wait.Until.After(f.now):
		return "paused"
	default:
		return string(journal.PhaseRunning)
	}
}
