package git

import (
	"context"
	"strings"
)

// Stash is an entry of the stash, which all of a repository's working trees share.
type Stash struct{ Commit, Message string }

// Stashes returns the entries, newest first.
func (r *Repo) Stashes(ctx context.Context) ([]Stash, error) {
	out, err := r.run(
		ctx, "log", "--walk-reflogs", "--no-show-signature", "-z", "--format=%H %gs", "--ignore-missing", "refs/stash",
		"--",
	)
	var all []Stash
	for _, entry := range fields(out) {
		commit, message, _ := strings.Cut(entry, " ")
		all = append(all, Stash{commit, message})
	}
	return all, err
}

// Restash puts an entry that was popped or dropped back on the stash.
func (r *Repo) Restash(ctx context.Context, s Stash) error {
	return r.do(ctx, "stash", "store", "--quiet", "--message", s.Message, s.Commit)
}

// Unapply returns the tree of a commit without the changes of a stash, and the
// files from which they cannot be taken cleanly.
func (r *Repo) Unapply(ctx context.Context, s Stash, commit string) (tree string, conflicts []string, err error) {
	before, after := s.Commit+"^1^{tree}", s.Commit+"^{tree}"
	if untracked, err := r.Resolve(ctx, s.Commit+"^3"); err != nil {
		return "", nil, err
	} else if untracked != "" {
		empty, err := r.line(ctx, "mktree")
		if err != nil {
			return "", nil, err
		}
		files, err := r.Changed(ctx, empty, untracked)
		if err != nil {
			return "", nil, err
		}
		if after, err = r.Overlay(ctx, after, files); err != nil {
			return "", nil, err
		}
	}
	applied, err := r.CommitTree(ctx, after, s.Commit, "the stash")
	if err != nil {
		return "", nil, err
	}
	undone, err := r.CommitTree(ctx, before, applied, "without the stash")
	if err != nil {
		return "", nil, err
	}
	return r.Replay(ctx, applied, undone, commit)
}
