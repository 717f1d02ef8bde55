package agent

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// scriptVariable makes the test binary play an agent.
const scriptVariable = "FAKE_AGENT_SCRIPT"

func TestMain(m *testing.M) {
	if script := os.Getenv(scriptVariable); script != "" {
		play(script)
		return
	}
	// No test may find an agent, a key or a setting of this machine's.
	empty, err := os.MkdirTemp("", "agent-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(empty)
	system := os.Getenv("SYSTEMROOT")
	os.Clearenv()
	for name, value := range map[string]string{"HOME": empty, "PATH": empty, "TMPDIR": empty, "TMP": empty, "SYSTEMROOT": system} {
		os.Setenv(name, value)
	}
	m.Run()
}

// play runs a script of one command a line.
func play(script string) {
	for line := range strings.Lines(script) {
		command, arg, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		switch command {
		case "out":
			fmt.Println(arg)
		case "err":
			fmt.Fprintln(os.Stderr, arg)
		case "cat":
			data, _ := os.ReadFile(arg)
			os.Stdout.Write(data)
		case "caterr":
			data, _ := os.ReadFile(arg)
			os.Stderr.Write(data)
		case "echo":
			_, _ = io.Copy(os.Stdout, os.Stdin)
		case "echoerr":
			_, _ = io.Copy(os.Stderr, os.Stdin)
		case "record": // arguments, environment and stdin, to files in the working directory
			stdin, _ := io.ReadAll(os.Stdin)
			_ = os.WriteFile("stdin", stdin, 0o600)
			_ = os.WriteFile("args", []byte(strings.Join(os.Args, "\n")), 0o600)
			_ = os.WriteFile("env", []byte("\n"+strings.Join(os.Environ(), "\n")+"\n"), 0o600)
		case "repeat": // COUNT "QUOTED TEXT"
			count, quoted, _ := strings.Cut(arg, " ")
			text, _ := strconv.Unquote(quoted)
			out := bufio.NewWriterSize(os.Stdout, 1<<16)
			for range number(count) {
				_, _ = out.WriteString(text)
			}
			out.Flush()
		case "after": // FLAG TEXT: writes the file named after that flag
			flag, text, _ := strings.Cut(arg, " ")
			for i, a := range os.Args {
				if a == flag {
					_ = os.WriteFile(os.Args[i+1], []byte(text), 0o600)
				}
			}
		case "keep": // FLAG: copies the file named after that flag to "kept"
			if i := slices.Index(os.Args, arg); i > 0 {
				data, _ := os.ReadFile(os.Args[i+1])
				_ = os.WriteFile("kept", data, 0o600)
			}
		case "mkdir":
			_ = os.Mkdir(arg, 0o700)
		case "when": // ARGUMENT COMMAND
			if want, rest, _ := strings.Cut(arg, " "); len(os.Args) > 1 && os.Args[1] == want {
				play(rest)
			}
		case "acp":
			playACP(arg)
		case "spawn":
			path, _ := os.Executable()
			attr := os.ProcAttr{Env: []string{scriptVariable + "=hang"}, Files: []*os.File{nil, os.Stdout, os.Stderr}}
			if _, err := os.StartProcess(path, []string{path}, &attr); err != nil {
				panic(err)
			}
		case "hang":
			time.Sleep(time.Hour)
		case "exit":
			os.Exit(number(arg))
		default:
			panic("unknown command " + command)
		}
	}
}

func self(t testing.TB) string {
	t.Helper()
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func mustNew(t testing.TB, name string, spec Spec) *Agent {
	t.Helper()
	a, err := New(name, spec)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func scriptEnv(script ...string) map[string]string {
	return map[string]string{scriptVariable: strings.Join(script, "\n")}
}

// scripted returns an agent that plays script.
func scripted(t testing.TB, format string, script ...string) *Agent {
	t.Helper()
	return mustNew(t, "fake", Spec{Command: []string{self(t)}, Format: format, Env: scriptEnv(script...)})
}

// programs returns the names of the built-in agents' programs.
func programs() (names []string) {
	for _, p := range builtins() {
		names = append(names, p.command[0])
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// install puts the test binary on PATH under each name.
func install(t *testing.T, names ...string) {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		if err := os.Symlink(self(t), filepath.Join(dir, name)); err != nil {
			t.Skipf("cannot link to the test binary: %v", err)
		}
	}
	t.Setenv("PATH", dir)
}

func run(t testing.TB, a *Agent, req Request) (Result, []Event) {
	t.Helper()
	req.Dir = cmp.Or(req.Dir, t.TempDir())
	req.Prompt = cmp.Or(req.Prompt, "Do the task.")
	req.Timeout = cmp.Or(req.Timeout, time.Minute)
	var events []Event
	result, err := a.Run(t.Context(), req, func(e Event) { events = append(events, e) })
	if err != nil {
		t.Fatal(err)
	}
	return result, events
}

func read(t testing.TB, dir, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
