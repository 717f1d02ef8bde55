package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/view"
)

// percent is a place or a width on a chart.
type percent float64

func percentOf[N int | time.Duration](part, whole N) percent {
	return percent(100 * float64(part) / float64(whole))
}

func (p percent) String() string { return fmt.Sprintf("%.3f%%", float64(p)) }

// timeline is the steps of one run, by slot.
type timeline struct {
	Runs  []runChoice
	Ticks []tick
	Lanes []lane
}

type runChoice struct {
	Number  int
	Started string
	Picked  bool
}

type tick struct {
	X     percent
	Label string
}

// lane is a slot. It has several rows if steps ran in it side by side.
type lane struct {
	Slot int
	Rows [][]bar
}

type bar struct {
	Task     ref
	Class    string
	Tip      string
	X, Width percent
}

// placed is a step with its task.
type placed struct {
	*journal.Step
	task *journal.Task
}

// pickRun returns the index of the run with a number, counted from 1, or else
// of the newest. It is -1 if there is none.
func (s *scene) pickRun(number string) int {
	if n, err := strconv.Atoi(number); err == nil && n >= 1 && n <= len(s.Runs) {
		return n - 1
	}
	return len(s.Runs) - 1
}

// timelineTick changes whenever a running step's bar has visibly grown, so that
// the thousands of bars of a long night are not sent every second.
func (s *scene) timelineTick(run int) int64 {
	if !s.Live || run != len(s.Runs)-1 {
		return 0
	}
	elapsed := s.now.Sub(s.Runs[run].Started)
	return int64(elapsed / max(time.Second, tickInterval(elapsed)/100))
}

// during reports whether st began in the given run.
func (s *scene) during(run int, st *journal.Step) bool {
	return !st.Started.Before(s.Runs[run].Started) && (run == len(s.Runs)-1 || st.Started.Before(s.Runs[run+1].Started))
}

// runEnd returns when a run ended, or was last heard of, or now if it is live.
func (s *scene) runEnd(run int) time.Time {
	if ended := s.Runs[run].Ended; !ended.IsZero() {
		return ended
	}
	if s.Live && run == len(s.Runs)-1 {
		return s.now
	}
	end := s.Runs[run].Started
	for _, st := range s.steps {
		for _, heard := range []time.Time{st.Started, s.end(st)} {
			if heard.After(end) && (run == len(s.Runs)-1 || heard.Before(s.Runs[run+1].Started)) {
				end = heard
			}
		}
	}
	return end
}

func (s *scene) timeline(run int) *timeline {
	if run < 0 {
		return nil
	}
	m := &timeline{}
	for i, r := range s.Runs {
		m.Runs = append(m.Runs, runChoice{i + 1, r.Started.Local().Format("Jan 2, 15:04"), i == run})
	}
	start := s.Runs[run].Started
	span := max(s.runEnd(run).Sub(start), time.Millisecond)
	interval := tickInterval(span)
	if s.Live && run == len(s.Runs)-1 { // with room to grow, finished bars stay put
		span = span.Truncate(interval) + interval
	}
	for at := time.Duration(0); at < span; at += interval {
		m.Ticks = append(m.Ticks, tick{percentOf(at, span), tickLabel(at)})
	}
	slots := map[int][]placed{}
	for _, t := range s.everyTask() {
		for _, st := range t.Steps() {
			if s.during(run, st) {
				slots[st.Slot] = append(slots[st.Slot], placed{st, t})
			}
		}
	}
	for _, slot := range slices.Sorted(maps.Keys(slots)) {
		m.Lanes = append(m.Lanes, lane{slot, s.rows(slots[slot], start, span)})
	}
	return m
}

// rows puts each step of a slot in the first row that is free when it starts.
func (s *scene) rows(steps []placed, start time.Time, span time.Duration) [][]bar {
	slices.SortFunc(steps, func(a, b placed) int { return cmp.Compare(a.ID, b.ID) })
	var rows [][]bar
	var free []time.Time
	for _, st := range steps {
		row := slices.IndexFunc(free, func(at time.Time) bool { return !at.After(st.Started) })
		if row < 0 {
			row, rows, free = len(rows), append(rows, nil), append(free, time.Time{})
		}
		free[row] = s.end(st.Step)
		took, task := free[row].Sub(st.Started), refTo(st.task)
		outcome, tone := s.outcome(st.Step)
		rows[row] = append(rows[row], bar{
			Task: task, Class: stepClass(st.Step.Step) + " " + tone,
			Tip: strings.Join([]string{task.ID, view.Line(st.Step.Step.Label()), outcome, view.Duration(took)}, " · "),
			X:   percentOf(st.Started.Sub(start), span), Width: max(percentOf(took, span), 0.02),
		})
	}
	return rows
}

// stepClass sorts the steps of every flow into those that write code, run the
// checks, and read code.
func stepClass(st step.Step) string {
	switch {
	case st.Kind == step.Check:
		return "checks"
	case st.Effect == step.ReadOnly:
		return "reads"
	default:
		return "writes"
	}
}

// tickInterval returns a round time that divides span into at most eight.
func tickInterval(span time.Duration) time.Duration {
	for _, unit := range []time.Duration{time.Second, time.Minute} {
		for _, n := range []time.Duration{1, 2, 5, 10, 15, 30} {
			if span <= 8*n*unit {
				return n * unit
			}
		}
	}
	return (span / 8).Truncate(time.Hour) + time.Hour
}

// tickLabel writes a round time without the units that are zero: 30s, 2m, 1h30m.
func tickLabel(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
