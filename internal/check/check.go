// Package check finds a project's checks, runs them and keeps the part of
// their output that explains a failure.
package check

import (
	"cmp"
	"slices"
	"time"
)

// A Check is a shell command that must exit 0 before a task lands.
type Check struct {
	Name string `json:"name,omitempty"` // defaults to Run
	Run  string `json:"run,omitempty"`
	// Serial marks a check that cannot run in two slots at once, such as one
	// that binds a fixed port.
	Serial bool `json:"serial,omitempty"`
	// Timeout replaces the run's step limit when it is not zero.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Label returns what a person calls the check: its name, else its command.
func (c Check) Label() string { return cmp.Or(c.Name, c.Run) }

// Includes reports whether one of checks runs the given command.
func Includes(checks []Check, run string) bool {
	return slices.ContainsFunc(checks, func(c Check) bool { return c.Run == run })
}

// A Result is the outcome of running a check.
type Result struct {
	Name   string `json:"name,omitempty"` // the check's label
	Run    string `json:"run,omitempty"`
	Passed bool   `json:"passed,omitempty"`
	// Flaky is set by a caller that saw the check fail and then pass on the same tree.
	Flaky    bool `json:"flaky,omitempty"`
	TimedOut bool `json:"timed_out,omitempty"`
	ExitCode int  `json:"exit_code,omitempty"`
	// Output is at most 8 KB of the lines that matter, and empty when the check passed.
	Output   string        `json:"output,omitempty"`
	Duration time.Duration `json:"duration,omitempty"`
}
