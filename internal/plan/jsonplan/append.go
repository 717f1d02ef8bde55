package jsonplan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"ralph/internal/plan"
	"ralph/internal/plan/splice"
)

// Append writes the task with the keys and layout of the one that it follows.
func (s *source) Append(p *plan.Plan, t plan.NewTask, after int) (plan.Files, error) {
	if len(s.spans) == 0 {
		return s.files(p, splice.Apply(s.text, s.first(t))), nil
	}
	model := after
	if after < 0 {
		model = len(s.spans) - 1
	}
	o, at := s.object(model), s.spans[model]
	text := s.write(p, t, after, model, o.layout())
	// A formatter that keeps short objects on a line spreads out a long one.
	indent := strings.TrimLeft(o.lead, "\r\n")
	if !o.layout().spread() && indent != o.lead && strings.HasPrefix(o.raw, "{ ") &&
		width(indent+o.raw) <= usualWidth && width(indent+text+",") > usualWidth {
		text = s.write(p, t, after, model, s.spreadLayout(o.lead))
	}
	text = cmp.Or(o.lead, o.layout().colon[1:]) + text
	// A comment on the same line stays with the task that it is about.
	rest, _, _ := strings.Cut(s.text[at.end:], "\n")
	if comment := strings.TrimLeft(rest, ", \t"); strings.HasPrefix(comment, "//") && strings.Contains(o.lead, "\n") {
		end := at.end + len(strings.TrimRight(rest, "\r"))
		if strings.Contains(rest[:len(rest)-len(comment)], ",") {
			return s.files(p, splice.Apply(s.text, splice.Insert(end, text+","))), nil
		}
		return s.files(p, splice.Apply(s.text, splice.Insert(at.end, ","), splice.Insert(end, text))), nil
	}
	return s.files(p, splice.Apply(s.text, splice.Insert(at.end, ","+text))), nil
}

// write returns a new task like the model, with its key if the list is a map.
func (s *source) write(p *plan.Plan, t plan.NewTask, after, model int, l layout) string {
	w := writer{source: s, model: s.object(model), layout: l, arrays: s.arrayStyle()}
	var newID, key string
	if get(&w.model.root, "imported") != nil {
		newID = plan.NextID("OWN", p.IDs()) // the next of the model's series is a tracker's to give
	} else if p.Tasks[model].HasID() {
		newID = plan.NextID(p.Tasks[model].ID, p.IDs())
	}
	if at := s.spans[model]; at.start < at.object {
		key = quote(newID) + w.colon
	}
	if w.model.fields[id] != nil && newID != "" {
		w.set(id, "", s.idValue(newID))
	}
	w.describe(p, t)
	w.rank(p, after)
	w.reopen()
	if p.Declared {
		var needs []string
		if after >= 0 {
			needs = append(needs, s.idValue(p.Tasks[after].ID))
		}
		w.setList(dependsOn, s.dependsName(p), needs)
	}
	return key + w.object(w.members())
}

// first returns the edit that puts a task into an empty list, in the usual keys.
func (s *source) first(t plan.NewTask) splice.Edit {
	l, lead, closing := layout{colon: ": ", next: " "}, "", ""
	if strings.Contains(strings.TrimSpace(s.text), "\n") {
		line := s.text[strings.LastIndexByte(s.text[:s.list.object], '\n')+1:]
		closing = splice.Newline(s.text) + indentOf(line)
		lead = closing + s.step()
		l = s.spreadLayout(lead)
	}
	const name = `"acceptanceCriteria"`
	newID, mark := `"US-001"`, `"passes": false`
	if s.tag != "" { // Task Master's own
		newID, mark = "1", `"status": "pending"`
	}
	criteria := name + ": " + s.arrayStyle().write(quoteAll(t.Criteria), l, name)
	text := l.object([]string{`"id": ` + newID, `"title": ` + quote(t.Title), criteria, mark})
	if s.text[s.list.object] == '{' {
		text = `"` + strings.Trim(newID, `"`) + `": ` + text
	}
	if end := s.list.end - 1; strings.TrimSpace(s.text[s.list.object+1:end]) == "" {
		return splice.Edit{Start: s.list.object + 1, End: end, Text: lead + text + closing}
	}
	return splice.Insert(s.list.object+1, lead+text) // before a comment
}

