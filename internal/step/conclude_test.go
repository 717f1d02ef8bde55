package step

import (
	"testing"

	"ralph/internal/agent"
)

func TestConclude(t *testing.T) {
	denied := agent.Result{Outcome: agent.Finished, Denied: "Bash"}
	throttled := agent.Result{Outcome: agent.Transient, Throttled: true}
	builds := Step{Effect: Builds}
	for name, tt := range map[string]struct {
		step   Step
		result Result
		want   agent.Outcome
	}{
		"stopped by a denial":      {builds, Result{Result: denied}, agent.NeedsUser},
		"done in spite of one":     {builds, Result{Result: denied, Claimed: true}, agent.Finished},
		"asks about one":           {builds, Result{Result: denied, Question: "May I?"}, agent.Finished},
		"a review with one":        {Step{}, Result{Result: denied}, agent.Finished},
		"gave up by itself":        {builds, Result{Result: agent.Result{Outcome: agent.Finished}}, agent.Finished},
		"throttled":                {builds, Result{Result: throttled}, agent.Transient},
		"throttled, and patient":   {Step{Patient: true}, Result{Result: throttled}, agent.UsageLimit},
		"an outage, while patient": {Step{Patient: true}, Result{Result: agent.Result{Outcome: agent.Transient}}, agent.Transient},
	} {
		if got := tt.step.Conclude(tt.result); got.Outcome != tt.want {
			t.Errorf("%s: got %s, want %s", name, got.Outcome, tt.want)
		}
	}
}
