package plan_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ralph/internal/file/textfile"
	"ralph/internal/plan"
)

// addAndCompare adds a task and holds the result to what every format promises.
func addAndCompare(t tester, p *plan.Plan, task plan.NewTask) plan.Addition {
	t.Helper()
	added, err := p.Add(task)
	if err != nil {
		t.Fatalf("%v", err)
	}
	files := maps.Clone(p.Files)
	maps.Copy(files, added.Changed)
	fresh, err := p.Source.Read(files)
	if err != nil {
		t.Fatalf("read after adding: %v", err)
	}
	got, _ := fresh.Lookup(added.Task.ID)
	equal(t, got, added.Task)
	equal(t, got.Title+" "+string(got.Status), task.Title+" open")
	equal(t, len(fresh.Tasks), len(p.Tasks)+1)
	for _, criterion := range task.Criteria {
		if !slices.Contains(got.Criteria, criterion) {
			t.Fatalf("the criteria are %q, without %q", got.Criteria, criterion)
		}
	}
	for _, old := range p.Tasks {
		now, _ := fresh.Task(old.Key)
		equal(t, []any{now.Title, now.Status, now.Body}, []any{old.Title, old.Status, old.Body})
	}
	if first, ok := p.Lookup(task.After); ok && first.Status == plan.Open {
		order := strings.Fields(keys(fresh.Order()))
		equal(t, slices.Index(order, first.Key) < slices.Index(order, got.Key), true)
	}
	return added
}

