// Package git is the only code in Ralph that builds git's arguments. It needs
// git 2.38 or later, for merges that touch no file.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"ralph/internal/crashpoint"
	"ralph/internal/proc"
)

// Repo is one working tree of a repository.
type Repo struct {
	// Root is the working tree, GitDir its own git directory, and CommonDir the
	// one that it shares with the repository's other working trees.
	Root, GitDir, CommonDir string
	// Hooks is the absolute path of the folder that git takes hooks from.
	Hooks string
	// Hold is kept locked by every command; see proc.Cmd.
	Hold *os.File
	// Exclusive says that nobody else runs git here, so a lock file that
	// outlasts the usual wait was left by a killed command, and may go.
	Exclusive bool
	// Writable, unless nil, confines every command and the hooks that it runs;
	// see proc.Cmd. Env is added to their environment.
	Writable, Env []string
}

// ErrNoRepository reports a folder outside any working tree.
var ErrNoRepository = errors.New("this folder is not in a git repository; run 'git init' here, or start Ralph in your project")

var errNotInstalled = errors.New("git is not installed; Ralph needs version 2.38 or later")

// Open returns the working tree that dir is in.
func Open(ctx context.Context, dir string) (*Repo, error) {
	out, err := (&Repo{Root: dir}).exec(ctx, command{
		args:  []string{"rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "hooks"},
		hooks: true,
	})
	if errors.Is(err, proc.ErrNotFound) {
		return nil, errNotInstalled
	}
	if failed, ok := errors.AsType[*Error](err); ok && outsideWorkTree.MatchString(failed.Stderr) {
		return nil, ErrNoRepository
	}
	if err != nil {
		return nil, err
	}
	paths := strings.Split(filepath.FromSlash(strings.TrimSuffix(out, "\n")), "\n")
	if len(paths) != 4 {
		return nil, errors.New("this git is too old; Ralph needs version 2.38 or later")
	}
	return &Repo{Root: paths[0], GitDir: paths[1], CommonDir: paths[2], Hooks: paths[3]}, nil
}

var outsideWorkTree = regexp.MustCompile(`not a git repository|must be run in a work tree`)

// Stores returns the folders in which git and Git LFS keep commits and files.
func (r *Repo) Stores() []string {
	return []string{filepath.Join(r.CommonDir, "objects"), filepath.Join(r.CommonDir, "lfs")}
}

// Version returns git's own, such as "2.39.5".
func (r *Repo) Version(ctx context.Context) (string, error) {
	out, err := r.line(ctx, "version")
	return strings.TrimPrefix(out, "git version "), err
}

// Error is a git command that failed.
type Error struct {
	Command string
	Code    int
	Stderr  string
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: exit code %d", e.Command, e.Code)
	}
	if cannotWrite.MatchString(e.Stderr) {
		return fmt.Sprintf("git %s: %s (if the disk is full, make room and start Ralph again)", e.Command, e.Stderr)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Stderr)
}

// cannotWrite matches git's words for a failed write, which often omit the cause.
var cannotWrite = regexp.MustCompile(`(?i)(unable to|couldn't|could not|cannot|failed to) write|write error|no space left`)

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

var lockTaken = regexp.MustCompile(`Unable to create '(.+\.lock)': File exists`)

func (r *Repo) exec(ctx context.Context, c command) (string, error) {
	deadline, removed := time.Now().Add(lockPatience), map[string]bool{}
	for {
		out, err := r.once(ctx, c)
		failed, ok := errors.AsType[*Error](err)
		if !ok {
			return out, err
		}
		lock := lockTaken.FindStringSubmatch(failed.Stderr)
		switch {
		case lock == nil:
			return out, err
		case time.Now().Before(deadline):
			time.Sleep(25 * time.Millisecond)
		case r.Exclusive && !removed[lock[1]]:
			removed[lock[1]] = true
			_ = os.Remove(lock[1]) // if it stays, the next try reports it
		default:
			return out, fmt.Errorf("git %s: %s is in the way; if no git command is running, remove it", failed.Command, lock[1])
		}
	}
}

func (r *Repo) once(ctx context.Context, c command) (string, error) {
	defer crashpoint.Around("git", c.name())()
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
	args := []string{"git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.quotePath=false", "-c", "submodule.recurse=false"}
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

// fields splits the output of a command that was given -z.
func fields(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// terminated joins the input of a command that was given -z.
func terminated(items []string) string { return strings.Join(items, "\x00") + "\x00" }
