package tracker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/command/forge"
	"ralph/internal/plan"
	"ralph/internal/plan/jsonplan"
	"ralph/internal/view"
)

// Origin returns the tracker that a plan was imported from, or "", and the
// tasks that came from there. The plan may be nil.
func Origin(p *plan.Plan) (tracker string, tasks []plan.Task) {
	if p == nil {
		return "", nil
	}
	d := parseDocument(p.Files[p.Path])
	if d == nil {
		return "", nil
	}
	return d.tracker, slices.DeleteFunc(slices.Clone(p.Tasks), func(t plan.Task) bool { return !d.imported(t.Key) })
}

// Result is a plan after an import.
type Result struct {
	Plan           *plan.Plan
	Added, Updated int
	// Notes say what is not as the tracker has it, and why.
	Notes []Note
}

// Merge returns the plan at path with a batch worked into it. Old is that plan
// so far: nil, or one from the same tracker. No task is removed, and a finished
// one is not touched.
func Merge(path string, old *plan.Plan, b Batch) (Result, error) {
	var err error
	if old == nil {
		if old, err = jsonplan.Read(path, plan.Files{path: blank(b)}); err != nil {
			return Result{}, err
		}
	}
	m := merger{doc: parseDocument(old.Files[path]), planned: map[string]plan.Status{}}
	if m.doc == nil || !strings.EqualFold(m.doc.tracker, b.Tracker) {
		return Result{}, fmt.Errorf("%s holds another plan; name a new file with --plan", path)
	}
	for _, t := range old.Tasks {
		m.planned[t.Key] = t.Status
	}
	m.held = holds(b.Issues, m.planned)
	for _, issue := range b.Issues {
		if _, known := old.Task(issue.ID); !known && !issue.Closed {
			m.planned[issue.ID] = plan.Open
		}
	}
	for _, issue := range b.Issues {
		if task, known := old.Task(issue.ID); known {
			m.update(task, issue)
		} else if !issue.Closed {
			m.add(issue)
		}
	}
	m.Plan, err = old.Reread(plan.Files{path: m.doc.bytes()})
	return m.Result, err
}

type merger struct {
	Result
	doc *document
	// planned holds the status of each task that the plan is to have.
	planned map[string]plan.Status
	held    map[string]string
}

func (m *merger) note(id, text string) { m.Notes = append(m.Notes, Note{id, text}) }

// entry returns the task that an issue calls for.
func (m *merger) entry(issue Issue) entry {
	e := entry{
		ID: issue.ID, Priority: issue.Priority, Status: status(plan.Open),
		// The title goes into a commit's subject, where "fixes #12" would close that issue.
		Title:       forge.Defuse(cmp.Or(view.Line(issue.Title), issue.ID)),
		Description: strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(issue.Description, "?"), "\r\n", "\n")),
		Criteria:    []string{}, DependsOn: []string{},
	}
	for _, criterion := range issue.Criteria {
		if criterion = view.Line(criterion); criterion != "" {
			e.Criteria = append(e.Criteria, criterion)
		}
	}
	for _, b := range issue.Blockers {
		if m.planned[b.ID] != "" && b.ID != issue.ID && !slices.Contains(e.DependsOn, b.ID) {
			e.DependsOn = append(e.DependsOn, b.ID)
		}
	}
	if issue.Closed {
		e.Status = status(plan.Cancelled)
	} else if m.held[issue.ID] != "" {
		e.Status = status(plan.SetAside)
	}
	return e
}

func (m *merger) add(issue Issue) {
	e := m.entry(issue)
	e.Stamp = stampOf(e).String()
	m.doc.add(e)
	m.Added++
	m.noteStatus(e)
}

func (m *merger) noteStatus(e entry) {
	switch plan.Status(e.Status) {
	case plan.SetAside:
		m.note(e.ID, "is set aside: "+m.held[e.ID])
	case plan.Cancelled:
		m.note(e.ID, "is cancelled: its issue was closed")
	}
}

// update gives a task each change of its issue, except in a field that the user
// has edited too.
func (m *merger) update(task plan.Task, issue Issue) {
	if !m.doc.imported(task.Key) {
		m.note(task.ID, "is not imported: a task of your own has that id; give that one another")
		return
	}
	if task.Status == plan.Done {
		return
	}
	object, e := m.doc.byID[task.Key], m.entry(issue)
	base, ours, theirs := parseStamp(text(object, stampKey)), stampOf(entryOf(task)), stampOf(e)
	changed := false
	for i, f := range fields {
		switch missing := member(object, f.key) == nil; {
		case theirs[i] == base[i]:
		case theirs[i] == ours[i]:
			base[i] = theirs[i]
		case ours[i] == base[i] || missing:
			m.doc.set(object, f.key, f.of(e))
			base[i], changed = theirs[i], true
			if f.key == "status" {
				m.noteStatus(e)
			}
		default:
			m.note(task.ID, fmt.Sprintf("keeps your edit of %q, which changed in the issue too; "+
				"delete that key to take the issue's", f.key))
		}
	}
	m.doc.set(object, stampKey, base.String())
	if changed {
		m.Updated++
	}
}
