package check

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Excerpt returns text if it fits in limit bytes, and otherwise its head and
// tail around a note of what is left out. It cuts between lines where it can,
// and never inside a character.
func Excerpt(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	const note = "[... %d bytes left out ...]\n"
	room := limit - len(fmt.Sprintf(note, len(text))) - len("\n")
	if room <= 0 {
		return prefix(text, max(limit, 0))
	}
	// A cut moves to a line boundary only if that keeps half of what would fit.
	head := prefix(text, room/2)
	if i := strings.LastIndexByte(head, '\n'); i >= len(head)/2 {
		head = head[:i+1]
	}
	tail := suffix(text, room-len(head))
	if i := strings.IndexByte(tail, '\n'); i >= 0 && i < len(tail)/2 {
		tail = tail[i+1:]
	}
	omitted := len(text) - len(head) - len(tail)
	if !strings.HasSuffix(head, "\n") {
		head += "\n"
	}
	return head + fmt.Sprintf(note, omitted) + tail
}

// prefix returns the whole characters in the first n bytes of s.
func prefix(s string, n int) string {
	if n >= len(s) {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// suffix returns the whole characters in the last n bytes of s.
func suffix(s string, n int) string {
	i := max(len(s)-n, 0)
	for i < len(s) && !utf8.RuneStart(s[i]) {
		i++
	}
	return s[i:]
}
