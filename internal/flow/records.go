package flow

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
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
		album := album(t)
		maps.Copy(records, album)
		log := memory.Append(t.Files[progress], entry(t, land, slices.Sorted(maps.Keys(album))))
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

// album returns the task's screenshots in the place where the progress log links them.
func album(t Turn) plan.Files {
	files := plan.Files{}
	for _, shot := range slices.Sorted(maps.Keys(t.Screenshots)) {
		extension := filepath.Ext(shot)
		name := fmt.Sprintf("%d-%s", len(files)+1, FileName(strings.TrimSuffix(filepath.Base(shot), extension)))
		if extension != "" {
			name += "." + FileName(extension[1:])
		}
		files[path.Join(albumOf(t.Paths.Progress), FileName(t.Task.Key), name)] = t.Screenshots[shot]
	}
	return files
}

// entry returns the progress log's record of the task.
func entry(t Turn, land Land, screenshots []string) memory.Entry {
	e := memory.Entry{
		Time: t.Now, TaskID: t.Task.ID, Title: Line(t.Task.Title), Files: t.Work().Paths(), Evidence: screenshots,
	}
	for _, s := range t.Account() {
		e.Summary = append(e.Summary, memory.Summary(s.Result.Message, s.Step.Phrases))
	}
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
	if left := len(t.Evidence()) - len(screenshots); left > 0 {
		e.Remarks = append(e.Remarks, fmt.Sprintf("screenshots left out of the commit: %d", left))
	}
	for _, change := range t.History.Revising {
		e.Remarks = append(e.Remarks, "revised, as the user asked: "+change)
	}
	for _, r := range land.Remarks {
		e.Remarks = append(e.Remarks, r.Text)
	}
	return e
}
