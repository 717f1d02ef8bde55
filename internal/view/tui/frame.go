package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"ralph/internal/journal"
	"ralph/internal/view"
)

// frame is the run at one moment, as the model shows it.
type frame struct {
	*model
	now  time.Time
	run  *journal.Run
	plan *journal.Plan
	// active are the tasks that have a slot, by slot.
	active []*journal.Task
	// selected is the index of the task under the cursor.
	selected int
}

func newFrame(m *model, s *journal.State, now time.Time) frame {
	run := s.LastRun()
	f := frame{model: m, now: now, run: run, plan: s.Plan(run.Plan), selected: m.cursor}
	for _, t := range f.plan.Tasks {
		if t.Active {
			f.active = append(f.active, t)
		}
	}
	if f.selected == following {
		f.selected = f.focus()
	}
	f.selected = max(0, min(f.selected, len(f.plan.Tasks)-1))
	slices.SortStableFunc(f.active, func(a, b *journal.Task) int { return a.Slot - b.Slot })
	return f
}

// focus returns the index of the first running task, else of the first to come.
func (f frame) focus() int {
	for _, phase := range []journal.Phase{journal.PhaseRunning, journal.PhasePending} {
		if i := slices.IndexFunc(f.plan.Tasks, func(t *journal.Task) bool { return t.Phase() == phase }); i >= 0 {
			return i
		}
	}
	return len(f.plan.Tasks) - 1
}

// inHand returns the task whose log is open, else the selected one.
func (f frame) inHand() *journal.Task {
	if f.log != nil {
		return f.plan.Task(f.log.key)
	}
	return f.plan.Tasks[f.selected]
}

// The rows that headings, rules and the footer take.
const (
	boardChrome = 7
	logChrome   = 4
)

// inner returns the width between the margins.
func (m *model) inner() int { return max(1, m.width-2) }

// draw returns the screen's lines, which fit its size however small it is.
func (f frame) draw() []string {
	if f.height == 0 {
		return nil
	}
	lines := []string{f.title(), f.progress()}
	if f.log != nil {
		lines = append(lines, f.taskLog()...)
	} else {
		lines = append(lines, f.board()...)
	}
	foot := f.dialogue()
	foot = foot[max(0, len(foot)-f.height):]
	lines = append(fill(lines, f.height-len(foot)), foot...)
	for i, line := range lines {
		lines[i] = " " + view.Clip(line, f.inner())
	}
	return lines
}

// board shares the height among the slots, the tasks and the log.
func (f frame) board() []string {
	room := max(0, f.height-boardChrome)
	slots := min(max(f.run.Jobs, len(f.slots()), 1), max(1, room/2))
	tasks := min(len(f.plan.Tasks), max(1, (room-slots)*3/5))
	_, end := f.feed.span()
	rows := f.tasks(tasks)
	var shown string
	if tasks < len(f.plan.Tasks) {
		shown = fmt.Sprintf("%d-%d of %d", f.top+1, f.top+tasks, len(f.plan.Tasks))
	}
	return slices.Concat(
		[]string{f.banner(), f.rule("Tasks", shown)}, rows,
		[]string{f.rule("Now", "")}, fill(f.slots(), slots),
		[]string{f.rule("Log", "")}, f.feed.before(end, room-slots-tasks),
	)
}

func (f frame) taskLog() []string {
	t := f.plan.Task(f.log.key)
	position := view.State(t)
	if _, end := f.log.lines.span(); f.log.end != following {
		position = view.Count(end-f.log.end, "line") + " below"
	}
	rows := f.log.rows(f.inner(), max(0, f.height-logChrome))
	if len(t.Rounds) == 0 {
		rows = []string{f.Dim("Nothing has been run for this task.")}
	}
	return append([]string{f.rule(view.Line(t.ID+" "+t.Title), position)}, rows...)
}

func (f frame) title() string {
	name := view.Line(cmp.Or(f.plan.Name, f.plan.Path))
	left := f.Bold(f.Accent("Ralph")) + "  " + f.Bold(name) + "  " + f.Dim(view.Line(f.run.Branch))
	spend := view.SpendSince(f.plan, f.run.Started)
	return spread(left, spend.After(ticking(f.now.Sub(f.run.Started))), f.inner())
}

