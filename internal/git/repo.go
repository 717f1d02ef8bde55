// Package git is the only code in Ralph that builds git's arguments. It needs
// git 2.38 or later, for merges that touch no file.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/lazy"
	"ralph/internal/proc"
)

// Repo is one working tree of a repository.
type Repo struct {
	// Root is the working tree, GitDir its own git directory, and CommonDir the
	// one that it shares with the repository's other working trees.
	Root, GitDir, CommonDir string
	// Hooks is the absolute path of the folder that git takes hooks from.
	Hooks string
	// Index is set in a View.
	Index string
	// Hold is kept locked by every command; see proc.Cmd.
	Hold     *os.File
	Patience Patience
	// Exclusive says that nobody else runs git here, so a lock file that
	// outlasts the usual wait was left by a killed command, and may go.
	Exclusive bool
	// Writable, unless nil, confines every command and the hooks that it runs;
	// see proc.Cmd. Env is added to their environment.
	Writable, Env []string
}

// ErrNoRepository reports a folder outside any working tree.
var ErrNoRepository = errors.New(
	"this folder is not in a git repository; run 'git init' here, or start Ralph in your project",
)

var (
	errNotInstalled = errors.New("git is not installed; Ralph needs version 2.38 or later")
	errTooOld       = errors.New("this git is too old; Ralph needs version 2.38 or later")
)

// Open returns the working tree that dir is in.
func Open(ctx context.Context, dir string) (*Repo, error) {
	out, err := (&Repo{Root: dir}).exec(ctx, command{
		args: []string{
			"rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "hooks",
		},
		hooks: true,
	})
	if errors.Is(err, proc.ErrNotFound) {
		return nil, errNotInstalled
	}
	if failed, ok := errors.AsType[*Error](err); ok && outsideWorkTree().MatchString(failed.Stderr) {
		return nil, ErrNoRepository
	}
	if err != nil {
		return nil, err
	}
	paths := strings.Split(filepath.FromSlash(strings.TrimSuffix(out, "\n")), "\n")
	if len(paths) != 4 {
		return nil, errTooOld
	}
	return &Repo{Root: paths[0], GitDir: paths[1], CommonDir: paths[2], Hooks: paths[3]}, nil
}

var outsideWorkTree = lazy.Compile(`not a git repository|must be run in a work tree`)

// At returns another working tree, whose commands run as r's do. It is fit for
// commands only: its git directories are not known.
func (r *Repo) At(root string) *Repo {
	return &Repo{Root: root, Hold: r.Hold, Patience: r.Patience, Writable: r.Writable, Env: r.Env}
}

// Version returns git's own, such as "2.39.5".
func (r *Repo) Version(ctx context.Context) (string, error) {
	out, err := r.line(ctx, "version")
	return strings.TrimPrefix(out, "git version "), err
}

// NewEnough returns an error for a git that cannot merge without a working tree.
func (r *Repo) NewEnough(ctx context.Context) error {
	version, err := r.Version(ctx)
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil {
		return fmt.Errorf("read git's version %q: %w", version, err)
	}
	if major < 2 || major == 2 && minor < 38 {
		return fmt.Errorf("%w, and this is %s", errTooOld, version)
	}
	return nil
}
