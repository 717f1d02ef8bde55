package fixplan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"ralph/internal/plan"
	"ralph/internal/plan/fixplan"
)

var shapes = []struct {
	text string
	want fixplan.State
}{
	{
		"\xef\xbb\xbf" + `{"spec_path": "s/", "state": "fix", "current_task": "T3", "task_range": {"from": "T1", "to": "T6"},
		"completed_tasks": ["T1"], "failed_tasks": ["T2"], "retries": {"T3": 2}, "default_agent": "claude", "no_commit": true}`,
		fixplan.State{
			Shape:       fixplan.Guide,
			Spec:        "s/",
			Step:        "fix",
			CurrentTask: "T3",
			From:        "T1",
			To:          "T6",
			Completed: []string{
				"T1",
			},
			Failed:       []string{"T2"},
			Retries:      map[string]int{"T3": 2},
			DefaultAgent: "claude",
			NoCommit:     true,
		},
	},
	{
		`{"spec_folder": "s", "task_range": {"from": null, "to_num": 999}, "tasks": [{"id": "T1", "status": "completed"}, {"id": "T2"}],
		"done": ["T1"], "state": {"step": "review", "current_task": "T2", "iteration": 1, "retry_count": 1, "error": null, "last_updated": "now"}}`,
		fixplan.State{
			Shape: fixplan.Script, Spec: "s", Step: "review", CurrentTask: "T2", Tasks: []string{"T1", "T2"},
			Completed: []string{"T1"}, Retries: map[string]int{"T2": 1}, Iteration: 1, LastUpdated: "now",
		},
	},
	{
		`{"spec": "s", "currentTaskIndex": 1, "state": "review", "tasks": [{"id": "T1", "status": "completed"}, {"id": "T2", "status": "in_review"}]}`,
		fixplan.State{
			Shape: fixplan.Legacy, Spec: "s", Step: "review", CurrentTask: "T2", Tasks: []string{"T1", "T2"},
			Completed: []string{"T1"},
		},
	},
	{
		`{"done": ["T1"], "optional": null, "state": {"step": "learner"}, "range_progress": {}, "last_updated": "now"}`,
		fixplan.State{Shape: fixplan.Successor, Step: "learner", Completed: []string{"T1"}, LastUpdated: "now"},
	},
}

func TestRead(t *testing.T) {
	for _, tt := range shapes {
		got, err := fixplan.Read([]byte(tt.text))
		if diff := cmp.Diff(tt.want, got, cmpopts.IgnoreTypes(fixplan.Extra{})); err != nil || diff != "" {
			t.Errorf("%s: error %v, difference:\n%s", tt.want.Shape, err, diff)
		}
	}
}

// What another loop left is still known after Ralph has rewritten its file.
func TestWriteKeepsWhatWasTakenUp(t *testing.T) {
	for _, tt := range shapes {
		found, _ := fixplan.Read([]byte(tt.text))
		if !slices.Equal(found.Left.Completed, tt.want.Completed) || found.Left.Task != tt.want.CurrentTask {
			t.Errorf("%s: left at %+v", tt.want.Shape, found.Left)
		}
		later := found
		later.Step, later.CurrentTask, later.Completed = "complete", "", []string{"T1", "T2"}
		got, err := fixplan.Read(fixplan.Write(later, []plan.Task{{ID: "T1"}, {ID: "T2"}}))
		if diff := cmp.Diff(found.Left, got.Left, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Errorf("%s: error %v, difference:\n%s", tt.want.Shape, err, diff)
		}
		if got.Shape != found.Shape && found.Shape != fixplan.Legacy || !slices.Equal(got.Completed, later.Completed) {
			t.Errorf("%s: written as %s, with %v done", found.Shape, got.Shape, got.Completed)
		}
	}
}

func TestReadNamesTheCure(t *testing.T) {
	for _, text := range []string{"", "{", "{}", "[]", `{"state": 3}`} {
		if _, err := fixplan.Read([]byte(text)); err == nil || !strings.Contains(err.Error(), "remove it") {
			t.Errorf("Read(%q) = %v, want an error with the cure", text, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, tt := range shapes {
		f.Add([]byte(tt.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, err := fixplan.Read(data); err == nil && (s.Shape == "" || !slices.IsSorted(s.Completed)) {
			t.Errorf("read as %+v", s)
		}
	})
}
