package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestWhenHeadingsAreTheTasks(t *testing.T) {
	for _, tt := range []struct{ text, want string }{
		{"## Setup\n- [ ] a\n## UTF-8 support\n- [ ] b\n- [ ] c\n", "1 a open; 2 b open; 3 c open"},
		{"- [x] a\n### BUG-12 crash\n- [ ] b\n", "1 a done; 2 b open"},
		{"### US-1 a\n- [ ] b\n- [ ] c\n## Launch\n- [ ] d\n- [ ] e\n", "US-1 a open (b|c); 2 d open; 3 e open"},
		{"- [ ] a\n### US-12 login\n", "1 a open"},
		{"- [ ] a\n## UTF-8\n- [ ] b\n## SHA-256\n- [ ] c\n", "1 a open; 2 b open; 3 c open"},
		{"- [ ] a\n- [ ] b\n## SHA-1\n- [ ] c\n## SHA-256\n- [ ] d\n", "1 a open; 2 b open; 3 c open; 4 d open"},
		{"# APP-1: x\n- [ ] a\n## UTF-8\n- [ ] b\n", "1 a open; 2 b open"},
		{"### BUG-12 a\n- [ ] b\n- [ ] c\n", "BUG-12 a open (b|c)"},
		{"## BUG-1 a\n- [ ] b\n## BUG-2 c\n- [ ] d\n## Later\n- [ ] e\n", "BUG-1 a open (b); BUG-2 c open (d); 3 e set_aside"},
		{"## Task 1: a\n- [ ] b\n## Later\n- [ ] c\n- [ ] d\n", "1 a open (b); 2 c set_aside; 3 d set_aside"},
		{"Later\n---\n- [ ] a\n\n---\n- [ ] b\n\nCore\n---\n- [ ] c\n", "1 a set_aside; 2 b set_aside; 3 c open"},
	} {
		equal(t, outline(mustRead(t, "p.md", tt.text)), tt.want)
	}
}

func TestOmissions(t *testing.T) {
	for _, tt := range []struct {
		text, want string
		fatal      bool
	}{
		{"## Task 1\n- [x] a\n## Later\n- [ ] b\n- [x] c\n", "p.md:4: note: set aside: 2 (b); --task ID runs one", false},
		{"- [ ] a\n  - [x] b\n", `p.md:1: note: "a" counts as done`, false},
		{"- [x] a\n- [ ]\n  b\n", "p.md:2: error: this box has no text", true},
		{"- [x] a\n[ ] b\n", "p.md:2: error: this box does not open a list item", true},
		{"- [x] a\n> - [ ] b\n", "p.md:2: error: this box does not open a list item", true},
		{"- [x] a\n- \\[ \\] b\n", "p.md:2: error: this box does not open a list item", true},
		{"- [x] a\n- ☐ b\n", "p.md:2: error: this box does not open a list item", true},
		{"- [x] a\n\n| b | [ ] |\n", "p.md:3: error: this box does not open a list item", true},
		{"- [x] a\n  - [] when there are no rows\n", "p.md:2: warning: this [] is read as text", false},
		{"- [x] a\n```md\n- [ ] b\n```sh\n```\n", "p.md:2: warning: the tasks in this code block are read as an example", false},
		{"- [x] a\n```sh\nmake\n- [ ] b\n", "p.md:2: error: this code block is never closed", true},
		{"## Task 1\n- [x] a\n~~~\n## Task 2\n", "p.md:3: error: this code block is never closed", true},
		{"- [x] a\n<!-- later\n- [ ] b\n", "p.md:2: error: this comment is never closed", true},
		{"- [x] a\n```sh\nx\n- [ ] b\n```sh\ny\n```\n", "p.md:2: error: this code block seems to lack its end", true},
		{"- [x] a\n```\nx\n- [ ] b\n```\ny\n```\n", "p.md:2: error: this code block seems to lack its end", true},
		{"- [x] a\n<!-- x\n- [ ] b\n<!-- y -->\n", "p.md:2: error: this comment seems to lack its end", true},
		{"- [x] a\n```\n- [ ] b\n```\n<!--\n- [ ] c\n-->\n`[ ]` is open, and a[ ] is code\n- []int\n", "", false},
		{"- [x] a\n````md\n- [ ] b\n```sh\n```\n````\n", "", false},
		{"- [x] a\n```sh\nmake\n", "", false},
	} {
		got := mustRead(t, "p.md", tt.text).Omissions("")
		if tt.want == "" && len(got) == 0 {
			continue
		}
		if len(got) != 1 || !strings.HasPrefix(got[0].String(), tt.want) || got[0].Fatal != tt.fatal {
			t.Errorf("%q: got %v, want %q", tt.text, got, tt.want)
		}
	}
}

