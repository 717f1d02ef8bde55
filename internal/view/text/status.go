package text

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/view"
)

const (
	// maxRows is the longest table that is shown whole. A longer one keeps the
	// ends of each stretch of like tasks, stretchEnd rows each.
	maxRows    = 60
	stretchEnd = 5
	// maxTitle cuts a title that is a whole paragraph.
	maxTitle = 240
	maxNeeds = 5
)

// status writes where a plan stands.
type status struct {
	view.Standing
	page view.Page
}

// WriteStatus writes a table of the plan's tasks, the totals, and what to run next.
func WriteStatus(w io.Writer, standing view.Standing, term view.Terminal) error {
	s := &status{Standing: standing, page: view.Page{Terminal: term}}
	s.heading()
	s.page.Raw("")
	s.table()
	s.page.Raw("")
	s.lastRun(time.Now())
	if total := view.SpendSince(s.Plan, time.Time{}); total.Steps > 0 {
		work := view.Duration(total.Time) + " of work"
		s.page.Item("All runs: ", "%s", total.After(view.Count(total.Steps, "step"), work))
	}
	s.next()
	return s.page.Flush(w)
}

// WriteOverview writes where the plan stands in a few lines, and what to run next.
func WriteOverview(w io.Writer, standing view.Standing, term view.Terminal) error {
	s := &status{Standing: standing, page: view.Page{Terminal: term}}
	s.heading()
	s.lastRun(time.Now())
	for _, t := range s.Plan.Tasks {
		if t.Phase() == journal.PhaseRunning {
			s.page.Item("Working on ", "%s: %s", view.Phrase(t.ID), view.Clip(view.Phrase(t.Title), maxTitle))
		}
	}
	s.next()
	return s.page.Flush(w)
}

func (s *status) heading() {
	about := view.Line(s.Plan.Flow) + " flow"
	if s.Plan.Target() != "" {
		about += ", branch " + view.Line(s.Plan.Target())
	}
	s.page.Line("%s: %s %s", s.page.Bold(view.Line(s.Plan.Path)), view.Progress(s.Plan), s.page.Dim("("+about+")"))
}

func (s *status) table() {
	rows := [][]string{{"ID", "STATE", "ATTEMPTS", "TOKENS", "COST", "TITLE"}}
	add := func(tasks []*journal.Task) {
		for _, t := range tasks {
			rows = append(rows, s.row(t))
		}
	}
	for rest := s.Plan.Tasks; len(rest) > 0; {
		state := view.State(rest[0])
		n := slices.IndexFunc(rest, func(t *journal.Task) bool { return view.State(t) != state })
		if n < 0 {
			n = len(rest)
		}
		if hidden := n - 2*stretchEnd; len(s.Plan.Tasks) > maxRows && hidden > 1 {
			add(rest[:stretchEnd])
			more := fmt.Sprintf("%d more %s (--json lists all)", hidden, state)
			rows = append(rows, []string{s.page.Dim("…"), "", "", "", "", s.page.Dim(more)})
			add(rest[n-stretchEnd : n])
		} else {
			add(rest[:n])
		}
		rest = rest[n:]
	}
	s.page.Table("", rows)
}

func (s *status) row(t *journal.Task) []string {
	spend, attempts := view.TaskSpend(t), "-"
	if n := view.Tried(t); n > 0 {
		attempts = strconv.Itoa(n)
	}
	return []string{
		view.Phrase(t.ID), s.page.Phase(t.Phase(), view.State(t)),
		attempts, spend.Tokens(), spend.Cost(), view.Clip(view.Phrase(t.Title), maxTitle),
	}
}

func (s *status) lastRun(now time.Time) {
	r, p := s.Run(), &s.page
	if r == nil {
		return
	}
	figures := func(first string) string {
		return view.SpendSince(s.Plan, r.Started).After(first, view.Count(len(r.Landed), "task")+" landed")
	}
	switch {
	case s.Live:
		line := figures(fmt.Sprintf("Running (pid %d) for %s", r.PID, view.Duration(now.Sub(r.Started))))
		if left, ok := view.Remaining(s.Plan, r, now); ok {
			line += "; about " + view.Duration(left) + " left"
		}
		p.Line("%s", line)
		for _, t := range s.Plan.Tasks {
			if awaits := view.Awaits(s.Plan, t); awaits != "" {
				p.Line("%s %s", view.Phrase(t.ID), awaits)
			}
		}
		if w := r.Wait; w != nil && w.Until.After(now) {
			p.Line("Waiting for %s until %s: %s", view.Line(w.Agent), view.Clock(w.Until, now), view.Phrase(w.Why))
		}
	case s.Killed():
		p.Item("Last run: ", "%s", figures("killed; it began at "+view.Clock(r.Started, now)))
	default:
		p.Item("Last run: ", "%s", figures(s.Ending()+" after "+view.Duration(r.Ended.Sub(r.Started))))
		if !s.StoppedForTask() && s.WorkLeft() { // else the tasks say it better
			for _, line := range s.Hindrance() {
				p.Item("  ", "%s", line)
			}
		}
	}
}

func (s *status) next() {
	p := &s.page
	for _, line := range slices.Concat(warnings(s.Standing), view.NameOmissions(s.Omissions())) {
		p.Line("%s", p.Warn(view.Line(line)))
	}
	var unproven []string
	for _, t := range s.Plan.Tasks {
		if t.Landing != nil && s.Proof(t, *t.Landing).Unproven() {
			unproven = append(unproven, view.Phrase(t.ID))
		}
	}
	if unproven != nil {
		p.Line("%s", p.Warn("Landed, but unproven: "+view.Names(unproven)+"."))
	}
	needs := s.Needs()
	for _, n := range needs[:min(len(needs), maxNeeds)] {
		why := n.Why
		if n.Phase == journal.PhaseWaiting {
			why += ": " + strings.Join(n.Words, " ")
		}
		p.Line("%s %s", p.Phase(n.Phase, n.ID), view.Clip(why, maxTitle))
	}
	if len(needs) > maxNeeds {
		p.Line("%d more need you; '%s' lists them.", len(needs)-maxNeeds, s.Commands.Plan("report"))
	}
	advice := s.Next()
	if len(needs) > 0 && !s.Live {
		advice = view.Advice{Command: needs[0].Commands[0], Note: "or '" + needs[0].Commands[1] + "'"}
	}
	p.Advise("Next: ", advice)
}

// warnings tell of work that the plan holds outside its tasks.
func warnings(s view.Standing) []string {
	if s.Wording == nil {
		return nil
	}
	var all []string
	for _, problem := range s.Wording.Omissions("") {
		all = append(all, problem.String())
	}
	return all
}
