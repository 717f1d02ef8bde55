package attempt_test

import (
	"testing"

	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/test/enginetest"
	"ralph/internal/test/gittest"
)

func TestWorkIsReviewedOnlyOnceItIsGreen(t *testing.T) {
	p := enginetest.New(t)
	h := p.Drive("A", []string{"a", "1", enginetest.Broken, "yes"}, []string{enginetest.Broken, "no"})
	if ran := p.Runner.Ran(); ran != "implement check implement check review" || h.Phase() != journal.PhaseDone {
		t.Fatalf("A is %s after: %s", h.Phase(), ran)
	}
	if p.Repo.Show("main", "a") != "1" || p.Repo.Show("main^", "a") != "absent" {
		t.Error("the work of both attempts is not in one commit")
	}
}

func TestATaskBlocksWhenItsAttemptsAreUsed(t *testing.T) {
	p := enginetest.New(t)
	h := p.Drive("A", []string{enginetest.Broken, "yes"})
	if h.Phase() != journal.PhaseBlocked || h.Used != p.Project.Config.Attempts {
		t.Errorf("A is %s after %d attempts", h.Phase(), h.Used)
	}
	if p.Repo.Show("main", enginetest.Broken) != "absent" || p.Repo.Show(h.Ref, enginetest.Broken) != "yes" {
		t.Errorf("the work has landed, or is not on %q", h.Ref)
	}
}

func TestWorkIsCheckedAgainOnABranchThatHasMoved(t *testing.T) {
	p := enginetest.New(t)
	p.Runner.Writes = [][]string{{"a", "1"}}
	task := p.Task("A", 1)
	listed, _ := p.Store.Plan().Task("A")
	gittest.Must(t, task.Begin(t.Context(), listed))
	for range 3 {
		move, err := task.Decide()
		gittest.Must(t, err)
		gittest.Must(t, task.Make(t.Context(), move))
	}
	p.Runner.Ran()
	p.Repo.Commit("theirs", "1")
	p.Drive("A")
	if ran := p.Runner.Ran(); ran != step.Merged || p.Repo.Show("main", "a")+p.Repo.Show("main", "theirs") != "11" {
		t.Errorf("after the user's commit, these ran: %q", ran)
	}
}
