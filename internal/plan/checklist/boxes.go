package checklist

import (
	"regexp"
	"strings"
	"unicode"

	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
)

// boxID matches "T001 ...", "**US-1**: ...", "1.2 ..." or "1. ...", but not "5 tests".
var boxID = regexp.MustCompile(`^[*\[]*([A-Z]+-?\d+(?:\.\d+)*[a-z]?|\d+(?:\.\d+)+|\d+\.)[*\]:.]*\s+`)

// readBoxes makes a task of each box, with the lines indented under it.
func (s *source) readBoxes(p *plan.Plan, count int) {
	p.Tasks, s.spans = make([]plan.Task, 0, count), make([]span, 0, count)
	var (
		box     markdown.Line // the one whose lines are being read, if it has a Box
		items   markdown.List // its own text, then its bullets
		needs   clauses
		said    [][]clause // of each task
		end     int
		section string
		phase   int
	)
	finish := func() {
		if texts := items.Items(); texts != nil {
			t := plan.Task{
				Title: texts[0], Body: markdown.Body(s.text[box.Start:end]), Status: plan.Open,
				Phase: phase, Category: section, File: s.path, Line: box.Number,
			}
			if len(texts) > 1 {
				t.Criteria = texts[1:]
			}
			if box.Ticked() {
				t.Status = plan.Done
			}
			p.Tasks, s.spans = append(p.Tasks, t), append(s.spans, span{start: box.Start, end: end, boxes: []mark{{box.BoxAt, box.BoxEnd}}})
			needs.addTitle(t.Title, t.Line)
			said = append(said, needs.all)
		}
		box, items, needs = markdown.Line{}, markdown.List{}, clauses{}
	}
	for l := range markdown.Lines(s.text) {
		switch {
		case l.Kind == markdown.Heading:
			finish()
			section, phase = l.Text, phase+1
		case l.Box != 0:
			finish()
			if l.HasBox() && l.Text != "" {
				box = l
				items.Add(l)
			} else if l.Box == ' ' {
				s.omit(l.Number, "a box without text is not run; write its task on the same line")
			}
		case box.Box == 0:
		case items.Continue(l):
			if l.Text[0] == '*' || unicode.IsUpper(rune(l.Text[0])) { // a line of its own, not the middle of a sentence
				needs.add(l)
			}
		case l.Indent <= box.Indent && l.Kind != markdown.Code:
			finish()
		case l.Kind == markdown.Item:
			items.Add(l)
			needs.add(l)
		default:
			needs.add(l)
		}
		end = l.End
	}
	finish()
	readLabels(p.Tasks)
	s.readDependencies(p.Tasks, said, true) // they add to the order of the boxes, and do not replace it
}

// readLabels takes the id and spec-kit's [P] off the front of each title. Where
// few boxes open with something like an id, it is a word, as in "S3 upload".
func readLabels(tasks []plan.Task) {
	labels, count := make([][]string, len(tasks)), 0
	for i := range tasks {
		if labels[i] = boxID.FindStringSubmatch(tasks[i].Title); labels[i] != nil {
			count++
		}
	}
	for i := range tasks {
		t := &tasks[i]
		if m := labels[i]; m != nil && 2*count >= len(tasks) {
			t.ID, t.Title = strings.TrimSuffix(m[1], "."), t.Title[len(m[0]):]
		}
		if rest, ok := strings.CutPrefix(t.Title, "[P] "); ok {
			t.Title, t.Parallel = rest, true
		}
	}
}
