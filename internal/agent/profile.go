package agent

import (
	"context"
	"maps"
	"slices"
)

// A profile says how a CLI is started and looked after.
type profile struct {
	name    string
	format  string
	command command
	env     map[string]string // defaults; a variable that is already set wins
	custom  bool              // the command is the user's
	own     bool              // and so is the whole agent
	// replaceable makes a user's command under this name an agent of their own.
	replaceable bool

	knowsTiers     bool     // opus, sonnet and haiku mean something to it
	efforts        []Effort // the levels that it has; nil for all
	effortVariable string   // a variable that sets the effort
	usageFile      bool     // prepare collects token counts that the output lacks

	notices   []string
	billedKey string // a variable that is billed in place of a subscription
	install   string // the cure when the program is missing
	login     string // the cure when the login has lapsed
	provider  *provider

	state   func(environment) state      // nil for a user's own agent
	prepare func(*launch, Request) error // adds what differs from run to run
	probe   func(context.Context, *prober)
}

// builtins returns the built-in agents in order of preference.
func builtins() []profile {
	return []profile{
		claudeProfile(), codexProfile(), ampProfile(), geminiProfile(),
		copilotProfile(), opencodeProfile(), qwenProfile(), kimiProfile(),
		glm.profile(), minimax.profile(), openrouter.profile(),
		cursorProfile(), antigravityProfile(), droidProfile(), kiroProfile(),
		piProfile(), gooseProfile(), aiderProfile(),
	}
}

// Names returns the built-in agents in order of preference.
func Names() []string {
	var names []string
	for _, p := range builtins() {
		names = append(names, p.name)
	}
	return names
}

// findProfile returns the built-in of that name, or else the start of a profile
// for a user's own agent.
func findProfile(name string) (p profile, builtin bool) {
	for _, p := range builtins() {
		if p.name == name {
			return p.orWrapper(), true
		}
	}
	return ownProfile(name), false
}

func ownProfile(name string) profile {
	return profile{
		name: name, format: formatText, own: true, knowsTiers: true, login: "log in to " + name + " or renew its key",
	}
}

// withCommand returns p for the user's command line, of which nothing is
// assumed: Ralph adds no arguments to it and does not start it to probe it.
func (p profile) withCommand(c command) profile {
	if p.replaceable {
		builtin := p
		p = ownProfile(p.name)
		p.state = builtin.state
	}
	p.command, p.custom = slices.Clone(c), true
	p.install = "install it, or correct command under [agents." + p.name + "] in ralph.toml"
	p.notices, p.prepare, p.usageFile = nil, nil, false
	return p
}

func approvalsOff(name string) []string {
	return []string{name + " runs with approvals off: it can run any command as you"}
}

// A decoder reads a CLI's output, one event a line, into a transcript.
type decoder interface {
	decode(t *transcript, line []byte)
}

// A format is a kind of output.
type format struct {
	newDecoder   func() decoder // nil for plain text
	prose        bool           // its events are lines of text, not JSON
	cost, tokens bool           // what it always reports
}

const (
	formatText = "text"
	formatACP  = "acp"
)

var formats = map[string]format{
	formatText: {},
	formatACP:  {newDecoder: func() decoder { return new(acpClient) }},
	"claude":   {newDecoder: func() decoder { return new(claudeDecoder) }, cost: true, tokens: true},
	"amp":      {newDecoder: func() decoder { return new(claudeDecoder) }, tokens: true},
	"qwen":     {newDecoder: func() decoder { return new(qwenDecoder) }, tokens: true},
	"codex":    {newDecoder: func() decoder { return codexDecoder{} }, tokens: true},
	"gemini":   {newDecoder: func() decoder { return new(geminiDecoder) }, tokens: true},
	"opencode": {newDecoder: func() decoder { return new(opencodeDecoder) }, cost: true, tokens: true},
	"copilot":  {newDecoder: func() decoder { return new(copilotDecoder) }},
	"kimi":     {newDecoder: func() decoder { return kimiDecoder{} }},
	"cursor":   {newDecoder: func() decoder { return new(cursorDecoder) }, tokens: true},
	"agy":      {newDecoder: func() decoder { return antigravityDecoder{} }, tokens: true},
	"droid":    {newDecoder: func() decoder { return new(droidDecoder) }, tokens: true},
	"pi":       {newDecoder: func() decoder { return piDecoder{} }, tokens: true},
	"goose":    {newDecoder: func() decoder { return gooseDecoder{} }, tokens: true},
	"aider":    {newDecoder: func() decoder { return aiderDecoder{} }, prose: true, tokens: true},
}

// Formats returns the values that Spec.Format may take.
func Formats() []string { return slices.Sorted(maps.Keys(formats)) }
