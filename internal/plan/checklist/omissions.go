package checklist

import (
	"slices"
	"strings"

	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
)

// refuse reports open work that is written in the file and can be no task.
func (s *source) refuse(line int, format string, args ...any) {
	s.problems = append(s.problems, plan.Unplaced(s.path, line, format, args...))
}

// doubt returns the warning of text that is most likely no work, but might be.
func (s *source) doubt(line int, message string) plan.Problem {
	return plan.Problem{File: s.path, Line: line, Severity: plan.Warning, Message: message, Omits: true}
}

// looseBox matches an open box that stands before a line's first word, or opens a cell of a table.
var looseBox = lazy.Compile("^(?:[^\\pL`]*|\\|.*\\|[ -]*)(?:\\[\\pZ+\\\\?\\]|☐)")

// checkBox reports a line whose box is not read as one.
func (s *source) checkBox(l markdown.Line) {
	switch {
	case l.HasBox() || l.Kind == markdown.Code:
	case l.Kind == markdown.Item && strings.HasPrefix(l.Text, "[] "):
		const message = "this [] is read as text; write [ ] for a box, or `[]` for an empty array"
		s.problems = append(s.problems, s.doubt(l.Number, message))
	case strings.ContainsAny(l.Text, "[☐") && looseBox().MatchString(l.Text):
		s.refuse(l.Number, `this box does not open a list item; write it as "- [ ] task", or in backticks if it is no task`)
	}
}

// readBlocks settles where code blocks end: as in Markdown, unless that hides
// tasks which reading fences as nested brings to light.
func (s *source) readBlocks(text string) {
	fatal := func(q plan.Problem) bool { return q.Fatal }
	s.doc = markdown.Document{Text: text}
	if s.problems = s.hidden(s.doc); !slices.ContainsFunc(s.problems, fatal) {
		return
	}
	if nested := (markdown.Document{Text: text, Nested: true}); len(s.hidden(nested)) == 0 {
		s.doc, s.problems = nested, nil
	}
}

// hidden reports the code blocks and comments that swallow tasks for want of an end.
func (s *source) hidden(doc markdown.Document) (problems []plan.Problem) {
	for _, b := range doc.Unclosed() {
		kind := "code block"
		if b.Comment {
			kind = "comment"
		}
		switch {
		case !holdsWork(b.Text):
		case b.Endless:
			const message = "this %s is never closed, and hides the tasks after it; close it"
			problems = append(problems, plan.Unplaced(s.path, b.Number, message, kind))
		case b.Language == "md" || b.Language == "markdown":
			const message = "the tasks in this code block are read as an example; if they are none, close it before them"
			problems = append(problems, s.doubt(b.Number, message))
		default:
			const message = "this %s seems to lack its end, and hides tasks; close it before them"
			problems = append(problems, plan.Unplaced(s.path, b.Number, message, kind))
		}
	}
	return problems
}

// holdsWork reports whether any line, read on its own, is an open box or a task heading.
func holdsWork(text string) bool {
	for line := range strings.Lines(text) {
		for l := range markdown.Lines(line) {
			if l.Open() || l.Level > 1 && taskHeading().MatchString(l.Text) { // level 1 is also a shell's comment
				return true
			}
		}
	}
	return false
}
