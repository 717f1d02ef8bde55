package checklist

import (
	"regexp"
	"strings"

	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
)

const idPattern = `[A-Z]+-?\d+(?:\.\d+)*[a-z]?|\d+(?:\.\d+)*`

var (
	// "T001 ...", "**US-1**: ...", "1.2 ..." or "1. ...", but not "5 tests".
	boxID     = regexp.MustCompile(`^[*\[]*([A-Z]+-?\d+(?:\.\d+)*[a-z]?|\d+(?:\.\d+)+|\d+\.)[*\]:.]*\s+`)
	anyID     = regexp.MustCompile(`\b(?:` + idPattern + `)\b`)
	dependsOn = regexp.MustCompile(`\(depends on ((?:(?:` + idPattern + `)(?:, |,? and )?)+)\)`)
)

// readBoxes makes a task of each box, with the lines indented under it.
func (s *source) readBoxes(p *plan.Plan, count int) {
	p.Tasks, s.spans = make([]plan.Task, 0, count), make([]span, 0, count)
	var (
		box     markdown.Line // the one whose lines are being read, if it has a Box
		items   markdown.List // its own text, then its bullets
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
			p.Tasks, s.spans = append(p.Tasks, t), append(s.spans, span{start: box.Start, end: end, boxes: []int{box.BoxAt}})
		}
		box, items = markdown.Line{}, markdown.List{}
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
			}
		case box.Box == 0, items.Continue(l):
		case l.Indent <= box.Indent && l.Kind != markdown.Code:
			finish()
		case l.Kind == markdown.Item:
			items.Add(l)
		}
		end = l.End
	}
	finish()
	readLabels(p.Tasks)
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
		if m := dependsOn.FindStringSubmatch(t.Title); m != nil {
			t.DependsOn, t.Parallel = anyID.FindAllString(m[1], -1), false
		}
	}
}
