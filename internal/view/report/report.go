// Package report tells a person what became of a plan, in the order in which
// they need to know: what waits for them, what to look at closely, what landed
// and on what evidence, and where time and money went.
package report

import (
	"cmp"
	"fmt"
	"slices"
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
	Message   []string
	Needs     []view.Need
	Omissions []view.Omission
	Looks     []Look
	// Landed has the weakest proof first.
	Landed []Landing
	// Unseen counts the tasks that are marked done, but that Ralph did not land.
	Unseen int
	// Spent is the total, and Tables break it down.
	Spent  string
	Tables []Table
	// Next is the way on, and Open says that it is a run with work left to do.
	Next view.Advice
	Open bool
	Time time.Time

	// whole is the command that prints the whole report.
	whole string
	dir   journal.Dir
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
	// Effort is its size and the attempts that it took.
	Effort string
	Proof  view.Proof

	time   time.Time
	recent bool
}

// Build returns the report of a plan. Later events do not change it.
func Build(s view.Standing, now time.Time) Report {
	plan := s.Plan
	r := Report{
		Title: view.Line(cmp.Or(plan.Name, plan.Path)), Plan: view.Line(plan.Path),
		Branch: view.Line(plan.Branch), Flow: view.Line(plan.Flow),
		Done: plan.Count(journal.PhaseDone), Total: len(plan.Tasks),
		Progress: view.Progress(plan), Outcome: outcome(s, now), Message: s.Hindrance(),
		Needs: s.Needs(), Omissions: s.Omissions(), Next: s.Next(), Open: s.WorkLeft() && !s.Live,
		Time: now, whole: s.Commands.Plan("report"), dir: s.Dir,
	}
	since := now
	if run := s.Run(); run != nil {
		since, r.Branch = run.Started, view.Line(run.Branch)
		r.Effort = view.SpendSince(plan, since).After(view.Count(run.Iterations, "iteration"))
	}
	for _, t := range plan.Tasks {
		r.addTask(s, t, since)
	}
	r.addWarnings(s)
	slices.SortStableFunc(r.Looks, func(a, b Look) int { return a.rank - b.rank })
	slices.SortStableFunc(r.Landed, func(a, b Landing) int {
		return cmp.Or(view.CompareProofs(a.Proof, b.Proof), a.time.Compare(b.time))
	})
	r.addSpending(plan, s.Runs)
	return r
}

func outcome(s view.Standing, now time.Time) string {
	switch run := s.Run(); {
	case run == nil:
		return "No run yet"
	case s.Live:
		return "Run begun at " + view.Clock(run.Started, now) + " is going on"
	case s.Killed():
		return "Run begun at " + view.Clock(run.Started, now) + " was killed"
	default:
		return "Run " + s.Ending() + " after " + view.Duration(run.Ended.Sub(run.Started))
	}
}

// gravity orders remarks. Warnings, and kinds that are not listed, come last.
var gravity = []journal.RemarkKind{
	journal.RemarkGuard, journal.RemarkUnverified, journal.RemarkFlaky,
	journal.RemarkResolved, journal.RemarkNoChange, journal.RemarkByUser,
}

func (r *Report) addTask(s view.Standing, t *journal.Task, since time.Time) {
	if t.Landing == nil && t.Phase() == journal.PhaseDone {
		r.Unseen++
	}
	for _, l := range t.Landings() {
		id, commit, recent := view.Phrase(t.ID), s.ShortCommit(l), !l.Time.Before(since)
		title := view.Phrase(t.Title)
		if l.Partial {
			title += " (in part)"
		}
		r.Landed = append(r.Landed, Landing{
			ID: id, Title: title, Commit: commit, Proof: s.Proof(t, l), time: l.Time, recent: recent,
			Effort: change(l.Code()) + "; " + view.Count(max(1, len(view.Leading(t, l))), "attempt"),
		})
		for _, remark := range l.Remarks {
			rank := slices.Index(gravity, remark.Kind)
			if rank < 0 {
				rank = len(gravity)
			}
			look := Look{ID: id, Commit: commit, Text: view.Phrase(remark.Text), rank: rank, recent: recent}
			if remark.Kind == journal.RemarkGuard {
				look.Guard, look.Text = true, "guard: "+look.Text
			}
			r.Looks = append(r.Looks, look)
		}
	}
}

func (r *Report) addWarnings(s view.Standing) {
	for _, w := range s.Warnings() {
		r.Looks = append(r.Looks, Look{ID: w.ID, Text: w.Text, rank: len(gravity), recent: w.Recent})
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

// About names the plan's file, flow and branch.
func (r Report) About() string {
	about := r.Flow + " flow"
	if r.Plan != r.Title {
		about = r.Plan + ", " + about
	}
	if r.Branch != "" {
		about += ", branch " + r.Branch
	}
	return about
}

// UnseenNote accounts for the tasks that Unseen counts.
func (r Report) UnseenNote() string {
	return "Marked done, but not landed or verified by Ralph: " + view.Count(r.Unseen, "task") + "."
}
