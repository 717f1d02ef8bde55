package team

import (
	"testing"

	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
)

func TestSubject(t *testing.T) {
	const fromTitle = "feat: add a list"
	tests := []struct{ name, title, proposed, want string }{
		{"the agent's", "Add a list", "fix: sort the list", "fix: sort the list"},
		{"a word like an id", "Add a list", "feat: read UTF-8", "feat: read UTF-8"},
		{"none proposed", "Add a list", "", fromTitle},
		{"another type", "Add a list", "chore: add it", fromTitle},
		{"a scope", "Add a list", "feat(api): add it", fromTitle},
		{"its id", "Add a list", "feat: [us-011] add it", fromTitle},
		{"another story's id", "Add a list", "feat: build on US-010", fromTitle},
		{"a story's number", "Add a list", "feat: finish story 11", fromTitle},
		{"a body", "Add a list", "feat: add it\n\nBecause.", fromTitle},
		{"a co-author", "Add a list", "feat: add it\n\nCo-authored-by: A <a@example.com>", fromTitle},
		{"an id in the title", "US-011 - Add a list.", "", fromTitle},
		{"an acronym", "API for lists", "", "feat: API for lists"},
		{"an accent", "Écrire la liste", "", "feat: écrire la liste"},
		{"a typed title", "Fix(ui): Sort the list", "", "fix: sort the list"},
		{"only an id", "US-011", "", "feat: implement the story"},
	}
	for _, tt := range tests {
		p, err := plan.New(&plan.Plan{Tasks: []plan.Task{{ID: "US-011", Title: tt.title}, {ID: "US-010"}}})
		if err != nil {
			t.Fatal(err)
		}
		turn := flow.Turn{Plan: p, Task: p.Tasks[0], History: &journal.Task{Work: step.Work{Message: tt.proposed}}}
		if got := land(turn).(flow.Land).Subject; got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}
