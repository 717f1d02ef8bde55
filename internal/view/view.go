// Package view holds what every view of the journal shares: how foreign text
// is made safe to show, how figures are written, and what is estimated. Its
// subpackages draw; none of them reads log text or knows the engine.
package view

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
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
