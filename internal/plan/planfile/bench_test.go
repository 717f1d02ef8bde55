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

// eachPlan runs a benchmark on plans of each format and size.
func eachPlan(b *testing.B, run func(b *testing.B, root, name string)) {
	for _, name := range []string{"prd.json", "tasks.md", "spec"} {
		for _, n := range []int{100, 1000, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				var stories, boxes strings.Builder
				files := tree{}
				for i := range n {
					fmt.Fprintf(&stories, story, i)
					fmt.Fprintf(&boxes, box, i)
					if name == "spec" {
						files[fmt.Sprintf("spec/tasks/TASK-%05d.md", i)] = fmt.Sprintf(taskText, i)
					}
				}
				files["prd.json"], files["tasks.md"] = `{"userStories": [`+stories.String()+"]}", boxes.String()
				run(b, files.write(b, b.TempDir()), name)
			})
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
