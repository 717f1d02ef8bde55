package view

import (
	"fmt"
	"slices"

	"ralph/internal/lazy"
)

// How much of a check's output is shown.
const (
	maxFailing     = 12  // lines
	maxFailingLine = 240 // columns
)

var (
	// passing matches the ways in which runners report a test that is in order.
	passing = lazy.Compile(`^\s*(?:(?:ok|PASS|PASSED|pass|passed)\b|[✓✔√]|` +
		`--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|\?\s.*no test files|# Subtest)|` +
		`(?:\.\.\. ok|\bPASSED(?:\s+\[ *\d+%\])?|^[^:]*: (?:ok|passed))$`)
	failing = lazy.Compile(`(?i)\b(?:fail(?:s|ed|ing|ures?)?|\w*error|\w*exception|panic(?:ked)?|fatal|not ok|` +
		`traceback|assert\w*|expected)\b|[✗✕✖×●]|^E\s|^\S+:\d+:`)
)

// Failing returns the few lines of a check's output that say what failed: from
// the first sign of a failure on, or else the last, and none that reports a pass.
func Failing(output string) []string {
	all := Words(output)
	lines := slices.DeleteFunc(slices.Clone(all), passing().MatchString)
	if len(lines) == 0 { // it failed without saying why, so how far it got is all there is
		lines = slices.Clone(all[max(0, len(all)-1):])
	}
	start := max(0, len(lines)-maxFailing)
	if first := slices.IndexFunc(lines, failing().MatchString); first >= 0 {
		start = min(start, first)
	}
	lines = lines[start:min(start+maxFailing, len(lines))]
	for i, line := range lines {
		lines[i] = Clip(line, maxFailingLine)
	}
	if left := len(all) - len(lines); left > 0 {
		lines = append(lines, fmt.Sprintf("[%s left out]", Count(left, "other line")))
	}
	return lines
}