func TestMarkdownDependencies(t *testing.T) {
	const warned = " warned"
	for line, want := range map[string]string{
		"**Depends on:** Tasks 1, 3":                           "1 3",
		"Depends on: Tasks 1 and 3.":                           "1 3",
		"- **Dependencies**: #1 & #3":                          "1 3",
		"Depends on Task 2":                                    "2",
		"Blocked by: tasks 1-3":                                "1 2 3",
		"Depends on: Task 1, Task 3 through Task 4":            "1 3 4",
		"Depends on: 2 – 4":                                    "2 3 4",
		"Depends on: [Task 1](#task-1-a), `2`":                 "1 2",
		"Depends on: Task 1 (schema, and seed), Task 3":        "1 3",
		"Depends on: Task 2 - the schema, and its seed":        "2",
		"Depends on: Task 1,\nTask 3":                          "1 3",
		"**Depends on:**\n- Task 1: a\n\n- Task 3\n":           "1 3",
		"- Depends on:\n  - Task 1\n- Task 3 is similar":       "1",
		"#### Dependencies\n1. Task 2\n#### Notes\n- Task 3":   "2",
		"Depends on:\nTask 2\n\nTask 3 is similar":             "2",
		"Depends on: Task 1\nBlocked by: Task 3":               "1 3",
		"Depends on: all previous":                             "1 2 3 4",
		"Depends on: All of the above tasks":                   "1 2 3 4",
		"Depends on: the previous task":                        "4",
		"Depends on: None (can start at once)":                 "",
		"Dependencies: None. Task 6 builds on this.":           "",
		"Dependencies: none (blocks Task 6)":                   "",
		"Dependencies:\n- None\n- Task 6 depends on this":      "",
		"Depends on: none\nBlocked by:\n- Task 3":              "3",
		"Depends on: #482":                                     "1 2 3 4" + warned,
		"Depends on: 2-3 days of data":                         "1 2 3 4" + warned,
		"Depends on: 1 (schema), 2: seed":                      "1 2",
		"Prerequisites: 1, 3.":                                 "1 3",
		"Prerequisites: Node 4, 6":                             "1 2 3 4" + warned,
		"Prerequisites: 6-core Linux":                          "1 2 3 4" + warned,
		"Prerequisites: 6.5GB disk":                            "1 2 3 4" + warned,
		"Prerequisites:\n- Task 17":                            "1 2 3 4" + warned,
		"Depends on: []":                                       "",
		"Depends on:":                                          "",
		"Dependencies are installed by Task 1":                 "",
		"Depends on: 9 servers":                                "1 2 3 4" + warned,
		"Depends\u00a0on:\u00a0Task\u00a02":                    "2",
		"**Size:** S | **Depends on:** Task 2 | **Owner:** Bo": "2",
		"| Depends on | Task 2 |":                              "2",
		"Depends on: 1 and 3":                                  "1 3",
		"Depends on: the schema":                               "1 2 3 4" + warned,
		"Depends on: react 18, Task 6":                         "6 1 2 3 4" + warned,
		"Depends on: Task 1 (and 2)":                           "1 2 3 4" + warned,
		"Depends on: none but the schema":                      "1 2 3 4" + warned,
		"Depends on:\n- Task 1\n- whatever makes the database": "1 2 3 4" + warned,
	} {
		p := mustRead(
			t, "p.md",
			"### Task 1\nDepends on: none\n### Task 2\n### Task 3\n### Task 4\n### Task 5\n"+line+"\n- [ ] x\n### Task 6\n",
		)
		got := strings.Join(p.Needs("5", false), " ") + strings.Repeat(warned, len(p.Validate()))
		if got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestMarkdownDependenciesByID(t *testing.T) {
	const stories = "## US-001\n## US-003\n## US-002\n## BUG-7\n## US-004\nDepends on: "
	const boxes = "- [ ] T001 [P] a\n- [ ] T002 [P] b\n- [ ] T003 [P] c\n- [ ] T004 [P] d"
	for _, tt := range []struct{ text, key, want string }{
		{stories + "US-001..US-002", "US-004", "[US-001 US-002] 0"},
		{stories + "US-001-003", "US-004", "[US-001 US-002 US-003] 0"},
		{stories + "us-1 BUG-7", "US-004", "[US-001 BUG-7] 0"},
		{stories + "Stories 1 and 2", "US-004", "[US-001 US-002] 0"},
		{stories + "US-002..US-009", "US-004", "[US-002] 1"},
		{stories + "UTF-8", "US-004", "[US-001 US-003 US-002 BUG-7] 1"},
		{"## Task 1\nDepends on: 3\n## Task 2\n## Task 3\nDepends on: react", "3", "[] 1"},
		{"## Task 1\n## Task 2\n## Task 3: c (depends on 1)", "3", "[1] 0"},
		{boxes + " (Depends on T001-T002)", "T004", "[T001 T002] 0"},
		{boxes + "\n  - Depends on: T002", "T004", "[T002] 0"},
		{"- [ ] 1. a\n  - [ ] 1.1 b\n  - [ ] 1.2 c\n- [ ] 2. d (depends on 1)\n  - [ ] 2.1 e\n", "2.1", "[1.1 1.2] 0"},
		{"- [ ] 1. a\n  - [ ] 1.1 b (depends on 1)\n", "1.1", "[] 0"},
		{boxes + " (depends on the models)", "T004", "[T001 T002 T003] 1"},
	} {
		p := mustRead(t, "p.md", tt.text)
		if got := fmt.Sprint(p.Needs(tt.key, true), len(p.Validate())); got != tt.want {
			t.Errorf("%q: got %s, want %s", tt.text, got, tt.want)
		}
	}
}

func TestUnknownMarkdownDependencies(t *testing.T) {
	for text, fatal := range map[string]bool{
		"## Task 1\nDepends on: Task 9\n":                    true,
		"## US-1\nPrerequisites: none\nDepends on: US-9\n":   true,
		"## US-1\nPrerequisites: US-9\n":                     false,
		"## Task 1\nPrerequisites: Tasks 1-9\n":              false,
		"- [ ] Upgrade router (blocked by #482)\n":           false,
		"- [ ] 1.1 a\n- [ ] 2.1 b\n  - Depends on: Task 1\n": false,
	} {
		if got := mustRead(t, "p.md", text).Validate(); len(got) != 1 || got[0].Fatal != fatal {
			t.Errorf("%q: got %v, want one problem, fatal: %v", text, got, fatal)
		}
	}
}

func TestAllPreviousStaysSmall(t *testing.T) {
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "## Task %d\nDepends on: all previous\n", i+1)
	}
	p := mustRead(t, "p.md", text.String())
	equal(t, p.Dependencies(p.Tasks[2]), []string{"1", "2"})
	equal(t, len(p.Waves()), 1000)
	equal(t, len(p.Needs("1000", false)) < 100, true)
}

