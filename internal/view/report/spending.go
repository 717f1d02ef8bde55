package report

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/view"
)

// Table breaks the spending down. Its first row is the heading.
type Table [][]string

// maxShares is how many of its largest shares a Table lists.
const maxShares = 10

// shares adds up steps by name.
type shares map[string]view.Spend

func (s shares) add(name string, st *journal.Step) {
	if st.Ended.IsZero() {
		return
	}
	spend := s[name]
	spend.Add(st)
	s[name] = spend
}

// table lists the shares, the dearest and then the slowest first.
func (s shares) table(heading string) Table {
	dollars := func(name string) float64 { return *cmp.Or(s[name].Usage.CostUSD, new(0.0)) }
	names := slices.SortedFunc(maps.Keys(s), func(a, b string) int {
		return cmp.Or(cmp.Compare(dollars(b), dollars(a)), cmp.Compare(s[b].Time, s[a].Time), cmp.Compare(a, b))
	})
	if len(names) > maxShares {
		heading += " (top " + strconv.Itoa(maxShares) + " of " + strconv.Itoa(len(names)) + ")"
		names = names[:maxShares]
	}
	t := Table{{heading, "Steps", "Time", "Tokens", "Cost"}}
	for _, name := range names {
		spend := s[name]
		t = append(
			t,
			[]string{view.Phrase(name), strconv.Itoa(spend.Steps), view.Duration(spend.Time), spend.Tokens(), spend.Cost()},
		)
	}
	return t
}

func (r *Report) addSpending(plan *journal.Plan, runs []*journal.Run) {
	total := view.SpendSince(plan, time.Time{})
	if total.Steps == 0 {
		return
	}
	r.Spent = total.After(
		view.Count(len(runs), "run"), view.Count(total.Steps, "step"), view.Duration(total.Time)+" of work",
	)

	byStep, byAgent, byTask := shares{}, shares{}, shares{}
	for _, s := range view.Steps(plan) {
		byStep.add(s.Step.Name, s)
		if s.Step.Kind == step.Agent && s.Agent != "" {
			byAgent.add(s.Agent+" "+cmp.Or(s.Result.Model, s.Model), s)
		}
	}
	var rejected view.Spend
	for _, t := range plan.Tasks {
		for _, round := range t.Rounds {
			for _, s := range round.Steps {
				byTask.add(t.ID, s)
				if round.Rejection != nil {
					rejected.Add(s)
				}
			}
		}
	}
	if rejected.Steps > 0 {
		r.Spent += ". Rejected attempts took " + rejected.After(view.Duration(rejected.Time))
	}
	if saved, wasted := view.Overlap(plan); saved > 0 || wasted.Steps > 0 {
		r.Spent += ". Overlap saved " + view.Duration(saved) + " of waiting, and wasted " +
			wasted.After(view.Count(wasted.Steps, "step"), view.Duration(wasted.Time))
	}
	r.Tables = []Table{byStep.table("Step")}
	if len(byAgent) > 1 {
		r.Tables = append(r.Tables, byAgent.table("Agent"))
	}
	if len(byTask) > 1 {
		r.Tables = append(r.Tables, byTask.table("Task"))
	}
}
