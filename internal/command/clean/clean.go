// Package clean finds and removes what Ralph has kept for a checkout and no
// longer needs. Whatever belongs to a task that has not landed stays.
package clean

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"ralph/internal/engine"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/workspace"
)

// Sweep is what can go.
type Sweep struct {
	// Worktrees and Logs are folders.
	Worktrees, Logs []string
	Refs            []string
	// Kept holds the ids of the tasks whose work and logs stay.
	Kept []string

	repo *git.Repo
	// registered holds the worktrees that git knows of.
	registered map[string]bool
}

// Find returns what can go, given the checkout's history. No run may be live.
func Find(ctx context.Context, repo *git.Repo, state *journal.State) (*Sweep, error) {
	s := &Sweep{repo: repo, registered: map[string]bool{}}
	dir := journal.In(repo.GitDir)
	landed, unsaved := map[string]bool{}, map[string]bool{}
	for _, p := range state.Plans {
		for _, t := range p.Histories() {
			switch refs := engine.TaskRefs(repo, p.ID, t.Key); {
			case t.Key == "":
				s.addLogs(dir, slices.DeleteFunc(t.Steps(), explainsAStop))
			case t.Landing != nil && t.Phase() == journal.PhaseDone:
				landed[refs] = true
				s.addLogs(dir, t.Steps())
				s.addLog(filepath.Join(dir.Evidence(), p.ID, path.Base(refs)))
			case len(t.Steps()) > 0:
				s.Kept = append(s.Kept, t.ID)
				for _, open := range t.Running { // a killed run left its work there
					unsaved[workspace.SlotName(open.Slot)] = true
				}
			}
		}
	}
	s.addLog(string(dir.Planning()))
	refs, err := repo.Refs(ctx, engine.Refs(repo))
	if err != nil {
		return nil, err
	}
	s.Refs = slices.DeleteFunc(refs, func(ref string) bool { return !landed[path.Dir(ref)] })
	return s, s.findWorktrees(ctx, unsaved)
}

// explainsAStop reports whether a check of the branch itself was red.
func explainsAStop(s *journal.Step) bool { return len(s.Result.Red()) > 0 }

func (s *Sweep) addLogs(dir journal.Dir, steps []*journal.Step) {
	for _, step := range steps {
		s.addLog(filepath.Dir(dir.StepFile(step.ID, journal.OutputFile)))
	}
}

func (s *Sweep) addLog(folder string) {
	if _, err := os.Lstat(folder); err == nil {
		s.Logs = append(s.Logs, folder)
	}
}

// findWorktrees looks both on disk and in git's list, since either may have
// lost one that the other has.
func (s *Sweep) findWorktrees(ctx context.Context, unsaved map[string]bool) error {
	home := workspace.Home(s.repo)
	entries, err := os.ReadDir(home)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("list worktrees: %w", err)
	}
	if resolved, err := filepath.EvalSymlinks(home); err == nil {
		home = resolved // as git reports its paths
	}
	for _, entry := range entries {
		s.Worktrees = append(s.Worktrees, filepath.Join(home, entry.Name()))
	}
	known, err := s.repo.Worktrees(ctx)
	for _, w := range known {
		if filepath.Dir(w.Path) == home {
			s.Worktrees, s.registered[w.Path] = append(s.Worktrees, w.Path), true
		}
	}
	slices.Sort(s.Worktrees)
	s.Worktrees = slices.DeleteFunc(slices.Compact(s.Worktrees), func(dir string) bool { return unsaved[filepath.Base(dir)] })
	return err
}

// Remove deletes all that was found.
func (s *Sweep) Remove(ctx context.Context) error {
	var errs []error
	for _, dir := range slices.Concat(s.Worktrees, s.Logs) {
		if s.registered[dir] {
			errs = append(errs, s.repo.RemoveWorktree(ctx, dir))
		} else {
			errs = append(errs, os.RemoveAll(dir))
		}
	}
	_ = os.Remove(workspace.Home(s.repo)) // it stays if a worktree does
	if len(s.Refs) > 0 {
		errs = append(errs, s.repo.DeleteRefs(ctx, s.Refs...))
	}
	return errors.Join(errs...)
}

// Size returns how many bytes the files in some folders hold.
func Size(folders []string) (bytes int64) {
	for _, folder := range folders {
		_ = filepath.WalkDir(folder, func(_ string, d fs.DirEntry, err error) error { // what cannot be read is not counted
			if err == nil && d.Type().IsRegular() {
				if info, err := d.Info(); err == nil {
					bytes += info.Size()
				}
			}
			return nil
		})
	}
	return bytes
}
