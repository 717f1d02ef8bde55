package agent

import (
	"context"
	"os"
	"slices"
)

func claudeProfile() profile { return claudeNamed("claude") }

func claudeNamed(name string) profile {
	permissions, notices := claudePermissions(name, os.Geteuid() == 0)
	return profile{
		name:   name,
		format: "claude",
		command: slices.Concat(
			[]string{"claude", "-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"},
			permissions, []string{"--model", modelPlaceholder}),
		env: map[string]string{
			// A background task keeps Claude Code alive after its result. Without
			// them a slow command is killed, so commands get more time.
			"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
			"BASH_DEFAULT_TIMEOUT_MS":              "600000",
			"BASH_MAX_TIMEOUT_MS":                  "3600000",
		},
		knowsTiers:    true,
		notices:       notices,
		billedKey:     "ANTHROPIC_API_KEY",
		install:       "install it with `npm install -g @anthropic-ai/claude-code`",
		login:         "run `claude auth login`, or set a valid ANTHROPIC_API_KEY",
		state:         func(env environment) []string { return []string{env.dir("CLAUDE_CONFIG_DIR", ".claude")} },
		optionalState: func(env environment) []string { return append(env.xdg("claude"), env.home(".claude.json")) },
		probe:         func(ctx context.Context, p *prober) { p.checkLogin(ctx, "auth", "status") },
	}
}

// claudePermissions returns the flags that let Claude Code work unattended. It
// refuses its bypass flag as root, where the documented way is an allow list.
func claudePermissions(name string, root bool) (flags, notices []string) {
	if !root {
		return []string{"--dangerously-skip-permissions"}, approvalsOff(name)
	}
	const tools = "Bash,Read,Edit,Write,NotebookEdit,Glob,Grep,WebFetch,WebSearch,Task,Skill"
	return []string{"--allowedTools", tools, "--permission-mode", "acceptEdits"}, append(approvalsOff(name),
		"as root, "+name+" runs in allow-list mode: its own tools are allowed, MCP tools only if your settings allow them")
}
