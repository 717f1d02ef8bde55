package proc_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"ralph/internal/proc"
)

// litter leaves four processes that hold its output: a plain one, one in its
// own session, a double-forked one with no environment that ignores SIGTERM,
// and a stopped one. It prints their pids, then its own and its supervisor's.
const litter = `
sleep 600 & echo $!
setsid sleep 600 & echo $!
(trap '' TERM; env -i setsid sleep 600 & echo $!)
sleep 600 & kill -STOP $!; echo $!
echo $$; echo $PPID
`

// readPids reads what litter prints.
func readPids(t *testing.T, r io.Reader) (family []int, supervisor int) {
	t.Helper()
	pids := make([]int, 6)
	lines := bufio.NewReader(r)
	for i := range pids {
		if _, err := fmt.Fscanln(lines, &pids[i]); err != nil {
			t.Fatal(err)
		}
	}
	return pids[:5], pids[5]
}

func running(pids []int) (count int) {
	for _, pid := range pids {
		stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		if err == nil && !strings.Contains(string(stat), ") Z ") {
			count++
		}
	}
	return count
}

// A step is litter running in the background, until its input gets a line.
type step struct {
	family     []int
	supervisor int
	input      io.Writer
	cancel     context.CancelFunc
	done       chan struct{}
	code       int
	err        error
}

func startStep(t *testing.T) *step {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	stdin, input := io.Pipe()
	out, stdout := io.Pipe()
	s := &step{input: input, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(s.done)
		defer stdout.Close()
		s.code, s.err = proc.Run(ctx, proc.Cmd{Args: proc.Shell(litter + "read line; exit 7"), Stdin: stdin, Stdout: stdout})
	}()
	t.Cleanup(func() { <-s.done; input.Close() })
	s.family, s.supervisor = readPids(t, out)
	return s
}

func TestNothingOutlivesItsStep(t *testing.T) {
	t.Parallel()
	other := startStep(t)
	for name, tt := range map[string]struct {
		end  func(*step)
		code int
		err  string
	}{
		"exit":                  {func(s *step) { fmt.Fprintln(s.input) }, 7, "<nil>"},
		"cancel":                {func(s *step) { s.cancel() }, -1, "context canceled"},
		"supervisor stopped":    {func(s *step) { _ = syscall.Kill(s.supervisor, syscall.SIGSTOP); s.cancel() }, -1, "context canceled"},
		"supervisor terminated": {func(s *step) { _ = syscall.Kill(s.supervisor, syscall.SIGTERM) }, 143, "<nil>"},
		"supervisor killed":     {func(s *step) { _ = syscall.Kill(s.supervisor, syscall.SIGKILL) }, -1, "supervisor died"},
	} {
		t.Run(name, func(t *testing.T) {
			s := startStep(t)
			tt.end(s)
			<-s.done
			if s.code != tt.code || !strings.Contains(fmt.Sprint(s.err), tt.err) {
				t.Errorf("code %d, error %v; want %d, %s", s.code, s.err, tt.code, tt.err)
			}
			if mine, others := running(s.family), running(other.family); mine != 0 || others != 5 {
				t.Errorf("%d of its processes survive, and %d of another step's 5", mine, others)
			}
		})
	}
}

func TestNothingOutlivesRalph(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "hold")
	ralph := exec.Command("/proc/self/exe", "play-ralph", path, litter+"wait")
	out, err := ralph.StdoutPipe()
	if err == nil {
		err = ralph.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	family, _ := readPids(t, out)
	killed := time.Now()
	_ = ralph.Process.Kill()
	_ = ralph.Wait()

	if err := proc.AwaitRelease(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	if n := running(family); n != 0 {
		t.Errorf("%d processes survive", n)
	}
	if info, err := os.Stat(path); err != nil || !info.ModTime().After(killed) {
		t.Errorf("the hold does not say when they ended: %v, %v", info, err)
	}
}

func TestTheNextRunEndsWhatOutlivedRalphAndItsSupervisor(t *testing.T) {
	t.Parallel()
	start := func(hold string) (ralph *exec.Cmd, family []int, supervisor int) {
		ralph = exec.Command("/proc/self/exe", "play-ralph", hold, litter+"wait")
		out, err := ralph.StdoutPipe()
		if err == nil {
			err = ralph.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			_, _ = ralph.Process.Kill(), ralph.Wait()
			_ = proc.AwaitRelease(context.WithoutCancel(t.Context()), hold)
		})
		family, supervisor = readPids(t, out)
		return ralph, family, supervisor
	}
	path := filepath.Join(t.TempDir(), "hold")
	_, others, _ := start(path + "-of-another-project")
	ralph, family, supervisor := start(path)
	// Stopped first, so that neither can act on the other's death.
	for _, sig := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		_, _ = syscall.Kill(supervisor, sig), ralph.Process.Signal(sig)
	}
	_ = ralph.Wait()
	if running(family) == 0 {
		t.Fatal("nothing was left to end")
	}
	if err := proc.AwaitRelease(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	if mine, others := running(family), running(others); mine != 0 || others != 5 {
		t.Errorf("%d of its processes survive, and %d of another run's 5", mine, others)
	}
}