func (f frame) progress() string {
	done, total := f.plan.Count(journal.PhaseDone), len(f.plan.Tasks)-f.plan.Count(journal.PhaseSkipped)
	figures := []string{f.Bold(fmt.Sprintf("%d/%d", done, total)) + " done"}
	for _, phase := range []journal.Phase{journal.PhaseBlocked, journal.PhaseWaiting} {
		if n := f.plan.Count(phase); n > 0 {
			figures = append(figures, f.Phase(phase, fmt.Sprintf("%d %s", n, phase)))
		}
	}
	var estimate string
	if left, ok := view.Remaining(f.plan, f.run, f.now); ok {
		estimate = f.Dim("about " + roughly(left) + " left")
	}
	width := f.inner() * 2 / 5
	full := width * done / max(total, 1)
	bar := f.Good(strings.Repeat("█", full)) + f.Dim(strings.Repeat("░", width-full))
	return spread(bar+"  "+strings.Join(figures, ", "), estimate, f.inner())
}

// banner says what holds the run up, if anything does.
func (f frame) banner() string {
	switch w := f.run.Wait; {
	case w != nil && w.Until.After(f.now):
		countdown := fmt.Sprintf("%s resumes in %s", view.Line(w.Agent), countdown(w.Until.Sub(f.now)))
		return f.Bold(f.Warn(countdown)) + f.Warn(" (at "+view.Clock(w.Until, f.now)+"): "+view.Line(w.Why))
	case len(f.run.Checks) == 0 && !f.checked():
		return f.Warn("No check has been found, so the work is unverified.")
	default:
		return ""
	}
}

// checked reports whether some step has found and run a check.
func (f frame) checked() bool {
	return slices.ContainsFunc(view.Steps(f.plan), func(s *journal.Step) bool {
		return len(s.Result.Checks) > 0 && !s.Started.Before(f.run.Started)
	})
}

func (f frame) key(name, does string) string { return name + " " + f.Dim(does) + "  " }

func (f frame) footer() string {
	var offered []string
	for _, offer := range f.offers() {
		offered = append(offered, f.key(keys[offer], offer.Verb))
	}
	orders, quit := strings.Join(offered, ""), f.key("q", "stop")
	if f.opts.Leave != nil {
		quit = f.key("q", "leave")
	}
	switch {
	case f.stops == 1:
		return f.Warn("Stopping when the current step ends. Ctrl-C again stops now; the work is kept.")
	case f.stops > 1:
		return f.Warn("Stopping now, and saving the work.")
	case f.log != nil:
		return f.key("↑↓", "scroll") + f.key("end", "follow") + orders + f.key("esc", "back")
	case f.cursor != following:
		return f.key("↑↓", "select") + f.key("enter", "log") + orders + f.key("esc", "follow") + quit
	default:
		return f.key("↑↓", "select") + f.key("enter", "log") + orders + quit
	}
}

// rule returns a line across the screen with a heading, and a note at its end.
func (f frame) rule(heading, note string) string {
	if note != "" {
		note = " " + note
	}
	room := f.inner() - ansi.StringWidth(note)
	heading = view.Clip(heading, max(1, room-4)) + " "
	return f.Bold(heading) + f.Dim(strings.Repeat("─", max(0, room-ansi.StringWidth(heading)))+note)
}

// spread puts left and right at the ends of a line; left gives way.
func spread(left, right string, width int) string {
	if right == "" {
		return left
	}
	room := max(0, width-ansi.StringWidth(right)-2)
	return view.Pad(view.Clip(left, room), room) + "  " + right
}

// fill returns exactly n lines.
func fill(lines []string, n int) []string {
	return append(lines, make([]string, max(0, n-len(lines)))...)[:n]
}

// ticking writes a time that is still counting, in whole seconds.
func ticking(d time.Duration) string {
	if d < time.Second {
		return "0s"
	}
	return view.Duration(d.Truncate(time.Second))
}

// roughly writes an estimate no more exactly than it deserves.
func roughly(d time.Duration) string {
	if d >= 90*time.Second && d < time.Hour-30*time.Second {
		return fmt.Sprintf("%.0fm", d.Minutes())
	}
	return ticking(max(d, time.Second))
}

// countdown writes d with its seconds, so that a long wait is seen to move.
func countdown(d time.Duration) string {
	s := int((d + time.Second - 1) / time.Second)
	return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
}
