package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/view"
	"ralph/internal/view/text"
	"ralph/internal/view/viewtest"
)

// busy returns a run with three jobs, caught in the middle of a usage limit.
func busy() *viewtest.History {
	h := viewtest.Start(
		3, "Add a cart", "Apply discounts", viewtest.Hostile, "Choose a currency", "領収書を送る", "Export orders",
		"Refund an order",
	)
	h.Land("T1")
	h.Add("T4", journal.Blocked{Reason: `check "unit" exited 1`})
	h.Attempt("T2", 1)
	h.Add("T2", journal.Rejected{Cause: journal.CauseReview, Reason: "review asked for changes"})
	h.Begin("T2", viewtest.Implement, "$ go test ./price/...")
	h.Attempt("T3", 1)
	h.Begin("T3", step.Step{Kind: step.Agent, Name: step.Review, Role: "Code Reviewer"}, viewtest.Hostile)
	h.Attempt("T5", 1)
	h.Add("T5", journal.Waiting{Agent: "claude", Until: h.Now.Add(90 * time.Minute), Why: "usage limit"})
	h.Now = h.Now.Add(75 * time.Second)
	return h
}

// drawer returns a function that draws a history on a screen of some size.
func drawer(h *viewtest.History, color bool) func(width, height int) []string {
	feed := newTail(feedLines)
	printer := text.New(feed, text.Options{Color: color})
	state := h.Play(func(e journal.Event, s *journal.State) {
		if inFeed(e, s) {
			printer.Event(e, s)
		}
	})
	return func(width, height int) []string {
		m := &model{Palette: view.Palette(color), feed: feed, cursor: following, width: width, height: height}
		return newFrame(m, state, h.Now).draw()
	}
}

func TestBoard(t *testing.T) {
	lines := drawer(busy(), false)(80, 24)
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	viewtest.Golden(t, "board.txt", strings.Join(lines, "\n")+"\n")
}

func TestBoardFitsAnyScreen(t *testing.T) {
	for _, h := range []*viewtest.History{busy(), viewtest.Night(1), viewtest.Start(40)} {
		draw := drawer(h, true)
		for _, width := range []int{3, 10, 40, 65, 80, 300} {
			for _, height := range []int{1, 2, 7, 9, 24, 100} {
				lines := draw(width, height)
				tooWide := func(line string) bool { return ansi.StringWidth(line) > width || strings.Contains(line, "\n") }
				if len(lines) != height || slices.ContainsFunc(lines, tooWide) {
					t.Errorf("at %dx%d:\n%s", width, height, strings.Join(lines, "\n"))
				}
			}
		}
	}
}

func open(t *testing.T) *journal.Journal {
	t.Helper()
	j, err := journal.Open(journal.In(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { j.Close() })
	return j
}

func TestKeys(t *testing.T) {
	j, h := open(t), viewtest.Start(1, slices.Repeat([]string{"A task"}, 1000)...)
	h.Attempt("T500", 1)
	var said []string
	for i := range 100 {
		said = append(said, fmt.Sprintf("thought %d.", i))
	}
	h.Begin("T500", viewtest.Implement, said...)
	h.Record(t, j)
	stops := 0
	m := &model{dir: j.Dir, journal: j, feed: newTail(1), cursor: following, opts: Options{Stop: func() { stops++ }}}
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})

	for _, c := range []struct {
		key, want string
		stops     int
	}{
		{"down", "❯ · T501", 0},
		{"end", "❯ · T1000", 0},
		{"down", "-1000 of 1000", 0},
		{"enter", "Nothing has been run", 0},
		{"esc", "❯ · T1000", 0},
		{"home", "❯ · T1 ", 0},
		{"esc", "T500", 0},
		{"enter", "thought 99.", 0},
		{"up", "1 line below", 0},
		{"home", "● T500: A task", 0},
		{"end", "thought 99.", 0},
		{"q", "Tasks ─", 0},
		{"q", "Stopping when the current step ends", 1},
		{"ctrl+c", "Stopping now", 2},
	} {
		if cmd := m.press(c.key); cmd != nil {
			m.Update(cmd())
		}
		if screen := m.View().Content; !strings.Contains(screen, c.want) || stops != c.stops {
			t.Fatalf("after %s, want %q and %d stops; got %d and:\n%s", c.key, c.want, c.stops, stops, screen)
		}
	}
}

