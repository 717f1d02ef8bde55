// Package check finds a project's checks, runs them and keeps the part of
// their output that explains a failure.
package check

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/syntax"
)

// A Check is a shell command that must exit 0 before a task lands.
type Check struct {
	Name string `json:"name,omitempty"` // defaults to the command
	Run  string `json:"run,omitempty"`
	// Dir is where it runs, relative to the repository's root; empty means there.
	Dir string `json:"dir,omitempty"`
	// Paths, if any, are patterns from the repository's root. The check is
	// passed over for work that changes no file they cover.
	Paths []string `json:"paths,omitempty"`
	// Report is a pattern, from Dir, of the JUnit XML files that it writes.
	Report string `json:"report,omitempty"`
	// Serial marks a check that cannot run in two slots at once, such as one
	// that binds a fixed port.
	Serial bool `json:"serial,omitempty"`
	// Timeout replaces the run's step limit when it is not zero.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Label returns what a person calls the check: its name, else its command.
func (c Check) Label() string { return cmp.Or(c.Name, c.Command()) }

// Command returns the check as a person would type it at the repository's root.
func (c Check) Command() string {
	dir := path.Clean(c.Dir)
	if dir == "." {
		return c.Run
	}
	if quoted, err := syntax.Quote(dir, syntax.LangPOSIX); err == nil {
		dir = quoted
	}
	return "cd " + dir + " && " + c.Run
}

// Concerns reports whether the check has to run for work that changes these files.
func (c Check) Concerns(changed []string) bool {
	return len(c.Paths) == 0 || slices.ContainsFunc(changed, func(name string) bool { return Covers(c.Paths, name) })
}

// Covers reports whether one of the doublestar patterns matches a file or a
// folder that it is in. Both are relative to the repository's root.
func Covers(patterns []string, name string) bool {
	for _, pattern := range patterns {
		if pattern = path.Clean(strings.TrimPrefix(pattern, "/")); pattern == "." {
			return true
		}
		for name := name; name != "." && name != "/"; name = path.Dir(name) {
			// A name such as app/[id] is also taken literally.
			if ok, _ := doublestar.Match(pattern, name); ok || pattern == name {
				return true
			}
		}
	}
	return false
}

// Includes reports whether one of checks has the given [Check.Command].
func Includes(checks []Check, run string) bool {
	return slices.ContainsFunc(checks, func(c Check) bool { return c.Command() == run })
}

// A Result is the outcome of running a check.
type Result struct {
	Name   string `json:"name,omitempty"` // the check's label
	Run    string `json:"run,omitempty"`  // its [Check.Command]
	Dir    string `json:"dir,omitempty"`
	Passed bool   `json:"passed,omitempty"`
	// Flaky is set by a caller that saw the check fail and then pass on the same tree.
	Flaky    bool `json:"flaky,omitempty"`
	TimedOut bool `json:"timed_out,omitempty"`
	ExitCode int  `json:"exit_code,omitempty"`
	// Fault says what makes the check red, where its exit code does not tell:
	// which tests newly fail, say. It is a clause in lower case.
	Fault string `json:"fault,omitempty"`
	// Output is at most 8 KB of the lines that matter, and empty when the check passed.
	Output   string        `json:"output,omitempty"`
	Duration time.Duration `json:"duration,omitempty"`
}

// Check returns the check that gave the result, as far as detection sets one up.
func (r Result) Check() Check {
	return Check{Run: strings.TrimPrefix(r.Run, Check{Dir: r.Dir}.Command()), Dir: r.Dir}
}
