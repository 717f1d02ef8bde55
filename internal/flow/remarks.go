package flow

import (
	"slices"

	"ralph/internal/journal"
	"ralph/internal/step"
)

// remarks returns what a person should know about work that is about to land.
func remarks(t Turn) []journal.Remark {
	var all []journal.Remark
	add := func(kind journal.RemarkKind, text string) {
		if r := (journal.Remark{Kind: kind, Text: text}); !slices.Contains(all, r) {
			all = append(all, r)
		}
	}
	for _, f := range t.Work().Findings {
		add(journal.RemarkGuard, f.String())
	}
	var checks []step.Checked
	if checked := t.Checked(); checked != nil {
		checks = checked.Result.Checks
	}
	if len(checks) == 0 {
		add(journal.RemarkUnverified, "unverified: no check ran")
	}
	if t.Task.WantsBrowser() && len(t.Evidence()) == 0 {
		add(journal.RemarkUnverified, "not seen in a browser")
	}
	for _, c := range checks {
		if !c.Passed {
			add(journal.RemarkUnverified, c.Name+" is still red, as it was before the run")
		}
	}
	if t.Resolving() {
		add(journal.RemarkResolved, "resolved by an agent: "+t.Retry().Reason)
	}
	if t.Work().Empty() {
		add(journal.RemarkNoChange, "no code changed")
	}
	for _, s := range t.SinceBuilt() {
		for _, c := range s.Result.Checks {
			if c.Flaky {
				add(journal.RemarkFlaky, "flaky: "+c.Name+" failed, then passed on the same code")
			}
		}
		if s.Result.ByUser && VerdictOf(s) == step.Approved {
			add(journal.RemarkByUser, "approved by the user, not by a reviewer")
		}
	}
	return all
}
