package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ralph/internal/plan"
)

func keys(tasks []plan.Task) string {
	var list []string
	for _, t := range tasks {
		list = append(list, t.Key)
	}
	return strings.Join(list, " ")
}

func waves(p *plan.Plan) (list []string) {
	for _, wave := range p.Waves() {
		list = append(list, keys(wave))
	}
	return list
}

func TestDeclaredOrder(t *testing.T) {
	p := mustRead(
		t, "p.json", `[{"id": "A", "priority": 1, "dependsOn": ["c", "X", "left-pad"]}, {"id": "B", "priority": 3},
		{"id": "C", "priority": 2}, {"id": "X", "status": "cancelled"}]`,
	)
	equal(t, keys(p.Order()), "C A B X")
	equal(t, p.Needs("A", false), []string{"C"})
	equal(t, waves(p), []string{"C B", "A"})
	equal(t, p.Chains(false), map[string]int{"A": 1, "B": 1, "C": 2})
}

func TestOrderIsDependency(t *testing.T) {
	p := mustRead(
		t, "p.json",
		`[{"id": "A"}, {"id": "X", "status": "cancelled"}, {"id": "B"}, {"id": "C", "passes": true}, {"id": "D"}]`,
	)
	equal(t, p.Needs("B", false), []string{"A"})
	equal(t, p.Needs("D", false), []string{"B", "C"})
	equal(t, p.Needs("D", true), nil)
	equal(t, p.Chains(false), map[string]int{"A": 3, "B": 2, "D": 1})
}

func TestParallelBoxes(t *testing.T) {
	p := mustRead(
		t, "p.md", "- [ ] T1 a\n- [ ] T2 [P] b\n- [ ] T3 [P] c\n## Next\n- [ ] T4 [P] d\n- [ ] T5 [P] e\n- [ ] T6 f\n",
	)
	equal(t, waves(p), []string{"T1", "T2 T3", "T4 T5", "T6"})
}

// TestEveryGraph expects each open task to be scheduled after what it needs,
// unless, and only unless, validation finds a fatal cycle.
func TestEveryGraph(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, open := &plan.Plan{Declared: true}, 0
		n := rapid.IntRange(1, 8).Draw(t, "tasks")
		for i := range n {
			task := plan.Task{
				ID:     fmt.Sprint(i),
				Status: rapid.SampledFrom([]plan.Status{plan.Open, plan.Open, plan.Done, plan.Cancelled}).Draw(t, "status"),
			}
			for _, j := range rapid.SliceOfN(rapid.IntRange(0, n-1), 0, 2).Draw(t, "needs") {
				task.DependsOn = append(task.DependsOn, fmt.Sprint(j))
			}
			if p.Tasks = append(p.Tasks, task); task.Status == plan.Open {
				open++
			}
		}
		p, _ = plan.New(p)
		wave := map[string]int{}
		for i, tasks := range p.Waves() {
			for _, task := range tasks {
				wave[task.Key] = i + 1
				for _, key := range p.Needs(task.Key, false) {
					if need, _ := p.Task(key); need.Status == plan.Open && (wave[key] == 0 || wave[key] > i) {
						t.Fatalf("%s is not after %s", task.Key, key)
					}
				}
			}
		}
		equal(t, slices.ContainsFunc(p.Validate(), func(p plan.Problem) bool { return p.Fatal }), len(wave) < open)
	})
}

func problems(p *plan.Plan) (list []string) {
	for _, problem := range p.Validate() {
		text, _, _ := strings.Cut(problem.String(), ";")
		if problem.Fatal {
			text += " FATAL"
		}
		list = append(list, text)
	}
	return list
}

func TestValidate(t *testing.T) {
	equal(t, problems(mustRead(t, "p.json", `[{"id": "T1", "title": "a", "dependsOn": ["T2"]},
		{"id": "T2", "title": "a", "dependsOn": ["T1", "left-pad", "T9"]},
		{"id": "T3", "title": "a", "dependsOn": ["T3"], "passes": true},
		{"id": "T3", "title": "a", "priority": "soon\u001b", "passes": false, "status": "done"}]`)), []string{
		"p.json:1: error: dependency cycle: T1 -> T2 -> T1 FATAL",
		`p.json:2: error: T2 depends on unknown task "left-pad"`,
		`p.json:2: error: T2 depends on unknown task "T9" FATAL`,
		"p.json:3: error: T3 depends on itself, which is a cycle",
		`p.json:4: warning: T3 has unknown priority "soon\x1b" and runs last`,
		`p.json:4: warning: T3 has status "done" but "passes" is not true, so it is open`,
		"p.json:4: error: duplicate id T3, first used at p.json:3",
	})
	equal(t, problems(mustRead(t, taskFile, "---\nid: A\ndependencies: {a: b}\n")), []string{
		taskFile + ":1: warning: the front matter has no closing ---",
		taskFile + ":3: error: dependencies is not a list FATAL",
	})
	equal(t, problems(mustRead(t, taskFile, "# a\nBuild it.\n\n---\nStatus: pending\n---\n")), []string{
		taskFile + ":4: warning: this is not read as front matter, since text stands above it",
	})
}

func TestValidateTeam(t *testing.T) {
	equal(t, problems(mustRead(t, "p.json", `{"name": "n", "branch": "b", "stories": [
		{"id": "A", "title": "a", "description": "d", "type": "frontend", "acceptance_criteria": "x"},
		{"id": "B", "title": "b", "priority": 1, "passes": false, "type": "data", "models": {"review": "big"}, "team": {"design": ["d"], "review": []}}]}`)), []string{
		"p.json:1: warning: branch b starts with none of feature/, fix/, hotfix/, chore/",
		`p.json:2: warning: A has no "priority", "passes", "team", "models"`,
		`p.json:2: error: A: "acceptance_criteria" is not a list`,
		`p.json:2: warning: A has no "Typecheck passes" criterion`,
		`p.json:2: warning: A is a frontend story with no "Verify in browser" criterion`,
		`p.json:3: error: B has no "description"`,
		`p.json:3: error: B has no "acceptance_criteria"`,
		`p.json:3: error: B has unknown model "big" in models.review`,
		"p.json:3: error: B has an empty team.review",
		"p.json:3: warning: B lists designers, but design is skipped for data stories",
	})
}
