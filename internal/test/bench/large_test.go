//go:build unix

package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// BenchmarkLargeRepository runs tasks among 20,000 files of 1 KB. A task's cost is what a
// run of 21 takes longer than a run of one. The very first run also makes the worktrees.
func BenchmarkLargeRepository(b *testing.B) {
	const tasks = 21
	p := newProject(b, instant)
	for i := range 20_000 {
		p.write(fmt.Sprintf("src/%d/%d.txt", i%200, i), strings.Repeat(fmt.Sprintf("line of file %7d\n", i), 50))
	}
	p.plan(tasks, nil)
	p.commit()
	p.run(0, "git gc -q")
	run := func(flags string) time.Duration {
		p.run(0, "git reset -q --hard $(git rev-list --max-parents=0 HEAD) && git clean -fdq && sync")
		return p.run(0, "ralph run --no-review --check true "+flags).time
	}
	first := run("--task T0")
	medians(b, func() map[string]float64 {
		one, all := run("--task T0"), run("")
		return map[string]float64{
			"first-run-s": first.Seconds(), "run-of-one-s": one.Seconds(), "ms/task": millis(all-one, tasks-1),
			"in-place-ms/task": millis(run("--in-place")-run("--in-place --task T0"), tasks-1),
		}
	})
}

// BenchmarkEnvironment times a run up to its first agent, in a project with 30,000 files in
// node_modules. The first run fills a clean room and a slot, and the next finds them there.
func BenchmarkEnvironment(b *testing.B) {
	p := newProject(b, "touch \"$CALLS\"\n"+instant)
	calls := p.logCalls()
	for i := range 30_000 {
		p.write(fmt.Sprintf("node_modules/p%d/d%d/%d.js", i/30, i/10%3, i), strings.Repeat("x", 500*(1+i%10)))
	}
	p.write(".gitignore", "node_modules\n")
	p.write("package.json", "{}\n")
	p.plan(2, nil)
	p.commit()
	start := func(task string) float64 {
		p.run(0, "sync")
		began := time.Now()
		p.run(0, "ralph run --no-review --check true --task "+task)
		started, err := os.Stat(string(calls))
		if err != nil {
			b.Fatal(err)
		}
		return started.ModTime().Sub(began).Seconds()
	}
	medians(b, func() map[string]float64 {
		p.run(0, "git reset -q --hard $(git rev-list --max-parents=0 HEAD) && rm -rf ../.cache ../copy && sync")
		plain := p.run(0, "cp -a node_modules ../copy").time.Seconds()
		return map[string]float64{"cp-s": plain, "slot-over-cp": start("T0") / 2 / plain, "next-start-s": start("T1")}
	})
}
