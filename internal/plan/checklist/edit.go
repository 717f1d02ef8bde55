package checklist

import (
	"errors"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
	"ralph/internal/plan/splice"
)

func (s *source) files(p *plan.Plan, text string) plan.Files {
	return plan.Files{s.path: textfile.EncodeLike(p.Files[s.path], []byte(text))}
}

func (s *source) edited(p *plan.Plan, edits ...splice.Edit) plan.Files {
	return s.files(p, splice.Apply(s.doc.Text, edits...))
}

// fill returns the edits that tick the span's boxes, or clear them.
func (s *source) fill(at *span, ticked bool) (edits []splice.Edit) {
	mark := " "
	if ticked {
		mark = s.tick
	}
	for _, box := range at.boxes {
		if strings.ContainsAny(s.doc.Text[box.start:box.end], "xX") != ticked {
			edits = append(edits, splice.Edit{Start: box.start, End: box.end, Text: mark})
		}
	}
	return edits
}

// Mark ticks the task's boxes, and those of the groups that it completes. A
// section without any gets a status line.
func (s *source) Mark(p *plan.Plan, task int) (*plan.Plan, error) {
	t, at := p.Tasks[task], s.spans[task]
	if t.Status == plan.Done {
		return p, nil
	}
	edits, unfinished := s.fill(at, true), s.unfinished(p, task)
	for whole := range at.wholes() {
		if !unfinished[whole] {
			edits = append(edits, s.fill(whole, true)...)
		}
	}
	if len(at.boxes) == 0 || t.Status == plan.Cancelled {
		edits = append(edits, s.setStatus(at, "done"))
	}
	if slices.ContainsFunc(edits, func(e splice.Edit) bool { return len(e.Text) != 1 || e.End-e.Start != 1 }) {
		return Read(s.path, s.edited(p, edits...)) // offsets move
	}
	next := *s
	next.doc.Text = splice.Apply(s.doc.Text, edits...)
	t.Status, t.Body = plan.Done, at.body(next.doc.Text)
	return p.Replace(task, t, s.files(p, next.doc.Text), &next), nil
}

func (s *source) setStatus(at *span, word string) splice.Edit {
	if at.status == nil {
		return splice.Insert(at.head.End, s.gapAfter(at.head.End)+"Status: "+word)
	}
	_, value := markdown.Field(*at.status)
	start := at.status.Start + strings.LastIndex(s.doc.Text[at.status.Start:at.status.End], value)
	return splice.Edit{Start: start, End: start + len(value), Text: word}
}

// gapAfter returns a line ending, or two if a blank line follows the one that
// ends at an offset. Formatters insist on those.
func (s *source) gapAfter(end int) string {
	newline := splice.Newline(s.doc.Text)
	if strings.HasPrefix(s.doc.Text[end:], newline+newline) {
		return newline + newline
	}
	return newline
}

func (s *source) Unmark(p *plan.Plan, task int) plan.Files {
	at := s.spans[task]
	return s.edited(p, append(s.unmarks(at), s.reopenWholes(at)...)...)
}

func (s *source) unmarks(at *span) []splice.Edit {
	edits := s.fill(at, false)
	if said := at.said(); !said.Runnable() {
		edits = append(edits, s.setStatus(at, "pending"))
	}
	return edits
}

func (s *source) reopenWholes(at *span) (edits []splice.Edit) {
	for whole := range at.wholes() {
		edits = append(edits, s.fill(whole, false)...)
	}
	return edits
}

func (s *source) Adopt(p, from *plan.Plan, tasks []int) plan.Files {
	theirs, ok := from.Source.(*source)
	if !ok {
		return p.Files
	}
	newline := splice.Newline(s.doc.Text)
	var edits []splice.Edit
	for _, j := range tasks {
		at, gap := theirs.spans[j], newline
		if at.section {
			gap += newline
		}
		text := splice.Apply(theirs.doc.Text, theirs.unmarks(at)...)
		text = text[at.head.Start : at.parts[len(at.parts)-1].end+len(text)-len(theirs.doc.Text)]
		text = strings.ReplaceAll(markdown.Body(text), "\n", newline)
		if after := p.Anchor(from, j); after < 0 {
			edits = append(edits, splice.Insert(s.spans[0].head.Start, text+gap))
		} else {
			edits = append(edits, splice.Insert(s.spans[after].end, gap+text))
		}
	}
	return s.edited(p, edits...)
}

