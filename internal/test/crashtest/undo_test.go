//go:build unix

package crashtest

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ralph/internal/journal"
)

// TestUndo kills 'ralph undo' at the points around its landing, or with RALPH_TEST_CRASH
// at all. Recovery must leave the task wholly landed or wholly undone.
func TestUndo(t *testing.T) {
	t.Parallel()
	w := scenario{"classic", modes[0]}.world(t)
	w.ralph(0, nil)
	w.args = []string{"undo", "B"}
	// Worktrees are known by their path, so each try is made in the same place.
	w.run("sh", "-c", `mkdir ../saved && cp -pR ../repo ../home ../saved`)
	landed := w.undoOutcome()
	w.ralph(0, nil)
	points, undone := w.points(), w.undoOutcome()
	if undone.Phase != journal.PhaseSkipped || !slices.Equal(undone.Files["lib/b.txt"], []string{"absent"}) {
		t.Fatalf("B is not undone: %+v\n%s", undone, &w.output)
	}
	sample := []string{"after record step_started", "after record committed", "before record undone"}
	tried := 0
	for i, point := range points {
		if os.Getenv("RALPH_TEST_CRASH") == "" && !slices.Contains(sample, point) {
			continue
		}
		tried++
		t.Run(fmt.Sprint(i+1, " ", point), func(t *testing.T) {
			w.t = t
			w.output.Reset()
			w.run("sh", "-c", `cd .. && rm -rf repo home && cp -pR saved/repo saved/home .`)
			w.ralph(i+1, nil)
			w.run("ralph", "tell", "Any order begins with recovery.")
			if got := w.undoOutcome(); got.Phase == journal.PhaseDone {
				got.Litter = nil // a half-written file beside the journal goes with the next write, below
				w.expectUndo(landed, got)
				w.ralph(0, nil)
			}
			w.expectUndo(undone, w.undoOutcome())
		})
	}
	if tried < len(sample) {
		t.Errorf("an undo passes only %d of the points %q", tried, sample)
	}
}

// undoOutcome is an outcome with where task B stands.
type undoOutcome struct {
	outcome
	Phase journal.Phase
}

func (w *world) undoOutcome() undoOutcome {
	state, err := journal.Read(journal.In(w.repo + "/.git"))
	must(w.t, err)
	return undoOutcome{outcome: w.outcome(), Phase: state.Plans[0].Task("B").Phase()}
}

func (w *world) expectUndo(want, got undoOutcome) {
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(undoOutcome{})); diff != "" {
		w.t.Errorf("the end differs (-undisturbed +killed):\n%s\n%s", diff, &w.output)
	}
}
