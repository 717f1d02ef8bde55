package turn_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ralph/internal/check"
	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/test/enginetest"
	"ralph/internal/test/gittest"
)

func TestTheBlockerFileFollowsTheJournal(t *testing.T) {
	p := enginetest.New(t)
	named := func() string {
		task, _ := flow.BlockedTask([]byte(gittest.Read(p.Repo.Root, flow.BlockerFile)), p.Store.Plan())
		return task.Key
	}
	gittest.Must(t, errors.Join(p.Files.Block("A", "stuck"), p.Files.Block("B", "stuck too")))
	if err := p.Files.ReadBlocker(); named() != "A" || err == nil {
		t.Errorf("the file names %q, and a run gets %v", named(), err)
	}
	gittest.Must(t, p.Files.Unblock("A", journal.Reopened{}))
	if named() != "B" {
		t.Errorf("with A reopened, the file names %q", named())
	}
	gittest.Must(t, errors.Join(os.Remove(filepath.Join(p.Repo.Root, flow.BlockerFile)), p.Files.ReadBlocker()))
	if p.Log.Task("B").Block != nil {
		t.Error("B is still blocked, though the user has deleted the file")
	}
}

func TestWhatHasLandedOrIsSkippedIsNotSelected(t *testing.T) {
	p := enginetest.New(t)
	for want, change := range slices.Backward([]func(){
		func() { gittest.Must(t, p.Log.Record("B", journal.Skipped{})) },
		func() { p.Drive("A", []string{"a", "1"}) },
		func() {},
	}) {
		change()
		if selected, err := turn.Get(p.Turns, "", p.Turns.Selected); err != nil || len(selected) != want {
			t.Errorf("%d tasks are selected, want %d (%v)", len(selected), want, err)
		}
	}
}

func TestAnExcuseEndsWhenItsCheckPasses(t *testing.T) {
	s := enginetest.New(t).Landings.Settings
	s.Excuse([]string{"unit", "lint"})
	s.Learn([]step.Checked{
		{Result: check.Result{Name: "unit", Passed: true}},
		{Result: check.Result{Name: "lint"}},
		{Result: check.Result{Name: "found", Run: "make test", Passed: true}, Detected: true},
	})
	if now := s.Now(); !slices.Equal(now.Excused, []string{"lint"}) || len(now.Checks) != 2 {
		t.Errorf("excused: %q; checks: %v", now.Excused, now.Checks)
	}
}
