package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/file/atomicfile"
	"ralph/internal/plan"
)

// A confined step controls its slot, so nothing there may steer what Ralph does
// outside the sandbox. Ralph's own git commands in the slot, hooks included, are
// confined like the step; its own writes follow no link out of the slot; and the
// files that tie the slot to the repository are put back for the user's git.

// confine puts a worktree in the pool's sandbox.
func (p *Pool) confine(s *Slot) error {
	s.repo.Writable = slices.Concat([]string{string(s.Folder), s.repo.GitDir}, s.repo.Stores(), p.Sandbox)
	if temp := resolved(os.TempDir()); len(temp) == 0 || !slices.ContainsFunc(p.Sandbox, func(dir string) bool { return holdsAny(dir, temp) }) {
		own := string(s.Folder) + ".tmp"
		if err := errors.Join(os.RemoveAll(own), os.Mkdir(own, 0o700)); err != nil {
			return fmt.Errorf("make a temporary folder: %w", err)
		}
		s.repo.Writable, s.repo.Env = append(s.repo.Writable, own), []string{"TMPDIR=" + own}
	}
	var err error
	s.tree.ties, err = Folder(s.repo.GitDir).files(s.Path(".git"), "commondir", "gitdir", "config.worktree", "locked")
	return err
}

func (f Folder) files(names ...string) (files plan.Files, err error) {
	files = plan.Files{}
	for _, name := range names {
		if files[name], err = f.File(name); err != nil {
			break
		}
	}
	return files, err
}

// Writable returns what a step in the slot may write to, or nil if it is not
// confined.
func (s *Slot) Writable() []string { return slices.Clone(s.repo.Writable) }

// Env returns the variables that whatever runs in the slot needs.
func (s *Slot) Env() []string { return slices.Clone(s.repo.Env) }

// retie undoes what a confined command did to the slot's ties to the repository.
func (s *Slot) retie() error {
	if s.repo.Writable == nil {
		return nil
	}
	gitDir := Folder(s.repo.GitDir)
	err := filepath.WalkDir(s.repo.GitDir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || d.Type().IsRegular() {
			return err
		}
		return os.Remove(path)
	})
	for name := range s.tree.ties {
		if info, absent := os.Lstat(gitDir.Path(name)); absent == nil && !info.Mode().IsRegular() {
			err = errors.Join(err, os.RemoveAll(gitDir.Path(name)))
		}
	}
	if err != nil {
		return fmt.Errorf("restore the worktree's git files: %w", err)
	}
	return gitDir.Write(s.tree.ties)
}

// Write is Folder.Write, after Unlink. A worktree has only copies, which are not
// worth waiting for the disk.
func (s *Slot) Write(files plan.Files) error {
	for name := range files {
		if err := s.Unlink(name); err != nil {
			return err
		}
	}
	if s.InPlace() {
		return s.Folder.Write(files)
	}
	return s.write(files, atomicfile.WriteUnsynced)
}

// Unlink removes a link on the way to a file of a confined slot, unless it leads
// to something within the slot.
func (s *Slot) Unlink(name string) error {
	if s.repo.Writable == nil {
		return nil
	}
	path := string(s.Folder)
	for part := range strings.SplitSeq(filepath.ToSlash(name), "/") {
		path = filepath.Join(path, part)
		if _, err := os.Readlink(path); err == nil && !holdsAny(string(s.Folder), resolved(path)) {
			return os.Remove(path)
		}
	}
	return nil
}
