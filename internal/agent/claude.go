package agent

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"ralph/internal/lazy"
)

func claudeProfile() profile { return claudeNamed("claude") }

func claudeNamed(name string) profile {
	permissions, notices := claudePermissions(name, os.Geteuid() == 0)
	return profile{
		name:   name,
		format: "claude",
		command: slices.Concat(
			command{"claude", "-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"},
			command{"--mcp-config", mcpPlaceholder}, permissions,
			command{"--model", modelPlaceholder, "--effort", effortPlaceholder}),
		env: map[string]string{
			// A background task keeps Claude Code alive after its result. Without
			// them a slow command is killed, so commands get more time.
			"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
			"BASH_DEFAULT_TIMEOUT_MS":              "600000",
			"BASH_MAX_TIMEOUT_MS":                  "3600000",
			// Its notes would carry one step's context into the next, a review included.
			"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
		},
		effortVariable: "CLAUDE_CODE_EFFORT_LEVEL", // which outranks the flag
		knowsTiers:     true,
		notices:        notices,
		billedKey:      "ANTHROPIC_API_KEY",
		install:        "install it with `npm install -g @anthropic-ai/claude-code`",
		login:          "run `claude auth login`, or set a valid ANTHROPIC_API_KEY",
		state:          claudeState,
		prepare:        prepareClaude,
		probe:          func(ctx context.Context, p *prober) { p.checkLogin(ctx, "auth", "status") },
	}
}

func claudeState(env environment) state {
	s := state{
		needed: []string{
			env.dir("CLAUDE_CONFIG_DIR", ".claude"),
			filepath.Join(env.dir("XDG_CACHE_HOME", ".cache"), "claude-cli-nodejs"), // the logs of MCP servers
		},
		optional: append(env.xdg("claude"), env.home(".claude.json"), env.home(".config/anthropic")),
	}
	if env["CLAUDE_CODE_USE_BEDROCK"] != "" {
		s.optional = append(s.optional, env.home(".aws/sso/cache"), env.home(".aws/cli/cache"))
	}
	return s
}

// prepareClaude adds the run's MCP servers to the allow list, where there is one.
func prepareClaude(l *launch, _ Request) error {
	if i := slices.Index(l.args, "--allowedTools"); i >= 0 {
		for _, server := range l.servers {
			l.args[i+1] += ",mcp__" + notInToolName().ReplaceAllString(server, "_")
		}
	}
	return nil
}

var notInToolName = lazy.Compile(`[^\w-]`)

// claudePermissions returns the flags that let Claude Code work unattended. It
// refuses its bypass flag as root, where the documented way is an allow list.
func claudePermissions(name string, root bool) (flags command, notices []string) {
	if !root {
		return []string{"--dangerously-skip-permissions"}, approvalsOff(name)
	}
	const tools = "Bash,Read,Edit,Write,NotebookEdit,Glob,Grep,WebFetch,WebSearch,Task,Skill"
	return []string{"--allowedTools", tools, "--permission-mode", "acceptEdits"}, append(approvalsOff(name),
		"as root, "+name+" runs in allow-list mode: "+
			"its own tools are allowed, MCP tools only if your settings allow them")
}
