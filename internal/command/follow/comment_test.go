package follow

import (
	"fmt"
	"strings"
	"testing"

	"ralph/internal/command/forge"
	"ralph/internal/journal"
	"ralph/internal/plan"
)

func TestAThreadAsksForEachThingOnce(t *testing.T) {
	var thread []forge.Comment
	for i, body := range []string{"Rename it", "And test it", "Still too long", "Thanks! 👍"} {
		thread = append(thread, forge.Comment{URL: fmt.Sprint("url#r", i+1), Body: body, Thread: 1, Path: "cart.go"})
	}
	tasks := []*journal.Task{
		{Listed: journal.Listed{Title: "Other (r22)"}},
		{Listed: journal.Listed{Title: titled("r2", "x")}},
	}
	for _, c := range []struct {
		answered string
		tasks    []*journal.Task
		want     string
	}{
		{"", tasks[:1], "r3 new 3;"},
		{"", tasks, "r2 known 2;r3 new 1;"},
		{"r2", tasks, "r3 new 1;"},
		{"r3", nil, ""},
	} {
		var got strings.Builder
		for _, r := range requestsIn(thread, map[string]bool{c.answered: true}, c.tasks) {
			known := map[bool]string{false: "new", true: "known"}[r.task != nil]
			fmt.Fprintf(&got, "%s %s %d;", r.key, known, len(r.wanted.Criteria))
		}
		if got.String() != c.want {
			t.Errorf("with %q answered and %d tasks: got %q, want %q", c.answered, len(c.tasks), &got, c.want)
		}
	}
}

func TestAnUnfinishedCITaskIsNotAddedAgain(t *testing.T) {
	task := &journal.Task{Listed: journal.Listed{Title: titled("ci-aaa", "Mend"), Status: plan.Open}}
	if got := ciKey("bbb", []*journal.Task{task}); got != "ci-aaa" {
		t.Errorf("beside an open task, the key is %q", got)
	}
	task.Status = plan.Done
	if got := ciKey("bbb", []*journal.Task{task}); got != "ci-bbb" {
		t.Errorf("after a finished task, the key is %q", got)
	}
}

func TestPleasantriesAskForNothing(t *testing.T) {
	for body, want := range map[string]bool{
		"LGTM, thanks!": false, ":+1: 🎉": false, "/retest": false, " ": false,
		"LGTM, but rename it": true, "ok?": true, "テストを追加": true, "/tmp is wrong here": true,
	} {
		if got := asks(forge.Comment{Body: body}); got != want {
			t.Errorf("asks(%q) = %v", body, got)
		}
	}
}

func TestALogIsCutToItsFailure(t *testing.T) {
	const at = "2030-01-31T07:00:00.1234567Z "
	log := strings.Repeat(at+"setting up\r\n", 5000) + at + "\x1b[31mFAIL\x1b[0m cart\r\n" +
		at + "##[error]Exit code 1.\r\n" + at + "Cleaning up\r\n"
	got := failureIn(log)
	if len(got) > maxLog || !strings.HasSuffix(got, "setting up\nFAIL cart\n##[error]Exit code 1.") {
		t.Errorf("got %d bytes, ending in %q", len(got), got[len(got)-80:])
	}
}
