package staff

import (
	"testing"
	"testing/synctest"
	"time"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/engine/halt"
	"ralph/internal/journal"
)

func testAvailability(fallback ...string) *availability {
	limits := config.Limits{Wait: 8 * time.Hour, ResetMargin: 30 * time.Second, Backoff: 5 * time.Second, Reserve: 20}
	return newAvailability(&config.Config{Fallback: fallback, Limits: limits})
}

func limitedFor(d time.Duration) agent.Result {
	return agent.Result{Outcome: agent.UsageLimit, ResetAt: time.Now().Add(d)}
}

// expectPick compares what the availability picks, when the agent "first" is wished
// for, with a name, "wait" and a duration, or "stop" and a reason.
func expectPick(t *testing.T, r *availability, windows map[string]agent.Window, want string) {
	t.Helper()
	got, wait, err := r.pick("first", windows)
	switch {
	case err != nil:
		got = "stop " + string(halt.ReasonOf(err))
	case wait != nil:
		got = "wait " + time.Until(wait.Until).String()
	}
	if got != want {
		t.Errorf("pick = %s, want %s", got, want)
	}
}

func TestAvailabilityAfterOneResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for want, result := range map[string]agent.Result{
			"first":       {Outcome: agent.Failed},
			"wait 5s":     {Outcome: agent.Transient},
			"wait 10m30s": limitedFor(10 * time.Minute),
			"wait 1h0m0s": limitedFor(-time.Minute),
			"stop " + string(journal.ReasonUsageLimit): limitedFor(9 * time.Hour),
			"stop " + string(journal.ReasonAgent):      {Outcome: agent.NeedsUser},
		} {
			r := testAvailability()
			r.note("first", result)
			expectPick(t, r, nil, want)
		}
	})
}

func TestAvailabilityUsesAFallbackUntilTheLimitLifts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := testAvailability("second")
		r.note("first", limitedFor(time.Hour))
		r.note("first", agent.Result{Outcome: agent.Finished}) // in a slot that began before the limit
		expectPick(t, r, nil, "second")

		r.note("second", limitedFor(2*time.Hour))
		expectPick(t, r, nil, "wait 1h0m30s")

		time.Sleep(time.Hour + 30*time.Second)
		expectPick(t, r, nil, "first")
	})
}

func TestAvailabilityBacksOffAndGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, outage := testAvailability(), agent.Result{Outcome: agent.Transient}
		for _, seconds := range []time.Duration{5, 10, 20, 40, 80, 160, 300} {
			r.note("first", outage)
			r.note("first", outage) // another slot meets the same one
			expectPick(t, r, nil, "wait "+(seconds*time.Second).String())
			time.Sleep(seconds * time.Second)
		}
		r.note("first", outage)
		expectPick(t, r, nil, "stop "+string(journal.ReasonAgent))
	})
}

func TestAvailabilityLeavesTheReserve(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for used, want := range map[float64]string{0.79: "first", 0.8: "wait 1h0m30s"} {
			windows := map[string]agent.Window{"first": {Used: used, ResetAt: time.Now().Add(time.Hour)}}
			expectPick(t, testAvailability(), windows, want)
		}
	})
}
