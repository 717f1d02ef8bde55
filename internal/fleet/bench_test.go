//go:build unix

package fleet

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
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

// BenchmarkHundredSteps has 100 agents wait at once, and measures what that
// costs. Then it lets them all end, and measures how fast their tasks land.
func BenchmarkHundredSteps(b *testing.B) {
	const steps, window = 100, 10 * time.Second
	for b.Loop() {
		s := newSite(b, `while [ ! -e "$WORK/may-end" ]; do sleep 3; done; `+writes, numbered(steps)...)
		server, worker := s.temporal(), s.worker("w1", "-j", fmt.Sprint(steps))
		run := s.run("-j", fmt.Sprint(steps))
		s.eventually("every agent", func() bool { return strings.Count(s.read("calls"), "\n") == steps })
		serverBefore, runBefore := server.cpu(), run.cpu()
		time.Sleep(window)
		b.ReportMetric((server.cpu()-serverBefore)/window.Seconds(), "server-cores")
		b.ReportMetric((run.cpu()-runBefore)/window.Seconds(), "coordinator-cores")
		s.write("may-end", "")
		b.ReportMetric(timed(func() *process { return run })/steps, "s/landing")
		used := run.cmd.ProcessState
		b.ReportMetric((used.UserTime()+used.SystemTime()).Seconds()/steps, "coordinator-cpu-s/task")
		s.landed()
		worker.kill()
		server.kill()
	}
}

// cpu returns the seconds of processor time that a running process has used.
func (p *process) cpu() float64 {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	if err != nil {
		p.Skip("processor time is read from Linux's /proc")
	}
	fields := strings.Fields(string(stat))
	user, _ := strconv.ParseFloat(fields[13], 64)
	system, _ := strconv.ParseFloat(fields[14], 64)
	return (user + system) / 100
}
