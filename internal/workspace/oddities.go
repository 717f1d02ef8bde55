package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/git"
	"ralph/internal/plan"
)

// This file deals with what a step can leave that git cannot simply stage.

// putAside moves a path out of the slot, into a new folder in its git directory.
func (s *Slot) putAside(name string) error {
	aside, err := os.MkdirTemp(s.repo.GitDir, "ralph-aside-")
	if err = errors.Join(err, s.Unlink(filepath.Dir(name))); err == nil {
		err = move(s.Path(name), filepath.Join(aside, filepath.Base(name)))
	}
	if err != nil {
		return fmt.Errorf("move %s aside: %w", name, err)
	}
	return nil
}

// MakeRoom moves aside whatever a step has put in the place of some files: a
// folder or a pipe cannot be read or written, and a link leads to another file.
func (s *Slot) MakeRoom(files plan.Files) error {
	for name := range Inside(files) {
		if s.Irregular(name) {
			if err := s.putAside(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// relink makes a worktree one again if a step has removed or replaced its .git.
// If the whole folder is gone, it gets the files that the step was shown.
func (s *Slot) relink(ctx context.Context) error {
	if link, _ := s.File(".git"); Same(link, s.tree.link) { // one that cannot be read is replaced
		return nil
	}
	_, gone := os.Stat(string(s.Folder))
	if err := errors.Join(s.MakeRoom(plan.Files{".git": nil}), s.Write(plan.Files{".git": s.tree.link})); err != nil || gone == nil {
		return err
	}
	s.warnings = append(s.warnings, "the step deleted its worktree, and with it what it had changed")
	s.tree.fresh, s.tree.record.Setup = true, ""
	return s.repo.ResetTree(ctx, s.shown.Commit)
}

// nested reports whether a change is a repository within the slot that the step
// made, staged or not, and that is no submodule.
func (s *Slot) nested(c git.Change) bool {
	if c.Untracked || !c.Absent() {
		return strings.HasSuffix(c.Path, "/")
	}
	if _, err := os.Lstat(s.Path(c.Path + "/.git")); err != nil {
		return false
	}
	declared, _ := s.File(".gitmodules") // one that cannot be read declares nothing
	return !bytes.Contains(declared, []byte(c.Path))
}

// unnest keeps git from committing a link in place of a nested repository. One
// that a project generator made gives up its .git, so that its files count. A
// worktree only repeats the project, and is left alone.
func (s *Slot) unnest(ctx context.Context, c git.Change) error {
	dotGit := filepath.Join(c.Path, ".git")
	switch {
	case !c.Untracked:
		return s.repo.SetIndex(ctx, []git.Entry{c.Entry})
	case s.Irregular(dotGit):
		return s.putAside(dotGit)
	default:
		s.theirs[c.Path] = true
		return nil
	}
}

// makeStageable lets git read a changed file. A pipe or a socket in its place
// counts as its removal.
func (s *Slot) makeStageable(name string) error {
	if err := s.Unlink(filepath.Dir(name)); err != nil {
		return err
	}
	info, err := os.Lstat(s.Path(name))
	switch {
	case err != nil: // it is removed, or git says what is wrong
		return nil
	case info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0:
		return os.Remove(s.Path(name))
	case info.Mode().IsRegular() && info.Mode()&0o400 == 0:
		return os.Chmod(s.Path(name), info.Mode()|0o600)
	default:
		return nil
	}
}
