package agent

import (
	"cmp"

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
	}
	return p
}

// anthropicVariables are the user's credentials and routing for Anthropic's
// models, which no other provider may be sent.
var anthropicVariables = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_BASE_URL", "ANTHROPIC_MODEL",
	"CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
}

// redirect points env at the provider. The key may be among the configured variables.
func (pr *provider) redirect(env environment, configured map[string]string) {
	env.unset(anthropicVariables)
	// Without a token, Claude Code would send its stored login to the endpoint.
	if key := cmp.Or(configured["ANTHROPIC_AUTH_TOKEN"], configured[pr.keyVariable], env[pr.keyVariable]); key != "" && !pr.wrapped {
		env["ANTHROPIC_BASE_URL"], env["ANTHROPIC_AUTH_TOKEN"], env["ANTHROPIC_API_KEY"] = pr.url, key, ""
		env["API_TIMEOUT_MS"] = cmp.Or(env["API_TIMEOUT_MS"], "3000000")
		env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
	}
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
