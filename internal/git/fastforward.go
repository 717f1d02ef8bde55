package git

import (
	"context"
	"errors"
	"strings"

	"ralph/internal/lazy"
)

// FastForward moves the branch that is checked out here, with its files, to
// commit. It refuses if that would touch an edit or an untracked file.
func (r *Repo) FastForward(ctx context.Context, commit string) error {
	return r.do(
		ctx, "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore",
		"--no-verify-signatures", commit,
	)
}

// InTheWay reports whether FastForward refused, and so has changed nothing.
func InTheWay(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && refusal().MatchString(failed.Stderr)
}

// Obstacles returns the files that FastForward named when it refused.
func Obstacles(err error) (files []string) {
	if failed, ok := errors.AsType[*Error](err); ok {
		for line := range strings.Lines(failed.Stderr) {
			if name, listed := strings.CutPrefix(line, "\t"); listed {
				files = append(files, strings.TrimSpace(name))
			}
		}
	}
	return files
}

var refusal = lazy.Compile(
	`would be (overwritten|removed)|would lose|not uptodate|not concluded|unmerged files|` +
		`Not possible to fast-forward|in the middle of`,
)
