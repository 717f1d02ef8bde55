//go:build unix

package crashtest

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"ralph/internal/journal"
)

// TestFinishing kills the work on a branch as a whole. Each archive in testdata/finishing
// has a prepare.sh that makes the branch, and names the step that its command must take.
func TestFinishing(t *testing.T) {
	for archive, step := range map[string]string{"catch_up": "resolve", "rebase": "resolve", "review": "confirm"} {
		s := scenario{archive: "../finishing/" + archive, mode: modes[0]}
		prepared := func(t *testing.T) *world {
			w := s.world(t)
			w.run("sh", "../prepare.sh")
			return w
		}
		t.Run(archive, func(t *testing.T) {
			t.Parallel()
			w := prepared(t)
			w.ralph(0, nil)
			points, want := w.points(), w.outcome()
			if !strings.Contains(strings.Join(want.Steps, "\n"), step) || len(want.Litter) > 0 {
				t.Fatalf("the command must take a %s step, and leave no litter: %+v\n%s", step, want, &w.output)
			}
			random := s.random()
			if os.Getenv("RALPH_TEST_CRASH") == "" {
				w := prepared(t)
				for kills := 0; kills < 6 && w.ralph(1+random.IntN(len(points)/2), nil); {
					kills++
				}
				w.conclude(want)
				return
			}
			for _, i := range random.Perm(len(points))[:min(len(points), setting("RALPH_TEST_CRASH", len(points)))] {
				t.Run(fmt.Sprint(i+1, " ", points[i]), func(t *testing.T) {
					t.Parallel()
					w := prepared(t)
					w.ralph(i+1, nil)
					w.conclude(want)
				})
			}
		})
	}
}

// conclude is finish for a command that would start over if its work is done.
func (w *world) conclude(want outcome) {
	if w.args[0] == "review" && w.reviewed() {
		w.expect(want)
		return
	}
	w.finish(want)
}

// reviewed reports whether a review has come to its end, and said so.
func (w *world) reviewed() bool {
	state, err := journal.Read(journal.In(w.repo + "/.git"))
	must(w.t, err)
	return len(state.Runs) > 1 && w.complete()
}
