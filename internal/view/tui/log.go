package tui

import (
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ralph/internal/journal"
	"ralph/internal/view"
	"ralph/internal/view/text"
)

const logLines = 5000

// taskLog is the history of one task. It is read from disk while it is open,
// so a long run keeps no logs in memory.
type taskLog struct {
	key    string
	lines  *tail
	replay *text.Replay
	// end is the number of the line after the last in view, or following.
	end int
}

// polled says that a log has read what there was.
type polled struct{ log *taskLog }

func newTaskLog(dir journal.Dir, plan, key string, o text.Options) *taskLog {
	l := &taskLog{key: key, lines: newTail(logLines), end: following}
	o.OneTask = true
	l.replay = text.NewReplay(dir, text.OfTask(plan, key), text.New(l.lines, o).Event)
	return l
}

func (l *taskLog) poll(delay time.Duration) tea.Cmd {
	return tea.Tick(delay, func(time.Time) tea.Msg {
		if err := l.replay.Poll(); err != nil {
			fmt.Fprintln(l.lines, view.Line(err.Error()))
			return nil
		}
		return polled{l}
	})
}

// scroll moves a view of the given size down by n lines. At the bottom it
// follows what is added.
func (l *taskLog) scroll(n, width, height int) {
	first, end := l.lines.span()
	if l.end == following {
		l.end = end
	}
	// The view ends no higher than where the oldest lines fill it.
	highest := first
	for _, line := range l.lines.before(min(first+height, end), min(height, end-first)) {
		if height -= len(wrap(line, width)); height < 0 && highest > first {
			break
		}
		highest++
	}
	if l.end = max(l.end+n, highest); l.end >= end {
		l.end = following
	}
}

// rows returns what is in view.
func (l *taskLog) rows(width, height int) []string {
	end := l.end
	if end == following {
		_, end = l.lines.span()
	}
	var rows []string
	for _, line := range l.lines.before(end, height) {
		rows = append(rows, wrap(line, width)...)
	}
	return rows[max(0, len(rows)-height):]
}

// wrap breaks a line into rows. The later ones are indented, so that no part
// of an agent's words stands where Ralph's marks do.
func wrap(line string, width int) []string {
	const indent = "    "
	if ansi.StringWidth(line) <= width {
		return []string{line}
	}
	return strings.Split(strings.ReplaceAll(ansi.Wrap(line, max(1, width-len(indent)), ""), "\n", "\n"+indent), "\n")
}