func quoteAll(texts []string) []string {
	values := make([]string, len(texts))
	for i, text := range texts {
		values[i] = quote(text)
	}
	return values
}

// writer puts the members of a new task together.
type writer struct {
	source *source
	layout
	model  *object
	arrays arrayStyle
	all    []member
}

// member is a name and value as JSON, and the offset at which the model has its like.
type member struct {
	text  string
	place int
}

func (w *writer) nameOf(f field, usual string) (name string, place int) {
	if m := w.model.fields[f]; m != nil {
		return w.model.raw[m.Name.StartOffset:m.Name.EndOffset], m.Name.StartOffset
	}
	return usual, len(w.model.raw)
}

// set adds a field under the model's name for it, else the usual one.
func (w *writer) set(f field, usual, value string) {
	name, place := w.nameOf(f, usual)
	w.all = append(w.all, member{name + w.colon + value, place})
}

func (w *writer) setList(f field, usual string, values []string) {
	name, _ := w.nameOf(f, usual)
	w.set(f, usual, w.arrays.write(values, w.layout, name))
}

func (w *writer) members() []string {
	slices.SortStableFunc(w.all, func(a, b member) int { return a.place - b.place })
	texts := make([]string, len(w.all))
	for i, m := range w.all {
		texts[i] = m.text
	}
	return texts
}

// describe writes what the task asks. Fields that the other tools may expect
// are there, if empty.
func (w *writer) describe(p *plan.Plan, t plan.NewTask) {
	has := func(f field) bool { return w.model.fields[f] != nil }
	if has(title) || !has(description) {
		w.set(title, `"title"`, quote(t.Title))
	}
	if has(description) {
		w.set(description, "", quote(t.Title))
	}
	if p.Kind == plan.TeamStories && len(t.Criteria) == 0 { // which must have one
		t.Criteria = []string{t.Title}
	}
	holder := criteria
	if !has(criteria) && kind(w.model.value(steps)) == '[' {
		holder = steps
	} else if !has(criteria) && has(testStrategy) {
		holder = testStrategy
	}
	switch {
	case holder == testStrategy:
		w.set(holder, "", quote(strings.Join(t.Criteria, "\n")))
	case has(holder) || len(t.Criteria) > 0:
		w.setList(holder, `"acceptanceCriteria"`, quoteAll(t.Criteria))
	}
	empty := map[hujson.Kind]string{'"': `""`, '[': "[]"}
	for _, f := range []field{details, steps, testStrategy, subtasks, notes} {
		if value := empty[kind(w.model.value(f))]; value != "" && f != holder {
			w.set(f, "", value)
		}
	}
}

// rank gives the task the priority of the one that it follows, or the lowest.
func (w *writer) rank(p *plan.Plan, after int) {
	model := w.model
	if after < 0 {
		lowest := 0
		for i := range p.Tasks {
			if p.Tasks[i].Priority >= p.Tasks[lowest].Priority {
				lowest = i
			}
		}
		model = w.source.object(lowest)
		if kind(model.value(priority)) == '0' {
			w.set(priority, `"priority"`, strconv.FormatFloat(p.Tasks[lowest].Priority+1, 'f', -1, 64))
			return
		}
	}
	if v := model.value(priority); v != nil {
		w.set(priority, `"priority"`, model.raw[v.StartOffset:v.EndOffset])
	}
}

// reopen writes the marks that the model has, as open.
func (w *writer) reopen() {
	if w.model.fields[passes] != nil {
		w.set(passes, "", openLike(w.model.value(passes)))
	}
	if w.model.fields[status] != nil {
		w.set(status, "", w.source.openStatus(w.model))
	}
}
