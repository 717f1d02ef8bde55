//go:build unix

package proc_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"ralph/internal/proc"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "play-ralph" {
		playRalph(os.Args[2], os.Args[3])
	}
	os.Exit(m.Run())
}

// playRalph supervises script while holding the file at path.
func playRalph(path, script string) {
	hold, err := proc.Hold(path)
	if err == nil {
		_, err = proc.Run(context.Background(), proc.Cmd{Args: proc.Shell(script), Stdout: os.Stdout, Hold: hold})
	}
	panic(err) // the test kills this process first
}

type runner func(context.Context, proc.Cmd) (int, error)

func bothWays(t *testing.T, test func(*testing.T, runner)) {
	t.Parallel()
	t.Run("supervised", func(t *testing.T) { test(t, proc.Run) })
	t.Run("direct", func(t *testing.T) { test(t, proc.RunDirect) })
}

// output runs c, which must succeed, and returns both its streams.
func output(t *testing.T, run runner, c proc.Cmd) string {
	t.Helper()
	var out bytes.Buffer
	c.Stdout, c.Stderr = &out, &out
	if code, err := run(t.Context(), c); code != 0 || err != nil {
		t.Fatalf("%q: code %d, error %v, output %q", c.Args, code, err, &out)
	}
	return out.String()
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestExitCodes(t *testing.T) {
	bothWays(t, func(t *testing.T, run runner) {
		for script, want := range map[string]int{"true": 0, "exit 7": 7, "kill -9 $$": 137, "kill 0": 143} {
			if code, err := run(t.Context(), proc.Cmd{Args: proc.Shell(script)}); code != want || err != nil {
				t.Errorf("%s: code %d, error %v; want code %d", script, code, err, want)
			}
		}
	})
}

func TestStreams(t *testing.T) {
	bothWays(t, func(t *testing.T, run runner) {
		input := strings.Repeat("0123456789", 100_000)
		var stdout, stderr bytes.Buffer
		_, err := run(t.Context(), proc.Cmd{
			Args: proc.Shell("cat; echo oops >&2"), Stdin: strings.NewReader(input), Stdout: &stdout, Stderr: &stderr,
		})
		if err != nil || stdout.String() != input || stderr.String() != "oops\n" {
			t.Errorf("error %v, %d of %d bytes, stderr %q", err, stdout.Len(), len(input), &stderr)
		}
		if got := output(t, run, proc.Cmd{Args: proc.Shell("echo 1; echo 2 >&2; echo 3")}); got != "1\n2\n3\n" {
			t.Errorf("one writer for both streams got %q", got)
		}
		endless, w := io.Pipe()
		defer w.Close()
		output(t, run, proc.Cmd{Args: []string{"true"}, Stdin: endless})
	})
}

func TestFailingWriterDoesNotBlockTheCommand(t *testing.T) {
	bothWays(t, func(t *testing.T, run runner) {
		full := writerFunc(func([]byte) (int, error) { return 0, syscall.ENOSPC })
		code, err := run(t.Context(), proc.Cmd{Args: proc.Shell("head -c 1000000 /dev/zero"), Stdout: full, Stderr: full})
		if code != 0 || !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("code %d, error %v", code, err)
		}
	})
}

func TestEnvironment(t *testing.T) {
	bothWays(t, func(t *testing.T, run runner) {
		dir := t.TempDir()
		got := strings.Fields(
			output(t, run, proc.Cmd{Args: []string{"env"}, Dir: dir, Env: []string{"A=1", "PWD=/", "A=\xff"}}),
		)
		slices.Sort(got)
		if want := []string{"A=\xff", "PWD=" + dir}; !slices.Equal(got, want) {
			t.Errorf("environment is %q, want %q", got, want)
		}
	})
}