func TestLongRangesStaySmall(t *testing.T) {
	const tasks = 2000
	var text strings.Builder
	for i := 1; i < tasks; i++ {
		fmt.Fprintf(&text, "## Task %d\nDepends on: Tasks 1-%d\n", i+1, i)
	}
	p, edges := mustRead(t, "p.md", "## Task 1\n"+text.String()), 0
	for _, task := range p.Tasks {
		edges += len(p.Dependencies(task))
	}
	equal(t, len(p.Validate()), 0)
	equal(t, len(p.Waves()), tasks)
	equal(t, edges < 50*tasks, true)
}

func TestOtherLists(t *testing.T) {
	for _, tt := range []struct{ file, text, want string }{
		{"p.json", `{"tasks": [{"id": 1, "title": "a", "passes": true}], "bugs": [{"title": "b", "passes": false}]}`, `error: "bugs" is a second list`},
		{"p.json", `{"tasks": [{"id": 1, "title": "a", "passes": true}], "futureWork": [{"title": "b", "passes": false}]}`, `note: set aside: the list "futureWork"`},
		{"p.json", `{"master": {"tasks": []}, "v2": {"tasks": [{"title": "a"}]}}`, "note: the plan is the tag master; not run: v2 (1 open)"},
		{"p.json", `[{"id": 1, "title": "a", "status": "done", "subtasks": [{"title": "b", "status": "deferred"}]}]`, `note: set aside: the subtask "b" of 1`},
		{"p.json", `{"tasks": [], "phase2": {"tasks": [{"id": "B", "title": "b", "status": "pending"}]}}`, `error: "phase2" is a second list`},
		{"p.json", `{"tasks": [{"title": "a"}], "later": {"tasks": [{"title": "b", "passes": false}]}}`, `note: set aside: the list "later"`},
		{"p.yaml", "tasks:\n- title: a\nbugs:\n- title: b\n  completed: false\n", `p.yaml:3: error: "bugs" is a second list`},
		{"p.yaml", "tasks:\n- title: a\nfuture_work:\n  ui:\n  - {title: b, done: no}\n", `note: set aside: the list "future_work"`},
		{gsdFile, "<task status=\"done\">\n</task>\n\n## Also\n- [ ] more\n", "PLAN.md:5: error: this box is in no open task"},
		{"p.yaml", "development_status:\n  epic-1: backlog\n", "p.yaml:2: error: epic-1 has no stories"},
		{gsdFile, "<task>\n</task>\n\n<task>\n<task>\n</task>", "PLAN.md:4: error: this <task> is never closed"},
		{gsdFile, "<task>\n</task>\n<task type=\"auto\"\n", "PLAN.md:3: error: this tag belongs to no task"},
		{gsdFile, "<task>\n</task>\n```\n<task>\n</task>", "PLAN.md:3: error: this block is never closed"},
	} {
		got := mustRead(t, tt.file, tt.text).Omissions("")
		if len(got) != 1 || !strings.Contains(got[0].String(), tt.want) ||
			got[0].Fatal != strings.Contains(tt.want, "error") {
			t.Errorf("%q: got %v, want %q", tt.text, got, tt.want)
		}
	}
}

