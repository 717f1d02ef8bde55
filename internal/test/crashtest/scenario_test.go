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

	"github.com/rogpeppe/go-internal/txtar"
)

// scenario is a run: the files of testdata/common.txtar and of its own archive,
// whose comment holds Ralph's arguments, in one kind of slot.
type scenario struct {
	archive, slots string
}

var slotFlags = map[string][]string{"in-place": nil, "worktree": {"--worktree"}, "parallel": {"--jobs", "2"}}

func (s scenario) String() string { return s.archive + "/" + s.slots }

func scenarios() (all []scenario) {
	archives, _ := filepath.Glob("testdata/runs/*.txtar")
	for _, archive := range archives {
		for _, slots := range []string{"in-place", "worktree", "parallel"} {
			all = append(all, scenario{strings.TrimSuffix(filepath.Base(archive), ".txtar"), slots})
		}
	}
	return all
}

// world is one repository and one home folder, in which a scenario is played.
type world struct {
	t         *testing.T
	dir, repo string
	args, env []string
	// output is what every start of Ralph has printed.
	output bytes.Buffer
}

func (s scenario) world(t *testing.T) *world {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	w := &world{t: t, dir: dir, repo: dir + "/repo", env: []string{
		"WORK=" + dir, "HOME=" + dir + "/home", "TMPDIR=" + dir + "/tmp", "PATH=" + dir + "/bin",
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
				w.args = slices.Concat(strings.Fields(command), slotFlags[s.slots])
			}
		}
	}
	// No other program of the machine is in reach, so no real agent is.
	self, err := os.Executable()
	must(t, errors.Join(err, os.Symlink(self, dir+"/bin/ralph")))
	for name := range strings.FieldsSeq("git sh cat cp mv rm mkdir sed grep") {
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
	ctx, cancel := context.WithTimeout(w.t.Context(), 3*time.Minute)
	defer cancel()
	cmd := w.command(ctx, "ralph", w.args...)
	cmd.Env = append(cmd.Env, "CRASH_AT="+strconv.Itoa(point))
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
	} else if err != nil {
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
