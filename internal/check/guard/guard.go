// Package guard reads a diff for the ways in which a change can turn the
// checks green without making the code right. It asks no model, and does no
// I/O of its own.
//
// A finding is a reason for a review, not a verdict: a task may well call for
// deleting a test.
package guard

import (
	"fmt"
	"strings"

	"ralph/internal/check"
)

// Kind says how a change weakens the checks.
type Kind string

// The kinds of finding.
const (
	RemovedTest    Kind = "removed_test"
	SkippedTest    Kind = "skipped_test"
	FocusedTest    Kind = "focused_test"
	LostAssertions Kind = "lost_assertions"
	ChangedCheck   Kind = "changed_check"
	IgnoredSource  Kind = "ignored_source"

	ChangedExpectation Kind = "changed_expectation"
	RewrittenSnapshot  Kind = "rewritten_snapshot"
	SpecialCase        Kind = "special_case"
	UnrunTest          Kind = "unrun_test"
)

// A Finding is one place where a change weakens the checks.
type Finding struct {
	Kind   Kind   `json:"kind,omitempty"`
	Path   string `json:"path,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// String returns the finding as one line for a person or a reviewer.
func (f Finding) String() string {
	return fmt.Sprintf("%s: %s: %s", f.Path, strings.ReplaceAll(string(f.Kind), "_", " "), f.Detail)
}

// Protected returns the paths that match one of the doublestar patterns. Both
// are relative to the repository's root, and a pattern that matches a folder
// covers everything in it.
func Protected(paths, patterns []string) []string {
	var hits []string
	for _, name := range paths {
		if check.Covers(patterns, name) {
			hits = append(hits, name)
		}
	}
	return hits
}
