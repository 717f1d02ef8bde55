package web

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// layers returns the graph as "A | B C": the ids of each layer, top first.
func (f *fixture) layers() string {
	var words []string
	for _, m := range regexp.MustCompile(`class="layer"|data-task="(\w+)"`).FindAllStringSubmatch(f.part("graph"), -1)[1:] {
		if m[1] == "" {
			m[1] = "|"
		}
		words = append(words, m[1])
	}
	return strings.Join(words, " ")
}

func TestGraph(t *testing.T) {
	urgent, free := task("C"), task("A", []string{}...)
	urgent.Priority = -1
	for want, tasks := range map[string][]plan.Task{
		"A | B | C":     {task("A"), task("B"), task("C")},
		"C | A | B":     {task("A"), task("B"), urgent},
		"A B C":         {free, task("B"), task("C")},
		"A | B C | D":   {task("D", "b", "C", "A"), task("A"), task("B", "A"), task("C", "A", "unknown")},
		"A B | D C":     {task("A"), task("B"), task("C", "B"), task("D", "A")},
		"Y | X | After": {task("X", "Y"), task("Y", "X"), task("After", "X")},
	} {
		if got := newFixture(t, tasks...).layers(); got != want {
			t.Errorf("layers = %q, want %q", got, want)
		}
	}
}

func TestGraphOfAnIndependentRun(t *testing.T) {
	f := newFixture(t, task("A"), task("B"), task("C"))
	f.startRun()
	f.add("", journal.RunStarted{Jobs: 2, Independent: true})
	if got := f.layers(); got != "A B C" {
		t.Errorf("layers = %q", got)
	}
}

func TestPlanWithoutItsFile(t *testing.T) {
	f := newFixture(t, task("A"), task("B", "A"), task("C", "A"))
	f.startRun()
	f.file.Store(nil)
	if got := f.layers(); got != "A | B C" {
		t.Errorf("layers = %q", got)
	}
}

func TestFromNeverRunToFinished(t *testing.T) {
	f := newFixture(t, task("A"), task("B"))
	shows(t, f.part("summary"), "Shop", "not run yet", "2 pending", "ralph run")

	f.startRun()
	id := f.begin("A", 1, implement)
	f.journal.Announce("p1", "A", journal.Activity{Step: id, Kind: agent.ToolCall, Tool: "Edit", Text: "cart.go"})
	shows(t, f.part("summary"), ">live<", "1 running", "Build A", "Edit", "cart.go")
	shows(t, f.detail("A"), "Attempt 1", "running", "cart.go")

	// The agent ticks its own box, which is only a claim.
	done := task("A")
	done.Status = plan.Done
	f.setPlan(done, task("B"))
	hides(t, f.part("graph"), "node done")

	f.add("A", journal.StepFinished{ID: id, Result: said("Done.")}, journal.WorkSaved{}, journal.Landed{Commit: "c0ffee"})
	f.add("B", journal.Blocked{Reason: "no attempts left"})
	f.add("", journal.RunEnded{Reason: journal.ReasonBlocked})
	shows(t, f.part("summary"), "stopped at a blocked task", "$0.25", "1 done", "no attempts left", "ralph retry B")
	shows(t, f.get("steps/%d/activity", id).Body.String(), "Edit", "cart.go")

	// Clearing the mark and setting it again, as a change of branch does, loses no history.
	f.setPlan(task("A"), task("B"), task("C"))
	shows(t, f.part("graph"), "node pending", "node blocked", "Build C")
	f.setPlan(done, task("B"))
	shows(t, f.detail("A"), "Landed as", "c0ffee")
}

func TestAttempts(t *testing.T) {
	f := newFixture(t, task("A"))
	f.startRun()
	first := f.build("A", "cart.go", "total := 0")
	f.run("A", verify, checked("want 3, got 0"))
	f.add("A", journal.Rejected{Cause: journal.CauseCheck, Reason: "go test failed"})
	f.run("A", review, said("Round the total.\nResult: NEEDS_CHANGES"))
	f.add("A", journal.Rejected{Cause: journal.CauseReview, Reason: "review asked for changes"})
	last := f.build("A", "cart.go", "total := 3")
	f.run("A", verify, checked(""))
	f.run("A", review, said("Result: APPROVED"))
	f.add(
		"A",
		journal.Landed{
			Commit: "0123456789", Remarks: []journal.Remark{{Kind: journal.RemarkFlaky, Text: "passed on a rerun"}},
		},
	)

	shows(t, f.detail("A"), "$1.00", "0123456<", "passed on a rerun",
		"Attempt 1", "go test failed", fmt.Sprintf("steps/%d/diff", first), "exit 1", "want 3, got 0",
		"Attempt 2", "needs changes", "Round the total.",
		"Attempt 3", "passed", "approved", "Changes", fmt.Sprintf("steps/%d/diff", last))
	shows(t, f.part("graph"), "look closely", "3 attempts · $1.00")
	if html := strings.TrimSpace(f.detail("unknown")); html != "" {
		t.Errorf("an unknown task shows %s", html)
	}
}

