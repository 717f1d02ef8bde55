// Package step describes one unit of work as data: what goes in, what comes
// out, and how an agent's words are read. Because a step holds no behaviour,
// it can be journalled, printed for a person to run, or sent to another
// machine.
package step

import (
	"fmt"
	"time"

	"ralph/internal/check"
)

// Kind says what performs a step.
type Kind string

// The kinds of step.
const (
	Agent Kind = "agent"
	Check Kind = "check"
)

// Effect says what becomes of the changes a step makes to the code.
type Effect string

// The effects of a step.
const (
	// ReadOnly changes are saved on a ref and undone.
	ReadOnly Effect = ""
	// Builds changes are the attempt. Earlier checks and reviews no longer count.
	Builds Effect = "builds"
	// Polishes changes follow an approval, and stay only while the checks pass.
	Polishes Effect = "polishes"
)

// The names of the steps that the engine or the views know. Agents see them as RALPH_STEP.
const (
	Implement = "implement"
	Review    = "review"
	Resolve   = "resolve"
	// QA is the review of a flow whose roles hand the task to each other.
	QA = "qa"
	// Verify runs the checks on an attempt.
	Verify = "check"
	// Merged runs them on an attempt put on top of what lands before it.
	Merged = "merged check"
	// Baseline runs them on the branch as it is, without any attempt.
	Baseline = "base check"
)

// Step is what a flow asks for. Paths are relative to the slot's root.
type Step struct {
	Kind   Kind   `json:"kind"`
	Name   string `json:"name"`
	Role   string `json:"role,omitempty"`
	Effect Effect `json:"effect,omitempty"`

	// Agent names the agent to try first; empty means the run's.
	Agent string `json:"agent,omitempty"`
	// Model is a tier such as "opus", or a model's own name.
	Model string `json:"model,omitempty"`
	// MCPConfig names a file of the user's checkout. If it is there, the agent gets the MCP servers that it lists.
	MCPConfig string `json:"mcp_config,omitempty"`
	// Patient has a rate limit that names no end waited out as a usage limit is, and not tried again soon.
	Patient bool `json:"patient,omitempty"`
	// Phrases are the lines that claim the task, besides the standard ones.
	Phrases []string `json:"phrases,omitempty"`
	// Outputs are the files to bring back if the step writes them.
	Outputs []string `json:"outputs,omitempty"`
	// Criteria are what a step that judges the work is to answer for.
	Criteria []string `json:"criteria,omitempty"`
	// About is the id of the task, for a step whose outputs could name another.
	About string `json:"about,omitempty"`
	// Signal names a JSON file that is removed before the step and ends it by
	// appearing whole. It is brought back like an output.
	Signal string `json:"signal,omitempty"`
	// SignalLine is a regular expression; a line of the agent's own text that
	// matches it ends the step too.
	SignalLine string `json:"signal_line,omitempty"`
	// Log asks for a copy of the step's output in the user's checkout.
	Log LogCopy `json:"log,omitzero"`

	// Checks are the commands of a check step.
	Checks []check.Check `json:"checks,omitempty"`
	// Detect asks a check step to find the project's checks, and to run those too.
	Detect bool `json:"detect,omitempty"`
	// Excused names the checks that may stay as red as they are on the base.
	// Lenient lets them fail in any way.
	Excused []string `json:"excused,omitempty"`
	Lenient bool     `json:"lenient,omitempty"`
	// Proven is set when an earlier step has the work's evidence, so that none is gathered.
	Proven bool `json:"proven,omitempty"`
	// Undoes is set when the work takes a task back, and so may take the last tests along.
	Undoes bool `json:"undoes,omitempty"`
	// Browse asks a check step to load the app in a browser, if one is configured.
	Browse bool `json:"browse,omitempty"`
}

// LogCopy names a file to which a header and a step's output are appended.
// In both, {agent} and {time} stand for the step's agent and its start. A
// path's time is UTC, as 20060102_150405; a header's is local, as
// 2006-01-02 15:04:05.
type LogCopy struct {
	Path   string `json:"path"`
	Header string `json:"header,omitempty"`
	// Metrics asks for a Footer.
	Metrics bool `json:"metrics,omitempty"`
}

// Footer returns the line that closes a step's output, if the log asks for one:
// how the step ended, and what it took.
func (c LogCopy) Footer(r Result, took time.Duration) string {
	if !c.Metrics {
		return ""
	}
	facts := fmt.Sprintf("%s | exit code %d | duration %s", r.Outcome, r.ExitCode, took.Round(time.Millisecond))
	if u := r.Usage; u.Tokens() > 0 {
		facts += fmt.Sprintf(" | tokens: %d in, %d out, %d cached", u.Input+u.CacheWrite, u.Output, u.CacheRead)
	}
	if cost := r.Usage.CostUSD; cost != nil {
		facts += fmt.Sprintf(" | cost $%.4f", *cost)
	}
	return "\n=== " + facts + " ===\n"
}

// Label names the step for people, as in "review (Code Reviewer)".
func (s Step) Label() string {
	if s.Role == "" || s.Role == s.Name {
		return s.Name
	}
	return s.Name + " (" + s.Role + ")"
}
