package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// stager brings an index up to date with what a step left in a folder, which may
// be what git cannot simply stage.
type stager struct {
	folder Folder
	repo   *git.Repo
	// aside is where things go that must leave the folder.
	aside string
	// excludes reports whether a path enters no snapshot.
	excludes func(string) bool
}

// staged is the outcome of staging.
type staged struct {
	// changed is set if the index may differ from before the step.
	changed bool
	refused []step.Refusal
}

// stage makes the index hold the changed files, and HEAD's version of those that
// enter no snapshot.
func (s stager) stage(ctx context.Context, changes []git.Change) (out staged, err error) {
	var add []string
	var reset []git.Entry
	for _, c := range changes {
		switch excluded := s.excludes(c.Path); {
		case excluded && c.Staged:
			reset = append(reset, c.Entry)
		case excluded || c.Ignored:
		case s.nested(c):
			files, err := s.unnest(ctx, c)
			if err != nil {
				return out, err
			}
			add = append(add, files...)
		case c.Edited || c.Untracked:
			if err := s.makeStageable(c.Path); err != nil {
				return out, err
			}
			add = append(add, strings.TrimSuffix(c.Path, "/"))
		default:
			out.changed = true
		}
	}
	if err := s.repo.SetIndex(ctx, reset); err != nil {
		return out, err
	}
	out.refused, err = s.add(ctx, add)
	out.changed = out.changed || len(add) > len(out.refused)
	return out, err
}

// maxRefused bounds the search for the files that git refuses.
const maxRefused = 20

// add stages what it can of paths, and returns the rest. One bad file fails the
// whole command, so a batch that fails is halved.
func (s stager) add(ctx context.Context, paths []string) (refused []step.Refusal, err error) {
	for batches := [][]string{paths}; len(batches) > 0 && len(refused) < maxRefused; batches = batches[1:] {
		batch := batches[0]
		err := s.repo.Stage(ctx, batch)
		why, byFile := git.RefusedFile(err)
		switch {
		case err == nil:
		case !byFile:
			return nil, err
		case len(batch) > 1:
			batches = slices.Insert(batches, 1, batch[:len(batch)/2], batch[len(batch)/2:])
		case s.folder.behindLink(batch[0]): // its folder has become a link
			if err := s.repo.Untrack(ctx, batch); err != nil {
				return nil, err
			}
		default:
			refused = append(refused, step.Refusal{Path: batch[0], Why: why})
		}
	}
	return refused, nil
}

// nested reports whether a change is a repository that the step made, staged or
// not, and that is no submodule.
func (s stager) nested(c git.Change) bool {
	name := strings.TrimSuffix(c.Path, "/")
	if !c.Absent() {
		return false
	}
	if _, err := os.Lstat(s.folder.Path(name + "/.git")); err != nil {
		return false
	}
	declared, _ := s.folder.File(".gitmodules") // one that cannot be read declares nothing
	return !bytes.Contains(declared, []byte("= "+name))
}

// unnest keeps git from committing a link in place of a nested repository, and
// returns the files to stage instead. One that a project generator made gives up
// its .git, so that its files count. A worktree only repeats the project.
func (s stager) unnest(ctx context.Context, c git.Change) (files []string, err error) {
	name := strings.TrimSuffix(c.Path, "/")
	if !c.Untracked {
		if err := s.repo.Untrack(ctx, []string{name}); err != nil {
			return nil, err
		}
	}
	if !s.folder.Irregular(name + "/.git") {
		return nil, nil
	}
	if err := s.putAside(name + "/.git"); err != nil {
		return nil, err
	}
	status, err := s.repo.Status(ctx, false)
	for _, inner := range status.Changes {
		switch {
		case !inner.Untracked || !strings.HasPrefix(inner.Path, name+"/") || s.excludes(inner.Path):
		case s.nested(inner):
			deeper, unnestErr := s.unnest(ctx, inner)
			files, err = append(files, deeper...), errors.Join(err, unnestErr)
		default:
			files = append(files, inner.Path)
		}
	}
	return files, err
}

// makeStageable lets git read a changed file. A pipe or a socket in its place
// counts as its removal, and a link into the folder becomes relative.
func (s stager) makeStageable(name string) error {
	info, err := os.Lstat(s.folder.Path(name))
	switch {
	case err != nil || s.folder.behindLink(name): // it is removed, or git says what is wrong
		return nil
	case info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0:
		return os.Remove(s.folder.Path(name))
	case info.Mode()&fs.ModeSymlink != 0:
		return s.folder.makeRelative(name)
	case info.Mode().IsRegular() && info.Mode()&0o400 == 0:
		return os.Chmod(s.folder.Path(name), info.Mode()|0o600)
	default:
		return nil
	}
}

// makeRoom moves aside whatever is in the place of some files: a folder or a pipe
// cannot be read or written, and a link leads to another file.
func (s stager) makeRoom(files plan.Files) error {
	for name := range Inside(files) {
		if !s.folder.Irregular(name) || s.folder.leadsOut(filepath.Dir(name)) {
			continue
		}
		if err := s.putAside(name); err != nil {
			return err
		}
	}
	return nil
}

func (s stager) putAside(name string) error {
	aside, err := os.MkdirTemp(s.aside, "ralph-aside-")
	if err == nil {
		err = move(s.folder.Path(name), filepath.Join(aside, filepath.Base(name)))
	}
	if err != nil {
		return fmt.Errorf("move %s aside: %w", name, err)
	}
	return nil
}

// commitIndex returns the index as a snapshot on base. That is shown itself if
// nothing differs.
func commitIndex(ctx context.Context, repo *git.Repo, base string, shown step.Snapshot) (step.Snapshot, error) {
	tree, err := repo.WriteTree(ctx)
	if err != nil {
		return step.Snapshot{}, err
	}
	if !shown.Empty() && shown.Base == base {
		if was, err := repo.Tree(ctx, shown.Commit); err != nil || was == tree {
			return shown, err
		}
	}
	commit, err := repo.CommitTree(ctx, tree, base, AttemptMessage)
	return step.Snapshot{Base: base, Commit: commit}, err
}

// carry returns a snapshot on another base. Where both changed the same lines,
// the snapshot's files win.
func carry(ctx context.Context, repo *git.Repo, snap step.Snapshot, base string) (step.Snapshot, error) {
	tree, conflicts, err := repo.Replay(ctx, snap.Base, snap.Commit, base)
	if err != nil {
		return snap, err
	}
	if len(conflicts) > 0 {
		if tree, err = repo.TakeFiles(ctx, tree, snap.Commit, conflicts); err != nil {
			return snap, err
		}
	}
	commit, err := repo.CommitTree(ctx, tree, base, AttemptMessage)
	return step.Snapshot{Base: base, Commit: commit}, err
}

// mendable returns those of the changed files that a check of the job may mend. To remove
// one, as make clean might, is not to mend it.
func (f Folder) mendable(job step.Job, changed []string) []string {
	may := newPathSet(job.Mendable)
	return slices.DeleteFunc(slices.Clone(changed), func(name string) bool {
		info, err := os.Lstat(f.Path(name))
		return !may[name] || err != nil || info.IsDir() || f.behindLink(name)
	})
}
