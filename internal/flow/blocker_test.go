package flow

import (
	"testing"

	"ralph/internal/plan"
)

func TestBlockedTask(t *testing.T) {
	p, err := plan.New(&plan.Plan{Tasks: []plan.Task{
		{Title: "First"}, {Title: "Second"}, {ID: "US-001"}, {ID: "1.10"}, {ID: "007"}, {ID: "a: b"},
	}})
	if err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{
		"---\nstory_id: US-001\n---\n":           "US-001",
		"\ufeffStory_ID: us-001 \r\nmore\r\n":    "US-001",
		"story_id: US-001\nstory_title: First\n": "US-001",
		"story_id: \"1.10\"\n":                   "1.10",
		"story_id: 007\n":                        "007",
		"story_id: a: b\ntitle: [not yaml\n":     "a: b",
		"story_id: 2\n":                          "2",
		"story_id: 2\nstory_title: First\n":      "1",
		"story_id: 9\nstory_title: Second\n":     "2",
		"story_id: 2\nstory_title: Removed\n":    "",
		"story_id:\ntitle: Login\n":              "",
		"# Blocked\n":                            "",
	} {
		if got, ok := BlockedTask([]byte(file), p); got.ID != want || ok != (want != "") {
			t.Errorf("BlockedTask(%q) = %q, %t; want %q", file, got.ID, ok, want)
		}
	}
}