func TestProofsAndMovedCommits(t *testing.T) {
	f := newFixture(t, task("A"), task("B"))
	f.startRun()
	approval := said("Result: APPROVED\n" + step.Done)
	approval.Criteria = []step.Criterion{{Text: "Adds up", Verdict: step.Met, Evidence: "cart.go:3"}}
	f.build("A", "cart.go", "total := 3")
	f.run("A", review, approval)
	f.add("A", journal.Landed{Commit: "aaaaaaa"})
	f.build("B", "till.go", "paid := true")
	f.add("B", journal.Landed{Commit: "bbbbbbb"}, journal.RunEnded{Reason: journal.ReasonComplete})
	done := []plan.Task{task("A"), task("B")}
	done[0].Status, done[1].Status = plan.Done, plan.Done
	f.setPlan(done...)
	shows(t, f.part("proofs"), "1 unproven", "Build B", "unproven", "Build A", "reviewed", "Adds up", "cart.go:3")
	hides(t, f.detail("A"), "promise")

	f.moved = map[string]string{"aaaaaaa": "ccccccc"}
	shows(t, f.detail("A"), "Landed as", "ccccccc")
}

func TestKilledRun(t *testing.T) {
	f := newFixture(t, task("A"))
	f.startRun()
	f.begin("A", 1, implement)
	shows(t, f.part("graph"), "node running")
	f.kill()
	shows(t, f.part("summary"), ">killed<", "1 pending")

	f.startRun()
	f.begin("A", 2, review)
	shows(t, f.detail("A"), "implement", "killed", "review", "running")
	shows(t, f.part("timeline"), "Slot 2", "A · review · running")
	hides(t, f.part("timeline"), "Slot 1")
	shows(t, f.parts(url.Values{"run": {"1"}})["timeline"].HTML, "Slot 1", "A · implement · killed")
}

func TestUsageLimit(t *testing.T) {
	f := newFixture(t, task("A"))
	f.startRun()
	f.add("", journal.Waiting{Agent: "claude", Until: time.Now().Add(150 * time.Minute), Why: "usage limit", Limit: true})
	shows(t, f.part("summary"), "Waiting 2h", "for claude", "usage limit")
}

func TestStepsSideBySideGetRowsOfTheirOwn(t *testing.T) {
	f := newFixture(t, task("A"))
	f.startRun()
	f.run("A", implement, said("Done."))
	f.begin("A", 1, review)
	f.begin("A", 1, review)
	if rows := strings.Count(f.part("timeline"), "<svg>"); rows != 2 {
		t.Errorf("%d rows, want 2", rows)
	}
}

func TestOnlyChangedPartsAreSent(t *testing.T) {
	f := newFixture(t, task("A"))
	f.startRun()
	f.add("", journal.RunEnded{Reason: journal.ReasonInterrupted})
	have := url.Values{}
	for name, p := range f.parts(nil) {
		have.Set(name, p.Stamp)
	}
	if parts := f.parts(have); len(parts) != 0 {
		t.Errorf("sent again: %v", parts)
	}
	have.Set("task", "A")
	if names := slices.Collect(maps.Keys(f.parts(have))); !slices.Equal(names, []string{"detail"}) {
		t.Errorf("picking a task sent %v", names)
	}
}

func TestHostileTextIsEscaped(t *testing.T) {
	f := hostileRun(t)
	pages := []string{f.get("steps/1/diff").Body.String(), f.get("steps/3/activity").Body.String()}
	for _, p := range f.parts(url.Values{"task": {hostile}}) {
		pages = append(pages, p.HTML)
	}
	for _, html := range pages {
		shows(t, html, "&lt;script&gt;")
		hides(t, html, "<script", "<img src=x", `"'>`, "\x1b", "\u202e")
	}
}

func TestTicks(t *testing.T) {
	for span, want := range map[time.Duration]string{
		0: "1s", 45 * time.Second: "10s", 5 * time.Minute: "1m", 70 * time.Minute: "10m", 9 * time.Hour: "2h",
	} {
		if got := tickLabel(tickInterval(span)); got != want {
			t.Errorf("a span of %v has a tick every %s, want %s", span, got, want)
		}
	}
}

func TestParseDiff(t *testing.T) {
	d := parseDiff(`diff --git a/a b/c.sql b/a b/c.sql
index 1..2 100644
--- a/a b/c.sql
+++ b/a b/c.sql
@@ -7,2 +9,2 @@ a + b
 same
--- a comment
+++ two pluses
\ No newline at end of file
diff --git a/old b/new
rename from old
rename to new
`)
	want := []diffLine{
		{"hunk", 0, "@@ -7,2 +9,2 @@ a + b"},
		{"same", 9, "same"},
		{"del", 8, "-- a comment"},
		{"add", 10, "++ two pluses"},
		{"hunk", 0, `\ No newline at end of file`},
	}
	if len(d.Files) != 2 || d.Files[0].Name != "a b/c.sql" || d.Files[1].Name != "new" || d.Cut {
		t.Fatalf("files: %+v", d)
	}
	if diff := cmp.Diff(want, d.Files[0].Lines); diff != "" {
		t.Error(diff)
	}
	long := parseDiff("diff --git a/x b/x\n@@ -0,0 +1 @@\n" + strings.Repeat("+\n", 2*maxDiffLines))
	if !long.Cut || len(long.Files[0].Lines) > maxDiffLines {
		t.Errorf("a long diff has %d lines, cut: %v", len(long.Files[0].Lines), long.Cut)
	}
}

// BenchmarkDraw draws every part of a plan of 1,000 tasks and 2,700 steps.
func BenchmarkDraw(b *testing.B) {
	f := largeRun(b)
	for b.Loop() {
		f.get("parts")
	}
}
