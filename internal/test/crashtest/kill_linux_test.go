package crashtest

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestRandomKills sends SIGKILL at random times: half to Ralph alone, and half
// to Ralph with all that it has started, as when a container is stopped.
func TestRandomKills(t *testing.T) {
	total, all := setting("RALPH_TEST_KILLS", 0), scenarios()
	if total == 0 {
		t.Skip("set RALPH_TEST_KILLS=N to kill Ralph at N random times")
	}
	for _, s := range all {
		t.Run(s.String(), func(t *testing.T) {
			t.Parallel()
			want, random := s.reference(t), s.random()
			kills, runs := 0, 0
			for share := (total + len(all) - 1) / len(all); kills < share && !t.Failed(); runs++ {
				t.Run(strconv.Itoa(runs), func(t *testing.T) {
					w := s.world(t)
					for n := 0; n < 12 && kills < share && w.ralph(0, w.killWithin(want.took/3, random)); n++ {
						kills++
					}
					w.finish(want.outcome)
				})
			}
			t.Logf("%d kills in %d runs", kills, runs)
		})
	}
}

func (w *world) killWithin(limit time.Duration, random *rand.Rand) func(*os.Process, <-chan struct{}) {
	delay, alone := time.Duration(random.Int64N(int64(limit))), random.IntN(2) == 0
	return func(ralph *os.Process, ended <-chan struct{}) {
		select {
		case <-ended:
			return
		case <-time.After(delay):
		}
		var family []*os.Process
		if !alone {
			family = freeze(ralph)
		}
		for _, p := range append(family, ralph) {
			_ = p.Kill() // it may just have ended
		}
		<-ended
		fmt.Fprintf(&w.output, "=== SIGKILL after %s, with %d descendants\n", delay, len(family))
	}
}

// freeze stops a process and its descendants, and returns those. A stopped
// parent neither starts nor reaps a child, so each id is one of this family's.
func freeze(p *os.Process) (descendants []*os.Process) {
	if errors.Is(p.Signal(syscall.SIGSTOP), os.ErrProcessDone) {
		return nil
	}
	for !halted(p.Pid) {
		time.Sleep(time.Millisecond)
	}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, stat := range stats {
		if _, parent := inspect(stat); parent == p.Pid {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(stat)))
			child, _ := os.FindProcess(pid) // it cannot fail on Linux
			descendants = append(append(descendants, freeze(child)...), child)
		}
	}
	return descendants
}

// halted reports whether none of a process's threads runs.
func halted(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	return !slices.ContainsFunc(threads, func(stat string) bool {
		state, _ := inspect(stat)
		return state == "R" || state == "S"
	})
}

func inspect(stat string) (state string, parent int) {
	data, _ := os.ReadFile(stat) // a process that is gone has no state
	if fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:])); len(fields) > 1 {
		state = fields[0]
		parent, _ = strconv.Atoi(fields[1])
	}
	return state, parent
}
