package flow

import (
	"maps"
	"path"
	"path/filepath"
	"strings"

	"ralph/internal/memory"
	"ralph/internal/plan"
)

// Close returns the plan as a landing leaves it, and every record that goes
// into the task's commit.
func (d *Driver) Close(t Turn, land Land) (*plan.Plan, plan.Files, error) {
	closed := t.Plan
	if !land.Partial {
		var err error
		if closed, err = t.Plan.Mark(t.Task.Key); err != nil {
			return nil, nil, err
		}
	}
	records := plan.Files{}
	maps.Copy(records, closed.Files)
	if progress := t.Paths.Progress; progress != "" {
		log := memory.Append(t.Files[progress], entry(t, land))
		name := memory.ArchiveName(memory.ArchiveTime(log, t.Now))
		archive := path.Join(archiveOf(progress), name)
		if kept, did := memory.Compact(log, archive); did {
			records[archive], log = log, kept
		}
		records[progress] = log
	}
	maps.Copy(records, d.Records(t))
	return closed, records, nil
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
