package report_test

import (
	"encoding/base64"
	"errors"
	"html"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"

	"ralph/internal/journal"
	"ralph/internal/suggest"
	"ralph/internal/view"
	"ralph/internal/view/report"
	"ralph/internal/view/viewtest"
)

func build(h *viewtest.History) report.Report { return report.Build(h.Standing(), h.Now) }

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func plain(write func(io.Writer, view.Terminal) error) func(io.Writer) error {
	return func(w io.Writer) error { return write(w, view.Terminal{}) }
}

func TestForms(t *testing.T) {
	r := build(viewtest.Night(1))
	viewtest.Golden(t, "short.txt", written(t, plain(r.Short)))
	viewtest.Golden(t, "night.txt", written(t, plain(r.Text)))
	viewtest.Golden(t, "night.md", written(t, r.Markdown))
}

func TestHostileTextStaysText(t *testing.T) {
	h := viewtest.Night(1)
	h.Add("T3", journal.Reopened{})
	h.Land("T3")
	h.Add("T5", journal.Notice{Text: viewtest.Hostile, Warning: true}, journal.Asked{Question: "```\n" + viewtest.Hostile})
	h.Add("T2", journal.RunEnded{Message: viewtest.Hostile})
	r := build(h)

	forge := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(renderer.WithUnsafe()))
	for form, page := range map[string]string{
		"HTML":     written(t, r.HTML),
		"Markdown": written(t, func(w io.Writer) error { return forge.Convert([]byte(written(t, r.Markdown)), w) }),
	} {
		for _, active := range []string{"<script", "<a ", "<h1>b", "\x1b", "\a"} {
			if strings.Contains(page, active) {
				t.Errorf("%s holds %q:\n%s", form, active, page)
			}
		}
		if want := "&lt;script&gt;x&lt;/script&gt; [a](//example.com) | $(id)"; !strings.Contains(page, want) {
			t.Errorf("%s lacks the title as text:\n%s", form, page)
		}
	}
}

func TestFormsFitATerminal(t *testing.T) {
	r := build(viewtest.Night(1))
	for _, write := range []func(io.Writer, view.Terminal) error{r.Short, r.Text} {
		text := written(t, func(w io.Writer) error { return write(w, view.Terminal{Width: 60, Palette: true}) })
		for line := range strings.SplitSeq(view.Clean(text), "\n") {
			if len([]rune(line)) > 60 {
				t.Errorf("%q is too wide", line)
			}
		}
	}
}

func TestPageHoldsItsScreenshots(t *testing.T) {
	dir := journal.In(t.TempDir())
	shot, fake := filepath.Join(dir.Evidence(), "cart.png"), filepath.Join(dir.Evidence(), "notes.png")
	const png = "\x89PNG\r\n\x1a\n"
	err := errors.Join(os.MkdirAll(dir.Evidence(), 0o700),
		os.WriteFile(shot, []byte(png), 0o600), os.WriteFile(fake, []byte("private"), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	h := viewtest.Start(1, "A cart")
	result := viewtest.Finished("", 0)
	result.Evidence = []string{shot, fake}
	h.End("T1", h.Begin("T1", viewtest.Implement), 0, result, nil)
	h.Add("T1", journal.Landed{})
	s := h.Standing()
	s.Dir = dir

	page := html.UnescapeString(written(t, report.Build(s, h.Now).HTML))
	image := `<img src="data:image/png;base64,` + base64.StdEncoding.EncodeToString([]byte(png))
	if !strings.Contains(page, image) || strings.Count(page, "<img") != 1 || strings.Contains(page, string(dir)) {
		t.Errorf("want one image, and no path:\n%s", page)
	}
}

func TestShortFormIsAboutTheLastRun(t *testing.T) {
	h := viewtest.Night(1)
	h.Now = h.Now.AddDate(0, 0, 1)
	h.Add("", journal.RunStarted{})
	h.Land("T5")
	h.Add("", journal.RunEnded{Reason: journal.ReasonBudget, Message: "the budget of $0.20 is spent"})
	short := written(t, plain(build(h).Short))
	for _, want := range []string{"stopped at its budget after 2m08s.\n  1 iteration, 12.3k tokens, $0.25\n", "the budget of $0.20 is spent", "T5 Send receipts", "ralph retry T3"} {
		if !strings.Contains(short, want) {
			t.Errorf("no %q in:\n%s", want, short)
		}
	}
	for _, old := range []string{"Add a cart", "guard", "restored the plan"} {
		if strings.Contains(short, old) {
			t.Errorf("%q of an earlier run is in:\n%s", old, short)
		}
	}
}

func TestReportOutlivesChangesToTheState(t *testing.T) {
	h := viewtest.Night(1)
	state := h.State()
	r := report.Build(view.Stand("", state, state.Plan(viewtest.Plan), suggest.Place{}), h.Now)
	before := written(t, r.Markdown)
	state.Apply(journal.Event{Plan: viewtest.Plan, Task: "T3", Data: journal.Skipped{}})
	if after := written(t, r.Markdown); after != before {
		t.Errorf("the report changed to:\n%s", after)
	}
}
