package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ralph/internal/file/textfile"
	"ralph/internal/plan"
	"ralph/internal/plan/backlog"
	"ralph/internal/plan/checklist"
	"ralph/internal/plan/gsd"
	"ralph/internal/plan/jsonplan"
	"ralph/internal/plan/specfolder"
	"ralph/internal/plan/sprint"
	"ralph/internal/plan/taskfolder"
	"ralph/internal/plan/yamlplan"
	"ralph/internal/plan/yamltext"
)

const (
	taskFile    = "s/tasks/TASK-1.md"
	doneFile    = "s/done.md"
	gsdFile     = "01-01-PLAN.md"
	backlogFile = "b/tasks/task-1 - a.md"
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
		return specfolder.Folder{
			Path: "s", Done: doneFile,
		}.Read(
			files.With("s/0001-a.md", []byte("# A\n")).With("s/0002-b c.md", []byte("b")),
		)
	case gsdFile:
		return gsd.Place{Path: file}.Read(files)
	case backlogFile:
		config, err := backlog.ReadConfig([]byte(`statuses: [Ready, In Review, "It's live", Won't Do]`))
		if err != nil {
			return nil, err
		}
		return backlog.Folder{Path: "b", Config: config}.Read(files)
	case "p.yaml":
		doc, err := yamltext.ParseFile(file, files)
		if err != nil {
			return nil, err
		}
		if sprint.Is(doc) {
			return sprint.File{Path: file}.Read(doc, files)
		}
		return yamlplan.Read(file, doc, files)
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
	{
		"bare array", "p.json",
		`[{"category": "x", "description": "a\nmore", "steps": [{"step": "s"}], "passes": false}]`, "1 a open (s)",
	},
	{
		"other spellings", "p.json",
		`{"Stories": [{"ID": 7, "Name": "a", "acceptance_criteria": "c", "Depends On": "8, 9", "is_done": "yes"}]}`,
		"7 a done (c) <8|9",
	},
	{"any list name", "p.json", `{"tags": ["x"], "chores": [{"title": "a", "done": false}]}`, "1 a open"},
	{"wrapped", "p.json", `{"prd": {"name": "n", "status": "draft", "tasks": [{"title": "a"}]}}`, "1 a open"},
	{
		"milestones are not tasks", "p.json",
		`{"milestones": [{"name": "m", "status": "done"}], "items": [], "tasks": [{"name": "a"}]}`, "1 a open",
	},
	{
		"phases in turn", "p.json",
		`{"phases": [{"status": "done", "tasks": [{"name": "a", "priority": "low"}]}, {"name": "p", "tasks": []},
		{"tasks": [{"name": "b", "priority": "high"}]}]}`, "1 a open; 2 b open",
	},
	{
		"epics", "p.json",
		`{"epics": [{"title": "e", "stories": [{"title": "a", "passes": true, "tasks": [{"title": "s"}]}]}]}`,
		"1 a done (s)",
	},
	{
		"map of maps", "p.json",
		`{"features": {"core": {"A": {"title": "a", "status": "Done"}}, "ui": [{"title": "b"}]}}`, "A a done; 2 b open",
	},
	{"map at the top", "p.json", `{"A": {"title": "a", "passes": false}}`, "A a open"},
	{
		"priorities",
		"p.json",
		`[{"id": "a"}, {"id": "b", "priority": "Should"}, {"id": "c", "priority": 1.5}, {"id": "d", "priority": "P0-Critical"}]`,
		"d d open; c c open; b b open; a a open",
	},
	{
		"marks",
		"p.json",
		`[{"id": "a", "passes": "cancelled"}, {"id": "b", "passes": true, "status": "todo"}, {"id": "c", "passes": false, "status": "done"},
		{"id": "d", "passes": false, "status": "superseded"}, {"id": "e", "status": "not done"}]`,
		"a a cancelled; b b done; c c open; d d cancelled; e e open",
	},
	{"comments", "p.json", "/* [ */ [{\"title\": \"a // b\",},] // end", "1 a // b open"},
	{"empty list", "p.json", `{"userStories": [], "milestones": [{"name": "m", "status": "open"}]}`, ""},

	{
		"boxes",
		"p.md",
		"# T\n- [x] S3 upload\n* [ ] b\n  wrapped\n  - c\n\t+ [ ] d\n1. [ ] e\n- [-] f\n- [x](link)\n~~~\n- [ ] g\n~~~\n<!--\n- [ ] h\n-->\n",
		"1 S3 upload done; 2 d open; 3 e open; 4 f open",
	},
	{
		"mistyped boxes", "p.md", "- [] a\n-[ ] b\n- [\u00a0] c\n\u00a0-\u00a0[  ] d\n1.[x ] e\n- []int\n",
		"1 a open; 2 b open; 3 c open; 4 d open; 5 e done",
	},
	{
		"empty array", "p.md", "## Task 1: a\n- [x] b\n  - [] when there are no rows\n## Task 2: c\n- [] If asked, d\n",
		"1 a done (b); 2 c open (If asked, d)",
	},
	{
		"spec-kit", "p.md", "- [P] legend\n- [ ] T001 [P] a\n- [ ] T002 b (depends on T001)\n",
		"T001 a open; T002 b (depends on T001) open <T001",
	},
	{"wrapped box", "p.md", "* [ ] b\n  wrapped\n  - c\n", "1 b wrapped open (c)"},
	{"under way", "p.md", "- [-] 1. a\n- [~] 2. b\n- [/] 3. c\n", "1 a open; 2 b open; 3 c open"},
	{
		"optional",
		"p.md",
		"- [ ] 1. a\n  - [ ]* 1.1 b\n- [ ]\\* 2. c\n  - [ ] 2.1 d\n- [x]* 3. e\n",
		"1 a open; 1.1 b set_aside; 2.1 d set_aside; 3 e done",
	},
	{
		"parents", "p.md", "- [x] 1. a\n  - [ ] 1.1 b\n- [ ] 2. c\n- [x] 2.1 d\n- [ ] 2.2 e\n- [ ] 3. f\n",
		"1.1 b open; 2.1 d done; 2.2 e open; 3 f open",
	},
	{
		"headings with boxes", "p.md", "## [ ] a\ntext\n- b\n## [ ] c\n- [ ] d\n## e\n- [ ] f\n",
		"1 a open (b); 2 d open; 3 f open",
	},
	{
		"for later",
		"p.md",
		"## Optional chaining support\n- [ ] a\n## 🔮 Future work\n- [ ] b\n### Search\n- [ ] c\n## Now\n- [ ] d\n",
		"1 a open; 2 b set_aside; 3 c set_aside; 4 d open",
	},
	{
		"boxes beside sections",
		"p.md",
		"## Success criteria\n- [ ] z\n## Setup\n- [ ] a\n### Task 1: b\n- [x] c\n## Also\n- [ ] d\n",
		"1b a open; 1 b done (c); 3 d open; 4 z open",
	},
	{
		"sections for later",
		"p.md",
		"## Task 1: a\n- [x] b\n### Nice to have\n- [ ] c\n### Tests\n- [x] d\n## Later\n### Task 5: e\n- [ ] f\n",
		"1 a done (b|d); 2 c set_aside; 5 e set_aside (f)",
	},
	{"sections without boxes", "p.md", "## Task 1: a\n## Task 2: b\n## Also\n- [x] c\n", "1 a open; 2 b open; 3 c done"},
	{"fence in an indented fence", "p.md", "```md\n1. x\n    ```\n    - [ ] no\n    ```\n```\n- [ ] a\n", "1 a open"},
	{"fence ends with its item", "p.md", "- [ ] a\n  ```md\n  ```sh\n  x\n  ```\n  ```\n- [ ] b\n", "1 a open; 2 b open"},
	{"first bare fence closes", "p.md", "```md\n```sh\nx\n```\n- [ ] a\n```\n", "1 a open"},
	{
		"fences meant to nest", "p.md", "```md\n- [ ] no\n```sh\nx\n```\n```\n- [ ] a\n```go\ny\n```\n- [ ] b\n",
		"1 a open; 2 b open",
	},

	{
		"subtasks",
		"p.json",
		`{"master": {"tasks": [{"id": 1, "title": "a", "status": "done", "testStrategy": "t", "subtasks": [
		{"id": 1, "title": "s", "status": "pending"}, {"id": 2, "title": "no", "status": "cancelled"}]},
		{"id": 2, "title": "b", "status": "deferred"}, {"id": 3, "title": "c", "status": "review", "dependencies": ["1.1"]}]},
		"other": {"tasks": [{"id": 1, "title": "no"}]}}`,
		"1 a open (t|s); 2 b set_aside; 3 c open <1",
	},
	{
		"groups",
		"p.yaml",
		"# c\ntasks:\n- title: a\n  parallel_group: 1\n- title: 'b: é'\n  completed: true\n- {title: c, parallel_group: 1}\n",
		"1 a open; 3 c open; 2 b: é done",
	},
	{
		"YAML ids",
		"p.yaml",
		"Tasks:\n  - id: A\n    Title: a\n    status: \"done\"\n  - id: B\n    title: b\n    depends_on: [A]\n    completed:\n    acceptance:\n      - c: d\n",
		"A a done; B b open (c: d) <A",
	},
	{
		"sprint",
		"p.yaml",
		"development_status:\n  epic-1: in-progress\n  1-1-set-up: done\n  1-2-log-in: review # soon\n  epic-1-retrospective: optional\n",
		"1-1-set-up set up done; 1-2-log-in log in open; epic-1-retrospective epic 1 retrospective set_aside",
	},
	{
		"blocks",
		gsdFile,
		"<tasks>\n<task type=\"auto\" status=\"done\">\n  <name>Task 1: a</name>\n  <action>\n```\nif x < 1 && y\n</action>\n  <done>b</done>\n</task>\n" +
			"<task type=\"checkpoint:decision\"><decision>c</decision><options><name>no</name></options></task>\n</tasks>\n<verification>\n- [ ] d\n</verification>\n",
		"1 a done (b); 2 c open",
	},
	{
		"backlog",
		backlogFile,
		"---\nid: task-1\ntitle: 'It''s a'\nstatus: in review\nassignee: @me\n---\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 b\n",
		"task-1 It's a open (b)",
	},
	{
		"sections",
		"p.md",
		"### US-001: a\n- [x] c\n#### Tests\n- [ ] d\n### ✅ **US-002** - b\n**Depends on:** US-001, react 18\n- [x] e\n### FR-1 rule\n## Later\n- [ ] f\n",
		"US-001 a open (c|d); US-002 b done (e) <US-001; 3 f set_aside",
	},
	{
		"nested sections", "p.md", "## Task 1: group\n### task 1.1: a\n- [ ] c\n## Task 2: b\nStatus: Done\n",
		"1.1 a open (c); 2 b done",
	},
	{"ticket in the title", "p.md", "# APP-12: feature\n- [ ] a\n- [ ] b\n## ADR-1: why\n", "1 a open; 2 b open"},

	{
		"front matter",
		taskFile,
		"\n---\nID: T9\ntitle: Fix: it\nStatus: \"Reviewed\"\ndependencies:\n\t- A\n\t- B\n---\n- [ ] x\n## Acceptance Criteria\n- [ ] c\n## Definition of Done\n- [ ] d\n",
		"T9 Fix: it done (c) <A|B",
	},
	{
		"unclosed", taskFile, "---\nstatus: superseded\ndependencies: [A, \"B\"]\n\n# TASK-1: a\n- [ ] c\n",
		"TASK-1 a cancelled (c) <A|B",
	},
	{
		"title on top", taskFile, "# TASK-1: a\n\n---\nstatus: done\ndependencies: [A]\n---\n- [ ] c\n",
		"TASK-1 a done (c) <A",
	},
	{"comment on top", taskFile, "<!-- made by\na tool -->\n# a\n---\nID: T9\n---\n", "T9 a open"},
	{
		"rules are no front matter", taskFile, "# a\n\n---\nNote: b\n---\n```\n---\nstatus: done\n---\n```\n",
		"TASK-1 a open",
	},
	{"below text", taskFile, "# a\nBuild it.\n\n---\nStatus: done\n---\n", "TASK-1 a open"},
	{"indented", taskFile, "---\n  # c\n  title: a\n  status:\n    done\n---\n", "TASK-1 a done"},
	{
		"block scalar", taskFile, "---\ntitle: >\n  a\n  b\nnotes: |\n  status: done\ndependencies: A\n---\n",
		"TASK-1 a b open <A",
	},

	{
		"absolute paths", doneFile, "# Done\n\n- C:\\me\\specs\\0002-B c.md\n- [ ] 0001-a.md\n",
		"0001-a A open; 0002-b c 0002-b c done",
	},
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
		{"p.json", `{"a": {"tasks": []}, "b": {"tasks": []}}`, "several lists of tasks (a, b)"},
		{"p.yaml", "tasks:\n- title: a\n b", "invalid YAML: line"},
		{"p.yaml", "tasks:\n- name: a play\n", "no task list"},
		{"p.yaml", "tasks:\n- title: a\n- b\n", "line 3: this task has no title"},
		{"p.yaml", "tasks:\n- title: a\ntasks:\n- title: b\n", "line 3: \"tasks\" is there twice"},
		{"p.yaml", "tasks: []\n---\ntasks: []\n", "a second YAML document"},
		{"p.yaml", "tasks:\n- title: a\n  completed: &no false\n", "line 2: this task's \"completed\""},
		{"p.yaml", "development_status:\n  1-1-a: [x]\n", "line 2: \"1-1-a\" has no plain status"},
		{"p.yaml", strings.Repeat(" ", yamltext.MaxSize+1), "larger than 8 MB"},
		{"p.md", "# Notes\n- a\n", "no task list"},
		{"p.md", "| Task | Status |\n|-|-|\n| 1 | done |\n## Task 1: a\n", "in a table"},
	} {
		if _, err := read(tt.file, tt.text); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("read %.40q: error %v, want %q", tt.text, err, tt.want)
		}
	}
}

