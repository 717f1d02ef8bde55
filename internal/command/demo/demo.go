// Package demo holds a project small enough to finish in seconds: three tasks on a
// calendar library, its tests, and a scripted agent that makes the mistake of a real
// one. It needs nothing but git, sh and Ralph itself.
package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/git"
)

//go:embed all:project
var project embed.FS

// paceVariable tells the agent how long to dwell on each thing it says.
const paceVariable = "RALPH_DEMO_PACE"

// Stage is the demo's repository, and the surroundings that it runs in.
type Stage struct {
	Repo *git.Repo
	// scratch stands in for the user's settings and cache.
	scratch string
}

// Enter makes the demo's repository in a temporary folder and moves this
// process there, cut off from the user's settings for git and for Ralph. The
// agent will pause for pace after each line.
func Enter(ctx context.Context, pace time.Duration) (_ *Stage, err error) {
	root, err := os.MkdirTemp("", "ralph-demo-")
	if err == nil {
		root, err = filepath.Abs(root)
	}
	if err != nil {
		return nil, fmt.Errorf("make a folder for the demo: %w", err)
	}
	s := &Stage{scratch: root + "-scratch"}
	if err := s.build(ctx, root, pace); err != nil {
		return nil, errors.Join(err, s.Close(), os.RemoveAll(root))
	}
	return s, nil
}

func (s *Stage) build(ctx context.Context, root string, pace time.Duration) (err error) {
	if err := s.isolate(pace); err != nil {
		return fmt.Errorf("set up the demo: %w", err)
	}
	files, _ := fs.Sub(project, "project") // fails only for an invalid name
	if err := os.CopyFS(root, files); err != nil {
		return fmt.Errorf("write the demo's files: %w", err)
	}
	if s.Repo, err = git.Init(ctx, root, "Ralph Demo", "demo@example.com"); err != nil {
		return err
	}
	names, _ := doublestar.Glob(files, "**", doublestar.WithFilesOnly()) // fails only for an invalid pattern
	if err := s.Repo.Stage(ctx, names); err != nil {
		return err
	}
	if _, err := s.Repo.CommitHooked(ctx, git.Hooked{Message: "Add is_leap, and plan the rest"}); err != nil {
		return err
	}
	return os.Chdir(root)
}

// isolate sets this process's environment, which every step inherits.
func (s *Stage) isolate(pace time.Duration) error {
	bin, err := s.bin()
	if err != nil {
		return err
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "RALPH_") || strings.HasPrefix(name, "GIT_") && name != "GIT_EXEC_PATH" {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{
		"PATH":                bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"XDG_CONFIG_HOME":     s.scratch,
		"XDG_CACHE_HOME":      s.scratch,
		"GIT_CONFIG_GLOBAL":   filepath.Join(s.scratch, "gitconfig"),
		"GIT_CONFIG_NOSYSTEM": "1",
		paceVariable:          pace.String(),
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

// bin returns a folder in which "ralph" is this very program, whatever it is
// called and whether or not it is installed.
func (s *Stage) bin() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(s.scratch, 0o700); err != nil {
		return "", err
	}
	if runtime.GOOS == "windows" { // where a link takes a privilege
		return filepath.Dir(self), nil
	}
	bin := filepath.Join(s.scratch, "bin")
	return bin, errors.Join(os.Mkdir(bin, 0o700), os.Symlink(self, filepath.Join(bin, "ralph")))
}

// Close removes everything but the repository, which is the user's to explore.
func (s *Stage) Close() error { return os.RemoveAll(s.scratch) }
