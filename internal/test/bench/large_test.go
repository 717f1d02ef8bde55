//go:build unix

package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// BenchmarkLargeRepository runs 20 tasks among 20,000 files of 1 KB. A first run of one
// task has made the worktrees.
func BenchmarkLargeRepository(b *testing.B) {
	const tasks = 20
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
		return map[string]float64{
			"first-run-s":      first.Seconds(),
			"ms/task":          millis(run(""), tasks),
			"in-place-ms/task": millis(run("--in-place"), tasks),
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
