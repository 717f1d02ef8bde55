package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"ralph/internal/file/excerpt"
	"ralph/internal/lazy"
	"ralph/internal/proc"
	"ralph/internal/proc/crashpoint"
)

// Error is a git command that failed.
type Error struct {
	Command string
	Code    int
	Stderr  string
}

// killed plus the number of a signal is the Code of a command that it has ended.
const killed = 128

func (e *Error) Error() string {
	if e.Stderr == "" && e.Code > killed {
		return fmt.Sprintf("git %s: ended by a signal (%v)", e.Command, syscall.Signal(e.Code-killed))
	}
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: exit code %d", e.Command, e.Code)
	}
	if cannotWrite().MatchString(e.Stderr) {
		return fmt.Sprintf("git %s: %s (if the disk is full, make room and start Ralph again)", e.Command, e.Stderr)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Stderr)
}

// cannotWrite matches git's words for a failed write, which often omit the cause.
var cannotWrite = lazy.Compile(`(?i)(unable to|couldn't|could not|cannot|failed to) write|write error|no space left`)

// saidNo reports whether err is exit code 1, git's way of answering "no".
func saidNo(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && failed.Code == 1
}

type command struct {
	args  []string
	stdin string
	env   []string
	// hooks leaves the user's hooks on. They are off for Ralph's own plumbing.
	hooks bool
}

// name returns the subcommand, for messages.
func (c command) name() string {
	args := c.args
	for args[0] == "-c" {
		args = args[2:]
	}
	return args[0]
}

// run runs git and returns its output.
func (r *Repo) run(ctx context.Context, args ...string) (string, error) {
	return r.exec(ctx, command{args: args})
}

// line is run for an output of one line.
func (r *Repo) line(ctx context.Context, args ...string) (string, error) {
	out, err := r.run(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// do is run for a command whose output does not matter.
func (r *Repo) do(ctx context.Context, args ...string) error {
	_, err := r.run(ctx, args...)
	return err
}

// lockPatience is how long a command waits for another's lock. Editors run
// git status all the time.
const lockPatience = 2 * time.Second

// LockError reports a lock file that outlasted that wait.
type LockError struct{ Command, Path string }

func (e *LockError) Error() string {
	return fmt.Sprintf("git %s: %s is in the way; if no git command is running, remove it", e.Command, e.Path)
}

var lockTaken = lazy.Compile(`Unable to create '(.+\.lock)': File exists`)

func (r *Repo) exec(ctx context.Context, c command) (string, error) {
	deadline, removed := time.Now().Add(lockPatience), map[string]bool{}
	for {
		out, err := r.once(ctx, c)
		failed, ok := errors.AsType[*Error](err)
		if !ok {
			return out, err
		}
		lock := lockTaken().FindStringSubmatch(failed.Stderr)
		switch {
		case lock == nil:
			return out, err
		case time.Now().Before(deadline):
			time.Sleep(25 * time.Millisecond)
		case (r.Exclusive || lock[1] == r.Index+".lock") && !removed[lock[1]]:
			removed[lock[1]] = true
			_ = os.Remove(lock[1]) // if it stays, the next try reports it
		default:
			return out, &LockError{Command: failed.Command, Path: lock[1]}
		}
	}
}

func (r *Repo) once(ctx context.Context, c command) (string, error) {
	defer crashpoint.Around("git", c.name())()
	ctx, cancel := r.Patience.bound(ctx, c.name())
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := r.cmd(c)
	cmd.Env = append(cmd.Env, "LC_ALL=C") // some of git's messages are read
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	code, err := proc.RunDirect(ctx, cmd)
	if err == nil && code != 0 {
		err = &Error{Command: c.name(), Code: code, Stderr: strings.TrimSpace(stderr.String())}
	}
	return stdout.String(), err
}

func (r *Repo) cmd(c command) proc.Cmd {
	args := []string{
		"git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "submodule.recurse=false",
		"-c", "core.quotePath=false", "-c", "i18n.logOutputEncoding=UTF-8", "-c", "i18n.commitEncoding=UTF-8",
	}
	if r.Index != "" {
		args = append(args, wholeIndex...)
	}
	if !c.hooks {
		args = append(args, "-c", "core.hooksPath="+os.DevNull)
	}
	cmd := proc.Cmd{
		Args: append(args, c.args...),
		Dir:  r.Root,
		Env:  slices.Concat(Environ(), []string{"GIT_REFLOG_ACTION=" + ownAction, "GIT_TERMINAL_PROMPT=0"}, r.Env, c.env),
		Hold: r.Hold, Writable: r.Writable,
	}
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	return cmd
}

// Environ returns Ralph's environment without the variables that would point
// git at another working tree than the one it is run in.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}, name)
	})
}

// literalPaths keeps git from reading a path among its arguments as a pattern.
var literalPaths = []string{"GIT_LITERAL_PATHSPECS=1"}

// fields splits the output of a command that was given -z.
func fields(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// terminated joins the input of a command that was given -z.
func terminated(items []string) string { return strings.Join(items, "\x00") + "\x00" }

// maxOutput bounds what is kept of the output of the user's programs.
const maxOutput = 256 << 10

// supervised runs a command that starts programs of the user's, so that none
// of them outlives it.
func (r *Repo) supervised(ctx context.Context, c command) error {
	defer crashpoint.Around("git", c.name())()
	ctx, cancel := r.Patience.bound(ctx, c.name())
	defer cancel()
	output := excerpt.Tail{Limit: maxOutput}
	cmd := r.cmd(c)
	cmd.Stdout, cmd.Stderr = &output, &output
	code, err := proc.Run(ctx, cmd)
	if err == nil && code != 0 {
		return &Error{Command: c.name(), Code: code, Stderr: strings.TrimSpace(output.String())}
	}
	return err
}
