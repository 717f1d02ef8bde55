package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestNewRefuses(t *testing.T) {
	for want, spec := range map[string]Spec{
		"claude, codex, amp": {Format: "text"},
		"acp, agy, aider":    {Command: []string{"x"}, Format: "json"},
		"name a program":     {Command: []string{""}},
	} {
		if _, err := New("mine", spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", spec, err, want)
		}
	}
}

func TestModel(t *testing.T) {
	own := Spec{Command: []string{"x"}}
	tests := []struct {
		name       string
		spec       Spec
		tier, want string
	}{
		{"claude", Spec{}, "opus", "opus"},
		{"mine", own, "opus", "opus"},
		{"codex", Spec{}, "opus", ""},
		{"codex", own, "haiku", ""},
		{"codex", Spec{}, "gpt-x", "gpt-x"},
		{"codex", Spec{Models: map[string]string{"opus": "big"}}, "opus", "big"},
	}
	for _, tt := range tests {
		if got := mustNew(t, tt.name, tt.spec).Model(tt.tier); got != tt.want {
			t.Errorf("%s, %s: got %q, want %q", tt.name, tt.tier, got, tt.want)
		}
	}
}

func TestCommandLine(t *testing.T) {
	for _, tt := range []struct{ command, model, want string }{
		{"x -v --model {model} -", "a", "x -v --model a -"},
		{"x -v --model {model} -", "", "x -v -"},
		{"x --model={model} run", "", "x run"},
		{"x run {model}", "", "x run"},
		{"x -c model={model} -v", "", "x -v"},
		{"x --mode=a {model} -v --effort={effort}", "", "x --mode=a -v"},
		{"x {model}", "{effort}", "x {effort}"},
		{"x -c model:{model}", "", "x -c model:"},
	} {
		a := mustNew(t, "mine", Spec{Command: strings.Fields(tt.command)})
		if got := strings.Join(a.CommandLine(tt.model, ""), " "); got != tt.want {
			t.Errorf("%q with %q: got %q, want %q", tt.command, tt.model, got, tt.want)
		}
	}
}

func TestClaudeAsRootUsesAnAllowList(t *testing.T) {
	flags, notices := claudePermissions("claude", true)
	if slices.Contains(flags, "--dangerously-skip-permissions") ||
		!strings.Contains(strings.Join(notices, "\n"), "allow-list") {
		t.Errorf("flags %q, notices %q", flags, notices)
	}
	l := launch{args: flags, servers: []string{"my.web"}}
	if err := prepareClaude(&l, Request{}); err != nil || !strings.HasSuffix(l.args[1], ",Skill,mcp__my_web") {
		t.Errorf("with an MCP server: %q, %v", l.args, err)
	}
}

func TestNoticesNameABilledKey(t *testing.T) {
	environ := []string{"ANTHROPIC_API_KEY=secret"}
	for _, tt := range []struct {
		name string
		env  map[string]string
		want bool
	}{
		{"claude", nil, true},
		{"claude", map[string]string{"ANTHROPIC_API_KEY": ""}, false},
		{"codex", nil, false},
		{"glm4", nil, false},
	} {
		got := strings.Join(mustNew(t, tt.name, Spec{Env: tt.env}).Notices(environ), "\n")
		if strings.Contains(got, "ANTHROPIC_API_KEY") != tt.want || strings.Contains(got, "secret") ||
			!strings.Contains(got, "approvals off") {
			t.Errorf("%s %v: %q", tt.name, tt.env, got)
		}
	}
}

func TestStateDirs(t *testing.T) {
	home, codex := t.TempDir(), mustNew(t, "codex", Spec{})
	for variable, want := range map[string]string{"HOME": filepath.Join(home, ".codex"), "CODEX_HOME": home} {
		if got := codex.StateDirs([]string{variable + "=" + home}); !slices.Equal(got, []string{want}) {
			t.Errorf("with %s: %q", variable, got)
		}
	}
	if got := codex.StateDirs(nil); len(got) > 0 {
		t.Errorf("without a home: %q", got)
	}
}