var addTests = []struct{ name, file, text, after, want string }{
	{
		"spread JSON",
		"p.json",
		"{\n  \"userStories\": [\n    {\n      \"id\": \"US-009\",\n      \"title\": \"a\",\n      \"acceptanceCriteria\": [\n        \"b\"\n      ],\n      \"priority\": 3,\n      \"passes\": true,\n      \"notes\": \"n\"\n    }\n  ]\n}\n",
		"",
		"+,\n    {\n      \"id\": \"US-010\",\n      \"title\": \"New\",\n      \"acceptanceCriteria\": [\n        \"c\",\n        \"d\"\n      ],\n      \"priority\": 4,\n      \"passes\": false,\n      \"notes\": \"\"\n    }",
	},
	{
		"formatted JSON",
		"p.json",
		"[\n\t{\n\t\t\"id\": 1,\n\t\t\"name\": \"a\",\n\t\t\"steps\": [\"b\"],\n\t\t\"deps\": [],\n\t\t\"status\": \"todo\"\n\t}\n]",
		"1",
		"+,\n\t{\n\t\t\"id\": 2,\n\t\t\"name\": \"New\",\n\t\t\"steps\": [\"c\", \"d\"],\n\t\t\"deps\": [1],\n\t\t\"status\": \"todo\"\n\t}",
	},
	{
		"JSON too long for a line",
		"p.json",
		"[\n  { \"id\": \"FEATURE-1\", \"title\": \"a\", \"passes\": true }\n]",
		"",
		"+,\n  {\n    \"id\": \"FEATURE-2\",\n    \"title\": \"New\",\n    \"passes\": false,\n    \"acceptanceCriteria\": [\"c\", \"d\"]\n  }",
	},
	{
		"compact JSON",
		"p.json",
		`[{"description":"a","done":1}]`,
		"",
		`[{"description":"a","done":1},{"description":"New","done":0,"acceptanceCriteria":["c","d"]}]`,
	},
	{
		"JSON map", "p.json", `{"tasks": {"A1": {"title": "a"}}}`, "",
		`{"tasks": {"A1": {"title": "a"}, "A2": {"title": "New", "acceptanceCriteria": ["c", "d"]}}}`,
	},
	{
		"JSON comment", "p.json", "[\n {\"title\": \"a\"} // why\n]", "",
		"[\n {\"title\": \"a\"}, // why\n {\"title\": \"New\", \"acceptanceCriteria\": [\"c\", \"d\"]}\n]",
	},
	{
		"empty JSON",
		"p.json",
		"{\n  \"tasks\": []\n}",
		"",
		"{\n  \"tasks\": [\n    {\n      \"id\": \"US-001\",\n      \"title\": \"New\",\n      \"acceptanceCriteria\": [\"c\", \"d\"],\n      \"passes\": false\n    }\n  ]\n}",
	},
	{
		"Task Master",
		"p.json",
		`{"master": {"tasks": [{"id": 1, "title": "a", "details": "b", "testStrategy": "t", "status": "done", "subtasks": []}]}}`,
		"",
		`+, {"id": 2, "title": "New", "details": "", "testStrategy": "c\nd", "status": "pending", "subtasks": []}`,
	},
	{
		"boxes",
		"p.md",
		"* [x] a\n\n* [ ] b\n\n## Later\n* [ ] e\n",
		"",
		"* [x] a\n\n* [ ] b\n\n* [ ] New\n  * c\n  * d\n\n## Later\n* [ ] e\n",
	},
	{
		"spec-kit", "p.md", "- [ ] T001 a\n- [ ] T002 [P] b", "T001",
		"- [ ] T001 a\n- [ ] T003 New\n  - c\n  - d\n- [ ] T002 [P] b",
	},
	{
		"after a parent", "p.md", "- [x] 1. a\n  - [x] 1.1 b\n", "",
		"- [x] 1. a\n  - [x] 1.1 b\n- [ ] 2. New\n  - c\n  - d\n",
	},
	{
		"into a parent", "p.md", "- [x] 1. a\n  - [x] 1.1 b\n", "1.1",
		"- [ ] 1. a\n  - [x] 1.1 b\n  - [ ] 1.2 New\n    - c\n    - d\n",
	},
	{
		"sections", "p.md", "### ✅ **Task 1:** a\n\n- [x] b\n\n## Notes\n", "",
		"### ✅ **Task 1:** a\n\n- [x] b\n\n### Task 2: New\n\n- [ ] c\n- [ ] d\n\n## Notes\n",
	},
	{
		"declared sections", "p.md", "## US-01 a\nDepends on: none\n", "US-01",
		"## US-01 a\nDepends on: none\n\n## US-02 New\nDepends on: US-01\n\n- [ ] c\n- [ ] d\n",
	},
	{
		"YAML",
		"p.yaml",
		"tasks:\n  - title: a\n    completed: true\n# end\n",
		"",
		"tasks:\n  - title: a\n    completed: true\n  - title: New\n    acceptance_criteria:\n      - c\n      - d\n    completed: false\n# end\n",
	},
	{
		"empty YAML", "p.yaml", "tasks: []\n", "",
		"tasks:\n  - title: New\n    acceptance_criteria:\n      - c\n      - d\n    completed: false\n",
	},
	{
		"sprint", "p.yaml", "development_status:\n  epic-1: done\n  1-1-a: done\n  epic-1-retrospective: optional\n", "",
		"1-2-new.md: # Story 1.2: New\n\nStatus: ready-for-dev\n\n## Acceptance Criteria\n\n- [ ] c\n- [ ] d\n",
	},
	{
		"blocks",
		gsdFile,
		"<task type=\"auto\">\n  <name>Task 1: a</name>\n</task>\n",
		"",
		"+\n<task type=\"auto\">\n  <name>Task 2: New</name>\n  <action>New</action>\n  <done>\n    - c\n    - d\n  </done>\n</task>\n",
	},
	{
		"task folder",
		taskFile,
		"---\nid: TASK-001\ndependencies: []\n---\n",
		"TASK-001",
		"s/tasks/TASK-002.md: ---\nid: TASK-002\ntitle: New\nstatus: pending\ndependencies: [TASK-001]\n---\n\n# TASK-002: New\n\n## Acceptance Criteria\n\n- [ ] c\n- [ ] d\n",
	},
	{"spec folder", doneFile, "\n", "", "s/0003-new.md: # New\n\n## Acceptance Criteria\n\n- [ ] c\n- [ ] d\n"},
	{
		"backlog",
		backlogFile,
		"---\nid: task-1\n---\n",
		"task-1",
		"b/tasks/task-2 - new.md: ---\nid: task-2\ntitle: New\nstatus: Ready\nassignee: []\nlabels: []\ndependencies:\n  - task-1\n---\n\n" +
			"## Acceptance Criteria\n\n<!-- AC:BEGIN -->\n\n- [ ] #1 c\n- [ ] #2 d\n\n<!-- AC:END -->\n",
	},
}

