package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/google/go-cmp/cmp"

	"ralph/internal/agent"
	"ralph/internal/check"
)

// load reads the given user's file and repository's file.
func load(t *testing.T, user, repo string) (Config, error) {
	t.Helper()
	home, root := t.TempDir(), t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", home)
	for path, text := range map[string]string{filepath.Join(home, "ralph", "config.toml"): user, filepath.Join(root, FileName): repo} {
		if text == "" {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Load(root)
}

func preset() Config {
	return Config{
		Jobs:       1,
		Review:     true,
		Overlap:    true,
		CommitPlan: true,
		OnRed:      "stop",
		Prompts:    ".ralph/prompts",
		Limits: Limits{
			Step: time.Hour, Idle: 10 * time.Minute, Wait: 8 * time.Hour, ResetMargin: 30 * time.Second,
			Backoff: 5 * time.Second,
		},
	}
}

func expect(t *testing.T, user, repo string, want Config) {
	t.Helper()
	got, err := load(t, user, repo)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if err := got.Validate(); err != nil {
		t.Error(err)
	}
}

func TestDefaults(t *testing.T) { expect(t, "", "", preset()) }

func TestEveryKey(t *testing.T) {
	const file = `plan = "prd.json"
flow = "team"
agent = "mine"
model = "opus"
fallback = ["codex"]
checks = ["go vet ./...", { name = "e2e", run = "make e2e", serial = true, timeout = "15m" }]
protect = ["golden/**"]
jobs = 2
attempts = 4
max_iterations = 0
commit_subject = "{id}: {title}"
keep_going = true
independent = true
worktree = true
review = true
reviewer = "claude"
sandbox = true
on_red = "fix"
prompts = "p"

[limits]
step = "1h 30m"
idle = "1s"
wait = "2s"
reset_margin = 0
backoff = "4s"
budget_usd = 25
budget_tokens = 1_000
until = "07:00"
reserve = 20

[workspace]
copy = [".env"]
setup = """
a
b"""
writable = ["/cache"]

[browser]
serve = "npm start"
url = "http://localhost:3000"
path = "chromium"

[notify]
webhook = "https://example.com/hook"
command = "say"

[agents.mine]
command = "./my-agent --model {model} 'two words'"
format = "text"
env = { FOO = "bar" }
models = { opus = "big" }
`
	want := Config{
		Plan:     "prd.json",
		Flow:     "team",
		Agent:    "mine",
		Model:    "opus",
		Fallback: []string{"codex"},
		Checks: []check.Check{
			{Run: "go vet ./..."}, {Name: "e2e", Run: "make e2e", Serial: true, Timeout: 15 * time.Minute},
		},
		Protect:       []string{"golden/**"},
		Jobs:          2,
		Attempts:      4,
		MaxIterations: new(0),
		CommitSubject: "{id}: {title}",
		KeepGoing:     true,
		Independent:   true,
		Overlap:       true,
		CommitPlan:    true,
		Worktree:      Turned(true),
		Review:        true,
		Sandbox:       Turned(true),
		Reviewer:      "claude",
		OnRed:         "fix",
		Prompts:       "p",
		ReviewSet:     true,
		Limits: Limits{
			Step:         90 * time.Minute,
			Idle:         time.Second,
			Wait:         2 * time.Second,
			Backoff:      4 * time.Second,
			StepSet:      true,
			IdleSet:      true,
			BudgetUSD:    25,
			BudgetTokens: 1000,
			Until:        "07:00",
			Reserve:      20,
		},
		Workspace: Workspace{Copy: []string{".env"}, Setup: "a\nb", Writable: []string{"/cache"}},
		Browser:   Browser{Serve: "npm start", URL: "http://localhost:3000", Path: "chromium"},
		Notify:    Notify{Webhook: "https://example.com/hook", Command: "say"},
		Agents: map[string]agent.Spec{"mine": {
			Command: []string{"./my-agent", "--model", "{model}", "two words"}, Format: "text",
			Env: map[string]string{"FOO": "bar"}, Models: map[string]string{"opus": "big"},
		}},
	}
	expect(t, "", file, want)
	expect(t, "", "\ufeff"+strings.ReplaceAll(file, "\n", "\r\n"), want)
}

func TestRepositoryBeatsUserKeyByKey(t *testing.T) {
	want := preset()
	want.Jobs, want.Agent, want.Checks = 3, "a", []check.Check{}
	want.Agents = map[string]agent.Spec{"a": {Command: []string{"run"}, Env: map[string]string{"X": "repo", "Y": "user"}}}
	expect(t,
		"jobs = 2\nagent = 'a'\nchecks = ['x']\n[agents.a]\ncommand = ['run']\nenv = { X = 'user', Y = 'user' }",
		"jobs = 3\nchecks = []\n[agents.a.env]\nX = 'repo'", want)
}

func TestMistakes(t *testing.T) {
	for file, want := range map[string]string{
		"\nagnet = 'x'":            `:2: agnet: unknown key; did you mean "agent"?`,
		"max-iterations = 1":       `did you mean "max_iterations"?`,
		"Jobs = 1":                 `did you mean "jobs"?`,
		"[limit]\nstep = '1m'":     `:1: limit: unknown key; did you mean "limits"?`,
		"[limits]\nbudget = 1":     `:2: limits.budget: unknown key; did you mean "budget_usd"?`,
		"[limits]\njobs = 1":       `"jobs", which goes above the first [section]`,
		"budget_usd = 1":           `which goes under [limits]`,
		"[agents.a]\ncomand = 'x'": `:2: agents.a.comand: unknown key; did you mean "command"?`,
		"checks = [\n'a',\n{ run = 'b', timout = '1s' }]": `:3: checks[2].timout: unknown key; did you mean "timeout"?`,
		"[[checks]]\nrun = 'a'\n[[checks]]\nrun = 2":      `:4: checks[2].run: found 2; it must be text in quotes`,
		"jobs = '2'":                     `:1: jobs: found the text "2"; it must be a whole number`,
		"jobs = 0\nreview = 'yes'":       `:2: review: found the text "yes"`,
		"jobs = 0":                       "at least 1",
		"max_iterations = -1":            "at least 0",
		"checks = 'make'":                "a list in brackets",
		"checks = [{ name = 'a' }]":      "check 1 has no command",
		"on_red = 'go'":                  "use one of stop, fix, ignore",
		"protect = ['a[']":               "not a valid pattern",
		"commit_subject = '{name}'":      "use {id} or {title}",
		"limits = 3":                     "written [limits]",
		"limits.step = 60":               "a duration with its unit",
		"limits.step = '-1s'":            "at least 0s",
		"limits.budget_usd = nan":        "not an amount",
		"limits.until = '25:00'":         `write it like "07:00"`,
		"limits.reserve = 100":           "from 0 to 99",
		"workspace.copy = ['../x']":      "not inside the repository",
		"notify.webhook = 'example.com'": "start it with http",
		"[agents]\ncommand = 'x'":        ":2: agents.command: an agent's keys go under [agents.NAME]",
		"agents.a.command = 'a && b'":    `write ["sh", "-c"`,
		"agents.a.command = []":          "no program is named",
		"agents.a.format = 'xml'":        "use one of",
		"agents.a.env = { N = 1 }":       "agents.a.env.N: found 1",
		"\nagent = claude":               ":2: not valid TOML",
		"jobs = 1\njobs = 2":             ":2: not valid TOML",
		`plan = "C:\plans"`:              "'single quotes'",
	} {
		_, err := load(t, "", file)
		if err == nil || !strings.Contains(err.Error(), FileName+":") || !strings.Contains(err.Error(), want) {
			t.Errorf("file %q: error %v\nwant %q", file, err, want)
		}
	}
}

func TestValidateSeesFlags(t *testing.T) {
	c := preset()
	c.Jobs, c.Limits.Until, c.Browser.Serve = 0, "soon", "npm start"
	err := c.Validate()
	for _, want := range []string{"jobs: 0", `limits.until: "soon"`, "add url"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Validate: %v, want %q", err, want)
		}
	}
}

func TestParseUntil(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2030, 3, 30, 22, 0, 0, 0, berlin) // the clocks change that night
	for text, want := range map[string]time.Duration{
		"23:30":                90 * time.Minute,
		"7:00":                 8 * time.Hour,
		"22:00":                23 * time.Hour,
		"2030-03-30T22:00:00Z": time.Hour,
	} {
		if got, err := ParseUntil(text, now); err != nil || got.Sub(now) != want {
			t.Errorf("ParseUntil(%q) = %v, %v; want %v from now", text, got, err, want)
		}
	}
}

func TestReference(t *testing.T) {
	for _, row := range []string{"| `limits.step` | `\"60m\"` | ", "| `checks[].serial` |", "| `agents.NAME.command` |"} {
		if !strings.Contains(Reference(), row) {
			t.Errorf("no row %q in\n%s", row, Reference())
		}
	}
}
