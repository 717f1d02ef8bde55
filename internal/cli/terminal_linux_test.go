package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

// TestTerminal runs scripts that have a pseudo-terminal of 80x24, through
// these commands:
//
//	terminal COMMAND  starts a shell command on it
//	shows TEXT        waits until the text is drawn, whatever its spacing
//	press KEYS        types, with Go's escapes
//	ends CODE         waits for the exit code, requires the terminal to be as it
//	                  was, and prints what is left on it; $WORK/typescript has every byte
func TestTerminal(t *testing.T) {
	params := scriptParams(t)
	params.Dir = "testdata/terminal"
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Values[terminalKey{}] = &terminal{}
		env.Setenv("TERM", "xterm-256color")
		return setUp(env)
	}
	params.Cmds = map[string]func(*testscript.TestScript, bool, []string){
		"stories": cmdStories, "repo": cmdRepo, "await": cmdAwait,
	}
	for name, do := range map[string]func(*terminal, *testscript.TestScript, string){
		"terminal": (*terminal).start, "shows": (*terminal).shows, "press": (*terminal).press, "ends": (*terminal).ends,
	} {
		params.Cmds[name] = func(ts *testscript.TestScript, _ bool, args []string) {
			do(ts.Value(terminalKey{}).(*terminal), ts, strings.Join(args, " "))
		}
	}
	testscript.Run(t, params)
}

type terminalKey struct{}

// terminal is a pseudo-terminal that, like some real ones, answers no query.
type terminal struct {
	master  *os.File
	cmd     *exec.Cmd
	modes   unix.Termios
	drained chan struct{}

	mu  sync.Mutex
	out bytes.Buffer
}

func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.out.Write(p)
}

func (t *terminal) output() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.out.String()
}

func (t *terminal) open(ts *testscript.TestScript) (slave *os.File) {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	ts.Check(err)
	ts.Defer(func() { master.Close() })
	t.master = master
	ts.Check(unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)
	ts.Check(err)
	slave, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	ts.Check(err)
	t.resize(ts, 80)
	t.modes = t.currentModes(ts)
	return slave
}

func (t *terminal) resize(ts *testscript.TestScript, width uint16) {
	ts.Check(unix.IoctlSetWinsize(int(t.master.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: width, Row: 24}))
}

func (t *terminal) currentModes(ts *testscript.TestScript) unix.Termios {
	modes, err := unix.IoctlGetTermios(int(t.master.Fd()), unix.TCGETS)
	ts.Check(err)
	return *modes
}

func (t *terminal) start(ts *testscript.TestScript, command string) {
	slave := t.open(ts)
	defer slave.Close()
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = ts.MkAbs("."), slave, slave, slave
	for name := range strings.FieldsSeq("WORK HOME PATH TMPDIR TERM NO_COLOR XDG_CONFIG_HOME XDG_CACHE_HOME GIT_CONFIG_NOSYSTEM GOCOVERDIR") {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	ts.Check(cmd.Start())
	ts.Defer(func() { _ = cmd.Process.Kill() }) // for a script that fails midway
	t.cmd, t.drained = cmd, make(chan struct{})
	t.out.Reset()
	go func() {
		defer close(t.drained)
		_, _ = io.Copy(t, t.master) // ends in an error once the other side is closed
	}()
}

func (t *terminal) shows(ts *testscript.TestScript, text string) {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	from, polls := len(t.output()), 0
	defer func() {
		ts.Logf("drawn last: %.4000s", ansi.Strip(t.output()[max(from, len(t.output())-8000):]))
	}()
	eventually(ts, func() bool {
		// A screen is drawn by its changes alone, unless it is resized.
		if polls++; polls%10 == 1 {
			t.resize(ts, uint16(80+polls/10%2))
		}
		return strings.Contains(squeeze(ansi.Strip(t.output()[from:])), squeeze(text))
	})
}

func (t *terminal) press(ts *testscript.TestScript, keys string) {
	typed, err := strconv.Unquote(`"` + keys + `"`)
	ts.Check(err)
	_, err = t.master.WriteString(typed)
	ts.Check(err)
}

func (t *terminal) ends(ts *testscript.TestScript, code string) {
	eventually(ts, func() bool {
		select {
		case <-t.drained:
			return true
		default:
			return false
		}
	})
	_ = t.cmd.Wait() // the code is judged below
	all := t.output()
	ts.Check(os.WriteFile(ts.Getenv("WORK")+"/typescript", []byte(all), 0o644))
	before, during, entered := strings.Cut(all, ansi.SetModeAltScreenSaveCursor)
	_, after, left := strings.Cut(during, ansi.ResetModeAltScreenSaveCursor)
	fmt.Fprint(ts.Stdout(), strings.ReplaceAll(ansi.Strip(before+after), "\r", ""))
	if entered != left || strings.LastIndex(all, ansi.HideCursor) > strings.LastIndex(all, ansi.ShowCursor) ||
		t.currentModes(ts) != t.modes {
		ts.Fatalf("the terminal was not restored")
	}
	if got := strconv.Itoa(t.cmd.ProcessState.ExitCode()); got != code {
		ts.Fatalf("exit code %s, want %s", got, code)
	}
}
