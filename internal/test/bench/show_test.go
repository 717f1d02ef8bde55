//go:build unix

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkShow times the views of a journal in which 1,000 tasks have landed,
// each built, checked and reviewed. One task is run; its events and a commit
// are repeated for the others.
func BenchmarkShow(b *testing.B) {
	const tasks, journal = 1000, ".git/ralph/journal.jsonl"
	p := newProject(b, "[ $RALPH_STEP = review ] && { echo 'Result: APPROVED'; exit; }\n"+instant)
	p.plan(tasks, nil)
	p.commit()
	p.run(0, "ralph run --review --check true --task T0")
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(p.dir, name))
		if err != nil {
			b.Fatal(err)
		}
		return string(data)
	}
	var ofTask, events, commits strings.Builder
	for line := range strings.Lines(read(journal)) {
		if strings.Contains(line, `"task":"T0"`) {
			ofTask.WriteString(line)
		}
	}
	for i := 1; i < tasks; i++ {
		events.WriteString(strings.ReplaceAll(ofTask.String(), `"task":"T0"`, fmt.Sprintf(`"task":"T%d"`, i)))
		fmt.Fprintf(&commits, "commit refs/heads/main\ncommitter Test <test@example.com> now\ndata <<E\nT%d\nE\n", i)
	}
	p.write(journal, read(journal)+events.String())
	p.write("prd.json", strings.ReplaceAll(read("prd.json"), `"passes": false`, `"passes": true`))
	p.write("../commits", "reset refs/heads/main\nfrom refs/heads/main^0\n"+commits.String())
	p.run(0, "git fast-import --quiet --date-format=now <../commits && ralph show T500 | grep -q 'done, reviewed'")

	medians(b, func() map[string]float64 {
		return map[string]float64{
			"show-ms":   millis(p.run(0, "ralph show T500").time, 1),
			"status-ms": millis(p.run(0, "ralph status --json").time, 1),
			"report-ms": millis(p.run(0, "ralph report").time, 1),
		}
	})
}

// BenchmarkOrder times 20 orders to a live run, each until the run has carried it out and replied.
func BenchmarkOrder(b *testing.B) {
	p := newProject(b, "touch \"$CALLS\"\nsleep 600\n")
	p.logCalls()
	p.plan(1000, nil)
	p.commit()
	p.run(0, `ralph run --detach --check true && until [ -e "$CALLS" ]; do sleep 0.1; done`)
	defer p.run(0, "ralph stop && ralph skip T0 && ralph attach >/dev/null; true")
	medians(b, func() map[string]float64 {
		var took []time.Duration
		for i := range 20 {
			took = append(took, p.run(0, fmt.Sprint("ralph ", []string{"skip", "retry"}[i%2], " T", i/2+1)).time)
		}
		return map[string]float64{"slowest-ms": millis(slices.Max(took), 1)}
	})
}
