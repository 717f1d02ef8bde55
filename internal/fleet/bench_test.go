//go:build unix

package fleet

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"ralph/internal/journal"
)

func numbered(n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = fmt.Sprint("T", i+1)
	}
	return ids
}

// timed returns the seconds that a run takes from start to exit.
func timed(start func() *process) float64 {
	began := time.Now()
	start().exits(0)
	return time.Since(began).Seconds()
}

// BenchmarkStep lands 20 tasks, each an instant agent and an instant check, in
// a local worktree and on one worker. The difference, with the cost of
// connecting and tidying up, is divided among the steps.
func BenchmarkStep(b *testing.B) {
	var added []float64
	for b.Loop() {
		s := newSite(b, writes, numbered(20)...)
		server, worker := s.temporal(), s.worker("w1")
		remote := timed(func() *process { return s.run("--check", ":") })
		s.landed()
		worker.kill()
		server.kill()

		here := newSite(b, writes, numbered(20)...)
		here.write("repo/ralph.toml", "[agents.scripted]\ncommand = [\"scripted\"]\n")
		local := timed(func() *process {
			return here.ralph("run", "--agent", "scripted", "--max-iterations", "0", "--worktree", "--check", ":")
		})
		state, err := journal.Read(journal.In(s.path("repo/.git")))
		s.check(err)
		added = append(added, (remote-local)/float64(state.Steps))
	}
	slices.Sort(added)
	b.ReportMetric(added[len(added)/2], "s-added/step")
}

// BenchmarkThreeWorkers lands 24 tasks, each a 5 s agent and an instant check,
// on one worker and on three.
func BenchmarkThreeWorkers(b *testing.B) {
	on := func(workers int) float64 {
		s := newSite(b, "sleep 5; "+writes, numbered(24)...)
		defer s.temporal().kill()
		for _, name := range numbered(workers) {
			defer s.worker(name).kill()
		}
		defer s.landed()
		return timed(func() *process { return s.run("--check", ":", "-j", fmt.Sprint(workers)) })
	}
	var one, three float64
	for b.Loop() {
		one, three = one+on(1), three+on(3)
	}
	b.ReportMetric(one/float64(b.N), "s-on-one")
	b.ReportMetric(three/float64(b.N), "s-on-three")
	b.ReportMetric(one/three, "times-faster")
}
