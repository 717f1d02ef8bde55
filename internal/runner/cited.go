package runner

import (
	"context"
	"os"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/step"
)

// missingFiles returns the files that a reviewer cites and that are not there.
// One may be cited by the end of its path.
func missingFiles(ctx context.Context, repo *git.Repo, r run, result step.Result) []step.Citation {
	if len(r.Step.Criteria) == 0 {
		return nil
	}
	missing := slices.DeleteFunc(result.Citations(), func(c step.Citation) bool {
		if c.Test {
			return true
		}
		_, err := os.Lstat(r.slot.Folder().Path(c.Name))
		return err == nil
	})
	if len(missing) == 0 {
		return nil
	}
	files, err := repo.Blobs(ctx, r.job.From.Commit)
	if err != nil {
		return nil // the review is paid for, and only what is certain is held against it
	}
	return slices.DeleteFunc(missing, func(c step.Citation) bool {
		ending := "/" + c.Name
		return slices.ContainsFunc(files, func(f git.Entry) bool { return strings.HasSuffix(f.Path, ending) })
	})
}
