package view_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ralph/internal/agent"
	"ralph/internal/check/proof"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/view"
	"ralph/internal/view/viewtest"
)

func TestWhatStoppedARunIsDroppedOnceSeenTo(t *testing.T) {
	for _, order := range []journal.Payload{journal.Reopened{}, journal.Skipped{}} {
		h := viewtest.Night(1)
		if s := h.Standing(); len(s.Hindrance()) == 0 {
			t.Fatal("the run's message is not shown")
		}
		h.Add("T3", order)
		h.Add("T4", journal.Answered{Text: "Euros"})
		if s := h.Standing(); s.Hindrance() != nil || s.Needs() != nil || s.Ending() != "stopped" {
			t.Errorf("after %T: run %s, %q, %v", order, s.Ending(), s.Hindrance(), s.Needs())
		}
	}
}

func TestTheGapAfterAKillIsNoWork(t *testing.T) {
	dir := journal.In(t.TempDir())
	h := viewtest.Start(1, "a")
	id := h.Begin("T1", viewtest.Implement)
	for range 2 { // one writer leaves the step open, and the next closes it
		j, err := journal.Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		h.Record(t, j)
		if err := j.Close(); err != nil {
			t.Fatal(err)
		}
		h.End("T1", id, 0, step.Result{Result: agent.Result{Outcome: agent.Interrupted}}, nil)
	}
	state, err := journal.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	task := state.Plan(viewtest.Plan).Task("T1")
	spent, worked := view.TaskSpend(task), view.Worked(task, time.Now())
	if spent.Steps != 1 || spent.Time != 0 || worked != 0 {
		t.Errorf("%d steps took %v, and %v was worked", spent.Steps, spent.Time, worked)
	}
}

func TestProof(t *testing.T) {
	tested := &proof.Evidence{Failing: proof.ListOf("TestTotal")}
	met := step.Criterion{Text: "Adds up", Verdict: step.Met, Evidence: "TestTotal"}
	unknown := step.Criterion{Text: "Adds up", Verdict: step.Unknown}
	h := viewtest.Start(1, "both", "tested", "reviewed", "none")

	h.Build("T1", 1)
	h.Prove("T1", tested)
	h.Review("T1", "Tester", met)
	h.Review("T1", "Architect", unknown)
	h.Build("T2", 1)
	h.Prove("T2", tested)
	h.Build("T3", 1)
	h.Prove("T3", &proof.Evidence{})
	h.Review("T3", "", unknown)
	// What was shown of earlier work says nothing of the work that landed.
	h.Build("T4", 1)
	h.Prove("T4", tested)
	h.Review("T4", "", met)
	h.Add("T4", journal.Rejected{Free: true, Resolve: true})
	h.Build("T4", 1)
	h.Prove("T4", nil)
	for _, key := range []string{"T1", "T2", "T3", "T4"} {
		h.Add(key, journal.Landed{})
	}

	s := h.Standing()
	var proofs []view.Proof
	for _, task := range s.Plan.Tasks {
		p := s.Proof(task, *task.Landing)
		if proofs = append(proofs, p); p.Level() != task.Title {
			t.Errorf("the proof of %s is %q, want %q", task.ID, p.Level(), task.Title)
		}
	}
	if diff := cmp.Diff([]step.Criterion{met}, proofs[0].Criteria); diff != "" {
		t.Errorf("two reviewers' criteria (-want +got):\n%s", diff)
	}
	slices.Reverse(proofs)
	if !slices.IsSortedFunc(proofs, view.CompareProofs) || len(proofs[0].Criteria) > 0 {
		t.Errorf("from weak to strong: %+v", proofs)
	}
}

func TestAttemptsAreCountedThroughARetry(t *testing.T) {
	h := viewtest.Night(1)
	h.Add("T3", journal.Reopened{})
	h.Build("T3", 1)
	h.Add("T3", journal.Rejected{Free: true})
	h.Land("T3")
	task := h.Standing().Plan.Task("T3")
	all := view.Attempts(task)
	if len(all) != 2 || view.Tried(task) != 2 || view.LandingOf(task, all[0]) != nil ||
		view.LandingOf(task, all[1]) == nil {
		t.Errorf("tried %d times: %+v", view.Tried(task), all)
	}
}
