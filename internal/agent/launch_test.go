package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEffortReachesEachCLI(t *testing.T) {
	install(t, programs()...)
	for name, want := range map[string]string{
		"claude": "--effort\nmax", "codex": "-c\nmodel_reasoning_effort=xhigh", "agy": "--effort\nhigh",
		"goose": "GOOSE_THINKING_EFFORT=max",
	} {
		a := mustNew(t, name, Spec{Env: scriptEnv("record")})
		for _, effort := range []Effort{Max, ""} {
			dir := t.TempDir()
			run(t, a, Request{Dir: dir, Effort: effort})
			got := read(t, dir, "args") + read(t, dir, "env")
			if effort != "" && !strings.Contains(got, want) || effort == "" && strings.Contains(got, "effort") {
				t.Errorf("%s at %q got:\n%s", name, effort, got)
			}
		}
	}
	if mustNew(t, "gemini", Spec{}).TakesEffort() || !mustNew(t, "goose", Spec{}).TakesEffort() {
		t.Error("TakesEffort is wrong for gemini or goose")
	}
}

func TestPromptFile(t *testing.T) {
	dir := t.TempDir()
	a := mustNew(t, "mine", Spec{Command: []string{self(t), "-f", "{prompt_file}"}, Env: scriptEnv("keep -f", "record")})
	run(t, a, Request{Dir: dir, Prompt: "Use {model}.", Model: "{prompt_file}"})
	if got, stdin := read(t, dir, "kept"), read(t, dir, "stdin"); got != "Use {model}.\n" || stdin != "" {
		t.Errorf("the file held %q, and stdin %q", got, stdin)
	}
	path := strings.Split(read(t, dir, "args"), "\n")[2]
	if _, err := os.Stat(path); err == nil || strings.HasPrefix(path, dir) {
		t.Errorf("%s is among the work, or outlasts the run", path)
	}
}

func TestMCPConfig(t *testing.T) {
	install(t, "claude")
	a := mustNew(t, "claude", Spec{Env: scriptEnv("keep --mcp-config", "record", "out "+claimResult)})
	start := func(settings string) (Result, string) {
		root, dir := t.TempDir(), t.TempDir()
		if settings != "" {
			write(t, filepath.Join(root, "qa.json"), settings)
		}
		got, _ := run(t, a, Request{Root: root, Dir: dir, MCPConfig: "qa.json"})
		return got, dir
	}
	_, dir := start("\uFEFF{\r\n// mine\r\n\"model\": \"x\", \"mcpServers\": {\"web\": {\"command\": \"web\"}},}")
	if got := read(t, dir, "kept"); got != `{"mcpServers":{"web":{"command":"web"}}}` {
		t.Errorf("it was given %s", got)
	}
	for _, settings := range []string{"", `{"model": "x"}`} {
		if _, dir := start(settings); strings.Contains(read(t, dir, "args"), "--mcp-config") {
			t.Errorf("%q was passed on", settings)
		}
	}
	if got, _ := start("{"); got.Outcome != NeedsUser || !strings.Contains(got.Detail, "qa.json") {
		t.Errorf("a broken file gave %+v", got)
	}
}

func TestPrices(t *testing.T) {
	const turn = `out {"type":"turn.completed","usage":{"input_tokens":3000000,"cached_input_tokens":1000000,"output_tokens":500000}}`
	prices := map[string]Price{"big": {Input: 2, Output: 10, CacheRead: new(0.5)}, "small": {Input: 1, Output: 2}}
	a := mustNew(t, "fake", Spec{Command: []string{self(t)}, Format: "codex", Env: scriptEnv(turn), Prices: prices})
	for model, want := range map[string]float64{"big": 9.5, "small": 4} {
		if got, _ := run(t, a, Request{Model: model}); !a.ReportsCost(model) || *got.Usage.CostUSD != want {
			t.Errorf("%s cost %v, want %v", model, *got.Usage.CostUSD, want)
		}
	}
	if got, _ := run(t, a, Request{}); a.ReportsCost("") || got.Usage.CostUSD != nil {
		t.Errorf("a model without a price gave %+v", got)
	}
	if mustNew(t, "kimi", Spec{Prices: prices}).ReportsCost("big") {
		t.Error("an agent without tokens reports a cost")
	}
}

func TestOwnCommandsKeepTheStateOfTheirCLI(t *testing.T) {
	home := t.TempDir()
	write(t, filepath.Join(home, ".codex", "auth.json"), "{}")
	write(t, filepath.Join(home, ".ssh", "config"), "")
	for command, want := range map[string]string{"/opt/bin/qwen --acp": ".qwen", "./my-agent": ".codex", "ssh there": ".codex"} {
		got := mustNew(t, "mine", Spec{Command: strings.Fields(command)}).StateDirs([]string{"HOME=" + home})
		if !slices.Equal(got, []string{filepath.Join(home, want)}) {
			t.Errorf("%s: %q", command, got)
		}
	}
}

func TestNoAgentGetsTheWholeHome(t *testing.T) {
	home := t.TempDir()
	for _, name := range Names() {
		dirs := mustNew(t, name, Spec{}).StateDirs([]string{"HOME=" + home})
		shared := func(dir string) bool {
			return slices.Contains(
				[]string{"", "/.config", "/.cache", "/.local"}, filepath.ToSlash(strings.TrimPrefix(dir, home)),
			)
		}
		if len(dirs) == 0 || slices.ContainsFunc(dirs, shared) {
			t.Errorf("%s: %q", name, dirs)
		}
	}
}

func TestACommandUnderAReplaceableNameIsTheUsersOwn(t *testing.T) {
	if a := mustNew(t, "goose", Spec{Command: []string{"goose", "run"}}); !a.Plain() || !a.Own() {
		t.Error("it is read as the built-in is")
	}
}

func TestAiderLeavesNoFilesInTheWork(t *testing.T) {
	install(t, "aider")
	dir := t.TempDir()
	got, _ := run(t, mustNew(t, "aider", Spec{Env: scriptEnv(
		"mkdir .aider.tags.cache.v4",
		"after --chat-history-file history",
		"out Tokens: 1 sent, 1 received.",
	)}), Request{Dir: dir})
	if left, _ := os.ReadDir(dir); len(left) > 0 || got.Outcome != Finished {
		t.Errorf("got %+v and left %v", got, left)
	}
}
