//go:build unix

package crashtest

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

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
	w.atUndoPoints(points, 0, func(point int) {
		w.ralph(point, nil)
		w.run("ralph", "tell", "Any order begins with recovery.")
		if got := w.undoOutcome(); got.Phase == journal.PhaseDone {
			got.Litter = nil // a half-written file beside the journal goes with the next write, below
			w.expectUndo(landed, got)
			w.ralph(0, nil)
		}
		w.expectUndo(undone, w.undoOutcome())
	})
}

// TestUndoDuringARun is TestUndo for a run that takes the order while its agent is at work.
func TestUndoDuringARun(t *testing.T) {
	t.Parallel()
	w := scenario{"classic", modes[0]}.world(t)
	w.ralph(0, nil)
	const waits = `: >"$WORK/order/waiting"; until [ -e "$WORK/home/go" ]; do sleep 0.02; done; echo c >c.txt; claim`
	must(t, os.WriteFile(w.dir+"/agent.sh", []byte(waits), 0o644))
	w.run("ralph", "add", "Do C")
	w.run("sh", "-c", `mkdir ../saved ../order && cp -pR ../repo ../home ../saved`)
	var before int // how many points the run had passed
	undo := func(_ *os.Process, ended <-chan struct{}) {
		for os.Remove(w.dir+"/order/waiting") != nil {
			select {
			case <-ended:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
		before = len(w.points())
		order := w.command(t.Context(), "ralph", "undo", "B")
		order.Env = append(order.Env, "WORK="+w.dir+"/order") // its points are not the run's
		_ = order.Run()                                       // the outcome tells
		_ = os.WriteFile(w.dir+"/home/go", nil, 0o644)
	}
	w.ralph(0, undo)
	points, undone := w.points(), w.undoOutcome()
	if undone.Phase != journal.PhaseSkipped || len(undone.Files["c.txt"]) == 0 {
		t.Fatalf("B is not undone, or C has not landed: %+v\n%s", undone, &w.output)
	}
	w.atUndoPoints(points[:slices.Index(points, "after record undone")+1], before, func(point int) {
		w.run("sh", "-c", ": >../calls && rm -f ../order/waiting")
		if !w.ralph(point, undo) {
			w.t.Fatal("Ralph was not killed")
		}
		w.ralph(0, nil)
		if w.undoOutcome().Phase == journal.PhaseDone {
			w.run("ralph", "undo", "B")
		}
		w.expectUndo(undone, w.undoOutcome())
	})
}

// atUndoPoints calls try for the points from an index on, or a sample of them. Each time
// the world is as it was saved.
func (w *world) atUndoPoints(points []string, from int, try func(point int)) {
	t, tried := w.t, 0
	sample := []string{"after record step_started", "after record committed", "before record undone"}
	for i := from; i < len(points); i++ {
		if os.Getenv("RALPH_TEST_CRASH") == "" && !slices.Contains(sample, points[i]) {
			continue
		}
		tried++
		t.Run(fmt.Sprint(i+1, " ", points[i]), func(t *testing.T) {
			w.t = t
			w.output.Reset()
			w.run("sh", "-c", `cd .. && rm -rf repo home && cp -pR saved/repo saved/home .`)
			try(i + 1)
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
