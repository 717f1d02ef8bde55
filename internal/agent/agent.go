// Package agent runs coding-agent CLIs: a prompt goes in, common events and one
// typed outcome come out.
//
// A profile says how a built-in CLI is started, and a decoder reads its output
// into a transcript; one file holds both for each CLI. The outcome comes from
// structured events and the CLI's own error text, never from what the model
// read or said. Output of any size is read in constant memory.
package agent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"ralph/internal/proc"
)

// Spec is an [agents.NAME] table. On a built-in's name it overrides single keys.
type Spec struct {
	// Command is the whole command line. It may hold {model}, {effort},
	// {mcp_config} and {prompt_file}; without the last, the prompt arrives on stdin.
	Command []string
	Format  string // one of Formats; by default "text"
	Env     map[string]string
	Models  map[string]string // from a tier to this agent's model
	Prices  map[string]Price  // by model, or DefaultPrice
}

// Agent is a CLI that Ralph can run. It is safe for concurrent use.
type Agent struct {
	profile profile
	env     map[string]string
	models  map[string]string
	prices  map[string]Price
	start   func(context.Context, proc.Cmd) (int, error) // proc.Run, but for tests of timing
}

// New returns the built-in agent of that name, changed by spec, or else the
// agent that spec defines.
func New(name string, spec Spec) (*Agent, error) {
	p, builtin := findProfile(name)
	switch {
	case len(spec.Command) > 0 && strings.TrimSpace(spec.Command[0]) == "":
		return nil, fmt.Errorf("agent %q: the first word of its command is empty; name a program", name)
	case len(spec.Command) > 0:
		p = p.withCommand(spec.Command)
	case !builtin:
		return nil, fmt.Errorf("unknown agent %q: use one of %s, or give it a command under [agents.%s] in ralph.toml",
			name, strings.Join(Names(), ", "), name)
	}
	p.format = cmp.Or(strings.ToLower(spec.Format), p.format)
	if !slices.Contains(Formats(), p.format) {
		return nil, fmt.Errorf("agent %q: unknown format %q: use one of %s",
			name, spec.Format, strings.Join(Formats(), ", "))
	}
	return &Agent{profile: p, env: spec.Env, models: spec.Models, prices: spec.Prices, start: proc.Run}, nil
}

// Name returns the name that the agent was asked for by.
func (a *Agent) Name() string { return a.profile.name }

// Model returns what to put in Request.Model for a tier (opus, sonnet, haiku)
// or a model's name. The empty string means the CLI's default.
func (a *Agent) Model(tier string) string {
	if model, ok := a.models[tier]; ok {
		return model
	}
	if !a.profile.knowsTiers && slices.Contains([]string{"opus", "sonnet", "haiku"}, tier) {
		return ""
	}
	return tier
}

// Own reports whether the user has defined the agent, and not just changed a built-in.
func (a *Agent) Own() bool { return a.profile.own }

// TakesEffort reports whether Request.Effort can reach the agent.
func (a *Agent) TakesEffort() bool {
	return a.profile.command.takes(effortPlaceholder) || a.profile.effortVariable != "" || a.profile.format == formatACP
}

// ReportsTokens reports whether every finished run has token counts.
func (a *Agent) ReportsTokens() bool {
	return formats[a.profile.format].tokens || a.profile.usageFile
}

// Plain reports whether the agent prints plain text, so that nothing but its
// exit says that it has finished.
func (a *Agent) Plain() bool { return a.profile.format == formatText }

// Notices returns what the user should know before the first run.
func (a *Agent) Notices(environ []string) []string {
	notices := slices.Clone(a.profile.notices)
	if key := a.profile.billedKey; key != "" && a.environment(environ)[key] != "" {
		notices = append(notices, fmt.Sprintf(
			"%s is set, so %s bills that key and not a subscription; unset it to use your login", key, a.Name()))
	}
	return notices
}

// Command returns the agent's command with its placeholders, as Spec.Command takes it.
func (a *Agent) Command() []string { return slices.Clone(a.profile.command) }

// CommandLine returns the command that Run starts, without the arguments that
// differ from run to run.
func (a *Agent) CommandLine(model string, effort Effort) []string {
	return a.profile.command.fill(map[string]string{
		modelPlaceholder:  model,
		effortPlaceholder: string(effort.within(a.profile.efforts)),
		promptPlaceholder: promptPlaceholder,
	})
}

// Installed returns nil if the agent can start, else an error with the cure. A
// relative command is looked for in root.
func (a *Agent) Installed(root string) error {
	if _, problem := a.program(root, a.environment(os.Environ())); problem != nil {
		return fmt.Errorf("agent %s: %s; %s", a.Name(), problem.What, problem.Cure)
	}
	return nil
}
