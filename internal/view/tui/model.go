package tui

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"ralph/internal/journal"
	"ralph/internal/view"
)

const (
	// following is the position of a cursor that keeps up with the run.
	following = -1
	beat      = 125 * time.Millisecond
)

// model is what the user has done to the screen. Everything about the run is
// read from the journal for each frame.
type model struct {
	view.Palette
	opts    Options
	dir     journal.Dir
	journal Journal
	feed    *tail
	// closed ends the program. Program.Quit would be lost on one that has yet
	// to start, as happens when a run ends at once.
	closed <-chan struct{}

	width, height int
	// cursor is the index of the selected task, and top that of the first in view.
	cursor, top int
	// stops counts the requests to stop.
	stops int
	// log is the open log of a task, if any.
	log *taskLog
	// draft is the order being given, if any, and outcome what came of the last.
	draft   *draft
	outcome outcome
}

type tick struct{}

func nextTick() tea.Cmd { return tea.Tick(beat, func(time.Time) tea.Msg { return tick{} }) }

func (m *model) Init() tea.Cmd {
	return tea.Batch(nextTick(), func() tea.Msg {
		<-m.closed
		return tea.QuitMsg{}
	})
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tick:
		return m, nextTick()
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case polled:
		if msg.log == m.log {
			return m, m.log.poll(beat)
		}
	case outcome:
		m.outcome = msg
		if m.draft == nil && msg.draft != nil && msg.draft.order.Text != "" {
			m.draft = msg.draft
		}
	case tea.PasteMsg:
		if m.draft != nil {
			m.draft.add(msg.Content)
		}
	case tea.KeyPressMsg:
		m.outcome = outcome{}
		if m.draft != nil {
			return m, m.edit(msg)
		}
		return m, m.press(msg.String())
	}
	return m, nil
}

func (m *model) press(key string) tea.Cmd {
	switch {
	case m.log != nil && (key == "esc" || key == "enter" || key == "q" || key == "left"):
		m.log = nil
	case (key == "q" || key == "ctrl+c") && m.opts.Leave != nil:
		m.opts.Leave()
	case key == "q" || key == "ctrl+c":
		m.stops++
		m.opts.Stop()
	case slices.Contains(slices.Collect(maps.Values(keys)), key):
		m.begin(key)
	case m.log != nil:
		m.log.scroll(m.distance(key), m.inner(), m.height-logChrome)
	case key == "esc":
		m.cursor = following
	case key == "enter" || key == "right":
		return m.open()
	case m.distance(key) != 0:
		m.read(func(f frame) { m.cursor = max(0, min(f.selected+m.distance(key), len(f.plan.Tasks)-1)) })
	}
	return nil
}

// distance returns by how many lines a key moves down.
func (m *model) distance(key string) int {
	page := max(1, m.height/2)
	return map[string]int{
		"up": -1, "k": -1, "down": 1, "j": 1,
		"pgup": -page, "pgdown": page, "space": page,
		"home": -math.MaxInt32 / 2, "g": -math.MaxInt32 / 2, "end": math.MaxInt32 / 2, "G": math.MaxInt32 / 2,
	}[key]
}

func (m *model) open() (cmd tea.Cmd) {
	m.read(func(f frame) {
		if len(f.plan.Tasks) > 0 {
			m.log = newTaskLog(m.dir, f.plan.ID, f.plan.Tasks[f.selected].Key, m.opts.Options)
			cmd = m.log.poll(0)
		}
	})
	return cmd
}

// read calls fn with the run as it stands. The journal takes no event
// meanwhile, so fn only computes.
func (m *model) read(fn func(frame)) {
	m.journal.View(func(s *journal.State) {
		// Without its monotonic reading, now counts the time that the machine slept.
		fn(newFrame(m, s, time.Now().Round(0)))
	})
}

func (m *model) View() tea.View {
	var lines []string
	m.read(func(f frame) { lines = f.draw() })
	v := tea.NewView(strings.Join(lines, "\n"))
	v.AltScreen = true
	return v
}
