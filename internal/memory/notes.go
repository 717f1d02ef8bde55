// Package memory keeps progress.txt, the log through which one agent's
// learnings reach the next. Its functions take bytes and return bytes; the
// caller reads and writes the file.
package memory

import (
	"bytes"
	"slices"
	"strings"

	"ralph/internal/lazy"
)

// Notes are what an agent wants remembered.
type Notes struct {
	// Text belongs to one task's entry.
	Text string `json:"text,omitempty"`
	// Patterns are lasting facts about the codebase, one to an item, without bullets.
	Patterns []string `json:"patterns,omitempty"`
}

// IsZero reports whether there is nothing to remember.
func (n Notes) IsZero() bool { return strings.TrimSpace(n.Text) == "" && len(n.Patterns) == 0 }

// Merge returns n followed by whatever in other it does not already say.
func (n Notes) Merge(other Notes) Notes {
	said := keys(lines(n.Text))
	fresh := lines(other.Text)
	fresh = slices.DeleteFunc(fresh, func(line string) bool { return key(line) != "" && said[key(line)] })
	return Notes{
		Text:     join(append(lines(n.Text), fresh...)),
		Patterns: unseen(slices.Concat(n.Patterns, other.Patterns), nil),
	}
}

// Added returns what an agent wrote to the log between two readings of it.
// Lines are compared wherever they stand, so an agent that prepends, reorders,
// rewrites or truncates is credited with its new lines alone.
func Added(before, after []byte) Notes {
	if bytes.Equal(before, after) {
		return Notes{}
	}
	old, now := parse(before), parse(after)
	return Notes{
		Text:     join(newLines(old.body(), now.body())),
		Patterns: unseen(now.patterns(), old.patterns()),
	}
}

// newLines returns the lines of now that old does not account for.
func newLines(old, now []string) []string {
	for len(old) > 0 && len(now) > 0 && old[0] == now[0] {
		old, now = old[1:], now[1:]
	}
	for len(old) > 0 && len(now) > 0 && old[len(old)-1] == now[len(now)-1] {
		old, now = old[:len(old)-1], now[:len(now)-1]
	}
	left := map[string]int{}
	for _, line := range old {
		left[strings.TrimSpace(line)]++
	}
	var added []string
	isNew := false
	for _, line := range now {
		// Blank lines and labels such as "Learnings:" recur in every entry; they are new if what they follow is.
		text := strings.TrimSpace(line)
		recurs := text == "" || strings.HasSuffix(text, ":")
		unknown := text != "" && left[text] <= 0
		if isNew = unknown || recurs && isNew; !isNew {
			left[text]--
		} else if !scaffold().MatchString(line) {
			added = append(added, line)
		}
	}
	return added
}

// listLabel matches the line that opens a list in a final message: plain, bold
// or a heading, and with or without a first item after the colon.
var listLabel = lazy.Compile(`(?i)^(?:#+ *|[-*] +)?[*_]*(?:key |new )?(learnings?|(?:codebase )?patterns?)` +
	`(?: for future iterations| discovered)?[*_]*(?::[*_]* *(.*))?$`)

// FromMessage returns the `Learnings:` and `Patterns:` lists of an agent's final message.
func FromMessage(message string) Notes {
	var notes Notes
	var learnings []string
	all := lines(message)
	fenced := fencedLines(all)
	for i, line := range all {
		m := listLabel().FindStringSubmatch(strings.TrimSpace(line))
		if m == nil || fenced[i] {
			continue
		}
		list := items(append([]string{m[2], ""}, listAt(all[i+1:])...))
		if strings.HasPrefix(strings.ToLower(m[1]), "learning") {
			learnings = append(learnings, list...)
		} else {
			notes.Patterns = unseen(append(notes.Patterns, list...), nil)
		}
	}
	for i, item := range learnings {
		learnings[i] = "- " + item
	}
	notes.Text = join(learnings)
	return notes
}

// signals matches what an agent says to Ralph, and not of its work.
var signals = lazy.Compile("[*_`]*<promise>\\w+</promise>[*_`]*\\.?|^[*_`]*(?:(?i:Commit)[*_]*|HANDOFF *):.*")

// Summary returns, as one line, what a final message says was done: all but its
// code blocks, its lists of notes, and its signals, of which phrases are more.
func Summary(message string, phrases []string) string {
	var said []string
	all := lines(message)
	fenced := fencedLines(all)
	for i := 0; i < len(all); i++ {
		switch line := strings.TrimSpace(all[i]); {
		case fenced[i] || slices.Contains(phrases, line):
		case listLabel().MatchString(line):
			i += len(listAt(all[i+1:]))
		default:
			said = append(said, signals().ReplaceAllString(line, ""))
		}
	}
	return oneLine(strings.Join(said, " "))
}

// listAt returns the leading lines that form a list.
func listAt(lines []string) []string {
	for i, line := range lines {
		text := strings.TrimSpace(line)
		inList := text == "" || bullet().MatchString(line) || line[0] == ' ' || line[0] == '\t'
		if !inList || listLabel().MatchString(text) || strings.HasPrefix(text, "<promise>") {
			return lines[:i]
		}
	}
	return lines
}
