package baseline_test

import (
	"fmt"
	"testing"

	"ralph/internal/check"
	"ralph/internal/config"
	"ralph/internal/engine/halt"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/test/enginetest"
	"ralph/internal/test/gittest"
)

func TestWhatBecomesOfARedCheckAtTheStart(t *testing.T) {
	for onRed, want := range map[string]string{
		config.StopOnRed: "halts true, must fix 0, excused []",
		config.FixRed:    "halts false, must fix 1, excused []",
		config.IgnoreRed: "halts false, must fix 0, excused [unit]",
	} {
		p := enginetest.New(t, enginetest.Broken, "yes")
		p.Baseline.OnRed = onRed
		err, now := p.Baseline.Open(t.Context()), p.Baseline.Settings.Now()
		halts := err != nil && halt.ReasonOf(err) == journal.ReasonRedChecks
		if got := fmt.Sprintf("halts %t, must fix %d, excused %v", halts, len(now.MustFix), now.Excused); got != want {
			t.Errorf("%s: %s, want %s (%v)", onRed, got, want, err)
		}
	}
}

func TestAGreenResultIsRecalled(t *testing.T) {
	p := enginetest.New(t)
	for _, want := range []string{step.Baseline, ""} {
		gittest.Must(t, p.Baseline.Recall(t.Context(), p.Repo.Start))
		if ran := p.Runner.Ran(); ran != want {
			t.Errorf("ran %q, want %q", ran, want)
		}
	}
}

func TestATaskIsExcusedOnlyIfTheBranchIsRedToo(t *testing.T) {
	p := enginetest.New(t)
	failed := []step.Checked{{Result: check.Result{Name: "unit"}}}
	gittest.Must(t, p.Baseline.Excuse(t.Context(), "A", 1, failed))
	p.Repo.Commit(enginetest.Broken, "yes")
	if err := p.Baseline.Excuse(t.Context(), "A", 1, failed); err == nil || halt.ReasonOf(err) != journal.ReasonRedChecks {
		t.Errorf("on a red branch: %v", err)
	}
}