func TestDefers(t *testing.T) {
	for heading, want := range map[string]bool{
		"Optional": true, "Future ideas": true, "LATER:": true, "Nice-to-haves": true, "4. Out of Scope": true,
		"Phase 5: Future Enhancements (v2)": true, "Optional / future work": true, "Stretch goals": true,
		"Optional chaining support": false, "Work": false, "Read later list": false, "Futures trading": false, "Scope": false,
	} {
		if got := plan.Defers(heading); got != want {
			t.Errorf("%q: got %v", heading, got)
		}
	}
}

func TestContext(t *testing.T) {
	for _, tt := range []struct{ file, text, want string }{
		{"p.md", "- [ ] 2. Accounts\n  - with SSO\n  - [ ] 2.1 a\n\n  _Requirements: 4_\n", "It is a part of: 2. Accounts\n  - with SSO\n  _Requirements: 4_"},
		{"p.json", `[{"title": "a", "description": "b", "details": "c", "subtasks": [{"id": 4, "title": "d", "details": "e"}]}]`, "b\n\nc\n\n### Subtask 4: d\n\ne"},
		{gsdFile, "<objective>\nShip\n</objective>\n<task>\n</task>\n<verification>\n- [ ] b\n</verification>", "Ship\n\nThis is the last task of its plan. After it, all of this must hold:\n\n- b"},
	} {
		task := mustRead(t, tt.file, tt.text).Tasks[0]
		equal(t, strings.TrimSpace(task.Description+task.Context), tt.want)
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
