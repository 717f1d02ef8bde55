package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/atomicfile"
	"ralph/internal/check"
	"ralph/internal/git"
	"ralph/internal/proc"
)

// lockFiles matches the files that decide what setup installs.
const lockFiles = "{package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,bun.lockb,go.sum,requirements*.txt,gradle.lockfile,packages.lock.json,*.lock}"

// equip gives a worktree what a checkout has beyond its tracked files.
func (s *Slot) equip(ctx context.Context, submodulesMoved bool) error {
	w, p := s.tree, s.tree.pool
	if _, err := os.Stat(s.Path(".gitmodules")); err == nil && (w.fresh || submodulesMoved) {
		p.adding.Lock() // git writes to the shared configuration
		err := s.repo.UpdateSubmodules(ctx, p.Repo)
		p.adding.Unlock()
		if err != nil {
			return fmt.Errorf("fill the worktree's submodules: %w; 'git submodule update --init --recursive' in your checkout may help", err)
		}
	}
	if w.fresh {
		if err := s.copyIn(); err != nil {
			return err
		}
		w.fresh = false
	}
	if p.Config.Setup == "" {
		return nil
	}
	locks, err := s.Read([]string{lockFiles, "*/" + lockFiles})
	if err != nil {
		return err
	}
	inputs, _ := json.Marshal(locks) // sorts the names; bytes always encode
	if digest := fmt.Sprintf("%x", sha256.Sum256(append(inputs, p.Config.Setup...))); digest != w.record.Setup {
		return s.setUp(ctx, digest)
	}
	return nil
}

// copyIn copies the files that the user has named from their checkout.
func (s *Slot) copyIn() error {
	checkout := Folder(s.tree.pool.Repo.Root)
	for _, pattern := range s.tree.pool.Config.Copy {
		names, err := doublestar.Glob(os.DirFS(string(checkout)), filepath.ToSlash(filepath.Clean(pattern)))
		if err != nil {
			return fmt.Errorf("workspace.copy: %s: %w", pattern, err)
		}
		for _, name := range names {
			from, err := filepath.EvalSymlinks(checkout.Path(name))
			if err == nil {
				err = s.copyTree(from, name)
			}
			if err != nil {
				return fmt.Errorf("copy %s into the worktree: %w", name, err)
			}
			s.theirs[name], s.theirs[name+"/"] = true, true
		}
	}
	return s.remember()
}

func (s *Slot) copyTree(from, name string) error {
	return eachFile(from, func(below string) error {
		if err := s.Unlink(name + below); err != nil {
			return err
		}
		return copyFile(from+below, s.Path(name+below))
	})
}

// setupError reports that the user's setup command failed.
type setupError struct{ check.Result }

func (e *setupError) Error() string {
	return fmt.Sprintf("workspace.setup (%s) exited %d in a worktree; mend it in ralph.toml, or list the files that it needs in workspace.copy\n%s", e.Run, e.ExitCode, e.Output)
}

// setUp runs the user's setup command. Nothing that it makes or changes enters
// a snapshot.
func (s *Slot) setUp(ctx context.Context, digest string) error {
	p := s.tree.pool
	result, err := check.Check{Run: p.Config.Setup}.Exec(p.Abort, proc.Cmd{
		Dir: string(s.Folder), Env: append(git.Environ(), s.Env()...), Hold: p.Repo.Hold, Writable: s.Writable(),
	}, p.SetupLimit)
	if err := errors.Join(s.retie(), s.repo.ResetTree(ctx, s.holds), s.disown(ctx), err); err != nil {
		return err
	}
	if !result.Passed {
		result.Output = p.Mask.Mask(result.Output)
		return errors.Join(&setupError{result}, s.remember())
	}
	s.tree.record.Setup = digest
	return s.remember()
}

func (s *Slot) remember() error {
	record := &s.tree.record
	if record.Made = slices.Sorted(maps.Keys(s.theirs)); record.Setup == "" && len(record.Made) == 0 {
		return nil
	}
	data, _ := json.Marshal(record) // strings always encode
	return atomicfile.Write(filepath.Join(s.repo.GitDir, recordFile), data, 0o600)
}
