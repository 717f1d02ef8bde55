//go:build unix

package bench

import (
	"fmt"
	"strings"
	"testing"
)

const (
	claim   = "echo '<promise>DONE</promise>'\n"
	instant = "cat >/dev/null\necho $RALPH_TASK_ID >$RALPH_TASK_ID.txt\n" + claim
)

// layered puts tasks in layers of four, each needing the whole layer before it.
func layered(task int) []string {
	needs := []string{}
	for i := task/4*4 - 4; i >= 0 && i < task/4*4; i++ {
		needs = append(needs, fmt.Sprint("T", i))
	}
	return needs
}

// BenchmarkParallel compares -j 4 with make -j4 on 12 tasks of 2 s in 3 layers.
func BenchmarkParallel(b *testing.B) {
	for _, c := range []struct{ name, check, flags string }{
		{"NoCheck", "true", ""},
		{"CheckOf1s", "sleep 1", "--check 'sleep 1'"},
	} {
		b.Run(c.name, func(b *testing.B) {
			medians(b, func() map[string]float64 {
				p := newProject(b, "sleep 2\n"+instant)
				p.plan(12, layered)
				var makefile strings.Builder
				fmt.Fprintln(&makefile, "all:", strings.Join(layered(12), " "))
				for i := range 12 {
					fmt.Fprintf(
						&makefile, "T%d: %s\n\tRALPH_TASK_ID=$@ sh agent.sh && %s\n", i, strings.Join(layered(i), " "), c.check,
					)
				}
				p.write("graph.mk", makefile.String())
				p.commit()
				floor := p.run(0, "make -j4 -f graph.mk && rm T*.txt").time
				ralph := p.run(0, "ralph run --no-review -j 4 "+c.flags).time
				return map[string]float64{
					"make-s": floor.Seconds(), "ralph-s": ralph.Seconds(), "ratio": ralph.Seconds() / floor.Seconds(),
				}
			})
		})
	}
}

// BenchmarkTask compares a task with an instant agent and check to a bare shell
// loop of agent, check and commit.
func BenchmarkTask(b *testing.B) {
	const tasks = 100
	medians(b, func() map[string]float64 {
		bare, p := newProject(b, instant), newProject(b, instant)
		bare.commit()
		p.plan(tasks, nil)
		p.commit()
		loop := bare.run(
			0,
			fmt.Sprintf(
				`for i in $(seq %d); do echo prompt | RALPH_TASK_ID=T$i sh agent.sh && sh -c true && git add -A && git commit -qm T$i; done`,
				tasks,
			),
		).time
		ralph := p.run(0, "ralph run --no-review --check true").time
		return map[string]float64{
			"loop-ms/task": millis(loop, tasks), "ralph-ms/task": millis(ralph, tasks),
			"ratio": ralph.Seconds() / loop.Seconds(),
		}
	})
}

// BenchmarkPlanSize compares the cost of a task in whole runs of 1,000 and of
// 100. The agent edits one file, so that only the plan grows.
func BenchmarkPlanSize(b *testing.B) {
	each := func(tasks int) float64 {
		p := newProject(b, "cat >/dev/null\necho $RALPH_TASK_ID >work.txt\n"+claim)
		p.plan(tasks, nil)
		p.commit()
		return millis(p.run(0, "ralph run --no-review --check true").time, tasks)
	}
	medians(b, func() map[string]float64 {
		small, large := each(100), each(1000)
		return map[string]float64{"100-ms/task": small, "1000-ms/task": large, "ratio": large / small}
	})
}

func BenchmarkVersion(b *testing.B) {
	p := newProject(b, "")
	medians(b, func() map[string]float64 {
		return map[string]float64{"ms": millis(p.run(0, "for i in $(seq 100); do ralph --version; done").time, 100)}
	})
}

// BenchmarkStatus times status --json on plans of 1,000 and 10,000 tasks.
func BenchmarkStatus(b *testing.B) {
	for _, format := range []struct {
		name  string
		write func(p project, tasks int)
	}{
		{"JSON", func(p project, tasks int) { p.plan(tasks, layered) }},
		{"Checklist", func(p project, tasks int) {
			var list strings.Builder
			for i := range tasks {
				fmt.Fprintf(&list, "- [ ] Add part %d\n", i)
			}
			p.write("fix_plan.md", list.String())
		}},
		{"TaskFolder", func(p project, tasks int) {
			for i := range tasks {
				p.write(fmt.Sprintf("docs/specs/001/tasks/TASK-%05d.md", i), fmt.Sprintf("---\nid: TASK-%05d\ntitle: Add part %[1]d\nstatus: pending\n---\n## Acceptance Criteria\n- [ ] It is there\n", i))
			}
		}},
	} {
		b.Run(format.name, func(b *testing.B) {
			small, large := newProject(b, ""), newProject(b, "")
			format.write(small, 1000)
			format.write(large, 10_000)
			medians(b, func() map[string]float64 {
				const status = "ralph status --json"
				return map[string]float64{
					"1000-ms": millis(small.run(0, status).time, 1), "10000-ms": millis(large.run(0, status).time, 1),
				}
			})
		})
	}
}

// BenchmarkRefusal times the refusal of a plan past each stated limit.
func BenchmarkRefusal(b *testing.B) {
	p := newProject(b, "")
	plans := map[string]string{
		"size.json":  `{"userStories": [{"title": "` + strings.Repeat("x", 33<<20) + `"}]}`,
		"tasks.json": "[" + strings.Repeat(`{"title": "x", "passes": false},`, 100_000) + `{"title": "x"}]`,
		"depth.json": strings.Repeat("[", 1<<20),
		"tasks.md":   strings.Repeat("- [ ] x\n", 4<<20),
	}
	for name, content := range plans {
		p.write(name, content)
	}
	medians(b, func() map[string]float64 {
		figures := map[string]float64{}
		for name := range plans {
			figures[name+"-ms"] = millis(p.run(2, "ralph status --plan "+name).time, 1)
		}
		return figures
	})
}