func TestUnreadDependenciesDeclareNothing(t *testing.T) {
	equal(t, mustRead(t, "p.md", "## Task 1\n## Task 2\nDependencies: react\n").Declared, false)
}

func TestValidationBlock(t *testing.T) {
	for block, want := range map[string][]string{
		"a # why\n\n$ b | c":          {"a", "b | c"},
		"a &&\n  b\nc":                {"a &&\n  b", "c"},
		"(cd x && a)\nX=1 b":          {"(cd x && a)", "X=1 b"},
		"cd x && a\ncd y && b":        {"cd x && a", "cd y && b"},
		"cd x && a\nb":                {"cd x && a", "b"},
		"X=1\ncd x && a\ncd y && b":   {"set -e\nX=1\n(cd x && a\n)\n[ $? = 0 ]\ncd y && b"},
		"cd x && a\nb\ncd -\nc":       {"set -e\ncd x && a\n[ $? = 0 ]\nb\ncd -\nc"},
		"cd x && a\ncd y && b\ncd ..": {"cd x && a", "set -e\ncd y && b\n[ $? = 0 ]\ncd .."},
		"cd x && . env\na":            {"set -e\ncd x && . env\n[ $? = 0 ]\na"},
		"a; b":                        {"set -e\na; b"},
		"a\ncd x\nb":                  {"a", "set -e\ncd x\nb"},
		"X=1\na $X":                   {"set -e\nX=1\na $X"},
		"export X=1\n! a\nb":          {"set -e\nexport X=1\n! a\n[ $? = 0 ]\nb"},
		"cd x && a\ncd ../y && b":     {"set -e\ncd x && a\n[ $? = 0 ]\ncd ../y && b"},
		"a &\nb":                      {"set -e\na &\nb"},
		"for x in 1 2\ndo\n  a\ndone": {"set -e\nfor x in 1 2\ndo\n  a\ndone"},
		"a <<E\n# x\n\n y\nE\nb":      {"a <<E\n# x\n\n y\nE", "b"},
		"source env\na 'b'":           {"bash -c 'set -e\nsource env\na '\\''b'\\'''"},
		"if a\nb":                     {"if a\nb"},
	} {
		text := "## Validation Commands\n```sh\n" + block + "\n```\n## Tasks\n- [ ] a\n"
		for _, text := range []string{text, strings.ReplaceAll(text, "\n", "\r\n  ")} {
			var got []string
			for _, c := range mustRead(t, "p.md", strings.Replace(text, "\r\n  ## Tasks", "\r\n## Tasks", 1)).Checks {
				got = append(got, c.Run)
			}
			equal(t, got, want)
		}
	}
}

func TestATaskHeadingNeedsNoSpace(t *testing.T) {
	equal(t, len(mustRead(t, "p.md", "### Task 1: a\n- [x] b\n### Task2: c\nProse.\n").Tasks), 2)
}

func TestATaskWithoutNumberOrBoxIsRefused(t *testing.T) {
	const numbered, lettered = "# Task: all\n## Task 1: a\n- [x] b\n", "# Plan\n## Task A: a\n- [x] b\n"
	for _, tt := range []struct {
		text    string
		refused []int
	}{
		{numbered + "## Task Three: c\nProse.\n", []int{4}},
		{numbered + "## **TASK IV** - c\n## Task: d\n### Notes\n## 🔲 task b2\n", []int{4, 5, 7}},
		{lettered + "## Task B (small)\nProse.\n", []int{4}},
		{"## Task: c\nProse.\n" + numbered, []int{1}},
		{numbered + "## Task Three: c\n### Steps\n- [ ] d\n", nil},
		{numbered + "## Task B\n### Task 2: d\n- [ ] e\n", nil},
		{numbered + "### Task A: a part of it\n### Task B\n- [x] c\n", nil},
		{numbered + "## Task overview\n## Task list: notes\n## Task a user may do\n", nil},
		{numbered + "# Later\n## Task B\n", nil},
		{numbered + "```\n## Task B\n```\n", nil},
		{"## Task: add a cart\nProse.\n## Steps\n- [ ] a\n", nil},
	} {
		var lines []int
		for _, problem := range mustRead(t, "p.md", tt.text).Omissions("") {
			if problem.Fatal {
				lines = append(lines, problem.Line)
			}
		}
		if !slices.Equal(lines, tt.refused) {
			t.Errorf("%q: refused at lines %v, want %v", tt.text, lines, tt.refused)
		}
	}
}
