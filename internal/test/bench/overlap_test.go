//go:build unix

package bench

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// chained has each task depend on the one before it.
func chained(task int) []string {
	if task == 0 {
		return []string{}
	}
	return []string{fmt.Sprint("T", task-1)}
}

// slowAgent takes 2 s to write and 2 s to review, and notes each step in a file outside its worktree.
const slowAgent = `cat >/dev/null
echo "$RALPH_TASK_ID $RALPH_STEP $RALPH_ATTEMPT" >>"$CALLS"
sleep 2
[ "$RALPH_STEP" = review ] || { echo "$RALPH_ATTEMPT" >"$RALPH_TASK_ID.txt"; echo '<promise>DONE</promise>'; exit; }
case " $REJECT " in
*" $RALPH_TASK_ID.$RALPH_ATTEMPT "*) echo 'Result: NEEDS_CHANGES' ;;
*) echo 'Result: APPROVED' ;;
esac
`

// callLog is the file that an agent has in $CALLS.
type callLog string

func (p *project) logCalls() callLog {
	dir, err := os.MkdirTemp(scratch, "calls-")
	if err != nil {
		p.Fatal(err)
	}
	p.env = append(p.env, "CALLS="+dir+"/calls", "TMPDIR="+dir)
	return callLog(dir + "/calls")
}

// count returns the number of a step's lines.
func (l callLog) count(step string) float64 {
	calls, _ := os.ReadFile(string(l)) // without a call, there is no file
	return float64(strings.Count(string(calls), " "+step+" "))
}

// BenchmarkChain runs a chain of 8 tasks: 2 s to write, 0.5 s to check and 2 s to review.
func BenchmarkChain(b *testing.B) {
	const tasks = 8
	run := func(b *testing.B, jobs int, reject string) (seconds, written float64) {
		p := newProject(b, slowAgent)
		calls := p.logCalls()
		p.plan(tasks, chained)
		p.commit()
		took := p.run(0, fmt.Sprintf("REJECT=%q ralph run -j %d --check 'sleep 0.5'", reject, jobs)).time
		return took.Seconds(), calls.count("implement")
	}
	b.Run("Approved", func(b *testing.B) {
		medians(b, func() map[string]float64 {
			took, _ := run(b, 3, "")
			return map[string]float64{"ralph-s": took, "over-sum-of-steps": took / (tasks * 4.5)}
		})
	})
	b.Run("EveryThirdRejected", func(b *testing.B) {
		medians(b, func() map[string]float64 {
			alone, needed := run(b, 1, "T2.1 T5.1")
			took, written := run(b, 3, "T2.1 T5.1")
			return map[string]float64{"j1-s": alone, "j3-s": took, "ratio": took / alone, "written-twice": written - needed}
		})
	})
}

// BenchmarkContention runs 60 independent tasks that each add a line to one file.
func BenchmarkContention(b *testing.B) {
	const agent = `cat >/dev/null
echo "$RALPH_TASK_ID $RALPH_STEP $RALPH_ATTEMPT" >>"$CALLS"
sleep 0.2
case $RALPH_STEP in
review) echo 'Result: APPROVED'; exit ;;
resolve) grep -v '^[<=>]' list.txt >new && mv new list.txt ;;
*) echo "$RALPH_TASK_ID" >>list.txt ;;
esac
` + claim
	run := func(jobs int) (seconds, resolves float64) {
		p := newProject(b, agent)
		calls := p.logCalls()
		p.plan(60, func(int) []string { return []string{} })
		p.write("list.txt", "start\n")
		p.commit()
		took := p.run(0, fmt.Sprint("ralph run --check true -j ", jobs)).time
		p.run(0, "test $(grep -c ^T list.txt) = 60")
		return took.Seconds(), calls.count("resolve")
	}
	medians(b, func() map[string]float64 {
		alone, _ := run(1)
		took, resolves := run(8)
		return map[string]float64{"j1-s": alone, "j8-s": took, "resolves": resolves}
	})
}

// BenchmarkObjects measures what 2,000 one-line tasks leave in .git/objects.
func BenchmarkObjects(b *testing.B) {
	medians(b, func() map[string]float64 {
		p := newProject(b, "cat >/dev/null\necho $RALPH_TASK_ID >work.txt\n"+claim)
		p.plan(2000, nil)
		p.commit()
		p.run(0, "ralph run --no-review --check true")
		var bytes int64
		err := filepath.WalkDir(p.dir+"/.git/objects", func(_ string, d fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			info, err := d.Info()
			if err == nil {
				bytes += (info.Size() + 4095) / 4096 * 4096
			}
			return err
		})
		if err != nil {
			b.Fatal(err)
		}
		return map[string]float64{"MB": float64(bytes) / 1e6}
	})
}
