// Package report tells a person what became of a plan, in the order in which
// they need to know: what waits for them, what to look at closely, what landed
// and on what evidence, and where time and money went.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/view"
)

// Report is an account of a plan over all its runs. Its text is free of
// control characters, and each form escapes it further as it must.
type Report struct {
	// Title is the plan's name, else its path.
	Title              string
	Plan, Branch, Flow string
	Done, Total        int
	// Progress says how far the plan is, Outcome how its last run ended, and
	// Effort what that run took.
	Progress, Outcome, Effort string
	// Message is why the last run stopped with work left.
	Message []string
	Needs   []view.Need
	Looks   []Look
	Landed  []Landing
	// Unseen counts the tasks that are marked done, but that Ralph did not land.
	Unseen int
	// Spent is the total, and Tables break it down.
	Spent  string
	Tables []Table
	// Next is the command that goes on with the plan, if work is left.
	Next string
	Time time.Time

	reason journal.Reason
}

// Look is a reason to look closely, at a task if ID is set.
type Look struct {
	ID, Commit, Text string
	Guard            bool

	rank   int
	recent bool // of the last run
}

// Landing is a commit that landed.
type Landing struct {
	ID, Title, Commit string
	Attempts          int
	// Change is its size, and Evidence what Ralph saw before it let it land.
	Change, Evidence string

	time   time.Time
	recent bool
}

// Build returns the report of a plan. It keeps no pointer into the state.
func Build(state *journal.State, planID string, now time.Time) Report {
	plan, run := state.Plan(planID), state.LastRunOf(planID)
	r := Report{
		Title: view.Line(cmp.Or(plan.Name, plan.Path)), Plan: view.Line(plan.Path),
		Branch: view.Line(plan.Branch), Flow: view.Line(plan.Flow),
		Done: plan.Count(journal.PhaseDone), Total: len(plan.Tasks),
		Progress: view.Progress(plan), Outcome: "No run yet", Needs: view.Needs(plan), Time: now,
	}
	if plan.Unfinished() > 0 {
		r.Next = view.NextCommand(plan, run)
	}
	since := now
	if run != nil {
		since, r.reason = run.Started, run.End.Reason
		if run.NoCommit && r.Next != "" {
			r.Next += " --no-commit"
		} else if run.NoCommit {
			r.Next = "git status"
		}
		r.Branch, r.Outcome, r.Message = view.Line(run.Branch), outcome(run, now), view.Words(run.End.Message)
		r.Effort = view.SpendSince(plan, since).After(view.Count(run.Iterations, "iteration"))
	}
	for _, t := range plan.Tasks {
		r.addTask(t, since)
	}
	runs := slices.DeleteFunc(slices.Clone(state.Runs), func(other *journal.Run) bool { return other.Plan != planID })
	r.addWarnings(plan, runs)
	slices.SortStableFunc(r.Looks, func(a, b Look) int { return a.rank - b.rank })
	slices.SortStableFunc(r.Landed, func(a, b Landing) int { return a.time.Compare(b.time) })
	r.addSpending(plan, runs)
	return r
}

func outcome(run *journal.Run, now time.Time) string {
	if run.Ended.IsZero() {
		return "Run begun at " + view.Clock(run.Started, now) + " has not ended"
	}
	return "Run " + view.Ending(run.End.Reason) + " after " + view.Duration(run.Ended.Sub(run.Started))
}

// gravity orders remarks. Warnings, and kinds that are not listed, come last.
var gravity = []journal.RemarkKind{
	journal.RemarkGuard, journal.RemarkUnverified, journal.RemarkFlaky,
	journal.RemarkResolved, journal.RemarkNoChange, journal.RemarkByUser,
}

func (r *Report) addTask(t *journal.Task, since time.Time) {
	landings := t.Partials
	if t.Landing != nil {
		landings = append(slices.Clone(landings), *t.Landing)
	} else if t.Phase() == journal.PhaseDone {
		r.Unseen++
	}
	for _, l := range landings {
		id, commit, recent := view.Phrase(t.ID), view.Commit(l.Commit), !l.Time.Before(since)
		title := view.Phrase(t.Title)
		if l.Partial {
			title += " (in part)"
		}
		r.Landed = append(r.Landed, Landing{
			ID: id, Title: title, Commit: commit, Attempts: max(1, t.Attempts()),
			Change: change(l.Work), Evidence: evidence(t, l.Time), time: l.Time, recent: recent,
		})
		for _, remark := range l.Remarks {
			rank := slices.Index(gravity, remark.Kind)
			if rank < 0 {
				rank = len(gravity)
			}
			look := Look{ID: id, Commit: commit, Text: view.Phrase(remark.Text), rank: rank, recent: recent}
			if look.Guard = remark.Kind == journal.RemarkGuard; look.Guard {
				look.Text = "guard: " + look.Text
			}
			r.Looks = append(r.Looks, look)
		}
	}
}

// addWarnings adds each warning once, however many runs gave it.
func (r *Report) addWarnings(plan *journal.Plan, runs []*journal.Run) {
	seen := map[journal.TaskNotice]bool{}
	for i, run := range slices.Backward(runs) {
		for _, w := range run.Warnings {
			if !seen[w] {
				seen[w] = true
				r.Looks = append(r.Looks, Look{
					ID: view.Phrase(plan.Task(w.Task).ID), Text: view.Phrase(w.Text), rank: len(gravity), recent: i == len(runs)-1,
				})
			}
		}
	}
}

func change(w step.Work) string {
	if len(w.Changes) == 0 {
		return "no code"
	}
	var added, removed int
	for _, c := range w.Changes {
		added, removed = added+c.Added, removed+c.Removed
	}
	return fmt.Sprintf("%s, +%d -%d", view.Count(len(w.Changes), "file"), added, removed)
}

// evidence says what was seen of a task's work between its last building step
// and its landing.
func evidence(t *journal.Task, landed time.Time) string {
	var passed, approvers []string
	var screenshots int
	for _, s := range t.Steps() {
		switch {
		case s.Started.After(landed):
			continue
		case s.Step.Effect == step.Builds:
			passed, approvers, screenshots = nil, nil, 0
		case s.Step.Kind == step.Check && s.Step.Name != step.Baseline && s.Result.Settled() && len(s.Result.Red()) == 0:
			passed = passedChecks(s.Result)
		case s.Step.Name == step.Review || s.Step.Name == step.QA:
			// The work landed, so each judge's last word was approval, in whatever
			// form its flow takes one.
			judge := s.Step.Label()
			approvers = slices.DeleteFunc(approvers, func(earlier string) bool { return earlier == judge })
			if s.Result.ByUser {
				judge = "you"
			}
			approvers = append(approvers, judge)
		}
		screenshots = max(screenshots, len(s.Result.Evidence))
	}
	parts := []string{"no check passed"}
	if len(passed) > 0 {
		parts[0] = "passed " + strings.Join(passed, ", ")
	}
	if len(approvers) > 0 {
		parts = append(parts, "approved by "+strings.Join(slices.Compact(approvers), ", "))
	}
	if screenshots > 0 {
		parts = append(parts, view.Count(screenshots, "screenshot"))
	}
	return view.Phrase(strings.Join(parts, "; "))
}

func passedChecks(r step.Result) []string {
	var names []string
	for _, c := range r.Checks {
		if c.Passed {
			names = append(names, c.Name)
		}
	}
	return names
}
