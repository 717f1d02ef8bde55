package yamlplan

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"ralph/internal/plan"
	"ralph/internal/plan/splice"
	"ralph/internal/plan/yamltext"
)

func (s *source) edited(p *plan.Plan, edits ...splice.Edit) plan.Files {
	return plan.Files{s.path: splice.File(p.Files[s.path], edits...)}
}

func (s *source) lines(text string) string {
	return strings.ReplaceAll(text, "\n", splice.Newline(s.doc.Text))
}

// dash is the indent of the list's dashes.
func (s *source) dash() int { return s.list.Column - 1 }

// set returns the edit that makes a task done or open.
func (s *source) set(entry *yaml.Node, done bool) splice.Edit {
	boolean, status := "false", "pending"
	if done {
		boolean, status = "true", "done"
	}
	key, mark := markOf(entry)
	first := entry.Content[0]
	switch {
	case key != nil && strings.EqualFold(key.Value, "status"):
		return s.doc.Set(mark, status)
	case key != nil:
		return s.doc.Set(mark, boolean)
	case entry.Style == yaml.FlowStyle:
		return splice.Insert(s.doc.Offset(first), "completed: "+boolean+", ")
	}
	indent := strings.Repeat(" ", first.Column-1)
	return splice.Insert(s.doc.End(first, len(indent)-1), s.lines("\n"+indent+"completed: "+boolean))
}

func (s *source) Mark(p *plan.Plan, task int) (*plan.Plan, error) {
	if p.Tasks[task].Status == plan.Done {
		return p, nil
	}
	return p.Reread(s.edited(p, s.set(s.list.Content[task], true)))
}

func (s *source) Unmark(p *plan.Plan, task int) plan.Files {
	return s.edited(p, s.set(s.list.Content[task], false))
}

func (s *source) Adopt(p, from *plan.Plan, tasks []int) plan.Files {
	var edits []splice.Edit
	for _, j := range tasks {
		edit, err := s.insert(p, from.Tasks[j], p.Anchor(from, j))
		if err != nil {
			return p.Files
		}
		edits = append(edits, edit)
	}
	return s.edited(p, edits...)
}

func (s *source) Append(p *plan.Plan, t plan.NewTask, after int) (plan.Files, error) {
	task := plan.Task{Title: t.Title, Criteria: t.Criteria}
	if ids := p.IDs(); ids != nil {
		task.ID = plan.NextID(ids[len(ids)-1], ids)
		task.Key = task.ID
	}
	if after >= 0 {
		task.DependsOn = []string{p.Tasks[after].ID}
	}
	edit, err := s.insert(p, task, after)
	return s.edited(p, edit), err
}

// insert returns the edit that writes a task after another, or last.
func (s *source) insert(p *plan.Plan, t plan.Task, after int) (splice.Edit, error) {
	entries := s.list.Content
	if len(entries) == 0 && strings.HasPrefix(s.doc.Text[s.doc.Offset(s.list):], "[]") && s.doc.Root.Style == 0 {
		at, dash := s.doc.Offset(s.list), strings.Repeat(" ", s.key.Column+1)
		start := len(strings.TrimRight(s.doc.Text[:at], " \t\r\n"))
		text := "\n" + dash + "- " + strings.Join(fields(p, t, nil), "\n  "+dash)
		return splice.Edit{Start: start, End: at + len("[]"), Text: s.lines(text)}, nil
	}
	if s.list.Style == yaml.FlowStyle {
		return splice.Edit{}, errors.New(`its tasks are in brackets; start each on a line with "- ", or add it by hand`)
	}
	if after < 0 {
		after = len(entries) - 1
	}
	model, gap := entries[after], "\n"
	if len(entries) > 1 { // a blank line between the first two is one between all
		between := s.doc.Text[s.doc.End(entries[0], s.dash()):s.doc.Offset(entries[1])]
		if strings.HasPrefix(between, s.lines("\n\n")) {
			gap += "\n"
		}
	}
	indent := strings.Repeat(" ", max(model.Column-1, s.dash()+2))
	text := gap + indent[:s.dash()] + "-" + indent[s.dash()+1:] + strings.Join(fields(p, t, model), "\n"+indent)
	return splice.Insert(s.doc.End(model, s.dash()), s.lines(text)), nil
}

// fields returns the lines of an open task, with the keys of a model where it has them.
func fields(p *plan.Plan, t plan.Task, model *yaml.Node) []string {
	name := func(usual string, names []string) string {
		if key, _ := yamltext.Get(model, names...); key != nil {
			return key.Value
		}
		return usual
	}
	var lines []string
	if t.ID != "" && t.HasID() {
		lines = append(lines, "id: "+yamltext.ID(t.ID))
	}
	lines = append(lines, "title: "+yamltext.Scalar(t.Title))
	if t.Description != "" {
		lines = append(lines, "description: "+yamltext.Scalar(t.Description))
	}
	if len(t.Criteria) > 0 {
		lines = append(lines, name("acceptance_criteria", criteriaNames)+":")
	}
	for _, criterion := range t.Criteria {
		lines = append(lines, "  - "+yamltext.Scalar(criterion))
	}
	if p.Declared {
		lines = append(lines, name("depends_on", needsNames)+": "+yamltext.IDs(t.DependsOn))
	}
	if key, _ := markOf(model); key != nil && strings.EqualFold(key.Value, "status") {
		return append(lines, key.Value+": pending")
	}
	return append(lines, name("completed", markNames)+": false")
}
