package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"ralph/internal/git"
)

// fastForward stages the records first: they may hold edits of the user's, which
// the commit includes, and git refuses to pass over an edit that is not staged.
func fastForward(ctx context.Context, repo *git.Repo, from, to string, records []string) error {
	changed, err := repo.ChangedFiles(ctx, from, to)
	if err != nil {
		return err
	}
	var staged []git.Entry
	var code []git.FileDiff
	for _, f := range changed {
		switch {
		case f.Absent(): // git itself removes it
		case slices.Contains(records, f.Path):
			staged = append(staged, f.Entry)
		default:
			code = append(code, f)
		}
	}
	if err := keepDeleted(ctx, repo, code); err != nil {
		return err
	}
	err = repo.SetIndex(ctx, staged)
	if err == nil {
		err = repo.FastForward(ctx, to)
	}
	if lock, locked := errors.AsType[*git.LockError](err); locked {
		return &InTheWay{What: "another git command holds " + lock.Path}
	}
	switch {
	case err == nil:
		_ = keepUntracked(ctx, repo, from, changed) // the branch has moved, and its history has the files
		return nil
	case !git.InTheWay(err):
		return fmt.Errorf("%w: %w", ErrHalfDone, err)
	}
	if err := unstage(ctx, repo, from, to, records); err != nil {
		return err
	}
	files := git.Obstacles(err)
	differing := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return alreadyAs(ctx, repo, to, name) })
	switch {
	case len(files) == 0:
		return &InTheWay{What: "a merge or a conflict of yours is unfinished in " + repo.Root}
	case len(differing) > 0 || slices.Contains(records, files[0]):
		return changesTo(files)
	default:
		return fastForward(ctx, repo, from, to, slices.Concat(records, files))
	}
}

// keepUntracked brings back the files that a fast-forward has removed, and that git
// ignores. They have left the repository, and are still the user's.
func keepUntracked(ctx context.Context, repo *git.Repo, from string, changed []git.FileDiff) error {
	var removed []string
	for _, f := range changed {
		if _, err := os.Lstat(Folder(repo.Root).Path(f.Path)); f.Absent() && errors.Is(err, fs.ErrNotExist) {
			removed = append(removed, f.Path)
		}
	}
	ignored, err := repo.Ignored(ctx, removed)
	if err != nil {
		return err
	}
	return repo.WriteFiles(ctx, from, ignored)
}

func changesTo(files []string) *InTheWay {
	return &InTheWay{What: "your changes to " + Some(files) + " are in the way"}
}

// keepDeleted returns an *InTheWay if the user has deleted or renamed any of the files
// that a landing rewrites. Git would bring those back without a word.
func keepDeleted(ctx context.Context, repo *git.Repo, rewritten []git.FileDiff) error {
	missing := pathSet{}
	for _, f := range rewritten {
		if _, err := os.Lstat(Folder(repo.Root).Path(f.Path)); err != nil && !f.New {
			missing[f.Path] = true
		}
	}
	if len(missing) == 0 {
		return nil
	}
	status, err := repo.Status(ctx, false) // a sparse checkout lacks files too
	var deleted []string
	for _, c := range status.Changes {
		if missing[c.Path] {
			deleted = append(deleted, c.Path)
		}
	}
	if err != nil || len(deleted) == 0 {
		return err
	}
	return changesTo(deleted)
}

// unstage takes back what a fastForward that was refused has staged.
func unstage(ctx context.Context, repo *git.Repo, from, to string, records []string) error {
	were, err := repo.Changed(ctx, to, from)
	if err != nil {
		return err
	}
	return repo.SetIndex(ctx, slices.DeleteFunc(were, func(e git.Entry) bool { return !slices.Contains(records, e.Path) }))
}

// alreadyAs reports whether a file is as a commit has it, so that it is in nobody's way.
func alreadyAs(ctx context.Context, repo *git.Repo, commit, name string) bool {
	have, haveErr := Folder(repo.Root).File(name)
	want, wantErr := repo.File(ctx, commit, name)
	staged, stagedErr := repo.Resolve(ctx, ":0:"+name)
	was, wasErr := repo.Resolve(ctx, "HEAD:"+name)
	return errors.Join(haveErr, wantErr, stagedErr, wasErr) == nil && have != nil && Same(have, want) && staged == was
}
