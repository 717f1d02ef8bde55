package browser

import (
	"slices"
	"strings"
	"unicode"

	"ralph/internal/file/excerpt"
)

// Limits on what a page can put in a report.
const (
	maxFindings = 20
	maxLine     = 500
)

// A Report says what a visit found. Its text is free of control characters
// other than line feeds.
type Report struct {
	URL         string
	Title       string
	Screenshots []string // the files written
	Warnings    []string // worth a look, but no proof of a broken page
	faults      []string
}

// Faults returns the reasons to call the page broken: it or its server did not
// come up, an action failed, a script threw or logged an error, or a request to
// the page's own server failed.
func (r Report) Faults() []string { return r.faults }

func (r *Report) fault(text string) { r.faults = addFinding(r.faults, text) }
func (r *Report) warn(text string)  { r.Warnings = addFinding(r.Warnings, text) }

func addFinding(list []string, text string) []string {
	if text = line(text); len(list) >= maxFindings || slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}

// line makes a page's text short and safe to print on one line.
func line(text string) string {
	if len(text) > maxLine {
		text = text[:maxLine] + "…"
	}
	return strings.Join(strings.Fields(printable(text)), " ")
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// newOutput returns a writer that keeps the end of a process's output.
func newOutput() *excerpt.Tail { return &excerpt.Tail{Limit: 4 << 10} }

// lastWords returns that end, safe to print.
func lastWords(output *excerpt.Tail) string { return strings.TrimSpace(printable(output.String())) }