func TestOrders(t *testing.T) {
	j, h := open(t), viewtest.Start(1, "Landed", "Asking", "Blocked")
	h.Land("T1")
	h.Add("T2", journal.Asked{Question: "Euros or dollars?"})
	h.Add("T3", journal.Blocked{Reason: "stuck"})
	h.Record(t, j)
	var sent string
	m := &model{
		dir:     j.Dir,
		journal: j,
		feed:    newTail(1),
		opts: Options{Send: func(_ context.Context, o view.Order) (string, error) {
			if o.Text == "no" {
				return "", errors.New("that is refused")
			}
			sent = strings.Join([]string{o.Plan, o.Verb, o.ID, o.Text}, "|")
			return "It is done.", nil
		}},
	}
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})

	for _, c := range []struct{ typed, shows, sent string }{
		{"a", "v revise  u undo  t tell  esc follow  q stop", ""},
		{"u", "Undo T1?", ""},
		{"\r", "u undo", ""},
		{"uy", "It is done.", "prd.json|undo|T1|"},
		{"v\r", "revise needs some text", ""},
		{"quit\r", "It is done.", "prd.json|revise|T1|quit"},
		{"ja", "Euros or dollars?", ""},
		{"no\r", "that is refused", ""},
		{"w é\r", "It is done.", "prd.json|answer|T2|now é"},
		{"jr\r", "It is done.", "prd.json|retry|T3|"},
		{"sy", "It is done.", "prd.json|skip|T3|"},
		{"t" + strings.Repeat("long ", 30) + "end", "long end█", ""},
	} {
		sent = ""
		for _, r := range c.typed {
			key := tea.KeyPressMsg{Code: r, Text: strings.Trim(string(r), "\r")}
			if _, cmd := m.Update(key); cmd != nil {
				m.Update(cmd())
			}
		}
		if screen := m.View().Content; !strings.Contains(screen, c.shows) || sent != c.sent {
			t.Fatalf("after %q, want %q shown and %q sent; sent %q, and shown:\n%s", c.typed, c.shows, c.sent, sent, screen)
		}
	}
}

func TestFrozenTerminalHoldsNothingUp(t *testing.T) {
	j := open(t)
	terminal, out := io.Pipe()
	s := New(
		j.Dir,
		j,
		Options{Out: out, Options: text.Options{Landmarks: func(e journal.Event, _ *journal.State) []string {
			return []string{"landmark of " + e.Type}
		}}},
	)
	j.Subscribe(s.Event)
	h := viewtest.Start(1, "A task")
	h.Begin("T1", viewtest.Implement, strings.Repeat("a line\n", 10*feedLines))
	h.Add("", journal.RunEnded{})
	h.Record(t, j) // returns, though nobody has read a byte
	if first, end := s.feed.span(); end-first != feedLines {
		t.Errorf("the screen keeps %d lines, want %d", end-first, feedLines)
	}

	go func() {
		s.Close()
		out.Close()
	}()
	shown, err := io.ReadAll(terminal)
	if err != nil || !strings.Contains(string(shown), "Plan:   prd.json") ||
		!strings.HasSuffix(string(shown), "landmark of run_ended\n") {
		t.Errorf("the terminal got %q, %v", shown, err)
	}
}

func BenchmarkFrame(b *testing.B) {
	h := viewtest.Start(3, slices.Repeat([]string{"A task"}, 1000)...)
	for i := range 900 {
		h.Land(fmt.Sprint("T", i+1))
	}
	draw := drawer(h, true)
	for b.Loop() {
		draw(80, 24)
	}
}
