// Package view holds what every view of the journal shares: how foreign text
// is made safe to show, how figures are written, and what is estimated. Its
// subpackages draw; none of them reads log text or knows the engine.
package view

import (
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"ralph/internal/lazy"
)

// Clean returns text without terminal escapes, control characters and the
// marks that reorder writing. Newlines stay, and tabs become spaces.
func Clean(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') }) {
		return text
	}
	// Line by line, so that an escape which is never closed hides no more than one.
	lines := strings.Split(strings.ToValidUTF8(text, "\uFFFD"), "\n")
	for i, line := range lines {
		lines[i] = strings.Map(printable, ansi.Strip(strings.ReplaceAll(line, "\t", "    ")))
	}
	return strings.Join(lines, "\n")
}

func printable(r rune) rune {
	if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
		return -1
	}
	return r
}

// Line returns text cleaned and on one line, with single spaces between words.
func Line(text string) string { return strings.Join(strings.Fields(Clean(text)), " ") }

// Clip returns a line cut to at most width columns.
func Clip(line string, width int) string { return ansi.Truncate(line, width, "…") }

var (
	bareClaim = lazy.Compile(`^\s*<promise>[^<]*</promise>\s*$`)
	claimTags = strings.NewReplacer("<promise>", "‹promise›", "</promise>", "‹/promise›")
)

// Words returns the lines of what an agent or a check said, cleaned and
// without the blank ones. Scripts search Ralph's output for its own promise of
// completion, so a line that is only a promise is left out, and any other
// mention of one is respelled.
func Words(text string) []string {
	var lines []string
	for line := range strings.Lines(Clean(text)) {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); line != "" && !bareClaim().MatchString(line) {
			lines = append(lines, claimTags.Replace(line))
		}
	}
	return lines
}

// Phrase returns what Words does, on one line.
func Phrase(text string) string { return claimTags.Replace(Line(text)) }

// Prose returns what Words does as one text, with its paragraphs apart.
func Prose(text string) string {
	paragraphs := strings.Split(Clean(text), "\n\n")
	for i, p := range paragraphs {
		paragraphs[i] = strings.Join(Words(p), "\n")
	}
	return strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
}