// Append writes the task like the one that it follows, and as a sibling of it.
// If none is named, or that one is set aside, it follows the last that is not.
func (s *source) Append(p *plan.Plan, t plan.NewTask, after int) (plan.Files, error) {
	sections := slices.ContainsFunc(s.spans, func(at *span) bool { return at.section })
	fits := func(at *span) bool { return !at.aside && at.section == sections }
	var model *span
	var labels []string
	for _, at := range s.spans {
		for ; at.parent != nil; at = at.parent {
			labels = append(labels, at.label)
		}
		if labels = append(labels, at.label); fits(at) {
			model = at
		}
	}
	if after >= 0 && fits(s.spans[after]) {
		model = s.spans[after]
	}
	if model == nil {
		return nil, errors.New("all its tasks are set aside, so there is no place for one that is not; add it by hand")
	}
	text := s.opening(model, labels) + t.Title
	if !sections {
		text = s.boxText(model, text, t.Criteria)
	} else if text = "\n\n" + text; p.Declared || len(t.Criteria) > 0 {
		text += markdown.Body(s.gapAfter(model.head.End)) + sectionText(p, t, after)
	}
	text = strings.ReplaceAll(text, "\n", splice.Newline(s.doc.Text))
	return s.edited(p, append(s.reopenWholes(model), splice.Insert(model.end, text))...), nil
}

// opening returns the first line of a span up to its title, with the next id
// and no mark.
func (s *source) opening(model *span, labels []string) string {
	head := model.head
	line := s.doc.Text[head.Start:head.End]
	opening := line[:len(line)-len(strings.TrimLeft(line, "#"))] + " "
	if head.HasBox() {
		opening = line[:head.BoxAt-head.Start] + " ] "
	}
	if model.label == "" {
		return opening
	}
	pattern := boxID
	if model.section {
		pattern = taskHeading
	}
	// Emphasis and signs of progress are the model's own.
	label := strings.TrimLeftFunc(pattern().FindString(head.Text), func(r rune) bool { return r > '~' || r == ' ' })
	label = strings.TrimSpace(strings.ReplaceAll(label, "*", ""))
	at := strings.LastIndex(label, model.label)
	return opening + label[:at] + plan.NextID(model.label, labels) + label[at+len(model.label):] + " "
}

func (s *source) boxText(model *span, line string, criteria []string) string {
	head, gap, bullet := model.head, "\n", "\n- "
	if head.Kind == markdown.Item {
		marker := s.doc.Text[head.Start : head.BoxAt-1]
		indent := marker[:len(marker)-len(strings.TrimLeft(marker, " \t"))]
		bullet = "\n" + indent + strings.Repeat(" ", max(len(marker)-len(indent), 2)) + "- "
		if strings.Contains(marker, "*") {
			bullet = strings.Replace(bullet, "-", "*", 1)
		}
	}
	if head.Kind == markdown.Heading || s.spaced(model) {
		gap += "\n"
	}
	return gap + strings.Join(append([]string{line}, criteria...), bullet)
}

// spaced reports whether a blank line parts a box from the list item before it.
func (s *source) spaced(at *span) bool {
	before := s.doc.Text[:at.head.Start]
	text := strings.TrimRight(before, " \t\r\n")
	if strings.Count(before[len(text):], "\n") < 2 {
		return false
	}
	for l := range markdown.Lines(text[strings.LastIndexByte(text, '\n')+1:]) {
		return l.Kind == markdown.Item || l.Indent > 0
	}
	return false
}

// sectionText returns what stands under the heading of a new section.
func sectionText(p *plan.Plan, t plan.NewTask, after int) string {
	var paragraphs []string
	switch {
	case p.Declared && after >= 0 && p.Tasks[after].HasID():
		paragraphs = append(paragraphs, "Depends on: "+p.Tasks[after].ID)
	case p.Declared:
		paragraphs = append(paragraphs, "Depends on: all previous")
	}
	if len(t.Criteria) > 0 {
		paragraphs = append(paragraphs, "- [ ] "+strings.Join(t.Criteria, "\n- [ ] "))
	}
	return strings.Join(paragraphs, "\n\n")
}