// A want is the whole file, "+" and what is put into it, or a new file's name and text.
func TestAdd(t *testing.T) {
	for _, tt := range addTests {
		t.Run(tt.name, func(t *testing.T) {
			p := mustRead(t, tt.file, tt.text)
			changed := addAndCompare(t, p, plan.NewTask{Title: "New", Criteria: []string{"c", "d"}, After: tt.after}).Changed
			got := string(changed[tt.file])
			if name, text, _ := strings.Cut(tt.want, ": "); strings.HasSuffix(name, ".md") {
				equal(t, string(changed[name]), text)
			} else if text, inserted := strings.CutPrefix(tt.want, "+"); inserted {
				equal(t, strings.Replace(got, text, "", 1), tt.text)
			} else {
				equal(t, got, tt.want)
			}
		})
	}
}

// Any run of additions, marks and reopenings leaves each task as it was last told to be.
func TestAddMarkAndReopen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.SampledFrom(addTests).Draw(t, "plan")
		newline := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")
		bom := rapid.SampledFrom([]string{"", "\xef\xbb\xbf", "\xff\xfe"}).Draw(t, "bom")
		p := mustRead(
			t, start.file, string(textfile.EncodeLike([]byte(bom), []byte(strings.ReplaceAll(start.text, "\n", newline)))),
		)
		words := rapid.StringMatching(`W[!-~é日😀]{0,8}( [a-z<>&"':#]{1,5})?z`)
		for n := range rapid.IntRange(1, 4).Draw(t, "additions") {
			task := plan.NewTask{
				Title:    words.Draw(t, "title") + strings.Repeat("s", n),
				Criteria: rapid.SliceOfN(words, 0, 2).Draw(t, "criteria"),
			}
			if len(p.Tasks) > 0 && rapid.Bool().Draw(t, "follows") {
				task.After = p.Tasks[rapid.IntRange(0, len(p.Tasks)-1).Draw(t, "after")].ID
			}
			added := addAndCompare(t, p, task)
			if p = added.Plan; rapid.Bool().Draw(t, "done") {
				p = markAndCompare(t, p, added.Task.Key)
			}
		}
	})
}

func TestAddRefuses(t *testing.T) {
	for _, tt := range []struct {
		text string
		task plan.NewTask
		want string
	}{
		{"- [ ] a", plan.NewTask{Title: " \n"}, "the title has 0 characters"},
		{"- [ ] a", plan.NewTask{Title: strings.Repeat("é", plan.MaxTitle+1)}, "has 501 characters"},
		{"- [ ] a", plan.NewTask{Title: "b", Criteria: make([]string, plan.MaxCriteria+1)}, "more than 100 criteria"},
		{"- [ ] a", plan.NewTask{Title: "b", After: "9"}, `no task "9"`},
		{"- [ ] a", plan.NewTask{Title: "a"}, "task 1 has that title"},
		{"- [ ] a", plan.NewTask{Title: "b", Criteria: []string{"[x] c"}}, "would not read as just that task"},
		{"- [ ] a\n- [ ] b\n- [ ] c (depends on 2)", plan.NewTask{Title: "d", After: "1"}, "would not read as just that task"},
		{"## Later\n- [ ] a", plan.NewTask{Title: "b"}, "all its tasks are set aside"},
	} {
		if _, err := mustRead(t, "p.md", tt.text).Add(tt.task); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%.20q: error %v, want %q", tt.task.Title, err, tt.want)
		}
	}
}
