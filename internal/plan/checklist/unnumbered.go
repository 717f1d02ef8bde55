package checklist

import (
	"slices"

	"ralph/internal/lazy"
	"ralph/internal/plan/markdown"
)

// unnumberedHeading matches "Task:", "Task B2", "Task IV" and "Task three", but not "Task overview".
var unnumberedHeading = lazy.Compile(
	`^(?:\d[\d.]*\s)?[^\pL\d]*(?i:task(?:[\s\pZ*]*:|[\s\pZ]+#?(?:[a-z][\d.]*|[ivx]+|one|two|three|four|five|six|seven|` +
		`eight|nine|ten|eleven|twelve|\pL+teen|twenty)[\s\pZ*\]]*(?:[:.()–—-]|$)))`,
)

// unnumbered finds the headings that call themselves a task, stand beside
// others that are read, and would be passed over for want of a number or a box.
type unnumbered struct {
	later   deferral
	under   int             // the level of the task heading that the lines are under, or 0
	waiting bool            // the last of empty has not ended
	empty   []markdown.Line // such headings with no task under them
	read    [7]bool         // the levels at which one is read
}

// add takes each line in turn, and whether it is a taskHeading.
func (u *unnumbered) add(l markdown.Line, numbered bool) {
	aside := u.later.covers(l)
	heading := l.Kind == markdown.Heading && l.Level > 1 // level 1 is mostly the file's title
	if l.Kind == markdown.Heading && l.Level <= u.under {
		u.under, u.waiting = 0, false
	}
	numbered = numbered && heading
	if u.waiting && (numbered || l.HasBox()) {
		u.read[u.under], u.waiting, u.empty = true, false, u.empty[:len(u.empty)-1]
	}
	switch {
	case numbered:
		u.read[l.Level], u.under = true, l.Level
	case heading && u.under == 0 && !aside && unnumberedHeading().MatchString(l.Text):
		u.under, u.waiting, u.empty = l.Level, true, append(u.empty, l)
	}
}

// passedOver returns those headings.
func (u *unnumbered) passedOver() []markdown.Line {
	return slices.DeleteFunc(u.empty, func(l markdown.Line) bool { return !u.read[l.Level] })
}
