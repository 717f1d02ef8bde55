package results_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"ralph/internal/check"
	"ralph/internal/check/results"
	"ralph/internal/proc"
)

// TestRunners runs real test runners. Each archive in testdata/runners is a
// project, and its comment lists cases, with an empty line between two:
//
//	$ COMMAND
//	only SUITE: NAME   narrows the run
//	shows TEXT         is in the output, and `hides TEXT` is not
//	pass SUITE: NAME   every result, with `fail` and `skip`
//
// The command also runs with nothing collecting, and has to end the same way.
func TestRunners(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for a POSIX shell")
	}
	archives, _ := filepath.Glob("testdata/runners/*.txtar")
	for _, name := range archives {
		runner := strings.TrimSuffix(filepath.Base(name), ".txtar")
		t.Run(runner, func(t *testing.T) {
			if runner != "go" && os.Getenv("RALPH_TEST_TOOLS") != "1" {
				t.Skip("set RALPH_TEST_TOOLS=1, with the runner on PATH; `bash .ci/run runners` does both")
			}
			t.Parallel()
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			base := project(t, archive)
			for script := range strings.SplitSeq(strings.TrimSpace(string(archive.Comment)), "\n\n") {
				runCase(t, base, strings.Split(script, "\n"))
			}
		})
	}
}

// project writes an archive's files, and returns how to run a command there.
func project(t *testing.T, archive *txtar.Archive) proc.Cmd {
	t.Helper()
	dir, home := t.TempDir(), t.TempDir()
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	// With the same settings, go finds the standard library already compiled.
	settings, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOFLAGS", "CGO_ENABLED").Output()
	if err != nil {
		t.Fatal(err)
	}
	values := strings.Split(string(settings), "\n")
	user, _ := os.UserHomeDir()
	return proc.Cmd{Dir: dir, Env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "npm_config_update_notifier=false",
		"GOCACHE=" + values[0], "GOFLAGS=" + values[1], "CGO_ENABLED=" + values[2], "GOPROXY=off",
		"RUSTUP_HOME=" + filepath.Join(user, ".rustup"),
	}}
}

func runCase(t *testing.T, base proc.Cmd, lines []string) {
	t.Helper()
	c := check.Check{Run: strings.TrimPrefix(lines[0], "$ ")}
	var only []results.Test
	var want []string
	shown := map[string]bool{}
	for _, line := range lines[1:] {
		switch word, rest, _ := strings.Cut(line, " "); word {
		case "only":
			suite, name, _ := strings.Cut(rest, ": ")
			only = append(only, results.Test{Suite: suite, Name: name})
		case "shows", "hides":
			shown[rest] = word == "shows"
		default:
			want = append(want, line)
		}
	}
	got, err := c.Observe(t.Context(), base, 0, filepath.Join(t.TempDir(), "it's scratch"), only)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, listing(got.Tests)); diff != "" {
		t.Errorf("%s: results (-want +got):\n%s\n%s\n%s", c.Run, diff, got.Tests.Problem, got.Output)
	}
	for text, want := range shown {
		if strings.Contains(got.Output, text) != want {
			t.Errorf("%s: the output has %q: want %v\n%s", c.Run, text, want, got.Output)
		}
	}
	if only != nil {
		return
	}
	if plain, err := c.Exec(t.Context(), base, 0); err != nil || plain.ExitCode != got.ExitCode {
		t.Errorf("%s: exits %d, but %d by itself: %v\n%s", c.Run, got.ExitCode, plain.ExitCode, err, got.Output)
	}
}

func listing(set *results.Set) []string {
	words := map[results.Status]string{results.Passed: "pass", results.Failed: "fail", results.Skipped: "skip"}
	var lines []string
	for test, status := range set.All() {
		lines = append(lines, fmt.Sprint(words[status], " ", test))
	}
	return lines
}
