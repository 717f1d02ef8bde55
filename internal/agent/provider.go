package agent

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/proc"
)

// A provider serves other models through an endpoint that Claude Code can use.
type provider struct {
	name, url, keyVariable string
	wrapped                bool // a program of that name does the redirecting
}

var (
	glm        = provider{name: "glm4", url: "https://api.z.ai/api/anthropic", keyVariable: "ZAI_API_KEY"}
	minimax    = provider{name: "minimax", url: "https://api.minimax.io/anthropic", keyVariable: "MINIMAX_API_KEY"}
	openrouter = provider{name: "openrouter", url: "https://openrouter.ai/api", keyVariable: "OPENROUTER_API_KEY"}
)

// profile returns Claude Code on the provider's endpoint.
func (pr provider) profile() profile {
	p := claudeNamed(pr.name)
	p.knowsTiers, p.billedKey, p.probe, p.provider = false, "", nil, &pr
	p.login = "set " + pr.keyVariable + " to a valid key"
	p.prepare = func(l *launch, req Request) error {
		if err := prepareClaude(l, req); err != nil {
			return err
		}
		return pr.outrankSettings(l, req)
	}
	return p
}

// orWrapper returns p, or for a provider the user's wrapper of its name if there is one.
func (p profile) orWrapper() profile {
	if p.provider == nil {
		return p
	}
	if _, err := proc.LookPath(p.name); err == nil {
		p.provider.wrapped = true
		p.command[0], p.login = p.name, "check the key that your "+p.name+" wrapper uses"
		p.state = wrapperState
	}
	return p
}

// wrapperState adds the folders, such as ~/.claude-glm, that wrappers give
// Claude Code to keep its settings apart.
func wrapperState(env environment) state {
	s := claudeState(env)
	apart, _ := filepath.Glob(env.home(".claude[-_]*"))
	s.optional = append(s.optional, apart...)
	return s
}

// routingVariables decide where Claude Code sends a request, and with what credentials.
var routingVariables = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_BASE_URL", "ANTHROPIC_MODEL",
	"CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_OAUTH_REFRESH_TOKEN",
	"CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR", "CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR",
	"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_MANTLE",
	"CLAUDE_CODE_USE_GATEWAY", "CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
}

// otherKeys are those of other model providers. Claude Code does not send them,
// but the model would see them if it listed its environment.
var otherKeys = []string{
	glm.keyVariable, minimax.keyVariable, openrouter.keyVariable, "OPENAI_API_KEY", "CODEX_API_KEY",
	"GEMINI_API_KEY", "AMP_API_KEY", "CURSOR_API_KEY", "FACTORY_API_KEY", "KIRO_API_KEY",
}

// hostRouted makes Claude Code take its endpoint and credentials from its
// environment alone. Otherwise any settings file outranks that.
const hostRouted = "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST"

// forAnthropic reports whether a variable is part of the user's access to
// Anthropic's models. Those that name the model of a tier are not.
func forAnthropic(name string) bool {
	namesModel := strings.HasPrefix(name, "ANTHROPIC_DEFAULT_") || name == "ANTHROPIC_SMALL_FAST_MODEL"
	return strings.HasPrefix(name, "ANTHROPIC_") && !namesModel || slices.Contains(routingVariables, name)
}

// redirect points env at the provider. The key may be among the configured variables.
func (pr *provider) redirect(env environment, configured map[string]string) {
	maps.DeleteFunc(env, func(name, _ string) bool { return forAnthropic(name) })
	key := cmp.Or(configured["ANTHROPIC_AUTH_TOKEN"], configured[pr.keyVariable], env[pr.keyVariable])
	// Without a token, Claude Code would send its stored login to the endpoint.
	if key == "" || pr.wrapped {
		return
	}
	env.unset(slices.DeleteFunc(slices.Clone(otherKeys), func(name string) bool { return name == pr.keyVariable }))
	env["ANTHROPIC_BASE_URL"], env["ANTHROPIC_AUTH_TOKEN"], env["ANTHROPIC_API_KEY"] = pr.url, key, ""
	env["API_TIMEOUT_MS"] = cmp.Or(env["API_TIMEOUT_MS"], "3000000")
	env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"], env[hostRouted] = "1", "1"
}

// claudeSettings is the part of a settings file that can hold credentials.
type claudeSettings struct {
	KeyHelper string      `json:"apiKeyHelper"`
	Env       environment `json:"env"`
}

// outrankSettings keeps the credentials in Claude Code's settings files from the provider.
func (pr *provider) outrankSettings(l *launch, req Request) error {
	if pr.wrapped {
		// A wrapper may itself work through settings, so they are set aside only if they would leak.
		if _, chosen := l.env[hostRouted]; !chosen && holdsAnthropicKey(l.env, req) {
			l.env[hostRouted] = "1"
		}
		return nil
	}
	// For the versions that do not know hostRouted. A file, since other users can read arguments.
	settings := claudeSettings{Env: environment{}}
	for _, name := range routingVariables {
		settings.Env[name] = l.env[name]
	}
	path, err := l.writeJSON("settings.json", settings)
	l.args = append(l.args, "--settings", path)
	return err
}

// holdsAnthropicKey reports whether a settings file has a credential without an
// endpoint of its own, which would go wherever a wrapper points.
func holdsAnthropicKey(env environment, req Request) bool {
	paths := []string{filepath.Join(env.dir("CLAUDE_CONFIG_DIR", ".claude"), "settings.json")}
	for _, dir := range []string{req.Dir, req.Root} {
		for _, name := range []string{"settings.json", "settings.local.json"} {
			paths = append(paths, filepath.Join(dir, ".claude", name))
		}
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		s, _ := readSettings[claudeSettings](path) // what could be read is enough
		key := cmp.Or(s.KeyHelper,
			s.Env["ANTHROPIC_API_KEY"], s.Env["ANTHROPIC_AUTH_TOKEN"], s.Env["ANTHROPIC_CUSTOM_HEADERS"])
		return key != "" && s.Env["ANTHROPIC_BASE_URL"] == ""
	})
}

// check returns the problem with a redirected env, if it has one.
func (pr *provider) check(env environment) *Problem {
	if pr.wrapped || env["ANTHROPIC_AUTH_TOKEN"] != "" {
		return nil
	}
	return &Problem{
		What: pr.keyVariable + " is not set",
		Cure: "set it to your key for that provider, or put your own " + pr.name + " wrapper on PATH",
	}
}
