// Package agent runs coding-agent CLIs: a prompt goes in, common events and one
// typed outcome come out.
package agent

import (
	"context"
	"errors"
	"io"
	"os"
	"time"
)

// Spec is an [agents.NAME] table.
type Spec struct {
	Command []string          `toml:"command"`
	Format  string            `toml:"format"`
	Env     map[string]string `toml:"env"`
	Models  map[string]string `toml:"models"`
}

// Request is one run of an agent.
type Request struct {
	Prompt, Model, Dir, Root string
	Env                      []string
	Log                      io.Writer
	Timeout, Idle            time.Duration
	IdleSet                  bool
	Stop                     <-chan struct{}
	StopOn                   func(line string) bool
	Hold                     *os.File
	Writable                 []string
}

// Health is what Probe found.
type Health struct {
	Version  string
	Login    string
	Problems []Problem
}

// Problem is something the user should put right.
type Problem struct {
	What, Cure string
	Advice     bool // the agent runs all the same
}

// Agent is a CLI that Ralph can run.
type Agent struct {
	name string
	spec Spec
}

func New(name string, spec Spec) (*Agent, error) { return &Agent{name, spec}, nil }
func Names() []string {
	return []string{"claude", "codex", "amp", "gemini", "copilot", "opencode", "qwen", "kimi", "glm4", "minimax", "openrouter"}
}
func Formats() []string {
	return []string{"acp", "amp", "claude", "codex", "copilot", "gemini", "kimi", "opencode", "qwen", "text"}
}
func (a *Agent) Name() string                                  { return a.name }
func (a *Agent) Installed(root string) error                   { return nil }
func (a *Agent) Model(tier string) string                      { return tier }
func (a *Agent) ReportsCost() bool                             { return false }
func (a *Agent) ReportsTokens() bool                           { return false }
func (a *Agent) Notices(environ []string) []string             { return nil }
func (a *Agent) StateDirs(environ []string) []string           { return nil }
func (a *Agent) Probe(ctx context.Context, root string) Health { return Health{} }
func (a *Agent) CommandLine(model string) []string             { return a.spec.Command }
func (a *Agent) Run(ctx context.Context, req Request, emit func(Event)) (Result, error) {
	return Result{}, errors.ErrUnsupported
}
