package config

import (
	"encoding/json"
	"fmt"
	"strings"

	"ralph/internal/check"
)

// Starter is what a first ralph.toml says. A setting that is empty is written
// as an example in a comment.
type Starter struct {
	Plan, Agent string
	Checks      []check.Check
}

// File returns the text of the settings file.
func (s Starter) File() []byte {
	var runs []string
	for _, c := range s.Checks {
		entry := quoted(c.Run)
		if c.Dir != "" {
			entry = fmt.Sprintf("{ run = %s, dir = %s }", entry, quoted(c.Dir))
		}
		runs = append(runs, entry)
	}
	checks := `# checks = ["make lint", "make test"]`
	if len(runs) > 0 {
		checks = "checks = [" + strings.Join(runs, ", ") + "]"
	}
	return fmt.Appendf(
		nil, starter, assignment("plan", s.Plan, "prd.json"), assignment("agent", s.Agent, "claude"), checks,
	)
}

const starter = `# Ralph's settings for this repository. Flags overrule them.

# The tasks to work through.
%s

# The coding agent. 'ralph doctor' shows which are installed.
%s

# A task lands only if all of these pass.
%s

# No cap on the attempts in a run. A task that keeps failing is still blocked.
max_iterations = 0

# review = false       # have only work with findings reviewed
# jobs = 3             # tasks side by side, each in a worktree

# [limits]
# budget_usd = 25.0    # for one run

# [workspace]          # dependencies and .env reach a worktree by themselves
# copy = ["data"]      # other files that git does not track
`

func assignment(key, value, example string) string {
	if value == "" {
		return "# " + key + " = " + quoted(example)
	}
	return key + " = " + quoted(value)
}

// quoted returns a TOML string. Go's own quoting has escapes that TOML lacks.
func quoted(text string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSpace(b.String())
}
