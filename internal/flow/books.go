package flow

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/memory"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// Close returns the plan as a landing leaves it, and every file of bookkeeping
// that goes into the task's commit.
func (d *Driver) Close(t Turn, land Land) (*plan.Plan, plan.Files, error) {
	closed := t.Plan
	if !land.Partial {
		var err error
		if closed, err = t.Plan.Mark(t.Task.Key); err != nil {
			return nil, nil, err
		}
	}
	books := plan.Files{}
	maps.Copy(books, closed.Files)
	if progress := t.Paths.Progress; progress != "" {
		log := memory.Append(t.Files[progress], entry(t, land))
		name := memory.ArchiveName(memory.ArchiveTime(log, t.Now))
		archive := path.Join(archiveOf(progress), name)
		if kept, did := memory.Compact(log, archive); did {
			books[archive], log = log, kept
		}
		books[progress] = log
	}
	maps.Copy(books, d.Books(t))
	return closed, books, nil
}

// entry returns the progress log's record of the task.
func entry(t Turn, land Land) memory.Entry {
	e := memory.Entry{Time: t.Now, TaskID: t.Task.ID, Title: Line(t.Task.Title), Files: t.Work().Paths()}
	for _, s := range t.Live() {
		e.Notes = e.Notes.Merge(s.Result.Notes)
	}
	if built := t.Live().Building().Last(); built != nil {
		e.Agent, e.Session = built.Agent, built.Result.Session
	}
	if checked := t.Checked(); checked != nil {
		for _, c := range checked.Result.Checks {
			if c.Passed {
				e.Checks = append(e.Checks, c.Name)
			}
		}
	}
	for _, shot := range t.Evidence() {
		e.Evidence = append(e.Evidence, filepath.ToSlash(strings.TrimPrefix(shot, t.Root+string(filepath.Separator))))
	}
	for _, r := range land.Remarks {
		e.Remarks = append(e.Remarks, r.Text)
	}
	return e
}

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
