// Package frontmatter reads the YAML that opens a task's Markdown file, as
// people write it, and sets the status in it.
package frontmatter

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
	"ralph/internal/plan/splice"
	"ralph/internal/plan/yamltext"
)

// Matter is the YAML that opens a task file, cut into its keys. Each is
// decoded alone, so a fault in a key that Ralph does not read costs nothing.
type Matter struct {
	text     string
	margin   string // the indent of its keys
	entries  []Entry
	present  bool
	Unclosed bool
	Buried   int // the line of what looks like front matter below other text, or 0
	start    int // of the opening line, or of the blank lines above it
	Line     int // the number of lines before start
	end      int // of the last entry, or of the opening line, before the line ending
}

// Entry is a key at the left margin with the lines under it.
type Entry struct {
	Key        string // in lower case
	Line       int
	start, end int // of what follows the colon
}

// taskKeys tell front matter that is not at the top from text between two rules.
var taskKeys = []string{"id", "title", "status", "agent", "dependencies", "depends_on", "checks"}

// Read returns the front matter at the top of text, else the first
// that has a task's keys and only headings above it.
func Read(text string) Matter {
	top := readAt(text, 0, 0)
	if top.present {
		return top
	}
	buried := false
	for l := range markdown.Lines(text) {
		if l.Kind == markdown.Text && l.Text == "---" && l.Indent == 0 {
			f := readAt(text, l.Start, l.Number-1)
			if _, ok := f.Find(taskKeys...); ok && (!buried || !f.Unclosed) {
				if buried {
					top.Buried = l.Number
					return top
				}
				return f
			}
		}
		buried = buried || l.Kind != markdown.Heading
	}
	return top
}

func readAt(text string, start, line int) Matter {
	f := Matter{text: text, start: start, Line: line}
	if !f.scan(false) && f.present {
		f = Matter{text: text, start: start, Line: line, Unclosed: true}
		f.scan(true)
	}
	return f
}

// scan reads entries and reports whether a closing line ended them. Front matter
// without one ends at the first gap.
func (f *Matter) scan(untilGap bool) bool {
	next, number, started := f.start, f.Line, false
	for raw := range strings.Lines(f.text[f.start:]) {
		start, line := next, strings.TrimRight(raw, " \t\r\n")
		next, number = next+len(raw), number+1
		switch rest := strings.TrimLeft(line, " \t"); {
		case line == "---" && f.present:
			return true
		case line == "---":
			f.present = true
		case line == "" || f.present && (line[0] == '#' || !started && rest[0] == '#'):
			if untilGap && started || strings.HasPrefix(line, "## ") {
				return false
			}
			continue
		case !f.present:
			return false
		default:
			if !started {
				started, f.margin = true, line[:len(line)-len(rest)]
			}
			if !f.add(strings.TrimPrefix(line, f.margin), number, start+len(line)) {
				return false
			}
		}
		f.end = start + len(strings.TrimRight(raw, "\r\n"))
	}
	return false
}

// add takes a line that ends at an offset, and reports whether it can be YAML.
func (f *Matter) add(line string, number, end int) bool {
	key, value, isKey := strings.Cut(line, ":")
	switch {
	case strings.ContainsAny(line[:1], " \t-]}#"):
		if n := len(f.entries); n > 0 {
			f.entries[n-1].end = end
		}
	case isKey && !strings.ContainsAny(key, "*[`"):
		f.entries = append(f.entries, Entry{strings.ToLower(strings.Trim(key, `"' `)), number, end - len(value), end})
	default:
		return false
	}
	return true
}

// Rest returns the text without its front matter.
func (f *Matter) Rest() string { return f.text[:f.start] + f.text[f.end:] }

// Find returns the entry of the first of the keys that is there.
func (f *Matter) Find(keys ...string) (Entry, bool) {
	for _, key := range keys {
		for _, e := range f.entries {
			if e.Key == key {
				return e, true
			}
		}
	}
	return Entry{}, false
}

func (f *Matter) decode(e Entry, to any) error {
	value := strings.ReplaceAll(f.text[e.start:e.end], "\n\t", "\n  ") // YAML forbids tabs as indent
	var holder struct{ Key yaml.Node }
	if err := yaml.Unmarshal([]byte("key: "+strings.TrimLeft(value, " \t")), &holder); err != nil {
		return err
	}
	return holder.Key.Decode(to)
}

