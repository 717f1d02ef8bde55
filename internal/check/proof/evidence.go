// Package proof says what the checks show about a piece of work, beyond their
// being green: which failures are new, which are flaky, and whether any test
// fails without the work. It asks no model.
package proof

import (
	"fmt"
	"strings"

	"ralph/internal/check/guard"
)

// Evidence is what the checks and the experiments showed about one attempt.
// It is journalled, so its size is bounded however many tests ran. A nil
// Evidence, as from a step that ran no checks, shows nothing, and every method
// may be called on it.
type Evidence struct {
	// Passed, Failed and Skipped count the results on the work, test by test.
	Passed  int `json:"passed,omitempty"`
	Failed  int `json:"failed,omitempty"`
	Skipped int `json:"skipped,omitempty"`
	// ByExitCode names the checks that gave no results by test.
	ByExitCode List `json:"by_exit_code,omitzero"`

	// Failing names the tests that fail without the work and pass with it. A
	// check without results by test is named as a whole.
	Failing List `json:"failing,omitzero"`
	// Unbuilt names those that pass with it, and without it do not compile or import.
	Unbuilt List `json:"unbuilt,omitzero"`
	// Indifferent names the new or changed tests that pass without the work too.
	Indifferent List `json:"indifferent,omitzero"`
	// Gap says, as a clause, why no test is known to fail without the work.
	Gap string `json:"gap,omitempty"`

	// Flaky names the tests that failed, and that the work is not to blame for.
	Flaky List `json:"flaky,omitzero"`
	// Findings need a reviewer's approval, like the guard's own.
	Findings []guard.Finding `json:"findings,omitempty"`
	// Index answers [Evidence.Ran].
	Index Index `json:"index,omitempty"`
}

// Tested reports whether a test fails without the work and passes with it.
func (e *Evidence) Tested() bool { return e != nil && e.Failing.Len()+e.Unbuilt.Len() > 0 }

// Witnesses returns the names of the tests that fail without the work, as far as they were kept.
func (e *Evidence) Witnesses() []string {
	if e == nil {
		return nil
	}
	return append(append([]string(nil), e.Failing.Names...), e.Unbuilt.Names...)
}

// Concerns returns the findings.
func (e *Evidence) Concerns() []guard.Finding {
	if e == nil {
		return nil
	}
	return e.Findings
}

// ByTest reports whether any check gave results test by test.
func (e *Evidence) ByTest() bool { return e != nil && e.Passed+e.Failed+e.Skipped > 0 }

// Ran reports whether a test of that name may have run. It takes a name as
// people cite it: with or without its file, class, group or parameters. False
// is certain, so the answer is always true if a check gave no results by test.
func (e *Evidence) Ran(name string) bool {
	return !e.ByTest() || e.ByExitCode.Len() > 0 || e.Index.has(name)
}

// Summary returns the gist in a few words, for a line in a table or a commit.
func (e *Evidence) Summary() string {
	switch {
	case !e.Tested():
		return "no test fails without the work"
	case e.Failing.Len() > 0:
		return "fails without the work: " + e.Failing.brief()
	}
	return "does not build without the work: " + e.Unbuilt.brief()
}

// Lines returns the evidence in sentences, for a reviewer or a report. The findings are not among them.
func (e *Evidence) Lines() []string {
	if e == nil {
		return []string{"No test fails without the work: no check ran."}
	}
	var lines []string
	if !e.Tested() {
		lines = append(lines, strings.TrimSuffix("No test fails without the work: "+e.Gap, ": ")+".")
	}
	say := func(what string, l List) {
		if l.Len() > 0 {
			lines = append(lines, what+": "+l.String()+".")
		}
	}
	say("These fail without the work and pass with it", e.Failing)
	say("These pass with the work, and do not compile or import without it", e.Unbuilt)
	say("These are new or changed, and pass without the work too", e.Indifferent)
	if e.ByTest() {
		counts := fmt.Sprintf("%d passed, %d failed, %d skipped", e.Passed, e.Failed, e.Skipped)
		lines = append(lines, "Tests with the work: "+counts+".")
	}
	say("These are flaky, and are not held against the work", e.Flaky)
	say("These checks gave no results by test, and were judged by their exit code", e.ByExitCode)
	return lines
}
