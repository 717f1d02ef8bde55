package tracker

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ralph/internal/plan"
)

const file = "prd.json"

type tester interface {
	Helper()
	Fatal(args ...any)
}

func merge(t tester, old *plan.Plan, issues ...Issue) Result {
	t.Helper()
	r, err := Merge(file, old, Batch{Tracker: "t", Name: "Shop", Branch: "work", Issues: issues})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func edit(t *testing.T, p *plan.Plan, oldNew ...string) *plan.Plan {
	t.Helper()
	edited, err := p.Reread(plan.Files{file: []byte(strings.NewReplacer(oldNew...).Replace(string(p.Files[file])))})
	if err != nil || edited == p {
		t.Fatalf("the edit changed nothing, or broke the plan: %v", err)
	}
	return edited
}

func TestTheUsersEditsStay(t *testing.T) {
	a := Issue{ID: "A", Title: "One", Description: "Old", Criteria: []string{"works"}}
	p := edit(t, merge(t, nil, a).Plan, `"One"`, `"Mine", "checks": ["make"] /* why */`, `"works"`, `"works fast"`,
		"\n  ]", ",\n    {\"id\": \"OWN\", \"title\": \"Own\"}, // last\n  ]")
	a.Description, a.Criteria = "New", []string{"works well"}
	r := merge(t, p, a, Issue{ID: "B", Title: "Two"}, Issue{ID: "OWN", Title: "Theirs"})

	got := r.Plan.Tasks[0]
	if got.Title != "Mine" || got.Description != "New" || got.Criteria[0] != "works fast" || got.Checks[0] != "make" {
		t.Errorf("got %+v", got)
	}
	if text := string(r.Plan.Files[file]); !strings.Contains(text, "/* why */") ||
		!strings.Contains(text, `"Own"}, // last`) {
		t.Errorf("comments or the user's task changed:\n%s", text)
	}
	if len(r.Notes) != 2 || !strings.Contains(r.Notes[0].Text, "acceptanceCriteria") || r.Notes[1].ID != "OWN" {
		t.Errorf("notes: %v", r.Notes)
	}
	if _, tasks := Origin(r.Plan); len(tasks) != 2 {
		t.Errorf("imported tasks: %v", tasks)
	}
	r = merge(t, edit(t, r.Plan, `"acceptanceCriteria"`, `"old"`), a)
	if got := r.Plan.Tasks[0].Criteria; !slices.Equal(got, a.Criteria) {
		t.Errorf("with the key deleted, the criteria are %q", got)
	}
}

func TestAFileKeepsItsEncoding(t *testing.T) {
	p := edit(t, merge(t, nil, Issue{ID: "A"}).Plan, "{\n  \"project", "\ufeff{\r\n  \"project", "\n", "\r\n")
	data := merge(t, p, Issue{ID: "A", Criteria: []string{"x"}}, Issue{ID: "B"}).Plan.Files[file]
	if !bytes.HasPrefix(data, []byte("\ufeff")) || bytes.Count(data, []byte("\n")) != bytes.Count(data, []byte("\r\n")) {
		t.Errorf("got %q", data)
	}
}

func TestStatusFollowsTheTracker(t *testing.T) {
	statuses := func(p *plan.Plan) (all []plan.Status) {
		for _, task := range p.Tasks {
			all = append(all, task.Status)
		}
		return all
	}
	a := Issue{ID: "A", Blockers: []Blocker{{"elsewhere", true}}}
	b := Issue{ID: "B", Blockers: []Blocker{{"A", true}}}
	p, err := merge(t, nil, b, a, Issue{ID: "C"}, Issue{ID: "D"}).Plan.Mark("D")
	if want := []plan.Status{
		plan.SetAside, plan.SetAside, plan.Open, plan.Done,
	}; err != nil ||
		!slices.Equal(statuses(p), want) {
		t.Fatalf("got %v, %v", statuses(p), err)
	}
	a.Blockers[0].Open = false
	p = merge(t, p, b, a, Issue{ID: "C", Closed: true}, Issue{ID: "D", Closed: true}).Plan
	if want := []plan.Status{plan.Open, plan.Open, plan.Cancelled, plan.Done}; !slices.Equal(statuses(p), want) {
		t.Errorf("got %v", statuses(p))
	}
}

func TestAnAddedTaskTakesNoIssuesID(t *testing.T) {
	added, err := merge(t, nil, Issue{ID: "GH-1"}).Plan.Add(plan.NewTask{Title: "Mine"})
	if err != nil {
		t.Fatal(err)
	}
	r := merge(t, added.Plan, Issue{ID: "GH-2"})
	if _, imported := Origin(r.Plan); r.Added != 1 || len(imported) != 2 || len(r.Plan.Tasks) != 3 {
		t.Errorf("got\n%s", r.Plan.Files[file])
	}
}

// Whatever an issue says, it is one task that takes every later change.
func TestAnyTextIsImportedAndUpdated(t *testing.T) {
	issue := rapid.Custom(func(t *rapid.T) Issue {
		text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("\"\\\r\n\t\x00\u2028 {}/*a"))))
		return Issue{
			ID:          "A",
			Title:       text.Draw(t, "title"),
			Description: text.Draw(t, "description"),
			Criteria: rapid.SliceOfN(text, 0, 3).
				Draw(t, "criteria"),
			Priority: float64(rapid.IntRange(0, 4).Draw(t, "priority")),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		first, second := issue.Draw(t, "first"), issue.Draw(t, "second")
		updated, fresh := merge(t, merge(t, nil, first).Plan, second), merge(t, nil, second)
		if !updated.Plan.Files.Equal(fresh.Plan.Files) || len(updated.Notes) > 0 || len(fresh.Plan.Tasks) != 1 {
			t.Fatalf("%v\n%s\nwant\n%s", updated.Notes, updated.Plan.Files[file], fresh.Plan.Files[file])
		}
	})
}

func TestCriteria(t *testing.T) {
	text := "- [x] I have searched for duplicates\n- [ ] I can pay\n- [x] Tax is\n  included\n- [ ] #12\n```\n- [ ] code\n```"
	if got, want := Criteria(text), []string{"I can pay", "Tax is included"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
