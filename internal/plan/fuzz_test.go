package plan_test

import (
	"slices"
	"testing"

	"ralph/internal/plan"
	"ralph/internal/plan/checklist"
	"ralph/internal/plan/jsonplan"
	"ralph/internal/plan/specfolder"
	"ralph/internal/plan/taskfolder"
)

func FuzzJSON(f *testing.F) {
	seeds := []string{
		`{"branchName": "b", "userStories": [{"id": "A", "title": "a", "priority": 2, "passes": false, "notes": ""}, {"id": "B", "dependsOn": ["A"], "passes": true}]}`,
		"[\r\n\t{\"description\": \"a\", \"steps\": [\"s\"] // c\r\n\t},\r\n\t{\"name\": \"b\", \"status\": \"Done\",},\r\n]",
		`{"phases": [{"tasks": [{"id": 1, "name": "a", "priority": "high"}]}, {"tasks": []}]}`,
		`{"features": {"core": {"a": {"title": "a", "status": "todo"}, "b": {"title": "b", "passes": "cancelled"}}}}`,
		`{"branch": "x", "stories": [{"id": "A", "team": {"review": []}, "models": {"design": "opus"}, "depends_on": ["A"]}]}`,
		"\xef\xbb\xbf" + `{"feedbackLoops": {"t": {"command": "make"}}, "items": [{"title": "a", "done": 0}]}`,
	}
	fuzzReader(f, seeds, func(data []byte) (*plan.Plan, error) {
		return jsonplan.Read("prd.json", plan.Files{"prd.json": data})
	})
}

func FuzzChecklist(f *testing.F) {
	seeds := []string{
		"# Plan\n\n- [x] T001 a\n- [ ] T002 [P] b\n  wrapped\n  - sub\n- [ ] T003 c (depends on T001)\n- [-] d\n```\n- [ ] code\n```\n",
		"## Validation Commands\r\n- `make`\r\n### Task 1: a\r\n- [X] b\r\n- [ ] c\r\n### Task 2: d\r\n**Depends on:** Task 1\r\n**Status**: todo\r\n",
		"- [ ] 1. a\n  - [-] 1.1 b\n  - [ ]* 1.2 c\n- [ ] 2. d (depends on 1)\n- [ ] 2.1 e\n## [ ] f\n## Later\n- [ ] g\n",
		"### US-001: a\n**Priority:** 2\n- b\n<!-- - [ ] c -->\n### [ ] US-002 d",
		"## Task 1\n-[] a\n## Task 2\nDepends on:\n- Tasks 1-1 (b)\n- all previous, c\n- [\u00a0] d\n## UTF-8\n- [ ] e\n```\n- [ ] f",
		"## Validation Commands\n```sh\ncd a && b; X=1\nfor c in d; do e <<F\nF\ndone &\n```\n# Tasks\n- [ ] a (depends on 2..3)\n",
	}
	fuzzReader(f, seeds, func(data []byte) (*plan.Plan, error) {
		return checklist.Read("plan.md", plan.Files{"plan.md": data})
	})
}

func FuzzTaskFolder(f *testing.F) {
	seeds := []string{
		"---\nid: TASK-1\ntitle: \"a\"\nstatus: pending # c\ndependencies: [TASK-2]\n---\n## Acceptance Criteria\n- [ ] b\n",
		"---\r\ntitle: a: b\r\ndependencies:\r\n  - TASK-2\r\nprovides:\r\n  - file: a.go\r\n    symbols: [A]\r\n\r\n# Title\r\n",
		"# TASK-1: no front matter\n",
		"# Title\n\n---\nid: TASK-1\nstatus: pending\n---\nbody\n",
	}
	fuzzReader(f, seeds, func(data []byte) (*plan.Plan, error) {
		return taskfolder.Folder{
			Path: "s", Tasks: "s/tasks",
		}.Read(
			plan.Files{"s/tasks/TASK-1.md": data, "s/tasks/TASK-2.md": []byte("# b")},
		)
	})
}

func FuzzSpecFolder(f *testing.F) {
	seeds := []string{"", "- C:\\x\\0001-a.md\r\n", "# Done\n- [x] `s/0002-b.md`\n- [ ] 0001-a.md"}
	fuzzReader(f, seeds, func(data []byte) (*plan.Plan, error) {
		return specfolder.Folder{
			Path: "s", Done: "s/done.md",
		}.Read(
			plan.Files{"s/0001-a.md": data, "s/0002-b.md": []byte("# b"), "s/done.md": data},
		)
	})
}

func FuzzYAML(f *testing.F) {
	fuzzSamples(f, "p.yaml")
}

func FuzzGSD(f *testing.F) {
	fuzzSamples(f, gsdFile)
}

func FuzzBacklog(f *testing.F) {
	fuzzSamples(f, backlogFile)
}

// fuzzSamples starts from the texts that TestRead has for a file.
func fuzzSamples(f *testing.F, file string) {
	var seeds []string
	for _, tt := range readTests {
		if tt.file == file {
			seeds = append(seeds, tt.text)
		}
	}
	fuzzReader(f, seeds, func(data []byte) (*plan.Plan, error) { return read(file, string(data)) })
}

// fuzzReader reads a plan and an agent's version of it. Whatever is accepted must
// be ordered, marked and reconciled without changing any other task.
func fuzzReader(f *testing.F, seeds []string, read func([]byte) (*plan.Plan, error)) {
	for i, seed := range seeds {
		f.Add([]byte(seed), []byte(seed), uint8(i))
		f.Add([]byte(seed), []byte(seeds[(i+1)%len(seeds)]), uint8(i+1))
	}
	f.Fuzz(func(t *testing.T, data, edited []byte, pick uint8) {
		p, err := read(data)
		if err != nil || len(p.Tasks) == 0 {
			return
		}
		p.Validate()
		p.Waves()
		if got := len(p.Order()); got != len(p.Tasks) {
			t.Fatalf("the order has %d of %d tasks", got, len(p.Tasks))
		}
		key := p.Tasks[int(pick)%len(p.Tasks)].Key
		markAndCompare(t, p, key)
		if added, err := p.Add(plan.NewTask{Title: string(edited), After: key}); err == nil {
			markAndCompare(t, added.Plan, added.Task.Key)
		}
		theirs, err := read(edited)
		if err != nil {
			return
		}
		r := p.Reconcile(p, theirs.Files, key, 3)
		for _, task := range p.Tasks {
			if kept, _ := r.Plan.Task(task.Key); kept.Status != task.Status || !slices.Equal(kept.Criteria, task.Criteria) {
				t.Fatalf("reconciling changed %+v to %+v", task, kept)
			}
		}
	})
}
