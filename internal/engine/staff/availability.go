package staff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/engine/halt"
	"ralph/internal/journal"
)

// Bounds on waiting for an agent.
const (
	// unknownReset is waited when a usage limit names no time, or a past one.
	unknownReset = time.Hour
	maxBackoff   = 5 * time.Minute
	maxOutages   = 8
)

// availability knows which agents can be called now. All slots share it, so one
// limit pauses every slot that uses the agent.
type availability struct {
	config *config.Config

	mu    sync.Mutex
	leave map[string]leave
}

// leave is why an agent cannot be called, and for how long.
type leave struct {
	journal.Waiting
	// since is when the agent was last of use, and outages how often it has been
	// down since.
	since   time.Time
	outages int
	// final is set when waiting will not help.
	final bool
}

func newAvailability(c *config.Config) *availability {
	return &availability{config: c, leave: map[string]leave{}}
}

// wallClock returns the time by a clock that runs on while the machine sleeps.
func wallClock() time.Time { return time.Now().Round(0) }

// note takes in how a run of an agent ended.
func (r *availability) note(name string, result agent.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now, l := wallClock(), r.leave[name]
	if l.since.IsZero() {
		l.since = now
	}
	switch result.Outcome {
	case agent.UsageLimit:
		if l.Until = result.ResetAt.Add(r.config.Limits.ResetMargin); !result.ResetAt.After(now) {
			l.Until = now.Add(unknownReset)
		}
		l.Limit, l.Why = true, "usage limit"
	case agent.Transient:
		if l.Until.After(now) {
			return // another slot has met the same outage
		}
		l.Until = now.Add(min(r.config.Limits.Backoff<<l.outages, maxBackoff))
		l.outages++
		l.Limit, l.Why = false, cmp.Or(result.Detail, "outage")
		if l.final = l.outages >= maxOutages; l.final {
			l.Why = fmt.Sprintf("still failing after %d tries: %s", l.outages, l.Why)
		}
	case agent.NeedsUser:
		l.final, l.Why = true, strings.TrimSuffix(strings.TrimRight(result.Detail, ".")+"; "+result.Cure, "; ")
	case agent.Interrupted:
		return
	default:
		if l.Until.After(now) || l.final {
			return // it began before another slot met the limit
		}
		l = leave{}
	}
	l.Agent = name
	r.leave[name] = l
}

// pick returns the first of an agent and the fallbacks that can be called now.
// Failing that it returns the shortest wait, or a halt if none is worth it.
func (r *availability) pick(wish string, windows map[string]agent.Window) (string, *journal.Waiting, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := wallClock()
	var waits []leave
	var faults []string
	for _, name := range append([]string{wish}, r.config.Fallback...) {
		switch l := r.reserved(name, windows[name], now); {
		case l.final:
			if fault := name + ": " + l.Why; !slices.Contains(faults, fault) {
				faults = append(faults, fault)
			}
		case l.Until.After(now):
			waits = append(waits, l)
		default:
			return name, nil, nil
		}
	}
	if len(waits) == 0 {
		return "", nil, halt.For(
			journal.ReasonAgent, "No agent can go on, and no attempt was used. %s", strings.Join(faults, "\n"),
		)
	}
	soonest := slices.MinFunc(waits, func(a, b leave) int { return a.Until.Compare(b.Until) })
	if soonest.Limit && soonest.Until.Sub(soonest.since) > r.config.Limits.Wait {
		return "", nil, halt.For(
			journal.ReasonUsageLimit,
			"%s is not available until %s (%s), which is longer than limits.wait allows (%s). "+
				"Start Ralph again then, or name a fallback agent.",
			soonest.Agent,
			soonest.Until.Local().Format("2006-01-02 15:04 MST"),
			soonest.Why,
			r.config.Limits.Wait,
		)
	}
	return "", &soonest.Waiting, nil
}

// reserved returns an agent's leave, extended to the end of a subscription
// window whose rest the user has kept for themselves.
func (r *availability) reserved(name string, w agent.Window, now time.Time) leave {
	l, reserve := r.leave[name], r.config.Limits.Reserve
	until := w.ResetAt.Add(r.config.Limits.ResetMargin)
	if reserve > 0 && w.Used*100 >= float64(100-reserve) && until.After(now) && until.After(l.Until) && !l.final {
		l.Waiting = journal.Waiting{
			Agent: name, Until: until, Limit: true,
			Why: fmt.Sprintf("%.0f%% of its window is used, and you reserved %d%%", w.Used*100, reserve),
		}
		l.since = now
	}
	return l
}
