package branchreview_test

import (
	"testing"

	"ralph/internal/engine/branchreview"
	"ralph/internal/engine/halt"
	"ralph/internal/journal"
	"ralph/internal/test/enginetest"
	"ralph/internal/test/gittest"
)

func finished(t *testing.T) (*enginetest.Parts, *branchreview.Reviewer) {
	p := enginetest.New(t)
	p.Drive("A", []string{"a", "1"})
	p.Drive("B", []string{"b", "1"})
	p.Runner.Ran()
	return p, &branchreview.Reviewer{Project: p.Project, Branch: p.Branch, Driver: p.Driver}
}

func TestOnlyAConfirmedFindingBecomesATask(t *testing.T) {
	p, r := finished(t)
	p.Runner.Says = []string{
		"<finding>a is unused. Wire it in.</finding><finding>b is slow.</finding>",
		"Result: APPROVED",
		"Result: NEEDS_CHANGES",
	}
	added, err := r.Round(t.Context())
	gittest.Must(t, err)
	tasks := p.Store.Plan().Tasks
	if ran := p.Runner.Ran(); !added || len(tasks) != 3 || tasks[2].Title != "a is unused" {
		t.Errorf("after %s, the last of %d tasks is %q", ran, len(tasks), tasks[len(tasks)-1].Title)
	}
}

func TestAFindingThatATaskFailedToMendIsLeftToTheUser(t *testing.T) {
	p, r := finished(t)
	p.Runner.Says = []string{"<finding>Second</finding>"}
	if added, err := r.Round(t.Context()); added || err == nil || halt.ReasonOf(err) != journal.ReasonFindings {
		t.Errorf("added: %t; %v", added, err)
	}
}

func TestSilenceIsNoApproval(t *testing.T) {
	p, r := finished(t)
	p.Runner.Says = []string{"Hm.", "Hm.", "Hm."}
	_, err := r.Round(t.Context())
	if ran := p.Runner.Ran(); err == nil || ran != "branch_review branch_review branch_review" {
		t.Errorf("after %s: %v", ran, err)
	}
}