// Scalar returns a key's text. What YAML refuses, such as a title with a colon
// in it, is taken as written.
func (f *Matter) Scalar(keys ...string) string {
	e, ok := f.Find(keys...)
	value := strings.TrimSpace(f.text[e.start:e.end])
	if !ok || plain(value) {
		return value
	}
	if inner := strings.Trim(value, `"`); len(inner) == len(value)-2 && value[0] == '"' &&
		!strings.ContainsAny(inner, "\"\\\n") {
		return strings.TrimSpace(inner) // the usual title, without the cost of a parser
	}
	var decoded string
	if f.decode(e, &decoded) != nil {
		return value
	}
	return strings.TrimSpace(decoded)
}

// plain reports whether YAML would read a value as just what it says.
func plain(value string) bool {
	return !strings.ContainsAny(value, "\"'#|>~[]{}\n") && value != "null"
}

// List returns a list written inline, as a block or as one text, which split cuts at commas.
func (f *Matter) List(e Entry, split bool) (list []string, ok bool) {
	value := strings.TrimSpace(f.text[e.start:e.end])
	switch inner := strings.TrimSuffix(strings.TrimPrefix(value, "["), "]"); {
	case value == "":
	case split && plain(inner) && len(inner) == len(value)-2:
		value = inner
	case f.decode(e, &list) == nil:
		return list, true
	case f.decode(e, &value) != nil:
		return nil, false
	}
	parts := []string{value}
	if split {
		parts = strings.Split(value, ",")
	}
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" && part != "null" && !strings.EqualFold(part, "none") {
			list = append(list, part)
		}
	}
	return list, true
}

// contract is a [plan.Contract], or plain text in its place.
type contract plan.Contract

func (c *contract) UnmarshalYAML(node *yaml.Node) error {
	switch {
	case node.Kind != yaml.ScalarNode:
		return node.Decode((*plan.Contract)(c))
	case strings.ContainsAny(node.Value, "/.") && !strings.Contains(node.Value, " "):
		c.File = node.Value
	default:
		c.Symbols = []string{node.Value}
	}
	return nil
}

// Contracts returns a list of code that is provided or expected.
func (f *Matter) Contracts(e Entry) (contracts []plan.Contract, ok bool) {
	var list []contract
	ok = e.start == e.end || f.decode(e, &list) == nil
	for _, c := range list {
		contracts = append(contracts, plan.Contract(c))
	}
	return contracts, ok
}

// statusWord is a status without its quotes and comment.
var statusWord = lazy.Compile(`^(?:\s*\n[ \t]+)?[ \t"']*((?:[^\s"'#]+(?:[ \t]+|''?))*[^\s"'#]+)`)

// Status returns the task's status and the offset where it is written.
func (f *Matter) Status() (word string, at int) {
	e, _ := f.Find("status")
	m := statusWord().FindStringSubmatchIndex(f.text[e.start:e.end])
	if m == nil {
		return "", e.start
	}
	return f.text[e.start+m[2] : e.start+m[3]], e.start + m[2]
}

// SetStatus returns the edit that gives the file a status.
func (f *Matter) SetStatus(word string) splice.Edit {
	newline := splice.Newline(f.text)
	e, ok := f.Find("status")
	old, at := f.Status()
	if written := yamltext.Scalar(word); written != word || strings.Contains(word, "'") {
		word, old = written, "" // it brings its own quotes, or needs to be without
		if ok {
			return splice.Edit{Start: e.start, End: e.end, Text: " " + word}
		}
	}
	switch {
	case !f.present:
		lines := []string{"---", "status: " + word, "---", ""}
		if f.text != "" && !strings.HasPrefix(f.text, newline) { // formatters want a blank line below
			lines = append(lines, "")
		}
		return splice.Insert(0, strings.Join(lines, newline))
	case !ok:
		return splice.Insert(f.end, newline+f.margin+"status: "+word)
	case old == "": // at most empty quotes and a comment
		value := f.text[at:e.end]
		blank := strings.TrimRight(value[:len(value)-len(strings.TrimLeft(value, " \t\"'"))], " \t")
		return splice.Edit{Start: at, End: at + len(blank), Text: " " + word}
	}
	return splice.Edit{Start: at, End: at + len(old), Text: word}
}
