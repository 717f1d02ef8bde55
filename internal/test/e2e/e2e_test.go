package e2e

import (
	"errors"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"ralph/internal/cli"
	"ralph/internal/proc"
	"ralph/internal/test/scripttest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ralph": func() { os.Exit(cli.Main()) }})
}

// TestAgents runs each CLI through the scripts that apply to it.
func TestAgents(t *testing.T) {
	install := os.Getenv("RALPH_TEST_AGENTS")
	if install == "" {
		t.Skip("needs real agent CLIs in RALPH_TEST_AGENTS; run `bash .ci/agents`")
	}
	scripttest.RequireOffline(t)
	for _, c := range realCLIs {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			bin := linkPrograms(t, install, c.name)
			params := testscript.Params{
				Setup:               func(env *testscript.Env) error { return c.setUp(env, bin) },
				Condition:           c.condition,
				Cmds:                commands,
				RequireExplicitExec: true,
				RequireUniqueNames:  true,
			}
			for _, dir := range append([]string{"every"}, c.scripts...) {
				scripts, _ := filepath.Glob(filepath.Join("testdata", dir, "*.txtar"))
				params.Files = append(params.Files, scripts...)
			}
			testscript.Run(t, params)
		})
	}
}

// tools are the only programs of the machine that a script can start by name.
const tools = `git sh bash env cat cp mv rm mkdir ln ls touch chmod echo printf test true false sleep
	sed grep awk head tail tr wc sort cut seq date dirname basename find xargs uname id readlink mktemp ps pgrep kill setsid`

// linkPrograms returns a folder that holds the tools, Ralph, and the agent and
// Node of the scratch install.
func linkPrograms(t *testing.T, install, agent string) string {
	bin := t.TempDir()
	link := func(path string) {
		if err := os.Symlink(path, filepath.Join(bin, filepath.Base(path))); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{agent, "node"} {
		path, err := exec.LookPath(filepath.Join(install, "bin", name))
		if err != nil {
			t.Fatalf("%v; run `bash .ci/agents %s`", err, agent)
		}
		link(path)
	}
	for name := range strings.FieldsSeq(tools + " ralph") {
		if path, err := exec.LookPath(name); err == nil {
			link(path)
		}
	}
	return bin
}

// setUp starts a script's mock, and gives it a HOME in which the CLI uses it.
// Testscript passes on none of the test's own environment.
func (c realCLI) setUp(env *testscript.Env, bin string) error {
	model := newModel(env)
	server := httptest.NewServer(model)
	env.Defer(server.Close)
	env.Values[modelKey{}] = model

	home := filepath.Join(env.WorkDir, "home")
	env.Vars = append(env.Vars, "AGENT="+c.name, "MODEL="+c.model, "MOCK="+server.URL,
		"HOME="+home, "PATH="+bin, "SHELL="+filepath.Join(bin, "bash"), "TZ=UTC",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+env.WorkDir)
	for _, pair := range c.env {
		env.Vars = append(env.Vars, os.Expand(pair, env.Getenv))
	}
	err := writeFile(filepath.Join(home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n")
	// A script that wants a review asks for it, and has the replies for it.
	err = errors.Join(err, writeFile(filepath.Join(home, ".config/ralph/config.toml"), "review = false\n"))
	for name, content := range c.files {
		err = errors.Join(err, writeFile(filepath.Join(home, name), os.Expand(content, env.Getenv)))
	}
	return err
}

// condition adds to testscript's conditions the agents' names, root and sandbox.
func (c realCLI) condition(name string) (bool, error) {
	switch {
	case name == "root":
		return os.Geteuid() == 0, nil
	case name == "sandbox":
		return proc.SandboxAvailable() == nil, nil
	case slices.ContainsFunc(realCLIs, func(other realCLI) bool { return other.name == name }):
		return name == c.name, nil
	}
	return false, errors.New("unknown condition")
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}