func TestLargePromptReachesEveryAgent(t *testing.T) {
	install(t, append(programs(), "glm4", "minimax", "openrouter")...)
	prompt := strings.Repeat("thirty bytes of a long prompt\n", 10_000)
	for _, name := range Names() {
		dir := t.TempDir()
		a := mustNew(
			t, name, Spec{Env: scriptEnv("when acp "+acpEndTurn, "when acp exit 0", "record", "keep --message-file")},
		)
		run(t, a, Request{Prompt: prompt, Dir: dir})
		got := read(t, dir, "stdin")
		switch name {
		case "aider":
			got = read(t, dir, "kept")
		case "agy":
			event, _ := parse[struct{ Message struct{ Content string } }]([]byte(got))
			got = event.Message.Content
		}
		if got != prompt {
			t.Errorf("%s got %d of %d bytes", name, len(got), len(prompt))
		}
	}
}

func TestKimiTakesAShortPromptAsAnArgument(t *testing.T) {
	install(t, "kimi")
	dir := t.TempDir()
	run(t, mustNew(t, "kimi", Spec{Env: scriptEnv("record")}), Request{Prompt: "Use {model}.", Dir: dir})
	if args := read(t, dir, "args"); !strings.HasSuffix(args, "\nstream-json\n-p\nUse {model}.") {
		t.Errorf("arguments %q", args)
	}
}

func TestCopilotUsageComesFromItsFile(t *testing.T) {
	install(t, "copilot")
	a := mustNew(t, "copilot", Spec{Env: scriptEnv(
		`after --usage-output-file {"modelMetrics":{"m":{"usage":{"inputTokens":1000,"outputTokens":50,"cacheReadTokens":200}}}}`,
		`out {"type":"result","exitCode":0}`,
	)})
	if got, _ := run(t, a, Request{}); !a.ReportsTokens() || got.Usage != (Usage{Input: 800, CacheRead: 200, Output: 50}) {
		t.Errorf("got %+v", got)
	}
}

// seenBy runs the agent and returns its result and environment.
func seenBy(t *testing.T, name string, extra ...string) (Result, string) {
	t.Helper()
	dir := t.TempDir()
	a := mustNew(t, name, Spec{Env: scriptEnv("record", `out {"type":"result","total_cost_usd":1}`)})
	got, _ := run(t, a, Request{Dir: dir, Env: extra})
	return got, read(t, dir, "env")
}

func TestOuterSessionIsDropped(t *testing.T) {
	install(t, "claude")
	for _, name := range []string{"CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"} {
		t.Setenv(name, "outer-session")
	}
	t.Setenv("CLAUDE_CODE_OAUTH_TOKEN", "token")
	_, env := seenBy(t, "claude", "RALPH_STEP=review")
	if strings.Contains(env, "outer-session") || !strings.Contains(env, "\nCLAUDE_CODE_OAUTH_TOKEN=token\n") ||
		!strings.Contains(env, "\nRALPH_STEP=review\n") {
		t.Errorf("environment:%s", env)
	}
}

func TestProviderNeverGetsTheAnthropicKey(t *testing.T) {
	install(t, "claude", "minimax")
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY"} {
		t.Setenv(name, "for-anthropic")
	}
	if err := mustNew(t, "glm4", Spec{}).Installed(""); err == nil || !strings.Contains(err.Error(), "ZAI_API_KEY") {
		t.Errorf("without a key: %v", err)
	}
	t.Setenv("ZAI_API_KEY", "for-zai")
	got, env := seenBy(t, "glm4")
	if got.Usage.CostUSD != nil || strings.Contains(env, "for-anthropic") ||
		!strings.Contains(
			env, "\nANTHROPIC_AUTH_TOKEN=for-zai\n",
		) || !strings.Contains(env, "\nANTHROPIC_BASE_URL="+glm.url+"\n") {
		t.Errorf("got %+v with environment:%s", got, env)
	}
	if got, env := seenBy(t, "minimax"); got.Outcome != Finished || strings.Contains(env, "ANTHROPIC") {
		t.Errorf("the wrapper gave %+v with environment:%s", got, env)
	}
}

