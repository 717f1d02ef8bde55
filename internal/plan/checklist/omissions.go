package checklist

import (
	"fmt"
	"regexp"
	"strings"

	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
)

// omit reports work that is written in the file and is no task.
func (s *source) omit(line int, format string, args ...any) {
	s.problems = append(s.problems, plan.Problem{File: s.path, Line: line, Severity: plan.Warning, Message: fmt.Sprintf(format, args...), Omits: true})
}

// looseBox matches an open box that stands before a line's first word.
var looseBox = regexp.MustCompile("^[^\\pL`]*(?:\\[\\pZ+\\\\?\\]|☐)")

// checkBox reports a line whose box is not read as one.
func (s *source) checkBox(l markdown.Line) {
	switch {
	case l.Box != 0 && !l.HasBox():
		s.omit(l.Number, "a box marked [%c] is not run; make it [ ] or [x]", l.Box)
	case l.Box == 0 && l.Kind == markdown.Item && strings.HasPrefix(l.Text, "[] "):
		s.omit(l.Number, "this [] is read as text; write [ ] for a box, or `[]` for an empty array")
	case l.Box == 0 && l.Kind != markdown.Code && strings.ContainsAny(l.Text, "[☐") && looseBox.MatchString(l.Text):
		s.omit(l.Number, `a box that does not open a list item is not run; write it as "- [ ] task"`)
	}
}

// checkBlocks reports the code blocks and comments that swallow tasks for want of an end.
func (s *source) checkBlocks() {
	for _, b := range markdown.Unclosed(s.text) {
		kind := "code block"
		if b.Comment {
			kind = "comment"
		}
		switch {
		case !holdsWork(b.Text):
		case b.Endless:
			message := "this " + kind + " is never closed, and hides the tasks after it; close it"
			s.problems = append(s.problems, plan.Problem{File: s.path, Line: b.Number, Severity: plan.Error, Message: message, Fatal: true, Omits: true})
		default:
			s.omit(b.Number, "this %s may lack its end, and the tasks in it are not run; close it before them", kind)
		}
	}
}

// holdsWork reports whether any line, read on its own, is an open box or a task heading.
func holdsWork(text string) bool {
	for line := range strings.Lines(text) {
		for l := range markdown.Lines(line) {
			if l.Box == ' ' || l.Level > 1 && taskHeading.MatchString(l.Text) { // level 1 is also a shell's comment
				return true
			}
		}
	}
	return false
}