func TestFindingTheProgram(t *testing.T) {
	// Not parallel: a fork elsewhere would keep these files busy.
	dir := t.TempDir()
	for name, mode := range map[string]fs.FileMode{"tool": 0o755, "plain": 0o644} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"), mode); err != nil {
			t.Fatal(err)
		}
	}
	for _, tt := range []struct {
		cmd  proc.Cmd
		want error
	}{
		{proc.Cmd{Args: []string{"./tool"}, Dir: dir}, nil},
		{proc.Cmd{Args: []string{"tool"}, Env: []string{"PATH=" + dir}}, nil},
		{proc.Cmd{Args: []string{"tool"}, Dir: dir, Env: []string{"PATH=."}}, proc.ErrNotFound},
		{proc.Cmd{Args: []string{"./missing"}, Dir: dir}, proc.ErrNotFound},
		{proc.Cmd{Args: []string{""}}, proc.ErrNotFound},
		{proc.Cmd{Args: []string{"./plain"}, Dir: dir}, fs.ErrPermission},
		{proc.Cmd{Args: []string{"true"}, Dir: filepath.Join(dir, "missing")}, fs.ErrNotExist},
	} {
		if _, err := proc.Run(t.Context(), tt.cmd); !errors.Is(err, tt.want) {
			t.Errorf("%+v: error %v, want %v", tt.cmd, err, tt.want)
		}
	}
}

func TestScriptSavedWithCRLF(t *testing.T) {
	script := filepath.Join(t.TempDir(), "agent")
	if err := os.WriteFile(script, []byte("#!/bin/sh\r\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := proc.Run(t.Context(), proc.Cmd{Args: []string{script}}); err == nil ||
		!strings.Contains(err.Error(), "CRLF") {
		t.Errorf("error %v does not name the cause", err)
	}
}

func TestCancelGivesTheCause(t *testing.T) {
	bothWays(t, func(t *testing.T, run runner) {
		cause := errors.New("time is up")
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		onOutput := writerFunc(func(p []byte) (int, error) { cancel(cause); return len(p), nil })
		_, err := run(ctx, proc.Cmd{Args: proc.Shell("trap '' TERM; echo ready; sleep 600"), Stdout: onOutput})
		if !errors.Is(err, cause) {
			t.Errorf("error %v, want %v", err, cause)
		}
	})
}

func TestDaemonOfDirectCommandHoldsNothingUp(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "state", "hold")
	hold, err := proc.Hold(path)
	if err != nil {
		t.Fatal(err)
	}
	out := output(t, proc.RunDirect, proc.Cmd{Args: proc.Shell("sleep 600 & echo $!"), Hold: hold})
	daemon, err := strconv.Atoi(strings.TrimSpace(out))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Kill(daemon, syscall.SIGKILL) })

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := proc.AwaitRelease(ended, path); !errors.Is(err, context.Canceled) {
		t.Errorf("while held: %v", err)
	}
	hold.Close()
	if err := proc.AwaitRelease(t.Context(), path); err != nil {
		t.Errorf("after closing: %v", err)
	}
}

func TestQuote(t *testing.T) {
	t.Parallel()
	if got, want := proc.Quote([]string{"A=b", "--x=1", "", "it's $HOME"}), `'A=b' --x=1 '' 'it'\''s $HOME'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	word := rapid.StringOf(rapid.RuneFrom([]rune("a '\"\\$`*?~#;&|<>(){}[]!=\n\té")))
	rapid.Check(t, func(rt *rapid.T) {
		args := rapid.SliceOfN(word, 1, 5).Draw(rt, "args")
		got := output(t, proc.RunDirect, proc.Cmd{Args: proc.Shell(`printf '%s\0' ` + proc.Quote(args))})
		if want := strings.Join(args, "\x00") + "\x00"; got != want {
			rt.Fatalf("the shell saw %q, want %q", got, want)
		}
	})
}

func BenchmarkRun(b *testing.B) {
	for name, run := range map[string]runner{"supervised": proc.Run, "direct": proc.RunDirect} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := run(b.Context(), proc.Cmd{Args: []string{"true"}, Stdout: io.Discard}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
