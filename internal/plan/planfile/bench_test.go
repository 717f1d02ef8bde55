package planfile_test

import (
	"fmt"
	"strings"
	"testing"

	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
)

const (
	story = `    {
      "id": "US-%05[1]d",
      "title": "Add a priority to the tasks of list %[1]d",
      "description": "As a user, I want to rank my tasks so that I see the urgent ones first.",
      "acceptanceCriteria": ["The table has a priority column", "The migration runs", "Typecheck passes"],
      "priority": %[1]d,
      "passes": false,
      "notes": ""
    },
`
	box      = "- [ ] T%05[1]d Add a priority to the tasks of list %[1]d\n  - The table has a priority column\n"
	taskText = "---\nid: TASK-%05[1]d\ntitle: \"Add a priority\"\nstatus: pending\ndependencies: []\n---\n## Acceptance Criteria\n- [ ] The migration runs\n"
)

// A shape is a plan of any size: a file with a text for each task, or a file for each.
type shape struct{ path, head, task, tail, file string }

var shapes = []shape{
	{path: "prd.json", head: `{"userStories": [`, task: story, tail: "]}"},
	{path: "tasks.md", task: box},
	{path: "parallel.md", task: "- [ ] T%05d [P] Add a priority\n"},
	{
		path: "ranges.md", head: "### Task 0\n",
		task: "### Task %d: Add a priority\nDepends on: Tasks 0-LAST\n- [ ] The migration runs\n",
	},
	{path: "parents.md", task: "- [ ] %d. Rank\n  - [ ] %[1]d.1 Add a priority\n"},
	{path: "tasks.yaml", head: "tasks:\n", task: "  - title: Add a priority to list %d\n    completed: false\n"},
	{path: "sprint-status.yaml", head: "development_status:\n", task: "  1-%d-add-a-priority: backlog\n"},
	{path: "PLAN.md", task: "<task type=\"auto\">\n<name>Task %d: Add a priority</name>\n<done>It runs</done>\n</task>\n"},
	{path: "spec", file: "spec/tasks/TASK-%05d.md", task: taskText},
	{path: "backlog", file: "backlog/tasks/task-%d - Rank.md", task: taskText},
}

func (s shape) files(n int) tree {
	files, text := tree{}, &strings.Builder{}
	for i := 1; i <= n; i++ {
		task := strings.ReplaceAll(fmt.Sprintf(s.task, i), "LAST", fmt.Sprint(i-1))
		if text.WriteString(task); s.file != "" {
			files[fmt.Sprintf(s.file, i)] = task
		}
	}
	if s.file == "" {
		files[s.path] = s.head + text.String() + s.tail
	}
	return files
}

// eachPlan runs a benchmark on plans of each format and size.
func eachPlan(b *testing.B, run func(b *testing.B, root, name string)) {
	for _, s := range shapes {
		for _, n := range []int{100, 1000, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", s.path, n), func(b *testing.B) { run(b, s.files(n).write(b, b.TempDir()), s.path) })
		}
	}
}

// BenchmarkStatus is what reporting on a plan costs.
func BenchmarkStatus(b *testing.B) {
	eachPlan(b, func(b *testing.B, root, name string) {
		for b.Loop() {
			p := mustOpen(b, root, name, planfile.Options{})
			p.Validate()
			p.Order()
		}
	})
}

// BenchmarkTask is what the plan adds to the cost of one task.
func BenchmarkTask(b *testing.B) {
	eachPlan(b, func(b *testing.B, root, name string) {
		p := mustOpen(b, root, name, planfile.Options{})
		key := p.Tasks[0].Key
		for b.Loop() {
			left, err := planfile.Load(root, p)
			var marked *plan.Plan
			if err == nil {
				marked, err = p.Reconcile(p, left, key, 0).Plan.Mark(key)
			}
			if err != nil {
				b.Fatal(err)
			}
			marked.Needs(key, false)
		}
	})
}
