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
	"strings"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/project"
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
	// names are those of the Worktrees.
	names []string
}

// Find returns what can go, given the checkout's history. No run may be live.
func Find(ctx context.Context, repo *git.Repo, state *journal.State) (*Sweep, error) {
	s := &Sweep{repo: repo}
	dir := journal.In(repo.GitDir)
	landed, unsaved := map[string]func(ref string) bool{}, map[string]bool{}
	for _, p := range state.Plans {
		for _, t := range p.Histories() {
			switch refs := project.TaskRefs(repo, p.ID, t.Key); {
			case t.Key == "":
				s.addLogs(dir, slices.DeleteFunc(t.Steps(), explainsAStop))
			case t.Chore && len(t.Running) == 0:
				if state.LastRunOf(p.ID).End.Reason == journal.ReasonComplete { // else they say why it stopped
					s.addLogs(dir, t.Steps())
				}
			case t.Landing != nil && t.Phase() == journal.PhaseDone:
				landed[refs] = spent(t, ranInPlace(state, p))
				s.addLogs(dir, t.Steps())
				s.addLog(filepath.Join(dir.Evidence(), p.ID, path.Base(refs)))
			case len(t.Steps()) > 0:
				s.Kept = append(s.Kept, t.ID)
				if len(t.Running) > 0 && t.Salvaged == nil { // a killed run left its work there
					unsaved[workspace.SlotName(t.Job().Slot, t.Job().Kind())] = true
				}
			}
		}
	}
	s.addLog(string(dir.Planning()))
	refs, err := repo.Refs(ctx, project.Refs(repo))
	if err != nil {
		return nil, err
	}
	s.Refs = slices.DeleteFunc(refs, func(ref string) bool {
		spent := landed[path.Dir(ref)]
		return spent == nil || !spent(ref)
	})
	return s, s.findWorktrees(unsaved)
}

// spent returns the test for those refs of a landed task that hold nothing of value. In
// place, any attempt but the one that landed may hold edits of the user's.
func spent(t *journal.Task, inPlace bool) func(ref string) bool {
	return func(ref string) bool {
		return !inPlace || strings.HasSuffix(ref, fmt.Sprintf("-%.7s", t.Landing.Work.Commit))
	}
}

func ranInPlace(state *journal.State, p *journal.Plan) bool {
	return slices.ContainsFunc(state.Runs, func(r *journal.Run) bool { return r.Plan == p.ID && r.InPlace })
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

func (s *Sweep) findWorktrees(unsaved map[string]bool) error {
	home := workspace.HomeOf(s.repo)
	names, err := home.Names(s.repo)
	s.names = slices.DeleteFunc(names, func(name string) bool { return unsaved[name] })
	for _, name := range s.names {
		s.Worktrees = append(s.Worktrees, home.Folder(name))
	}
	return err
}

// Remove deletes all that was found.
func (s *Sweep) Remove(ctx context.Context) error {
	var errs []error
	for _, name := range s.names {
		errs = append(errs, workspace.HomeOf(s.repo).Remove(ctx, s.repo, name))
	}
	for _, dir := range s.Logs {
		errs = append(errs, os.RemoveAll(dir))
	}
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
