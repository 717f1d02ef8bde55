package flow

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"ralph/internal/lazy"
)

// maxLine bounds text that has to fit a commit subject or a line of a report.
const maxLine = 200

// Line returns text as one short line without control characters.
func Line(text string) string {
	line := []rune(oneLine(text))
	if len(line) > maxLine {
		return string(line[:maxLine-1]) + "…"
	}
	return string(line)
}

func oneLine(text string) string {
	gap := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	return strings.Join(strings.FieldsFunc(text, gap), " ")
}

// Subject fills {id} and {title} into the pattern of a commit subject.
func (t Turn) Subject(pattern string) string {
	return strings.NewReplacer("{id}", Line(t.Task.ID), "{title}", Line(t.Task.Title)).Replace(pattern)
}

var (
	plainName = lazy.Compile(`^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}(\.[0-9][A-Za-z0-9_-]{0,15}){0,4}$`)
	notPlain  = lazy.Compile(`[^A-Za-z0-9_]+`)
)

// FileName returns text as part of the name of a file or a ref. An ordinary id
// such as US-001 or 1.2 stays as it is; any other is made harmless, and kept
// apart from its like by a digest.
func FileName(text string) string {
	if plainName().MatchString(text) {
		return text
	}
	slug := strings.Trim(notPlain().ReplaceAllString(text, "-"), "-")
	digest := sha256.Sum256([]byte(text))
	return strings.TrimPrefix(fmt.Sprintf("%.40s-%x", slug, digest[:4]), "-")
}

// Fence returns text as a Markdown code block that nothing in it can close.
func Fence(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}

// Quote returns text as a Markdown quotation. No line of one is a claim or a
// verdict, even if an agent repeats it.
func Quote(text string) string {
	return "> " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n> ")
}
