package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// Logged is a commit, with what a rebase or an amendment leaves as it was.
type Logged struct {
	ID string
	// Authored is the author's time, in seconds since 1970.
	Authored int64
	Message  string
}

// AheadRef returns the ref that holds what has landed while a branch cannot be moved.
func AheadRef(ref string) string { return "refs/ralph/ahead/" + strings.TrimPrefix(ref, "refs/heads/") }

// maxHistory bounds how far back a history is read.
const maxHistory = "--max-count=100000"

// History returns the commits that the tips hold and base does not, newest
// first. A revision that is empty or does not exist is passed over.
func (r *Repo) History(ctx context.Context, base string, tips ...string) ([]string, error) {
	revs := slices.Clone(tips)
	if base != "" {
		revs = append(revs, "^"+base)
	}
	out, err := r.run(ctx, slices.Concat([]string{"rev-list", "--ignore-missing", maxHistory}, revs, []string{"--"})...)
	return strings.Fields(out), err
}

// Log describes those of the commits that exist, in the order given.
func (r *Repo) Log(ctx context.Context, commits []string) ([]Logged, error) {
	out, err := r.exec(ctx, command{
		args:  []string{"rev-list", "--ignore-missing", "--no-walk=unsorted", "--format=%at%n%B%x00", "--stdin"},
		stdin: strings.Join(commits, "\n") + "\n",
	})
	var all []Logged
	for record := range strings.SplitSeq(out, "\x00") {
		if lines := strings.SplitN(strings.TrimLeft(record, "\n"), "\n", 3); len(lines) == 3 {
			authored, _ := strconv.ParseInt(lines[1], 10, 64) // a commit may lack a date
			id := strings.TrimPrefix(lines[0], "commit ")
			all = append(all, Logged{ID: id, Authored: authored, Message: lines[2]})
		}
	}
	return all, err
}

// Patch returns what a commit changes. A very large file counts as binary.
func (r *Repo) Patch(ctx context.Context, commit string) (string, error) {
	args := []string{"-c", "core.bigFileThreshold=2m", "diff-tree", "--root", "--no-commit-id"}
	return r.run(ctx, slices.Concat(args, patchFlags, []string{commit, "--"})...)
}

// Touched returns the paths that a commit changes.
func (r *Repo) Touched(ctx context.Context, commit string) ([]string, error) {
	out, err := r.run(ctx, "diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-only", commit, "--")
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// MessagesWith returns the messages that hold a text among the commits of some tips, oldest
// first. A tip that does not exist is passed over.
func (r *Repo) MessagesWith(ctx context.Context, text string, tips ...string) (string, error) {
	args := []string{"rev-list", "--ignore-missing", "--reverse", "--date-order", "--format=%B", "--fixed-strings"}
	return r.run(ctx, slices.Concat(args, []string{"--grep=" + text}, tips, []string{"--"})...)
}