// A filter or a hook that hangs is such a child of git's.
func TestCancelEndsTheChildrenOfADirectCommand(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var children []int
	onOutput := writerFunc(func(p []byte) (int, error) {
		for field := range strings.FieldsSeq(string(p)) {
			pid, _ := strconv.Atoi(field)
			children = append(children, pid)
		}
		if len(children) == 2 {
			cancel()
		}
		return len(p), nil
	})
	const child = `sh -c 'trap "" TERM; echo $$; exec sleep 600' & `
	_, err := proc.RunDirect(ctx, proc.Cmd{Args: proc.Shell(child + "setsid " + child + "wait"), Stdout: onOutput})
	if !errors.Is(err, context.Canceled) || running(children) != 0 {
		t.Errorf("error %v, and %d children survive", err, running(children))
	}
}

func TestCommandInheritsOnlyItsStreams(t *testing.T) {
	t.Parallel()
	hold, err := proc.Hold(filepath.Join(t.TempDir(), "hold"))
	if err != nil {
		t.Fatal(err)
	}
	defer hold.Close()
	script := "for fd in 3 4 5; do ! test -e /proc/$$/fd/$fd || exit; done"
	output(t, proc.Run, proc.Cmd{Args: proc.Shell(script), Hold: hold})
}

func TestSlowWriterLosesNothing(t *testing.T) {
	bothWays(t, func(t *testing.T, run runner) {
		var pid, total int
		untilExit := writerFunc(func(p []byte) (int, error) {
			if pid == 0 {
				pid, _ = strconv.Atoi(strings.Fields(string(p))[0])
			}
			for running([]int{pid}) > 0 {
				time.Sleep(time.Millisecond)
			}
			total += strings.Count(string(p), "\x00")
			return len(p), nil
		})
		_, err := run(t.Context(), proc.Cmd{Args: proc.Shell("echo $$; head -c 40000 /dev/zero"), Stdout: untilExit})
		if err != nil || total != 40000 {
			t.Errorf("error %v after %d bytes", err, total)
		}
	})
}

func TestSandbox(t *testing.T) {
	if err := proc.SandboxAvailable(); err != nil {
		t.Skip(err)
	}
	bothWays(t, func(t *testing.T, run runner) {
		root := t.TempDir()
		output(t, run, proc.Cmd{Dir: root, Args: proc.Shell("mkdir slot cache; echo mine | tee config >state")})
		var writable []string
		for _, name := range []string{"slot", "cache", "state", "missing"} {
			writable = append(writable, filepath.Join(root, name))
		}
		for script, allowed := range map[string]bool{
			"cat config >/dev/null; echo x >state":                    true,
			"mkdir slot/a && echo x >slot/a/f && ln slot/a/f cache/f": true,
			"mkdir slot/b && mv slot/b cache/ && rmdir cache/b":       true,
			"echo x >config":       false,
			"truncate -s 0 config": false,
			"rm config":            false,
			"touch new":            false,
			"ln -s ../config slot/symlink; echo x >slot/symlink": false,
			"ln config slot/hardlink && echo x >slot/hardlink":   false,
		} {
			code, err := run(t.Context(), proc.Cmd{Dir: root, Args: proc.Shell(script), Writable: writable})
			if err != nil || (code == 0) != allowed {
				t.Errorf("%s: code %d, error %v", script, code, err)
			}
		}
		code, err := run(t.Context(), proc.Cmd{Dir: root, Args: proc.Shell("touch slot/f"), Writable: []string{}})
		if code == 0 ||
			err != nil {
			t.Errorf("with nothing writable: code %d, error %v", code, err)
		}
		config, err := os.ReadFile(filepath.Join(root, "config"))
		if err = errors.Join(err, os.Remove(filepath.Join(root, "config"))); err != nil || string(config) != "mine\n" {
			t.Errorf("config holds %q, error %v", config, err)
		}
	})
}
