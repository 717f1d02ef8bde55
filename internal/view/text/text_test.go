package text_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/view"
	"ralph/internal/view/text"
	"ralph/internal/view/viewtest"
)

func printed(h *viewtest.History, o text.Options) string {
	var out strings.Builder
	h.Play(text.New(&out, o).Event)
	return out.String()
}

func TestPrinter(t *testing.T) {
	plain := printed(viewtest.Night(1), text.Options{})
	viewtest.Golden(t, "night.txt", plain)
	if coloured := printed(viewtest.Night(1), text.Options{Color: true}); coloured == plain ||
		view.Clean(coloured) != plain {
		t.Errorf("colour should be the only difference:\n%s", coloured)
	}
}

func TestOnlyLandmarksPromiseOrLackATask(t *testing.T) {
	out := printed(viewtest.Night(3), text.Options{Landmarks: func(e journal.Event, _ *journal.State) []string {
		if _, ends := e.Data.(journal.RunEnded); ends {
			return []string{step.Complete}
		}
		return nil
	}})
	_, body, _ := strings.Cut(out, "\n\n")
	body, found := strings.CutSuffix(body, "\n"+step.Complete+"\n")
	if !found || strings.Contains(body, "<promise>") {
		t.Errorf("the landmark should be the last line, and the only promise:\n%s", out)
	}
	for line := range strings.Lines(body) {
		if !strings.HasPrefix(line, "[T") {
			t.Errorf("no task in %q", line)
		}
	}
}

func statusOf(h *viewtest.History, live bool) view.Standing {
	s := h.Standing()
	s.Live = live
	return s
}

func written(t *testing.T, write func(io.Writer, view.Standing, view.Terminal) error, s view.Standing) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, s, view.Terminal{}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestStatus(t *testing.T) {
	s := statusOf(viewtest.Night(1), false)
	viewtest.Golden(t, "status.txt", written(t, text.WriteStatus, s))
	viewtest.Golden(t, "overview.txt", written(t, text.WriteOverview, s))

	var compact, indented bytes.Buffer
	s.Run().Started, s.Run().Ended = time.Time{}, time.Unix(0, 0).UTC() // the same in every zone
	if err := text.WriteStatusJSON(&compact, s); err != nil {
		t.Fatal(err)
	}
	if err := json.Indent(&indented, compact.Bytes(), "", " "); err != nil {
		t.Fatal(err)
	}
	viewtest.Golden(t, "status.json", indented.String())
}

func TestTask(t *testing.T) {
	s := viewtest.Night(1).Standing()
	var out strings.Builder
	for _, task := range s.Plan.Tasks {
		shown := text.Task{Standing: s, Task: task, Diff: "+\tnew\x1b[2J\n"}
		if all := view.Attempts(task); len(all) > 0 {
			shown.Attempt = all[0]
		}
		if err := text.WriteTask(&out, shown, view.Terminal{Width: 80}); err != nil {
			t.Fatal(err)
		}
		out.WriteString("\n")
	}
	viewtest.Golden(t, "tasks.txt", out.String())
}

func TestOverviewNamesTheNextCommand(t *testing.T) {
	h := viewtest.Start(1, "Only task")
	expect := func(live bool, want string) {
		t.Helper()
		if got := written(t, text.WriteOverview, statusOf(h, live)); !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
	expect(true, "Next: ralph logs -f")
	expect(false, "Last run: killed")
	expect(false, "Next: ralph run")
	h.Land("T1")
	h.Add("", journal.RunEnded{Reason: journal.ReasonComplete})
	expect(false, "Next: ralph report")
}

func large(tasks, landed int) *viewtest.History {
	h := viewtest.Start(1, slices.Repeat([]string{"A task"}, tasks)...)
	for i := range landed {
		h.Land(fmt.Sprint("T", i+1))
	}
	return h
}

func TestLongStatusKeepsWhatStandsOut(t *testing.T) {
	h := large(1000, 300)
	h.Add("T700", journal.Blocked{Reason: "stuck"})
	h.Add("", journal.RunEnded{Reason: journal.ReasonBlocked})
	viewtest.Golden(t, "long.txt", written(t, text.WriteStatus, statusOf(h, false)))
}

func TestReplayTellsWhatWasPrintedLive(t *testing.T) {
	j, err := journal.Open(journal.In(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	var live, all, one strings.Builder
	j.Subscribe(text.New(&live, text.Options{}).Event)
	everything := text.NewReplay(
		j.Dir, func(journal.Event, *journal.State) bool { return true }, text.New(&all, text.Options{}).Event,
	)
	poll := func(r *text.Replay) {
		t.Helper()
		if err := r.Poll(); err != nil {
			t.Fatal(err)
		}
	}

	h := viewtest.Start(2, "first", "second")
	open := h.Begin("T2", viewtest.Implement, "thinking")
	h.Land("T1")
	h.Record(t, j)
	poll(everything)
	h.Add("T2", journal.Activity{Step: open, Text: "still thinking"})
	h.End("T2", open, 0, viewtest.Finished("", 0), nil)
	h.Record(t, j)
	poll(everything)
	if diff := cmp.Diff(live.String(), all.String()); diff != "" {
		t.Errorf("(-live +replayed):\n%s", diff)
	}

	poll(text.NewReplay(j.Dir, text.OfTask(viewtest.Plan, "T2"), text.New(&one, text.Options{OneTask: true}).Event))
	if want := "▸ implement with claude\n  │ thinking\n  │ still thinking\n· implement finished"; !strings.HasPrefix(
		one.String(), want,
	) {
		t.Errorf("the log of T2 is:\n%s", &one)
	}
}

func BenchmarkStatusJSON(b *testing.B) {
	for _, landed := range []int{0, 10_000} {
		s := statusOf(large(10_000, landed), false)
		b.Run(fmt.Sprintf("10000 tasks, %d landed", landed), func(b *testing.B) {
			for b.Loop() {
				if err := text.WriteStatusJSON(io.Discard, s); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
