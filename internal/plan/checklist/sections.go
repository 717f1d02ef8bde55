package checklist

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
)

// taskHeading matches "Task 3" and "US-001", after any emoji, emphasis or numbering.
var taskHeading = regexp.MustCompile(`^(?:\d[\d.]*\s)?[^\pL\d]*(?:(?i:task)[\s\pZ]+#?(\d+(?:\.\d+)*[a-z]?)|(?:(?i:task|story)\s+)?((?:[A-Z][A-Z\d]*-)+|(?i:us|task)-)(\d+(?:\.\d+)*[a-z]?))\b[\s*\]:.)–—-]*`)

// section is a task heading and what stands under it.
type section struct {
	span
	task     plan.Task
	level    int
	series   string // "US-" for US-001
	group    bool   // other task headings are nested in it
	open     []int  // the lines of the boxes not ticked
	needs    clauses
	ranked   bool
	boxTexts markdown.List
	bullets  markdown.List
}

// readSections makes a task of each task heading, unless the boxes of the file
// show that those headings are something else.
func (s *source) readSections(p *plan.Plan, o outline) {
	sections, strays := s.sections()
	if first := sections[0]; first.level == 1 && o.titles == 1 && o.boxes > 0 && !slices.Contains(usualSeries, first.series) {
		sections, strays = sections[1:], append(strays, first.open...) // the file's title, with a ticket number
	}
	boxed := map[string]bool{}
	for _, c := range sections {
		boxed[c.series] = boxed[c.series] || len(c.boxes) > 0
	}
	sections = slices.DeleteFunc(sections, func(c *section) bool {
		return len(c.boxes) == 0 && (c.group || o.boxes > 0 && !boxed[c.series])
	})
	if !areTasks(sections, o.boxes) {
		return
	}
	said := make([][]clause, 0, len(sections))
	ranked := slices.ContainsFunc(sections, func(c *section) bool { return c.ranked })
	p.Tasks = make([]plan.Task, 0, len(sections))
	for _, c := range sections {
		t := c.task
		t.Status, t.Body = c.state(), markdown.Body(s.text[c.start:c.end])
		if t.Criteria = c.boxTexts.Items(); t.Criteria == nil {
			t.Criteria = c.bullets.Items()
		}
		if ranked && !c.ranked {
			t.Priority = plan.Unranked
		}
		p.Tasks, s.spans, said = append(p.Tasks, t), append(s.spans, c.span), append(said, c.needs.all)
	}
	p.Declared = s.readDependencies(p.Tasks, said, false)
	if len(strays) > 0 {
		s.omit(slices.Min(strays), "open boxes under no task heading are not run (%d from here on); give them a task heading, or tick them", len(strays))
	}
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

// sections also returns the lines of the open boxes that are in none.
func (s *source) sections() (all []*section, strays []int) {
	var c *section
	for l := range markdown.Lines(s.text) {
		var m []string
		if l.Kind == markdown.Heading {
			m = taskHeading.FindStringSubmatch(l.Text)
		}
		switch {
		case m != nil:
			if c != nil {
				c.group = l.Level > c.level
			}
			id := m[1] + m[2] + m[3]
			c = &section{span: span{start: l.Start}, level: l.Level, series: m[2]}
			c.task = plan.Task{ID: id, Title: cmp.Or(strings.TrimRight(l.Text[len(m[0]):], "* "), l.Text), File: s.path, Line: l.Number}
			c.needs.addTitle(c.task.Title, l.Number)
			all = append(all, c)
		case c != nil && l.Kind == markdown.Heading && l.Level <= c.level:
			c = nil
		}
		if c != nil {
			c.add(l)
		} else if l.Box == ' ' {
			strays = append(strays, l.Number)
		}
	}
	return all, strays
}

func (c *section) add(l markdown.Line) {
	c.end = l.End
	if c.needs.add(l) {
		return
	}
	if l.HasBox() {
		c.boxes = append(c.boxes, mark{l.BoxAt, l.BoxEnd})
		if !l.Ticked() {
			c.open = append(c.open, l.Number)
		}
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

// state is done when every box is ticked; without boxes the status line decides.
func (c *section) state() plan.Status {
	said := plan.Open
	if c.status != nil {
		_, value := markdown.Field(*c.status)
		said = plan.ParseStatus(value)
	}
	switch {
	case len(c.boxes) == 0 || said == plan.Cancelled:
		return said
	case len(c.open) == 0:
		return plan.Done
	}
	return plan.Open
}
