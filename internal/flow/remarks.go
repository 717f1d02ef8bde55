package flow

import (
	"slices"
	"strings"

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
	for _, f := range t.Findings() {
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
	for _, reason := range clashes(t) {
		add(journal.RemarkResolved, "resolved by an agent: "+reason)
	}
	var unmerged []string
	for _, u := range t.Work().Unmerged {
		unmerged = append(unmerged, u.Path)
	}
	if len(unmerged) > 0 {
		add(journal.RemarkResolved,
			"conflicted without markers, and may hold one side only: "+strings.Join(unmerged, ", "))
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
	}
	for _, s := range t.approvals() {
		if s.Result.ByUser {
			add(journal.RemarkByUser, "approved by the user, not by a reviewer")
		}
		if len(s.Result.Unfounded) > 0 {
			add(journal.RemarkUnverified, s.Step.Label()+" cited evidence, but "+faults(s.Result.Unfounded))
		}
		for _, text := range step.Remarks(ReviewText(s)) {
			add(journal.RemarkReviewer, s.Step.Label()+" remarks: "+oneLine(text))
		}
	}
	return all
}

// clashes returns why the merge queue sent the work back to be resolved. The
// faults of the resolve steps themselves are mended by now, and are left out.
func clashes(t Turn) (reasons []string) {
	for _, r := range t.History.Rejections() {
		switch {
		case !r.Resolve:
			reasons = nil
		case r.Cause == journal.CauseMerged,
			r.Cause == journal.CauseConflict && !strings.HasPrefix(r.Reason, markersLeft):
			reasons = append(reasons, r.Reason)
		}
	}
	return reasons
}
