package draft

import (
	"context"
	"fmt"
	"os"

	"ralph/internal/plan"
	"ralph/internal/workspace"
)

// Bounds on the uncommitted files that are copied for the agent to read.
const (
	maxCopies    = 1000
	maxCopyBytes = 1 << 20
)

// uncommitted returns the user's edited and untracked files, with nil for those
// that they have deleted. A goal often names a file written a minute ago. The
// files go to the worktree as copies, so that no commit ever holds them.
func (d *scratch) uncommitted(ctx context.Context) (plan.Files, error) {
	status, err := d.Repo.Status(ctx, false)
	if err != nil {
		return nil, err
	}
	root, files, left := workspace.Folder(d.Repo.Root), plan.Files{}, 0
	for _, c := range status.Changes {
		info, err := os.Lstat(root.Path(c.Path))
		switch {
		case workspace.Matches(d.answers(), c.Path):
		case len(files) == maxCopies || err == nil && (!info.Mode().IsRegular() || info.Size() > maxCopyBytes):
			left++
		default:
			if files[c.Path], err = root.File(c.Path); err != nil {
				delete(files, c.Path)
				left++
			}
		}
	}
	if left > 0 {
		d.Observer.Warn(
			fmt.Sprintf(
				"the agent does not see %d of your uncommitted files: they are large, too many, or not plain files", left,
			),
		)
	}
	return files, nil
}

// keepCopies saves what the agent made of its copies of the user's uncommitted files.
func (d *scratch) keepCopies(left plan.Files) error {
	changed := plan.Files{}
	for name, given := range d.copies {
		if left[name] != nil && !workspace.Same(left[name], given) {
			changed[name] = left[name]
		}
	}
	if len(changed) == 0 {
		return nil
	}
	kept := d.dir.StepFile(d.steps, "changed")
	d.Observer.Warn(
		"the agent changed its copies of your uncommitted files; yours are untouched, and its versions are in " + kept,
	)
	return workspace.Folder(kept).Write(changed)
}
