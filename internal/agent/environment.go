package agent

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// sessionVariables tie a process to the agent whose shell it was started from.
// They are named one by one because credentials share their prefixes.
var sessionVariables = []string{
	"AI_AGENT", "CLAUDECODE", "CLAUDE_PID", "CLAUDE_EFFORT", "CLAUDE_PROJECT_DIR",
	"CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION",
	"CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_SSE_PORT",
	"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
	"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_CI", "CODEX_TOOL_CALL_ID",
	"CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED",
	"AMP_CURRENT_THREAD_ID", "AMP_THREAD_ID", "GEMINI_CLI", "QWEN_CODE", "OPENCODE", "COPILOT_CLI",
	"CURSOR_AGENT", "GOOSE_TERMINAL", "AGENT_SESSION_ID",
}

// An environment maps variables to their values.
type environment map[string]string

// environment returns what the agent sees when Ralph's environment is inherited.
func (a *Agent) environment(inherited []string) environment {
	env := environment{}
	maps.Copy(env, a.profile.env)
	env.set(inherited)
	env.unset(sessionVariables)
	if p := a.profile.provider; p != nil {
		p.redirect(env, a.env)
	}
	maps.Copy(env, a.env)
	return env
}

func (e environment) set(pairs []string) {
	for _, pair := range pairs {
		if name, value, _ := strings.Cut(pair, "="); name != "" {
			e[name] = value
		}
	}
}

func (e environment) unset(names []string) {
	for _, name := range names {
		delete(e, name)
	}
}

func (e environment) list() []string {
	pairs := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		pairs = append(pairs, name+"="+e[name])
	}
	return pairs
}

// home returns a path in the user's home directory.
func (e environment) home(path string) string {
	return filepath.Join(cmp.Or(e["HOME"], e["USERPROFILE"]), path)
}

// dir returns the directory that variable names, by default one in the home directory.
func (e environment) dir(variable, inHome string) string {
	return cmp.Or(e[variable], e.home(inHome))
}

// xdg returns the configuration, data, state and cache directories of app.
func (e environment) xdg(app string) []string {
	return []string{
		filepath.Join(e.dir("XDG_CONFIG_HOME", ".config"), app),
		filepath.Join(e.dir("XDG_DATA_HOME", ".local/share"), app),
		filepath.Join(e.dir("XDG_STATE_HOME", ".local/state"), app),
		filepath.Join(e.dir("XDG_CACHE_HOME", ".cache"), app),
	}
}
