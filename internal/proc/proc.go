// Package proc is the only code in Ralph that starts processes.
//
// [Run] guarantees that nothing a command starts outlives it. On Linux and
// macOS it re-executes Ralph as a supervisor, which ends the command's
// descendants when the command exits, when it is cancelled and when Ralph dies.
// On Windows a Job Object does the same. [RunDirect] gives no such guarantee
// and costs nothing extra.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// ErrNotFound is wrapped by the error for a program that is not installed.
var ErrNotFound = errors.New("program not found")

// Cmd describes a command to run.
type Cmd struct {
	// Args is the program and its arguments. A bare name is looked up in the
	// command's PATH; a relative path starts at Dir.
	Args []string
	// Dir is the working folder; empty means Ralph's own.
	Dir string
	// Env is the environment; nil means Ralph's own. The last value of a name
	// counts, and PWD is set to Dir.
	Env []string
	// Stdin need never end: a read still under way when the command exits is
	// abandoned.
	Stdin io.Reader
	// Stdout and Stderr are not written to once the command has returned. If
	// they are the same writer, it gets both streams in order.
	Stdout, Stderr io.Writer
	// Hold, a file from [Hold], stays locked while the command runs, even if
	// Ralph is killed. A supervisor that outlives Ralph sets the file's
	// modification time to the moment its last descendant was gone.
	Hold *os.File
	// Writable, unless nil, lists the only files and folders that the command
	// may change, beside the usual devices. Missing paths are ignored. Where
	// this cannot be enforced the command does not run.
	Writable []string
}

// Run runs c in its own session and returns once c and everything it started
// have ended. A failing command gives its exit code (128 plus the number of a
// fatal signal) and no error. If ctx ends first, the error is its cause.
func Run(ctx context.Context, c Cmd) (code int, err error) {
	return run(ctx, c, runSupervised)
}

// RunDirect is [Run] without a supervisor, for short commands that Ralph
// trusts. The command may leave processes behind, and finishes its work if
// Ralph is killed. A terminal's Ctrl-C does not reach it. If ctx ends first,
// the command is ended along with its descendants.
func RunDirect(ctx context.Context, c Cmd) (code int, err error) {
	if c.Writable != nil {
		return Run(ctx, c) // only a supervisor can apply the sandbox
	}
	return run(ctx, c, runDirect)
}

// A launcher starts cmd, which was prepared from c, and waits for it.
type launcher func(ctx context.Context, cmd *exec.Cmd, c Cmd) (int, error)

func run(ctx context.Context, c Cmd, launch launcher) (int, error) {
	if ctx.Err() != nil {
		return -1, context.Cause(ctx)
	}
	cmd, err := c.prepare()
	if err != nil {
		return -1, err
	}
	var s streams
	code := -1
	if err = s.connect(cmd, c); err == nil {
		code, err = launch(ctx, cmd, c)
	}
	copyErr := s.finish()
	if errors.Is(err, errStopped) {
		return -1, context.Cause(ctx)
	}
	if err = errors.Join(err, copyErr); err != nil {
		return code, fmt.Errorf("run %s: %w", c.Args[0], err)
	}
	return code, nil
}

// errStopped is a launcher's answer for a command that it ended because the
// context did.
var errStopped = errors.New("stopped")

func (c Cmd) prepare() (*exec.Cmd, error) {
	if len(c.Args) == 0 {
		return nil, errors.New("run command: it is empty")
	}
	if c.Writable != nil {
		if err := SandboxAvailable(); err != nil {
			return nil, err
		}
	}
	cmd := &exec.Cmd{Args: c.Args, Env: c.Env}
	if cmd.Env == nil {
		cmd.Env = os.Environ()
	}
	var err error
	if c.Dir != "" {
		if cmd.Dir, err = filepath.Abs(c.Dir); err == nil {
			_, err = os.Stat(cmd.Dir)
		}
		if err != nil {
			return nil, fmt.Errorf("run %s: %w", c.Args[0], err)
		}
		cmd.Env = append(slices.Clip(cmd.Env), "PWD="+cmd.Dir)
	}
	cmd.Path, err = find(c.Args[0], cmd.Dir, searchPath(cmd.Env))
	return cmd, err
}

// searchPath returns the PATH of env, or Ralph's own if env has none.
func searchPath(env []string) string {
	for _, entry := range slices.Backward(env) {
		name, value, _ := strings.Cut(entry, "=")
		if name == "PATH" || runtime.GOOS == "windows" && strings.EqualFold(name, "PATH") {
			return value
		}
	}
	return os.Getenv("PATH")
}

// LookPath returns the absolute path of the program that name would run.
func LookPath(name string) (string, error) {
	return find(name, "", os.Getenv("PATH"))
}

func find(name, dir, search string) (string, error) {
	if strings.ContainsAny(name, "/"+string(filepath.Separator)) {
		return findFile(name, dir)
	}
	for _, folder := range filepath.SplitList(search) {
		// A relative entry would let a repository supply its own git.
		if !filepath.IsAbs(folder) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: %w on PATH", name, ErrNotFound)
}

func findFile(name, dir string) (string, error) {
	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = exec.LookPath(path)
	}
	switch {
	case err == nil:
		return path, nil
	case errors.Is(err, fs.ErrPermission):
		return "", fmt.Errorf("%s: %w; make it executable with chmod +x", name, fs.ErrPermission)
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%s: %w", name, ErrNotFound)
	}
	return "", err
}

// plain holds the characters that mean nothing to a shell.
const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"

// Quote returns args as a line that a POSIX shell splits back into them.
func Quote(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		assignment := i == 0 && strings.Contains(arg, "=")
		if assignment || arg == "" || strings.Trim(arg, plain) != "" {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		words[i] = arg
	}
	return strings.Join(words, " ")
}
