package jsonplan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"ralph/internal/file/textfile"
	"ralph/internal/plan"
	"ralph/internal/plan/splice"
)

// object is one task's object, parsed again for an edit.
type object struct {
	fields
	root hujson.Value
	raw  string // offsets in root are into this
	base int    // where raw starts in the file
	lead string // the line break and indent, or the space, before it
}

func (s *source) object(task int) *object {
	at := s.spans[task]
	o := &object{raw: s.text[at.object:at.end], base: at.object, lead: leadingSpace(s.text, at.start)}
	o.root, _ = hujson.Parse([]byte(o.raw)) // it parsed as part of the file
	o.fields = fieldsOf(&o.root)
	return o
}

// set replaces the value of a field, or adds the field last under the given name.
func (o *object) set(f field, name, value string) []splice.Edit {
	if v := o.value(f); v != nil {
		return []splice.Edit{{Start: o.base + v.StartOffset, End: o.base + v.EndOffset, Text: value}}
	}
	all := members(&o.root)
	if len(all) == 0 {
		return []splice.Edit{splice.Insert(o.base+1, name+": "+value)}
	}
	last := all[len(all)-1]
	colon := ":"
	if len(last.Value.BeforeExtra) > 0 {
		colon = ": "
	}
	// The new member goes after any comment on the last one.
	end := len(strings.TrimRight(o.raw[:len(o.raw)-1], " \t\r\n"))
	lead := leadingSpace(o.raw, last.Name.StartOffset)
	if strings.Contains(o.raw[last.Value.EndOffset:end], "//") && !strings.Contains(lead, "\n") {
		lead = splice.Newline(o.raw)
	}
	if lead == "" {
		lead = colon[1:]
	}
	member := lead + name + colon + value
	if trailingComma := last.Value.AfterExtra != nil; trailingComma {
		return []splice.Edit{splice.Insert(o.base+end, member+",")}
	}
	return []splice.Edit{splice.Insert(o.base+last.Value.EndOffset, ","), splice.Insert(o.base+end, member)}
}

// leadingSpace returns the line break and indent, or the space, before an offset.
func leadingSpace(text string, offset int) string {
	start := len(strings.TrimRight(text[:offset], " \t"))
	if strings.HasSuffix(text[:start], "\r\n") {
		start -= 2
	} else if strings.HasSuffix(text[:start], "\n") {
		start--
	}
	return text[start:offset]
}

func (s *source) files(p *plan.Plan, text string) plan.Files {
	return plan.Files{s.path: textfile.EncodeLike(p.Files[s.path], []byte(text))}
}

// Mark sets the task's boolean, else its status, else adds what the others use.
func (s *source) Mark(p *plan.Plan, task int) (*plan.Plan, error) {
	t := p.Tasks[task]
	if t.Status == plan.Done {
		return p, nil
	}
	o := s.object(task)
	f, name, value := passes, cmp.Or(s.style.passesName, `"passes"`), doneLike(o.value(passes))
	if o.fields[passes] == nil && (o.fields[status] != nil || s.style.passesName == "" && s.style.statusName != "") {
		f, name, value = status, s.style.statusName, cmp.Or(s.style.doneWord, quote(caseLike(o.text(status), "done")))
	}
	edits := append(o.set(f, name, value), o.markSubtasks(value, plan.Open)...)
	next := *s
	next.text = splice.Apply(s.text, edits...)
	if !o.has(f) || o.contradicts() || o.state() != plan.Open || len(edits) > 1 { // lines, problems or style may change
		return s.Read(s.files(p, next.text))
	}
	grown := len(next.text) - len(s.text)
	next.spans = slices.Clone(s.spans)
	next.spans[task].end += grown
	for i, at := range s.spans[task+1:] {
		next.spans[task+1+i] = span{at.start + grown, at.object + grown, at.end + grown}
	}
	t.Status = plan.Done
	return p.Replace(task, t, s.files(p, next.text), &next), nil
}

// doneLike returns "true" in the spelling of an open mark.
func doneLike(open *hujson.Value) string {
	word := scalar(open)
	switch {
	case kind(open) == '0':
		return "1"
	case kind(open) == '"' && strings.EqualFold(word, "false"):
		return quote(caseLike(word, "true"))
	case kind(open) == '"' && strings.EqualFold(word, "no"):
		return quote(caseLike(word, "yes"))
	}
	return "true"
}

