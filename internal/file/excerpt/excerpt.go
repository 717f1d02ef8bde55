// Package excerpt cuts text to a number of bytes, and never inside a character.
package excerpt

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Of returns text if it fits in limit bytes, and otherwise its head and
// tail around a note of what is left out. It cuts between lines where it can.
func Of(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	const note = "[... %d bytes left out ...]\n"
	room := limit - len(fmt.Sprintf(note, len(text))) - len("\n")
	if room <= 0 {
		return Prefix(text, max(limit, 0))
	}
	// A cut moves to a line boundary only if that keeps half of what would fit.
	head := Prefix(text, room/2)
	if i := strings.LastIndexByte(head, '\n'); i >= len(head)/2 {
		head = head[:i+1]
	}
	tail := Suffix(text, room-len(head))
	if i := strings.IndexByte(tail, '\n'); i >= 0 && i < len(tail)/2 {
		tail = tail[i+1:]
	}
	omitted := len(text) - len(head) - len(tail)
	if !strings.HasSuffix(head, "\n") {
		head += "\n"
	}
	return head + fmt.Sprintf(note, omitted) + tail
}

// Prefix returns the whole characters in the first n bytes of s.
func Prefix(s string, n int) string {
	if n >= len(s) {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// Suffix returns the whole characters in the last n bytes of s.
func Suffix(s string, n int) string {
	if n >= len(s) {
		return s
	}
	i := len(s) - n
	for i < len(s) && !utf8.RuneStart(s[i]) {
		i++
	}
	return s[i:]
}

// Start returns text as valid UTF-8 of at most limit bytes, with an ellipsis
// where its end is left out. The result does not keep a longer text alive.
func Start(text string, limit int) string {
	const ellipsis = "…"
	if len(text) > limit {
		text = text[:limit-len(ellipsis)] + ellipsis
	}
	return strings.ToValidUTF8(text, "")
}

// Tail is a writer that keeps the end of its input, in bounded memory.
type Tail struct {
	// Limit is how many bytes it keeps.
	Limit int

	kept []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if len(t.kept) > 2*t.Limit { // so that few writes move what is kept
		t.kept = slices.Delete(t.kept, 0, len(t.kept)-t.Limit)
	}
	return len(p), nil
}

// String returns the last Limit bytes as valid UTF-8.
func (t *Tail) String() string {
	return strings.ToValidUTF8(Suffix(string(t.kept), t.Limit), "\uFFFD")
}