func TestProviderOutranksSettingsFiles(t *testing.T) {
	install(t, "claude", "minimax")
	t.Setenv("ZAI_API_KEY", "for-zai")
	dir := t.TempDir()
	run(t, mustNew(t, "glm4", Spec{Env: scriptEnv("record", "keep --settings")}), Request{Dir: dir})
	got := read(t, dir, "kept")
	for _, want := range []string{`"apiKeyHelper":""`, `"ANTHROPIC_API_KEY":""`, `"ANTHROPIC_AUTH_TOKEN":"for-zai"`, glm.url} {
		if !strings.Contains(got, want) || strings.Contains(read(t, dir, "args"), "for-zai") {
			t.Errorf("want %s, and no key among the arguments; the settings are %s", want, got)
		}
	}

	config := t.TempDir()
	t.Setenv("CLAUDE_CONFIG_DIR", config)
	for settings, want := range map[string]bool{
		`{"env": {"ANTHROPIC_API_KEY": "key", "N": 1}}`:                        true,
		`{"apiKeyHelper": "vault"}`:                                            true,
		`{"env": {"ANTHROPIC_API_KEY": "key", "ANTHROPIC_BASE_URL": "there"}}`: false,
		`{}`: false,
	} {
		write(t, filepath.Join(config, "settings.json"), settings)
		if _, env := seenBy(t, "minimax"); strings.Contains(env, hostRouted) != want {
			t.Errorf("with %s, a wrapper got:%s", settings, env)
		}
	}
}

func TestProbe(t *testing.T) {
	install(t, "claude", "codex", "amp")
	const version = "when --version out cli 2.1.3 (build 4)"
	tests := []struct{ name, script, variable, value, version, cure string }{
		{"claude", version, "", "", "2.1.3", ""},
		{"claude", version + "\nwhen auth exit 1", "", "", "2.1.3", "claude auth login"},
		{"claude", "exit 1", "", "", "", "reinstall"},
		{"codex", version + "\nwhen login exit 1", "", "", "2.1.3", "codex login"},
		{"codex", version + "\nwhen login exit 1", "CODEX_API_KEY", "key", "2.1.3", ""},
		{"amp", version, "", "", "2.1.3", ""},
		{"gemini", version, "", "", "", "npm install"},
	}
	for _, tt := range tests {
		env := scriptEnv(tt.script)
		if tt.variable != "" {
			env[tt.variable] = tt.value
		}
		got := mustNew(t, tt.name, Spec{Env: env}).Probe(t.Context(), t.TempDir())
		cured := slices.ContainsFunc(got.Problems, func(p Problem) bool { return strings.Contains(p.Cure, tt.cure) })
		if got.Version != tt.version || cured != (tt.cure != "") {
			t.Errorf("%+v: got %+v", tt, got)
		}
	}
}

func TestProbeDoesNotStartTheUsersCommand(t *testing.T) {
	root := t.TempDir()
	got := scripted(t, "text", "record").Probe(t.Context(), root)
	if files, _ := os.ReadDir(root); len(files) > 0 || len(got.Problems) > 0 {
		t.Errorf("got %+v and files %v", got, files)
	}
}

func TestUsageAdd(t *testing.T) {
	priced := Usage{1, 2, 3, 4, new(0.25)}
	if sum := priced.Add(Usage{Input: 10}).
		Add(priced); sum.Tokens() != 30 || *sum.CostUSD != 0.5 ||
		*priced.CostUSD != 0.25 {
		t.Errorf("got %+v", sum)
	}
	if sum := (Usage{}).Add(Usage{Input: 1}); sum.CostUSD != nil {
		t.Errorf("an unknown cost became %v", *sum.CostUSD)
	}
}
