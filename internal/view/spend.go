package view

import (
	"strings"
	"time"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/step"
)

// Spend adds up the time, tokens and money of steps that have ended.
type Spend struct {
	Usage agent.Usage
	Steps int
	Time  time.Duration
	// Unpriced is set when an agent worked and reported no cost.
	Unpriced bool
}

// TaskSpend returns what a task has used, in every run.
func TaskSpend(t *journal.Task) Spend {
	var total Spend
	for _, s := range t.Steps() {
		total.Add(s)
	}
	return total
}

// SpendSince returns what the steps of a plan that began at or after a time
// have used, the opening checks among them.
func SpendSince(plan *journal.Plan, since time.Time) Spend {
	var total Spend
	for _, s := range Steps(plan) {
		if !s.Started.Before(since) {
			total.Add(s)
		}
	}
	return total
}

// Steps returns every step that was taken for a plan: also those of no task, of a review
// or a rebase, and of tasks that it no longer lists.
func Steps(plan *journal.Plan) (all []*journal.Step) {
	for _, t := range plan.Histories() {
		all = append(all, t.Steps()...)
	}
	return all
}

// Add counts a step, if it has ended.
func (s *Spend) Add(st *journal.Step) {
	if st.Ended.IsZero() {
		return
	}
	r := st.Result
	s.Steps++
	s.Time += st.Duration(st.Ended)
	s.Usage = s.Usage.Add(r.Usage)
	if r.Usage.CostUSD != nil {
		s.Usage.CostUSD = new(*s.Usage.CostUSD) // Usage.Add may share the step's
	}
	worked := r.Usage.Tokens() > 0 || r.Settled() && !r.ByUser && !r.Adopted
	s.Unpriced = s.Unpriced || st.Step.Kind == step.Agent && worked && r.Usage.CostUSD == nil
}

// Cost writes the cost for a table: a dash where no agent has worked.
func (s Spend) Cost() string {
	switch {
	case s.Usage.CostUSD == nil && !s.Unpriced:
		return "-"
	case s.Usage.CostUSD != nil && s.Unpriced:
		return "at least " + Cost(s.Usage)
	default:
		return Cost(s.Usage)
	}
}

// Tokens writes the tokens for a table: a dash where none were reported.
func (s Spend) Tokens() string {
	if s.Usage.Tokens() == 0 {
		return "-"
	}
	return Tokens(s.Usage.Tokens())
}

// After writes the tokens and the cost, as far as there are any, after other
// parts of a sentence: "12s, 3.4k tokens, $0.05".
func (s Spend) After(parts ...string) string {
	if s.Usage.Tokens() > 0 {
		parts = append(parts, s.Tokens()+" tokens")
	}
	switch {
	case s.Usage.CostUSD != nil:
		parts = append(parts, s.Cost())
	case s.Unpriced:
		parts = append(parts, "cost unknown")
	}
	return strings.Join(parts, ", ")
}
