package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/view"
)

// Status is where a plan stands.
type Status struct {
	Plan *journal.Plan
	// Run is the plan's last run, or nil.
	Run *journal.Run
	// Live is set while a process holds the journal.
	Live bool
	// Warnings tell of work that the plan holds outside its tasks.
	Warnings []string
}

// running reports whether the plan's last run is going on.
func (s Status) running() bool { return s.Live && s.Run != nil && s.Run.Ended.IsZero() }

const (
	// maxRows is the longest table that is shown whole. A longer one keeps the
	// ends of each stretch of like tasks, stretchEnd rows each.
	maxRows    = 60
	stretchEnd = 5
	maxTitle   = 60
	maxNeeds   = 5
)

// WriteStatus writes a table of the plan's tasks, the totals, and what to run next.
func WriteStatus(w io.Writer, s Status, color bool) error {
	p, now := view.Palette(color), time.Now()
	lines := slices.Concat([]string{s.heading(p), ""}, s.table(p), []string{""}, s.lastRun(now))
	if total := view.SpendSince(s.Plan, time.Time{}); total.Steps > 0 {
		lines = append(lines, "All runs: "+total.After(view.Count(total.Steps, "step"), view.Duration(total.Time)+" of work"))
	}
	return writeLines(w, append(lines, s.next(p)...))
}

// WriteOverview writes where the plan stands in a few lines, and what to run next.
func WriteOverview(w io.Writer, s Status, color bool) error {
	p := view.Palette(color)
	lines := append([]string{s.heading(p)}, s.lastRun(time.Now())...)
	for _, t := range s.Plan.Tasks {
		if t.Phase() == journal.PhaseRunning {
			lines = append(lines, "Working on "+view.Line(t.ID)+": "+view.Clip(view.Line(t.Title), maxTitle))
		}
	}
	return writeLines(w, append(lines, s.next(p)...))
}

func writeLines(w io.Writer, lines []string) error {
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}

func (s Status) heading(p view.Palette) string {
	about := view.Line(s.Plan.Flow) + " flow"
	if s.Plan.Branch != "" {
		about += ", branch " + view.Line(s.Plan.Branch)
	}
	return fmt.Sprintf("%s: %s %s", p.Bold(view.Line(s.Plan.Path)), view.Progress(s.Plan), p.Dim("("+about+")"))
}

func (s Status) table(p view.Palette) []string {
	rows := [][]string{{"ID", "STATE", "ATTEMPTS", "TOKENS", "COST", "TITLE"}}
	add := func(tasks []*journal.Task) {
		for _, t := range tasks {
			spend, attempts := view.TaskSpend(t), "-"
			if n := t.Attempts(); n > 0 {
				attempts = strconv.Itoa(n)
			}
			rows = append(rows, []string{
				view.Clip(view.Line(t.ID), maxID), p.Phase(t.Phase(), view.State(t)),
				attempts, spend.Tokens(), spend.Cost(), view.Clip(view.Line(t.Title), maxTitle),
			})
		}
	}
	for rest := s.Plan.Tasks; len(rest) > 0; {
		phase := rest[0].Phase()
		n := slices.IndexFunc(rest, func(t *journal.Task) bool { return t.Phase() != phase })
		if n < 0 {
			n = len(rest)
		}
		if hidden := n - 2*stretchEnd; len(s.Plan.Tasks) > maxRows && hidden > 1 {
			add(rest[:stretchEnd])
			rows = append(rows, []string{p.Dim("…"), "", "", "", "", p.Dim(fmt.Sprintf("%d more %s (--json lists all)", hidden, phase))})
			add(rest[n-stretchEnd : n])
		} else {
			add(rest[:n])
		}
		rest = rest[n:]
	}
	return p.Table(rows)
}

func (s Status) lastRun(now time.Time) []string {
	r := s.Run
	if r == nil {
		return nil
	}
	figures := func(first string) string {
		return view.SpendSince(s.Plan, r.Started).After(first, view.Count(len(r.Landed), "task")+" landed")
	}
	switch {
	case s.running():
		lines := []string{figures(fmt.Sprintf("Running (pid %d) for %s", r.PID, view.Duration(now.Sub(r.Started))))}
		if left, ok := view.Remaining(s.Plan, r, now); ok {
			lines[0] += "; about " + view.Duration(left) + " left"
		}
		if r.Wait != nil && r.Wait.Until.After(now) {
			lines = append(lines, fmt.Sprintf("Waiting for %s until %s: %s", view.Line(r.Wait.Agent), view.Clock(r.Wait.Until, now), view.Line(r.Wait.Why)))
		}
		return lines
	case r.Ended.IsZero():
		return []string{figures("Last run: killed; it began at " + view.Clock(r.Started, now))}
	default:
		return append([]string{figures("Last run: " + view.Ending(r.End.Reason) + " after " + view.Duration(r.Ended.Sub(r.Started)))}, s.hindrance()...)
	}
}

// hindrance returns why the last run stopped, unless the tasks say it better
// or it no longer matters.
func (s Status) hindrance() []string {
	reason := s.Run.End.Reason
	if reason == journal.ReasonBlocked || reason == journal.ReasonQuestion || s.Plan.Unfinished() == 0 {
		return nil
	}
	lines := view.Words(s.Run.End.Message)
	for i := range lines {
		lines[i] = "  " + lines[i]
	}
	return lines
}

func (s Status) next(p view.Palette) []string {
	var lines []string
	for _, warning := range s.Warnings {
		lines = append(lines, p.Warn(view.Line(warning)))
	}
	needs := view.Needs(s.Plan)
	for _, n := range needs[:min(len(needs), maxNeeds)] {
		why := n.Why
		if n.Phase == journal.PhaseWaiting {
			why += ": " + strings.Join(n.Words, " ")
		}
		lines = append(lines, p.Phase(n.Phase, n.ID)+" "+view.Clip(why, maxToolCall))
	}
	if len(needs) > maxNeeds {
		lines = append(lines, fmt.Sprintf("%d more need you; 'ralph report' lists them.", len(needs)-maxNeeds))
	}
	var command, why string
	switch {
	case s.running():
		command, why = "ralph logs -f", "to watch, or 'ralph stop'"
	case len(needs) > 0:
		command, why = needs[0].Commands[0], "or '"+needs[0].Commands[1]+"'"
	case s.Plan.Unfinished() > 0:
		command, why = view.NextCommand(s.Plan, s.Run), view.Count(s.Plan.Unfinished(), "task")+" to do"
	case s.Run != nil && s.Run.NoCommit:
		command, why = "git status", "the last run left its work uncommitted"
	case s.Run != nil:
		command, why = "ralph report", "or 'ralph pr' to open a pull request"
	default:
		command, why = `ralph plan "..."`, "nothing is left to do in "+cmp.Or(view.Line(s.Plan.Path), "this plan")
	}
	return append(lines, "Next: "+p.Accent(command)+"  "+p.Dim("("+why+")"))
}
