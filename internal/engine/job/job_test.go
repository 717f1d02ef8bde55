package job_test

import (
	"errors"
	"slices"
	"testing"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/test/enginetest"
	"ralph/internal/test/gittest"
)

// build starts task A, and has a step write files.
func build(t *testing.T, p *enginetest.Parts, files ...string) error {
	gittest.Must(t, p.Log.Record("A", journal.TaskStarted{Slot: 1, Tip: p.Repo.Start}))
	p.Runner.Writes = [][]string{files}
	call := step.Call{Step: step.Step{Kind: step.Agent, Name: "implement", Effect: step.Builds}}
	_, err := p.Steps.Jobs.Perform(t.Context(), "A", 1, step.At(p.Repo.Start), []step.Call{call})
	return err
}

func TestWhatAJobLeavesIsInspectedAndPinned(t *testing.T) {
	p := enginetest.New(t)
	gittest.Must(t, build(t, p, "a", "1", config.FileName, "checks = []"))
	h := p.Log.Task("A")
	if !slices.Equal(h.Work.Paths(), []string{"a"}) || p.Repo.Show(h.Ref, "a") != "1" || len(h.Running) > 0 {
		t.Errorf("the work is %q on %q, with %d steps open", h.Work.Paths(), h.Ref, len(h.Running))
	}
}

func TestAJobThatDiedIsClosedByTheNextRun(t *testing.T) {
	p := enginetest.New(t)
	p.Runner.Dies = true
	if err := build(t, p, "a", "1", config.FileName, "checks = []"); !errors.Is(err, enginetest.ErrDied) {
		t.Fatal(err)
	}
	if h := p.Log.Task("A"); len(h.Running) != 1 || !h.Work.Empty() {
		t.Fatalf("%d steps are open, with the work %+v", len(h.Running), h.Work)
	}
	gittest.Must(t, p.Steps.Jobs.Resume(t.Context()))
	if h := p.Log.Task("A"); len(h.Running) > 0 || !slices.Equal(h.Work.Paths(), []string{"a"}) {
		t.Errorf("%d steps are open, with the work %q", len(h.Running), h.Work.Paths())
	}
}
