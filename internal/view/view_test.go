package view_test

import (
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/view"
	"ralph/internal/view/viewtest"
)

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		"plain\nlines":                 "plain\nlines",
		"\x1b[31mred\x1b[0m":           "red",
		"a\x1b]0;title\ab":             "ab",
		"a\x1b]8;;never closed\nnext":  "a\nnext",
		"over\rwritten\r\n":            "overwritten\n",
		"\tindented\x00\x7f":           "    indented",
		"left\u202eright \u009b2J":     "leftright 2J",
		"naïve 日本語 👩\u200d💻 \xff byte": "naïve 日本語 👩\u200d💻 \uFFFD byte",
	} {
		if got := view.Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestForeignTextIsInert(t *testing.T) {
	piece := rapid.SampledFrom(
		[]string{
			"\x1b", "[", "]", "m", "\a", "\n", "\r", "\x9b", "\xc2", "é", " ", "<prom", "ise>", "<promise>", "COMPLETE",
			"</promise>",
		},
	)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		for _, line := range append(view.Words(text), view.Phrase(text)) {
			if !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) || strings.Contains(line, "<promise>") {
				t.Fatalf("%q is shown as %q", text, line)
			}
		}
	})
}

func TestFigures(t *testing.T) {
	for _, c := range [][2]string{
		{view.Duration(-time.Second), "0.0s"},
		{view.Duration(420 * time.Millisecond), "0.4s"},
		{view.Duration(970 * time.Millisecond), "1s"},
		{view.Duration(59700 * time.Millisecond), "1m00s"},
		{view.Duration(26*time.Hour + 7*time.Minute), "26h07m"},
		{view.Tokens(999), "999"},
		{view.Tokens(12_340), "12.3k"},
		{view.Tokens(999_990), "1.0M"},
		{view.Cost(agent.Usage{Input: 5}), "unknown"},
		{view.Cost(agent.Usage{CostUSD: new(0.001)}), "<$0.01"},
		{view.Cost(agent.Usage{CostUSD: new(12.5)}), "$12.50"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestRemaining(t *testing.T) {
	h := viewtest.Start(2, "a", "b", "c", "d", "e")
	expect := func(when string, want time.Duration) {
		t.Helper()
		s := h.State()
		if got, ok := view.Remaining(s.Plan(viewtest.Plan), s.LastRun(), h.Now); got != want || ok != (want > 0) {
			t.Errorf("%s: got %v, %v; want %v", when, got, ok, want)
		}
	}
	expect("before any landing", 0)
	h.Land("T1")
	expect("four tasks, so far one at a time", 512*time.Second)
	h.Add("T2", journal.TaskStarted{Slot: 2})
	expect("four tasks in two slots", 256*time.Second)
	h.Begin("T2", viewtest.Implement)
	h.Now = h.Now.Add(20 * time.Second)
	expect("one of them begun", 246*time.Second)
	h.Add("", journal.Waiting{Until: h.Now.Add(time.Hour)})
	expect("during a wait", time.Hour+246*time.Second)
	h.Add("", journal.RunEnded{})
	expect("after the run", 0)
}
