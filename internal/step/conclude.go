package step

import "ralph/internal/agent"

// Conclude returns an agent's result with the outcome that it has for this step.
func (s Step) Conclude(r Result) Result {
	// A step that ends with a signal has no claim to miss.
	unclaimed := s.Effect == Builds && s.Signal == "" && !r.Claimed && r.Question == ""
	switch {
	case r.Throttled && s.Patient:
		r.Outcome = agent.UsageLimit
	case unclaimed:
		r.Result = r.Stalled()
	}
	return r
}
