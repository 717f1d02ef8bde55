package workspace

import (
	"cmp"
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

	"ralph/internal/check"
	"ralph/internal/file/atomicfile"
	"ralph/internal/git"
	"ralph/internal/proc"
)

// lockFiles matches the files that decide what setup installs.
const lockFiles = "{package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,bun.lockb,go.sum,requirements*.txt,gradle.lockfile,packages.lock.json,*.lock}"

// equip gives a worktree what a checkout has beyond its tracked files, apart
// from what setup makes.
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
	return nil
}

// dueSetup returns the digest with which setup has yet to run, or "".
func (s *Slot) dueSetup() (string, error) {
	if s.InPlace() || s.tree.pool.Config.Setup == "" {
		return "", nil
	}
	locks, err := s.Read([]string{lockFiles, "*/" + lockFiles})
	if err != nil {
		return "", err
	}
	inputs, _ := json.Marshal(locks) // sorts the names; bytes always encode
	if digest := fmt.Sprintf("%x", sha256.Sum256(append(inputs, s.tree.pool.Config.Setup...))); digest != s.tree.record.Setup {
		return digest, nil
	}
	return "", nil
}

// AwaitsSetup reports whether showing the slot's files would run setup.
func (s *Slot) AwaitsSetup() bool {
	digest, err := s.dueSetup()
	return digest != "" || err != nil
}

// FailedSetup returns how setup failed on the snapshot on show, or nil. It passes
// on the branch, so the snapshot is at fault.
func (s *Slot) FailedSetup() *check.Result {
	if s.InPlace() {
		return nil
	}
	return s.tree.failedSetup
}

// install runs setup if it is due. A failure is an error only if setup fails on
// the branch too; otherwise the slot is left with what it installed there.
func (s *Slot) install(ctx context.Context) error {
	s.tree.failedSetup = nil
	err := s.setUp(ctx)
	failed, ok := errors.AsType[*setupError](err)
	if !ok {
		return err
	}
	commit, tip := s.holds, s.tree.base
	if s.branch != nil {
		if tip, err = s.branch.Tip(ctx); err != nil {
			return err
		}
	}
	if tip == commit {
		return failed
	}
	if err := s.holdInWorktree(ctx, tip); err != nil {
		return err
	}
	if err := s.setUp(ctx); err != nil {
		return err
	}
	// The mend may be in any file, so setup stays due until it passes on the work.
	s.tree.failedSetup, s.tree.record.Setup = &failed.Result, ""
	return errors.Join(s.remember(), s.holdInWorktree(ctx, commit))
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

// setUp runs the user's setup command if it is due. Nothing that it makes or
// changes enters a snapshot.
func (s *Slot) setUp(ctx context.Context) error {
	digest, err := s.dueSetup()
	if err != nil || digest == "" {
		return err
	}
	p := s.tree.pool
	s.tree.record.Setup = "" // one that fails may have removed what the last installed
	result, err := check.Check{Name: "workspace.setup", Run: p.Config.Setup}.Exec(p.Abort, proc.Cmd{
		Dir: string(s.Folder), Env: append(git.Environ(), s.Env()...), Hold: p.Repo.Hold, Writable: s.Writable(),
	}, p.SetupLimit)
	if err := errors.Join(s.retie(), s.repo.ResetTree(ctx, s.holds), s.disown(ctx), err); err != nil {
		return err
	}
	if !result.Passed {
		result.Output = p.Mask.Mask(result.Output)
		return cmp.Or[error](s.remember(), &setupError{result})
	}
	s.tree.record.Setup = digest
	return s.remember()
}

func (s *Slot) remember() error {
	record := &s.tree.record
	if record.Made = slices.Sorted(maps.Keys(s.theirs)); s.tree.pool.Config.Setup == "" && record.Setup == "" && len(record.Made) == 0 {
		return nil
	}
	data, _ := json.Marshal(record) // strings always encode
	return atomicfile.Write(filepath.Join(s.repo.GitDir, recordFile), data, 0o600)
}
