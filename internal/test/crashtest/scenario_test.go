//go:build unix

package crashtest

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ralph/internal/journal"

	"github.com/rogpeppe/go-internal/txtar"
)

// scenario is a run: the files of testdata/common.txtar and of its own archive,
// whose comment holds Ralph's arguments, in one mode.
type scenario struct {
	archive string
	mode    mode
}

// mode is a way of running a plan.
type mode struct {
	name  string
	flags []string
	// byHand takes the plan through 'ralph step --exec', call by call.
	byHand bool
}

var modes = []mode{
	{name: "default"},
	{name: "in-place", flags: []string{"--in-place"}},
	{name: "parallel", flags: []string{"--jobs", "3"}},
	{name: "no-commit", flags: []string{"--no-commit"}},
	{name: "manual", flags: []string{"--exec"}, byHand: true},
}

func (s scenario) String() string { return s.archive + "/" + s.mode.name }

func scenarios() (all []scenario) {
	archives, _ := filepath.Glob("testdata/runs/*.txtar")
	for _, archive := range archives {
		for _, m := range modes {
			all = append(all, scenario{strings.TrimSuffix(filepath.Base(archive), ".txtar"), m})
		}
	}
	return all
}

// world is one repository and one home folder, in which a scenario is played.
type world struct {
	t         *testing.T
	dir, repo string
	// program is the Ralph that is started.
	program   string
	args, env []string
	byHand    bool
	// output is what every start of Ralph has printed.
	output bytes.Buffer
}

func (s scenario) world(t *testing.T) *world {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	w := &world{t: t, dir: dir, repo: dir + "/repo", program: dir + "/bin/ralph", byHand: s.mode.byHand, env: []string{
		"WORK=" + dir, "HOME=" + dir + "/home", "TMPDIR=" + dir, "PATH=" + dir + "/bin",
		"XDG_CONFIG_HOME=" + dir + "/home/.config", "GIT_CONFIG_NOSYSTEM=1",
	}}
	for _, name := range []string{"testdata/common.txtar", "testdata/runs/" + s.archive + ".txtar"} {
		archive, err := txtar.ParseFile(name)
		must(t, err)
		for _, f := range archive.Files {
			path := filepath.Join(dir, f.Name)
			must(t, os.MkdirAll(filepath.Dir(path), 0o755))
			must(t, os.WriteFile(path, f.Data, 0o755))
		}
		for line := range strings.Lines(string(archive.Comment)) {
			if command, ok := strings.CutPrefix(line, "ralph "); ok {
				w.args = slices.Concat(strings.Fields(command), s.mode.flags)
			}
		}
	}
	if w.byHand {
		w.args[0] = "step"
	}
	// No other program of the machine is in reach, so no real agent is.
	self, err := os.Executable()
	must(t, errors.Join(err, os.Symlink(self, dir+"/bin/ralph")))
	for name := range strings.FieldsSeq("git sh cat cp mv rm mkdir sed grep sleep") {
		path, err := exec.LookPath(name)
		must(t, errors.Join(err, os.Symlink(path, dir+"/bin/"+name)))
	}
	w.run("sh", "../setup.sh")
	return w
}

func (w *world) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(w.dir, "bin", name), args...)
	cmd.Dir, cmd.Env = w.repo, slices.Clone(w.env)
	return cmd
}

// run returns the output of a program that must succeed.
func (w *world) run(name string, args ...string) string {
	out, err := w.command(w.t.Context(), name, args...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s %q: %v\n%s\n%s", name, args, err, out, &w.output)
	}
	return string(out)
}

// ralph runs Ralph until it reaches a crash point, if that is not 0, or is
// killed by meanwhile. Any other end than success fails the test.
func (w *world) ralph(point int, meanwhile func(ralph *os.Process, ended <-chan struct{})) (killed bool) {
	must(w.t, os.WriteFile(w.dir+"/points", nil, 0o644))
	const maxCalls = 50
	for range maxCalls {
		if killed = w.call(point, meanwhile); killed || !w.byHand || w.complete() {
			return killed
		}
	}
	w.t.Fatalf("the manual loop does not end\n%s", &w.output)
	return false
}

func (w *world) complete() bool {
	state, err := journal.Read(journal.In(w.repo + "/.git"))
	must(w.t, err)
	return state.LastRun().End.Reason == journal.ReasonComplete
}

// call starts Ralph once. A call of the manual loop may also end at a red check.
func (w *world) call(point int, meanwhile func(ralph *os.Process, ended <-chan struct{})) (killed bool) {
	ctx, cancel := context.WithTimeout(w.t.Context(), 3*time.Minute)
	defer cancel()
	cmd := w.command(ctx, "ralph", w.args...)
	cmd.Path, cmd.Env = w.program, append(cmd.Env, "CRASH_AT="+strconv.Itoa(point))
	cmd.Stdout, cmd.Stderr = &w.output, &w.output
	must(w.t, cmd.Start())
	ended := make(chan struct{})
	var err error
	go func() {
		defer close(ended)
		err = cmd.Wait()
	}()
	if meanwhile != nil {
		meanwhile(cmd.Process, ended)
	}
	<-ended
	if killed = cmd.ProcessState.ExitCode() == -1 && ctx.Err() == nil; killed {
		points := w.points()
		w.output.WriteString("=== killed; its last points: " + strings.Join(points[max(0, len(points)-3):], ", ") + "\n")
	} else if err != nil && (!w.byHand || cmd.ProcessState.ExitCode() != 1) {
		w.t.Fatalf("ralph: %v\n%s", err, &w.output)
	}
	return killed
}

// points returns the crash points that Ralph passed the last time it ran.
func (w *world) points() []string { return w.lines("points") }

func (w *world) lines(name string) []string {
	data, _ := os.ReadFile(filepath.Join(w.dir, name)) // Ralph may have died before it was made
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
