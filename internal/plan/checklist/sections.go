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
var taskHeading = regexp.MustCompile(`^(?:\d[\d.]*\s)?[^\pL\d]*(?:(?i:task)\s+#?(\d+(?:\.\d+)*[a-z]?)|(?:(?i:task|story)\s+)?((?:[A-Z][A-Z\d]*-)+|(?i:us|task)-)(\d+(?:\.\d+)*[a-z]?))\b[\s*\]:.)–—-]*`)

// section is a task heading and what stands under it.
type section struct {
	span
	task     plan.Task
	level    int
	series   string // "US-" for US-001
	group    bool   // other task headings are nested in it
	open     int    // boxes not ticked
	declared bool
	ranked   bool
	boxTexts markdown.List
	bullets  markdown.List
}

// readSections makes a task of each task heading, unless the boxes of the file
// show that those headings are something else.
func (s *source) readSections(p *plan.Plan, o outline) {
	sections, strays := s.sections()
	if first := sections[0]; first.level == 1 && o.titles == 1 && o.boxes > 0 && !slices.Contains([]string{"", "US-", "TASK-"}, first.series) {
		sections = sections[1:] // the file's title, with a ticket number
	}
	boxed := map[string]bool{}
	for _, c := range sections {
		boxed[c.series] = boxed[c.series] || len(c.boxes) > 0
	}
	sections = slices.DeleteFunc(sections, func(c *section) bool {
		return len(c.boxes) == 0 && (c.group || o.boxes > 0 && !boxed[c.series])
	})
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
		p.Tasks, s.spans, p.Declared = append(p.Tasks, t), append(s.spans, c.span), p.Declared || c.declared
	}
	if len(sections) > 0 && len(strays) > 0 {
		s.warn(strays[0], "open boxes under no task heading are not run (%d from here on)", len(strays))
	}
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
	if l.HasBox() {
		c.boxes = append(c.boxes, l.BoxAt)
		if !l.Ticked() {
			c.open++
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
	case name == "depends on" || name == "dependencies" || name == "blocked by":
		c.readDependencies(value)
	case l.Kind == markdown.Item:
		c.bullets.Add(l)
	default:
		_ = c.boxTexts.Continue(l) || c.bullets.Continue(l)
	}
}

// readDependencies takes the ids of the section's own series, since the line may
// as well name libraries and their versions.
func (c *section) readDependencies(text string) {
	for part := range strings.SplitSeq(strings.ReplaceAll(text, " and ", ","), ",") {
		part = strings.Trim(part, "[]` ")
		m := taskHeading.FindStringSubmatch(part)
		if m == nil {
			m = taskHeading.FindStringSubmatch("Task " + part)
		}
		if m != nil && m[2] == c.series {
			c.task.DependsOn = append(c.task.DependsOn, m[1]+m[2]+m[3])
		}
	}
	c.declared = c.task.DependsOn != nil || strings.EqualFold(text, "none") || text == "[]"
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
	case c.open == 0:
		return plan.Done
	}
	return plan.Open
}
