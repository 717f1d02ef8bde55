package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ralph/internal/file/textfile"
	"ralph/internal/plan"
	"ralph/internal/plan/checklist"
	"ralph/internal/plan/jsonplan"
	"ralph/internal/plan/specfolder"
	"ralph/internal/plan/taskfolder"
)

const (
	taskFile = "s/tasks/TASK-1.md"
	doneFile = "s/done.md"
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// read reads text as the format that the file's name stands for.
func read(file, text string) (*plan.Plan, error) {
	files := plan.Files{file: []byte(text)}
	switch file {
	case taskFile:
		return taskfolder.Folder{Path: "s", Tasks: "s/tasks"}.Read(files)
	case doneFile:
		return specfolder.Folder{Path: "s", Done: doneFile}.Read(files.With("s/0001-a.md", []byte("# A\n")).With("s/0002-b c.md", []byte("b")))
	case "p.md":
		return checklist.Read(file, files)
	}
	return jsonplan.Read(file, files)
}

func mustRead(t tester, file, text string) *plan.Plan {
	t.Helper()
	p, err := read(file, text)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return p
}

func equal[T any](t tester, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

// outline gives each task's id, title, status, criteria and dependencies in the order of work.
func outline(p *plan.Plan) string {
	var lines []string
	for _, t := range p.Order() {
		line := fmt.Sprintf("%s %s %s", t.ID, t.Title, t.Status)
		if len(t.Criteria) > 0 {
			line += " (" + strings.Join(t.Criteria, "|") + ")"
		}
		if len(t.DependsOn) > 0 {
			line += " <" + strings.Join(t.DependsOn, "|")
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

var readTests = []struct{ name, file, text, want string }{
	{"textbook", "p.json", `{"userStories": [{"id": "B", "title": "b", "priority": 2, "passes": false},
		{"id": "A", "title": "a", "acceptanceCriteria": ["c"], "priority": 1, "passes": true}]}`, "A a done (c); B b open"},
	{"bare array", "p.json", `[{"category": "x", "description": "a\nmore", "steps": [{"step": "s"}], "passes": false}]`, "1 a open (s)"},
	{"other spellings", "p.json", `{"Stories": [{"ID": 7, "Name": "a", "acceptance_criteria": "c", "Depends On": "8, 9", "is_done": "yes"}]}`, "7 a done (c) <8|9"},
	{"any list name", "p.json", `{"tags": ["x"], "chores": [{"title": "a", "done": false}]}`, "1 a open"},
	{"wrapped", "p.json", `{"prd": {"name": "n", "status": "draft", "tasks": [{"title": "a"}]}}`, "1 a open"},
	{"milestones are not tasks", "p.json", `{"milestones": [{"name": "m", "status": "done"}], "items": [], "tasks": [{"name": "a"}]}`, "1 a open"},
	{"phases in turn", "p.json", `{"phases": [{"status": "done", "tasks": [{"name": "a", "priority": "low"}]}, {"name": "p", "tasks": []},
		{"tasks": [{"name": "b", "priority": "high"}]}]}`, "1 a open; 2 b open"},
	{"epics", "p.json", `{"epics": [{"title": "e", "stories": [{"title": "a", "passes": true, "tasks": [{"title": "s"}]}]}]}`, "1 a done (s)"},
	{"map of maps", "p.json", `{"features": {"core": {"A": {"title": "a", "status": "Done"}}, "ui": [{"title": "b"}]}}`, "A a done; 2 b open"},
	{"map at the top", "p.json", `{"A": {"title": "a", "passes": false}}`, "A a open"},
	{"priorities", "p.json", `[{"id": "a"}, {"id": "b", "priority": "Should"}, {"id": "c", "priority": 1.5}, {"id": "d", "priority": "P0-Critical"}]`, "d d open; c c open; b b open; a a open"},
	{"marks", "p.json", `[{"id": "a", "passes": "cancelled"}, {"id": "b", "passes": true, "status": "todo"}, {"id": "c", "passes": false, "status": "done"},
		{"id": "d", "passes": false, "status": "superseded"}, {"id": "e", "status": "not done"}]`, "a a cancelled; b b done; c c open; d d cancelled; e e open"},
	{"comments", "p.json", "/* [ */ [{\"title\": \"a // b\",},] // end", "1 a // b open"},
	{"empty list", "p.json", `{"userStories": [], "milestones": [{"name": "m", "status": "open"}]}`, ""},

	{
		"boxes", "p.md", "# T\n- [x] S3 upload\n* [ ] b\n  wrapped\n  - c\n\t+ [ ] d\n1. [ ] e\n- [-] f\n- [x](link)\n~~~\n- [ ] g\n~~~\n<!--\n- [ ] h\n-->\n",
		"1 S3 upload done; 2 b wrapped open (c); 3 d open; 4 e open",
	},
	{"mistyped boxes", "p.md", "- [] a\n-[ ] b\n- [\u00a0] c\n\u00a0-\u00a0[  ] d\n1.[x ] e\n- []int\n", "1 a open; 2 b open; 3 c open; 4 d open; 5 e done"},
	{"empty array", "p.md", "## Task 1: a\n- [x] b\n  - [] when there are no rows\n## Task 2: c\n- [] If asked, d\n", "1 a done (b); 2 c open (If asked, d)"},
	{"spec-kit", "p.md", "- [P] legend\n- [ ] T001 [P] a\n- [ ] T002 b (depends on T001)\n", "T001 a open; T002 b (depends on T001) open <T001"},
	{"kiro", "p.md", "- [x] 1. a\n  - [ ]* 1.1 b\n", "1 a done; 1.1 b open"},
	{
		"sections", "p.md", "### US-001: a\n- [x] c\n#### Tests\n- [ ] d\n### ✅ **US-002** - b\n**Depends on:** US-001, react 18\n- [x] e\n### FR-1 rule\n## Later\n- [ ] f\n",
		"US-001 a open (c|d); US-002 b done (e) <US-001",
	},
	{"nested sections", "p.md", "## Task 1: group\n### task 1.1: a\n- [ ] c\n## Task 2: b\nStatus: Done\n", "1.1 a open (c); 2 b done"},
	{"ticket in the title", "p.md", "# APP-12: feature\n- [ ] a\n- [ ] b\n## ADR-1: why\n", "1 a open; 2 b open"},

	{
		"front matter", taskFile, "\n---\nID: T9\ntitle: Fix: it\nStatus: \"Reviewed\"\ndependencies:\n\t- A\n\t- B\n---\n- [ ] x\n## Acceptance Criteria\n- [ ] c\n## Definition of Done\n- [ ] d\n",
		"T9 Fix: it done (c) <A|B",
	},
	{"unclosed", taskFile, "---\nstatus: superseded\ndependencies: [A, \"B\"]\n\n# TASK-1: a\n- [ ] c\n", "TASK-1 a cancelled (c) <A|B"},
	{"title on top", taskFile, "# TASK-1: a\n\n---\nstatus: done\ndependencies: [A]\n---\n- [ ] c\n", "TASK-1 a done (c) <A"},
	{"comment on top", taskFile, "<!-- made by\na tool -->\n# a\n---\nID: T9\n---\n", "T9 a open"},
	{"rules are no front matter", taskFile, "# a\n\n---\nNote: b\n---\n```\n---\nstatus: done\n---\n```\n", "TASK-1 a open"},
	{"below text", taskFile, "# a\nBuild it.\n\n---\nStatus: done\n---\n", "TASK-1 a open"},
	{"indented", taskFile, "---\n  # c\n  title: a\n  status:\n    done\n---\n", "TASK-1 a done"},
	{"block scalar", taskFile, "---\ntitle: >\n  a\n  b\nnotes: |\n  status: done\ndependencies: A\n---\n", "TASK-1 a b open <A"},

	{"absolute paths", doneFile, "# Done\n\n- C:\\me\\specs\\0002-B c.md\n- [ ] 0001-a.md\n", "0001-a A open; 0002-b c 0002-b c done"},
	{"quoted names", doneFile, "* [x] `0001-a.md` (today)\n", "0001-a A done; 0002-b c 0002-b c open"},
}

func TestRead(t *testing.T) {
	for _, tt := range readTests {
		t.Run(tt.name, func(t *testing.T) {
			clean := mustRead(t, tt.file, tt.text)
			equal(t, outline(clean), tt.want)
			for _, bom := range []string{"\xef\xbb\xbf", "\xff\xfe"} {
				saved := textfile.EncodeLike([]byte(bom), []byte(strings.ReplaceAll(tt.text, "\n", "\r\n")))
				equal(t, mustRead(t, tt.file, string(saved)).Tasks, clean.Tasks)
			}
		})
	}
}

func TestRefuse(t *testing.T) {
	for _, tt := range []struct{ file, text, want string }{
		{"p.json", " \n", "is empty"},
		{"p.json", "{\n\"tasks\": [}", "invalid JSON at line 2"},
		{"p.json", `{"name": "x", "scripts": {"test": "t"}, "authors": [{"name": "a"}]}`, "no task list"},
		{"p.json", `{"prd": {"id": "x", "status": "complete"}}`, "no task list"},
		{"p.json", `{"tasks": ["a", "b"]}`, "no task list"},
		{"p.json", "[{\"title\": \"a\"},\n3]", "line 2: entry 2"},
		{"p.json", strings.Repeat("[", 65), "deeper than 64"},
		{"p.json", "[" + strings.Repeat("{},", plan.MaxTasks+1) + "]", "100,000 tasks"},
		{"p.md", strings.Repeat("- [ ] a\n", plan.MaxTasks+1), "100,000 tasks"},
		{"p.md", "# Plan\r- [ ] a\r", "CR alone"},
		{"p.md", "```\n- [ ] a\n", "line 1: this code block is never closed"},
		{"p.md", "# Notes\n- a\n", "no task list"},
		{"p.md", "| Task | Status |\n|-|-|\n| 1 | done |\n## Task 1: a\n", "in a table"},
	} {
		if _, err := read(tt.file, tt.text); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("read %.40q: error %v, want %q", tt.text, err, tt.want)
		}
	}
}

func TestHeader(t *testing.T) {
	for _, tt := range []struct{ file, text, want string }{
		{"p.json", `{"project": "n", "branchName": "b", "stories": [{"id": 1}]}`, "stories n b false []"},
		{"p.json", `{"name": "n", "branch": "b", "stories": [{"id": 1, "depends_on": []}]}`, "team_stories n b true []"},
		{"p.json", `{"userStories": [{"id": 1, "models": {}}]}`, "team_stories   false []"},
		{"p.json", `{"items": [], "feedbackLoops": {"a": {"command": "x"}, "b": {"command": "y", "required": false}}}`, "items   false [{a x}]"},
		{"p.md", "# n\n## Validation Commands\n- Lint: `x`\n```sh\n# c\n$ y \\\n  z\n```\n## Work\n- [ ] a\n", "checklist n  false [{x x} {y z y \\\n  z}]"},
	} {
		p := mustRead(t, tt.file, tt.text)
		equal(t, fmt.Sprintf("%s %s %s %v %v", p.Kind, p.Name, p.Branch, p.Declared, p.Checks), tt.want)
	}
}

func TestContracts(t *testing.T) {
	task := mustRead(t, taskFile, "---\nprovides:\n- file: a.go\n  symbols: [A]\n  type: func\nexpects: [b.go, the store]\n---\n").Tasks[0]
	equal(t, task.Provides, []plan.Contract{{File: "a.go", Symbols: []string{"A"}, Type: "func"}})
	equal(t, task.Expects, []plan.Contract{{File: "b.go"}, {Symbols: []string{"the store"}}})
}

func TestKeys(t *testing.T) {
	p := mustRead(t, "p.json", `[{"title": "a"}, {"id": "x"}, {"id": "x"}, {"id": "x~2"}, {"id": 1}]`)
	moved := mustRead(t, "p.json", `[{"id": "x"}, {"title": "a", "steps": ["new"]}]`)
	equal(t, keys(p.Tasks), moved.Tasks[1].Key+" x x~2 x~2~2 1")
	equal(t, p.Tasks[0].Fingerprint() == moved.Tasks[1].Fingerprint(), false)
	for id, want := range map[string]string{"X": "x", "1": "1", "x~2~2": "x~2~2", "y": ""} {
		task, _ := p.Lookup(id)
		equal(t, task.Key, want)
	}
}

func TestWantsBrowser(t *testing.T) {
	for criterion, want := range map[string]bool{
		"Verify in browser using dev-browser skill":      true,
		"Verify both themes render correctly in browser": true,
		"Changes are verified in the browser":            true,
		"Typecheck passes; manually test in a browser":   true,
		"The token is stored in the browser":             false,
		"Verify the file browser lists folders":          false,
		"Verify the token is in browser storage":         false,
		"Tests run in the browser and in Node":           false,
		"No need to verify in browser":                   false,
	} {
		if got := (plan.Task{Criteria: []string{criterion}}).WantsBrowser(); got != want {
			t.Errorf("%q: got %v", criterion, got)
		}
	}
}
