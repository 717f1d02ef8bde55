package browser

import (
	"slices"
	"strings"
	"unicode"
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

// A tail keeps the end of a process's output.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	const size = 4 << 10
	t.kept = append(t.kept, p...)
	t.kept = slices.Delete(t.kept, 0, max(0, len(t.kept)-size))
	return len(p), nil
}

func (t *tail) String() string { return strings.TrimSpace(printable(string(t.kept))) }
