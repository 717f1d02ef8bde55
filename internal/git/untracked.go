package git

import "context"

// IgnoredPaths lists the untracked paths that git ignores. A folder ends in a
// slash. One that a pattern names is listed alone; one that merely holds nothing
// else is listed together with its contents.
func (r *Repo) IgnoredPaths(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return fields(out), err
}

// UntrackedPaths lists every path that the index lacks, ignored or not. A folder
// without tracked files is listed alone, and ends in a slash.
func (r *Repo) UntrackedPaths(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "ls-files", "-z", "--others", "--directory")
	return fields(out), err
}