// openLike returns "false" in the spelling of a mark.
func openLike(mark *hujson.Value) string {
	word := scalar(mark)
	switch {
	case kind(mark) == '0':
		return "0"
	case kind(mark) == '"' && (strings.EqualFold(word, "true") || strings.EqualFold(word, "false")):
		return quote(caseLike(word, "false"))
	case kind(mark) == '"' && (strings.EqualFold(word, "yes") || strings.EqualFold(word, "no")):
		return quote(caseLike(word, "no"))
	}
	return "false"
}

// openStatus returns the file's word for a task that is not begun.
func (s *source) openStatus(o *object) string {
	return cmp.Or(s.style.openWord, quote(caseLike(o.text(status), "pending")))
}

// caseLike returns a lower-case word in the letter case of model.
func caseLike(model, word string) string {
	switch {
	case model == strings.ToLower(model):
		return word
	case model == strings.ToUpper(model):
		return strings.ToUpper(word)
	case 'A' <= model[0] && model[0] <= 'Z':
		return strings.ToUpper(word[:1]) + word[1:]
	}
	return word
}

func (s *source) CopyNotes(p *plan.Plan, task int, from *plan.Plan, fromTask int) plan.Files {
	value := quote(from.Tasks[fromTask].Notes)
	if theirs, ok := from.Source.(*source); ok {
		if o := theirs.object(fromTask); o.has(notes) {
			value = o.raw[o.fields[notes].Value.StartOffset:o.fields[notes].Value.EndOffset]
		}
	}
	return s.files(p, splice.Apply(s.text, s.object(task).set(notes, `"notes"`, value)...))
}

func (s *source) SetDependencies(p *plan.Plan, ids map[int][]string) plan.Files {
	name, arrays := s.dependsName(p), s.arrayStyle()
	var edits []splice.Edit
	for task, list := range ids {
		o := s.object(task)
		if kind(o.value(dependsOn)) == '[' && slices.Equal(list, p.Tasks[task].DependsOn) {
			continue
		}
		values := make([]string, len(list))
		for i, id := range list {
			values[i] = s.idValue(id)
		}
		edits = append(edits, o.set(dependsOn, name, arrays.write(values, o.layout(), name))...)
	}
	return s.files(p, splice.Apply(s.text, edits...))
}

func (s *source) dependsName(p *plan.Plan) string {
	usual := map[plan.Kind]string{plan.TeamStories: `"depends_on"`, plan.Items: `"dependencies"`}
	return cmp.Or(s.style.dependsName, usual[p.Kind], `"dependsOn"`)
}

// idValue returns an id as a number if the file has such ids.
func (s *source) idValue(id string) string {
	if n, err := strconv.Atoi(id); err == nil && s.style.numericIDs && strconv.Itoa(n) == id {
		return id
	}
	return quote(id)
}

func (s *source) Unmark(p *plan.Plan, task int) plan.Files {
	at := s.spans[task]
	return s.files(p, splice.Apply(s.text, splice.Edit{Start: at.start, End: at.end, Text: s.reopened(task, true)}))
}

func (s *source) Adopt(p, from *plan.Plan, tasks []int) plan.Files {
	theirs, ok := from.Source.(*source)
	if !ok || len(s.spans) == 0 {
		return p.Files
	}
	var edits []splice.Edit
	for _, j := range tasks {
		text := theirs.reopened(j, p.Declared)
		after := p.Anchor(from, j)
		at := s.spans[max(after, 0)]
		if lead := leadingSpace(s.text, at.start); after < 0 {
			edits = append(edits, splice.Insert(at.start, text+","+lead))
		} else {
			edits = append(edits, splice.Insert(at.end, ","+lead+text))
		}
	}
	return s.files(p, splice.Apply(s.text, edits...))
}

// reopened returns the text of a task with its marks cleared. In a plan whose
// order is its dependency, one new task must not declare any for it.
func (s *source) reopened(task int, declared bool) string {
	o, at := s.object(task), s.spans[task]
	o.base -= at.start
	var edits []splice.Edit
	if o.has(passes) && o.state() != plan.Open {
		edits = append(edits, o.set(passes, "", openLike(o.value(passes)))...)
	}
	if plan.ParseStatus(o.text(status)) != plan.Open {
		edits = append(edits, o.set(status, "", s.openStatus(o))...)
		edits = append(edits, o.markSubtasks(s.openStatus(o), plan.Done)...)
	}
	if o.has(dependsOn) && !declared {
		edits = append(edits, o.set(dependsOn, "", "null")...)
	}
	return splice.Apply(s.text[at.start:at.end], edits...)
}
