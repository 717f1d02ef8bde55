package jsonplan

import (
	"cmp"
	"strings"

	"ralph/internal/file/jsonfile"
	"ralph/internal/lazy"
)

// layout is the white space of an object, so that what Ralph writes passes the
// formatter that the file has passed.
type layout struct {
	first, next string // before the first member, and before each of the others
	colon       string
	closing     string // before the brace
	step        string // one level of indent
	comma       bool   // after the last member
}

func (o *object) layout() layout {
	all := members(&o.root)
	l := layout{colon: ": ", next: " ", closing: leadingSpace(o.raw, len(o.raw)-1)}
	if len(all) == 0 {
		return l
	}
	last := all[len(all)-1]
	l.first, l.comma = leadingSpace(o.raw, all[0].Name.StartOffset), last.Value.AfterExtra != nil
	if len(last.Value.BeforeExtra) == 0 {
		l.colon, l.next = ":", ""
	}
	if l.spread() {
		l.next, l.step = l.first, strings.TrimPrefix(l.first, l.closing)
		if strings.Contains(l.step, "\n") || l.step == "" {
			l.step = "  "
		}
	}
	return l
}

// spreadLayout returns that of an object which follows a line break and an indent.
func (s *source) spreadLayout(lead string) layout {
	step := s.step()
	return layout{first: lead + step, next: lead + step, colon: ": ", closing: lead, step: step}
}

// step returns one level of the file's indent.
func (s *source) step() string {
	_, second, _ := strings.Cut(s.text, "\n")
	return cmp.Or(indentOf(second), "  ")
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// spread reports whether each member has a line of its own.
func (l layout) spread() bool { return strings.Contains(l.first, "\n") }

func (l layout) object(members []string) string {
	text := "{" + l.first + strings.Join(members, ","+l.next)
	if l.comma {
		text += ","
	}
	return text + l.closing + "}"
}

// arrayStyle is how long the line of an array may get before its values have a
// line each. Formatters either keep it within 80 columns, or always break it.
type arrayStyle int

const (
	alwaysBroken arrayStyle = 0
	usualWidth   arrayStyle = jsonfile.MaxWidth
	neverBroken  arrayStyle = 1 << 30
)

// plainArray matches a member, at the start of a line, that is an array of texts or numbers.
var plainArray = lazy.Compile(`(?m)^([ \t]*"\w+": ?)\[(\s*)((?:(?:"(?:[^"\\\n]|\\.)*"|\d+),?\s*)+)\]`)

var lineBreak = lazy.Compile(`\r?\n[ \t]*`)

func (s *source) arrayStyle() arrayStyle {
	const sample = 64 << 10
	style := usualWidth
	for _, m := range plainArray().FindAllStringSubmatch(s.text[:min(len(s.text), sample)], -1) {
		fits := width(m[1]+"["+lineBreak().ReplaceAllString(strings.TrimSpace(m[3]), " ")+"],") <= usualWidth
		switch broken := strings.Contains(m[2], "\n"); {
		case broken && fits:
			style = alwaysBroken
		case !broken && !fits:
			return neverBroken
		}
	}
	return style
}

func width(line string) arrayStyle { return arrayStyle(jsonfile.Width(line)) }

// write returns values as the array of a member with a name.
func (a arrayStyle) write(values []string, l layout, name string) string {
	inline := "[" + strings.Join(values, ","+l.colon[1:]) + "]"
	if len(values) == 0 || !l.spread() || width(strings.TrimLeft(l.next, "\r\n")+name+l.colon+inline+",") <= a {
		return inline
	}
	inner := l.next + l.step
	return "[" + inner + strings.Join(values, ","+inner) + l.next + "]"
}
