package checklist

import (
	"cmp"
	"slices"
	"strings"

	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
)

// taskHeading matches "Task 3" and "US-001", after any emoji, emphasis or numbering.
var taskHeading = lazy.Compile(
	`^(?:\d[\d.]*\s)?[^\pL\d]*(?:(?i:task)[\s\pZ]*#?(\d+(?:\.\d+)*[a-z]?)|(?:(?i:task|` +
		`story)\s+)?((?:[A-Z][A-Z\d]*-)+|(?i:us|task)-)(\d+(?:\.\d+)*[a-z]?))\b[\s*\]:.)–—-]*`,
)

// section is a task heading and what stands under it.
type section struct {
	node
	series   string // "US-" for US-001
	outer    bool   // other task headings are nested in it
	open     bool   // a box is not ticked
	ranked   bool
	boxTexts markdown.List
	bullets  markdown.List
}

// readSections returns a node for each task heading, unless the boxes of the
// file show that those headings are something else.
func (s *source) readSections(o outline) []*node {
	if o.taskHeadings == 0 {
		return nil
	}
	sections := s.sections()
	first := sections[0]
	if first.head.Level == 1 && o.titles == 1 && o.boxes > 0 && !slices.Contains(usualSeries, first.series) {
		sections = sections[1:] // the file's title, with a ticket number
	}
	boxed := map[string]bool{}
	for _, c := range sections {
		boxed[c.series] = boxed[c.series] || len(c.boxes) > 0
	}
	anyBoxed := slices.ContainsFunc(sections, func(c *section) bool { return len(c.boxes) > 0 })
	sections = slices.DeleteFunc(sections, func(c *section) bool {
		// Where no section has a box, "Task 2" is still work, and must not give way to a stray box.
		certain := c.series == "" && !anyBoxed
		return len(c.boxes) == 0 && (c.outer || o.boxes > 0 && !boxed[c.series] && !certain)
	})
	if !areTasks(sections, o.boxes) {
		return nil
	}
	ranked := slices.ContainsFunc(sections, func(c *section) bool { return c.ranked })
	nodes := make([]*node, len(sections))
	for i, c := range sections {
		t := &c.task
		t.Status, t.Body = c.state(), c.body(s.doc.Text)
		if t.Criteria = c.boxTexts.Items(); t.Criteria == nil {
			t.Criteria = c.bullets.Items()
		}
		if ranked && !c.ranked {
			t.Priority = plan.Unranked
		}
		nodes[i] = &c.node
	}
	return nodes
}

// usualSeries are those that only tasks have. The empty one is that of "Task N".
var usualSeries = []string{"", "US-", "TASK-"}

// areTasks tells ids from words such as UTF-8, and a plan of sections from a
// checklist that mentions a ticket. Where boxes stand outside the sections, it
// takes a usual series, or a repeated one and most of the boxes. Ticks do not
// count, so that the reading holds while the plan is worked through.
func areTasks(sections []*section, boxes int) bool {
	var usual, repeated bool
	inside, seen := 0, map[string]bool{}
	for _, c := range sections {
		usual, repeated = usual || slices.Contains(usualSeries, c.series), repeated || seen[c.series]
		inside, seen[c.series] = inside+len(c.boxes), true
	}
	return len(sections) > 0 && (inside == boxes || usual || repeated && 2*inside > boxes)
}

func (s *source) sections() (all []*section) {
	var c *section
	var later deferral
	nth := 0
	for l := range s.doc.Lines() {
		nth++
		aside := later.covers(l)
		var m []string
		if l.Kind == markdown.Heading {
			m = taskHeading().FindStringSubmatch(l.Text)
		}
		switch {
		case m != nil:
			if c != nil {
				c.outer = l.Level > c.head.Level
			}
			id, title := m[1]+m[2]+m[3], cmp.Or(strings.TrimRight(l.Text[len(m[0]):], "* "), l.Text)
			c = &section{node: node{span: &span{head: l, label: id, section: true, aside: aside}}, series: m[2]}
			c.task = plan.Task{ID: id, Title: title, File: s.path, Line: l.Number}
			c.needs.addTitle(title, l.Number)
			all = append(all, c)
		case c != nil && l.Kind == markdown.Heading && l.Level <= c.head.Level:
			c = nil
		}
		if c == nil {
			continue
		}
		if c.end = l.End; aside == c.aside { // what a section puts off is no part of it
			c.take(l, nth)
			c.add(l)
		}
	}
	return all
}

func (c *section) add(l markdown.Line) {
	if c.needs.add(l) {
		return
	}
	if l.HasBox() {
		c.boxes, c.open = append(c.boxes, stretch{l.BoxAt, l.BoxEnd}), c.open || l.Open()
		if l.Kind == markdown.Item {
			c.boxTexts.Add(l)
		}
		return
	}
	switch name, value := markdown.Field(l); {
	case name == "status" && c.status == nil:
		line := l
		c.status = &line
	case name == "description":
		c.task.Description = value
	case name == "priority":
		c.task.Priority, c.ranked = plan.ParsePriority(value)
	case l.Kind == markdown.Item:
		c.bullets.Add(l)
	default:
		_ = c.boxTexts.Continue(l) || c.bullets.Continue(l)
	}
}

// said returns what the status line says.
func (at *span) said() plan.Status {
	if at.status == nil {
		return plan.Open
	}
	_, value := markdown.Field(*at.status)
	return plan.ParseStatus(value)
}

// state is done when every box is ticked; without boxes the status line decides.
func (c *section) state() plan.Status {
	switch said := c.said(); {
	case said == plan.Cancelled:
		return said
	case !c.open && (len(c.boxes) > 0 || said == plan.Done):
		return plan.Done
	case c.aside || said == plan.SetAside:
		return plan.SetAside
	}
	return plan.Open
}
