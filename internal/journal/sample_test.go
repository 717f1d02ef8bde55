package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// sample is what version 1 wrote over several runs, the last of them killed in
// a commit hook, plus a line for each event that they lacked. Every later version
// must open it: add lines, and change none.
const sample Dir = "testdata/v1"

// additions holds a line for each event that version 2 added. The same rule holds for it.
const additions Dir = "testdata/v2"

func TestSampleFoldsToItsState(t *testing.T) {
	state, err := Read(sample)
	must(t, err)
	var got []string
	for _, p := range state.Plans {
		for _, task := range p.Tasks {
			got = append(
				got,
				fmt.Sprintf(
					"%s %s %s: %d steps, %d used, %d hints", p.ID, task.ID, task.Phase(), len(task.Steps()), task.Used,
					len(task.Guidance),
				),
			)
		}
	}
	for _, run := range state.Runs {
		got = append(got, fmt.Sprintf("run of %s: %q, landed %v", run.Plan, run.End.Reason, run.Landed))
	}
	want := []string{
		"p1 A done: 5 steps, 0 used, 1 hints",
		"p1 B done: 7 steps, 0 used, 1 hints",
		"p1 C skipped: 2 steps, 2 used, 0 hints",
		"p2 A pending: 2 steps, 0 used, 0 hints",
		"p2 B pending: 0 steps, 0 used, 0 hints",
		"p2 C pending: 0 steps, 0 used, 0 hints",
		`run of p1: "blocked", landed []`,
		`run of p1: "complete", landed [A B]`,
		`run of p2: "", landed []`,
	}
	if diff := cmp.Diff(want, got); diff != "" || !state.Checkout.Taken {
		t.Errorf("checkout taken: %t; state (-want +got):\n%s", state.Checkout.Taken, diff)
	}
}

// A field that is renamed or removed would be skipped in silence, so each line
// is also written again and must hold all that it held.
func TestSampleHasEveryEventAndLosesNoField(t *testing.T) {
	seen := map[string]bool{}
	for _, path := range []string{sample.journal(), sample.StepFile(2, activityFile), additions.journal()} {
		data, err := os.ReadFile(path)
		must(t, err)
		for line := range bytes.Lines(data) {
			var e Event
			must(t, json.Unmarshal(line, &e))
			seen[e.Type] = true
			again, err := json.Marshal(e)
			must(t, err)
			var was, is any
			must(t, json.Unmarshal(line, &was))
			must(t, json.Unmarshal(again, &is))
			if !within(was, is) {
				t.Errorf("the line\n%sis read as\n%s", line, again)
			}
		}
	}
	for kind := range decoders {
		if !seen[kind] {
			t.Errorf("add a %q event to the sample", kind)
		}
	}
}

// within reports whether the JSON value is holds all that was does.
func within(was, is any) bool {
	switch was := was.(type) {
	case map[string]any:
		fields, _ := is.(map[string]any)
		for name, value := range was {
			if !within(value, fields[name]) {
				return false
			}
		}
		return true
	case []any:
		items, _ := is.([]any)
		return slices.EqualFunc(was, items, within)
	default:
		return was == is
	}
}
