// Package markdown tells the lines of a Markdown plan apart.
//
// It is looser than CommonMark on purpose: a box counts at any indent, as it
// does for the person who wrote it, and the time is linear on any input.
package markdown

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is what a line is.
type Kind int

// The kinds of line. Blank lines and HTML comments are never reported.
const (
	Text    Kind = iota
	Heading      // "## text"
	Item         // "- text" or "1. text"
	Fence        // the line that opens or closes a code block
	Code         // a line inside one
)

// Line is one line that is not blank.
type Line struct {
	Kind   Kind
	Number int // from 1
	// Start and End are offsets in the text; End is before the line ending.
	Start, End int
	Indent     int // in columns
	Level      int // of a heading
	// Text is the line without its indent, marker and box.
	Text string
	// Box is the character in a heading's or item's "[ ]", or 0. It is a space
	// for any empty box. BoxAt and BoxEnd enclose what is between the brackets.
	Box           byte
	BoxAt, BoxEnd int
	// Optional says that a star follows the box, as in Kiro's "[ ]*".
	Optional bool
}

// OpensBlock reports whether the line is an item whose text opens a code block.
func (l Line) OpensBlock() bool { return l.Kind == Item && fenceOf(l.Text) != "" }

// Underlines returns the level of the heading that the line makes of the one above, or 0.
func (l Line) Underlines(above Line) int {
	switch {
	case l.Kind != Text || above.Kind != Text || above.Text == "" || above.Indent > 0 || l.Number != above.Number+1:
		return 0
	case strings.Trim(l.Text, "=") == "":
		return 1
	case strings.Trim(l.Text, "-") == "":
		return 2
	default:
		return 0
	}
}

// HasBox reports whether the line has a box.
func (l Line) HasBox() bool { return l.Box != 0 }

// Open reports whether the line has a box that is empty, or holds a sign of
// work under way such as "[-]".
func (l Line) Open() bool { return l.HasBox() && !l.Ticked() }

// Ticked reports whether the line has a ticked box.
func (l Line) Ticked() bool { return l.Box == 'x' || l.Box == 'X' }

// A Document is a text and the way to read its code blocks.
type Document struct {
	Text string
	// Nested lets a fence that names a language open a block inside one with
	// the same fence. Markdown does not, but people write as if it did.
	Nested bool
}

// Lines returns the lines of text, with code blocks as Markdown has them.
func Lines(text string) iter.Seq[Line] { return Document{Text: text}.Lines() }

// Lines returns the lines of the document.
func (d Document) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		s, text := scanner{nested: d.Nested}, d.Text
		start, number := 0, 0
		for raw := range strings.Lines(text) {
			number++
			l := Line{Number: number, Start: start, End: start + len(strings.TrimRight(raw, "\r\n"))}
			start += len(raw)
			if s.classify(&l, text[l.Start:l.End]) && !yield(l) {
				return
			}
		}
	}
}

// CheckEndings refuses a text whose lines end in CR alone, which would read as one line.
func CheckEndings(text string) error {
	if !strings.Contains(text, "\n") && strings.Contains(strings.TrimSpace(text), "\r") {
		return errors.New("its lines end in CR alone; save it with LF or CRLF line endings")
	}
	return nil
}

type scanner struct {
	nested    bool
	items     []int  // the indents of the list items that are open
	fence     string // the run of backticks or tildes that is open
	margin    int    // its indent
	inner     int    // the blocks that are open inside it
	inComment bool
}

// leavesItem reports whether a line starts a task outside the list item that
// holds the open code block, which then ends with its item. Other lines may
// be code that lacks its indent.
func (s *scanner) leavesItem(l *Line) bool {
	if len(s.items) == 0 || l.Indent > s.items[len(s.items)-1] {
		return false
	}
	marker := markerLength(l.Text)
	mark, _ := box(strings.TrimSpace(l.Text[marker:]))
	return marker > 0 && mark != 0 || headingLevel(l.Text) > 1
}

// inBlock returns the kind of a line of the open code block, and closes that at its end.
func (s *scanner) inBlock(l *Line) Kind {
	const codeIndent = 4
	fence := fenceOf(l.Text)
	switch {
	case !strings.HasPrefix(fence, s.fence) || l.Indent >= s.margin+codeIndent:
	case fence != l.Text:
		if s.nested {
			s.inner++
		}
	case s.inner > 0:
		s.inner--
	default:
		s.fence = ""
		return Fence
	}
	return Code
}

// classify fills in a line and reports whether it holds anything.
func (s *scanner) classify(l *Line, raw string) bool {
	rest := strings.TrimLeftFunc(raw, unicode.IsSpace)
	indent := raw[:len(raw)-len(rest)]
	l.Indent, l.Text = utf8.RuneCountInString(indent)+3*strings.Count(indent, "\t"), strings.TrimSpace(rest)
	switch {
	case l.Text == "":
		return false
	case s.fence != "" && !s.leavesItem(l):
		l.Kind = s.inBlock(l)
		return true
	case s.inComment || strings.HasPrefix(rest, "<!--"):
		s.inComment = !strings.Contains(rest, "-->")
		return false
	}
	s.fence, s.inner = "", 0
	for len(s.items) > 0 && s.items[len(s.items)-1] >= l.Indent {
		s.items = s.items[:len(s.items)-1]
	}
	switch {
	case fenceOf(rest) != "":
		l.Kind, s.fence, s.margin = Fence, fenceOf(rest), l.Indent
	case headingLevel(rest) > 0 && l.Indent < 4:
		l.Kind, l.Level = Heading, headingLevel(rest)
		l.setText(rest[l.Level:])
		if open := strings.TrimRight(l.Text, "#"); strings.HasSuffix(open, " ") {
			l.Text = strings.TrimSpace(open)
		}
	case markerLength(rest) > 0:
		l.Kind = Item
		l.setText(rest[markerLength(rest):])
		s.items, s.fence, s.margin = append(s.items, l.Indent), fenceOf(l.Text), l.Indent+markerLength(rest)+1
	}
	return true
}

// setText takes the end of the line, after its marker.
func (l *Line) setText(rest string) {
	rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
	if mark, length := box(rest); mark != 0 {
		l.Box, l.BoxAt, l.BoxEnd = mark, l.End-len(rest)+1, l.End-len(rest)+length-1
		rest = rest[length:]
		// Formatters escape the star.
		if after, starred := strings.CutPrefix(strings.TrimPrefix(rest, `\`), "*"); starred && spaceAt(after, 0) {
			l.Optional, rest = true, after
		}
	}
	l.Text = strings.TrimSpace(rest)
}

// box returns the mark and the length of the box that opens text, or zeros.
// It may hold any spaces, or none.
func box(text string) (mark byte, length int) {
	if !strings.HasPrefix(text, "[") {
		return 0, 0
	}
	inside, rest, closed := strings.Cut(text[1:], "]")
	switch word := strings.TrimSpace(inside); {
	case !closed, strings.HasPrefix(rest, "("), inside == "" && !spaceAt(rest, 0): // a link, or []int
	case inside == "" && aboutArray(rest):
	case word == "":
		return ' ', len(inside) + 2
	case len(word) == 1 && strings.ContainsAny(word, "xX-~/!?>"):
		return word[0], len(inside) + 2
	}
	return 0, 0
}

// arrayWords continue a sentence that opens with an empty array, and seldom open a task.
var arrayWords = strings.Fields("when whenever if unless for on in as by is means returned otherwise or and = => -> →")

// aboutArray reports whether the text after "[]" reads like "when there are no rows".
func aboutArray(text string) bool {
	word, _, _ := strings.Cut(strings.TrimSpace(text), " ")
	return slices.Contains(arrayWords, word)
}

func fenceOf(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(info, "`") {
		return "" // inline code
	}
	return line[:len(line)-len(info)]
}

func headingLevel(line string) int {
	level := len(line) - len(strings.TrimLeft(line, "#"))
	if level > 6 || !spaceAt(line, level) {
		return 0
	}
	return level
}

func markerLength(line string) int {
	digits := len(line) - len(strings.TrimLeft(line, "0123456789"))
	markers := "-*+"
	if digits > 0 {
		markers = ".)"
	}
	if digits == len(line) || strings.IndexByte(markers, line[digits]) < 0 {
		return 0
	}
	if mark, _ := box(line[digits+1:]); mark == 0 && !spaceAt(line, digits+1) {
		return 0
	}
	return digits + 1
}

func spaceAt(line string, i int) bool {
	r, _ := utf8.DecodeRuneInString(line[i:])
	return unicode.IsSpace(r)
}

// Field reads a line such as "**Status**: done". The name is in lower case.
func Field(l Line) (name, value string) {
	const longestName = 24
	colon := strings.IndexByte(l.Text[:min(len(l.Text), longestName)], ':')
	if colon < 0 || l.Box != 0 || l.Kind != Text && l.Kind != Item {
		return "", ""
	}
	return strings.ToLower(strings.Trim(l.Text[:colon], "* ")), strings.Trim(l.Text[colon+1:], "*` \t")
}

// List gathers items, joining those that are wrapped over several lines.
type List struct {
	done    []string
	wrapped []string // the lines of the last item
	last    int      // the number of the last of them
}

// Add starts an item.
func (c *List) Add(l Line) {
	c.done, c.wrapped, c.last = c.Items(), append(c.wrapped[:0], l.Text), l.Number
}

// Continue adds a line to the last item if it is the rest of it, and reports that.
func (c *List) Continue(l Line) bool {
	if len(c.wrapped) == 0 || l.Kind != Text || l.Number != c.last+1 ||
		l.Indent == 0 && strings.ContainsAny(l.Text[:1], "*_|>-=<") {
		return false
	}
	c.wrapped, c.last = append(c.wrapped, l.Text), l.Number
	return true
}

// Items returns the items so far.
func (c *List) Items() []string {
	if len(c.wrapped) == 0 {
		return nil
	}
	return append(c.done, strings.Join(c.wrapped, " "))
}

// Summary returns the first heading of a task's text and its acceptance
// criteria: the items under a heading of that name, else the boxes that are not
// under a "Definition of" heading.
func Summary(text string) (title string, criteria []string) {
	var named, boxes List
	level, definition := 0, false // the level of the criteria heading, while under it
	for l := range Lines(text) {
		switch {
		case l.Kind == Heading:
			if title == "" {
				title = l.Text
			}
			name := strings.ToLower(l.Text)
			definition = strings.Contains(name, "definition of")
			if strings.Contains(name, "acceptance") {
				level = l.Level
			} else if l.Level <= level {
				level = 0
			}
		case l.Kind == Item && level > 0:
			named.Add(l)
		case l.HasBox() && !definition:
			boxes.Add(l)
		default:
			_ = named.Continue(l) || boxes.Continue(l)
		}
	}
	if criteria = named.Items(); criteria == nil {
		criteria = boxes.Items()
	}
	return title, criteria
}

// Criteria returns a section that lists criteria as open boxes, or "" for none.
func Criteria(criteria []string) string {
	if len(criteria) == 0 {
		return ""
	}
	return "\n## Acceptance Criteria\n\n- [ ] " + strings.Join(criteria, "\n- [ ] ") + "\n"
}

// Body returns a stretch of text with Unix line endings.
func Body(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
