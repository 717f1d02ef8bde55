package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"ralph/internal/lazy"
)

// Status is how a working tree differs from its HEAD.
type Status struct {
	// Head is "" before the first commit, and Branch when HEAD is detached.
	Head, Branch string
	Changes      []Change
}

// Change is one path of a Status. The path of an ignored folder or of a nested
// repository ends in a slash.
type Change struct {
	// Entry is the path as HEAD has it.
	Entry
	// Staged says that the index differs from HEAD, and Edited that the file
	// differs from the index.
	Staged, Edited     bool
	Untracked, Ignored bool
}

// Entry is a path as a tree has it. A mode of all zeros means that it has none.
type Entry struct{ Mode, ID, Path string }

// Absent reports whether the tree lacks the path.
func (e Entry) Absent() bool { return strings.Trim(e.Mode, "0") == "" }

// Submodule reports whether the path is a submodule.
func (e Entry) Submodule() bool { return e.Mode == "160000" }

// Status compares the working tree with HEAD. Ignored paths are listed only on
// request.
func (r *Repo) Status(ctx context.Context, ignored bool) (Status, error) {
	args := []string{
		"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--untracked-files=all", "--no-renames",
		"--ignore-submodules=dirty",
	}
	if ignored {
		args = append(args, "--ignored=matching")
	}
	out, err := r.run(ctx, args...)
	var s Status
	for _, line := range fields(out) {
		kind, rest, _ := strings.Cut(line, " ")
		switch kind {
		case "#":
			s.header(rest)
		case "?", "!":
			s.Changes = append(s.Changes, Change{Entry: Entry{Path: rest}, Untracked: kind == "?", Ignored: kind == "!"})
		case "1": // XY sub mH mI mW hH hI path
			f := strings.SplitN(rest, " ", 8)
			// An intent to add shows as unstaged, though the index has it.
			staged := f[0][0] != '.' || f[0][1] == 'A'
			s.Changes = append(s.Changes, Change{Entry: Entry{f[2], f[5], f[7]}, Staged: staged, Edited: f[0][1] != '.'})
		case "u": // XY sub m1 m2 m3 mW h1 h2 h3 path; the second stage is HEAD's
			f := strings.SplitN(rest, " ", 10)
			s.Changes = append(s.Changes, Change{Entry: Entry{f[3], f[7], f[9]}, Staged: true, Edited: true})
		}
	}
	return s, err
}

// Unwatched returns the tracked files whose edits Status does not show, because
// they are marked assume-unchanged or skip-worktree.
func (r *Repo) Unwatched(ctx context.Context) (paths []string, err error) {
	out, err := r.run(ctx, "ls-files", "-v", "-z")
	for _, line := range fields(out) {
		if tag, path, _ := strings.Cut(line, " "); tag == "h" || tag == "s" || tag == "S" {
			paths = append(paths, path)
		}
	}
	return paths, err
}

func (s *Status) header(line string) {
	switch key, value, _ := strings.Cut(line, " "); {
	case key == "branch.oid" && value != "(initial)":
		s.Head = value
	case key == "branch.head" && value != "(detached)":
		s.Branch = value
	}
}

// Stage makes the index agree with the files at paths, ignored or not.
func (r *Repo) Stage(ctx context.Context, paths []string) error { return r.stage(ctx, paths, nil) }

func (r *Repo) stage(ctx context.Context, paths, env []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := r.exec(
		ctx,
		command{
			args: []string{"update-index", "--add", "--remove", "--replace", "-z", "--stdin"}, stdin: terminated(paths),
			env: env,
		},
	)
	return err
}

// SetIndex puts entries in the index, and leaves the files alone.
func (r *Repo) SetIndex(ctx context.Context, entries []Entry) error {
	return r.setIndex(ctx, entries, nil)
}

func (r *Repo) setIndex(ctx context.Context, entries []Entry, env []string) error {
	if len(entries) == 0 {
		return nil
	}
	lines := make([]string, len(entries))
	for i, e := range entries {
		lines[i] = fmt.Sprintf("%s %s\t%s", e.Mode, e.ID, e.Path)
	}
	_, err := r.exec(
		ctx, command{args: []string{"update-index", "-z", "--index-info"}, stdin: terminated(lines), env: env},
	)
	return err
}

// RestoreFiles makes files agree with entries, which the index must hold.
func (r *Repo) RestoreFiles(ctx context.Context, entries []Entry) error {
	var paths []string
	for _, e := range entries {
		if !e.Absent() {
			paths = append(paths, e.Path)
		} else if err := os.Remove(filepath.Join(r.Root, e.Path)); err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	return r.CheckOut(ctx, paths)
}

// WriteTree returns the tree that the index holds.
func (r *Repo) WriteTree(ctx context.Context) (string, error) { return r.line(ctx, "write-tree") }

// Unstage makes the index agree with HEAD, but keeps new files in sight of
// git diff.
func (r *Repo) Unstage(ctx context.Context) error {
	return r.do(ctx, "reset", "--quiet", "--intent-to-add")
}

// ResetIndex makes the index agree with HEAD, so that new files are untracked.
func (r *Repo) ResetIndex(ctx context.Context) error { return r.do(ctx, "reset", "--quiet") }

// ReadTree makes the index agree with a commit, and leaves the files alone.
func (r *Repo) ReadTree(ctx context.Context, commit string) error {
	return r.do(ctx, "read-tree", "--reset", commit)
}

// SwitchTree takes the index and the files from one commit's tree, which the
// index must hold, to another's. It overwrites the paths in which the two
// differ, except those that the index already has as the target does, and
// touches no other.
func (r *Repo) SwitchTree(ctx context.Context, from, to string) error {
	return r.do(ctx, "read-tree", "--reset", "-u", from, to)
}

// ResetTree makes the index and every tracked file agree with a commit.
func (r *Repo) ResetTree(ctx context.Context, commit string) error {
	return r.do(ctx, "read-tree", "--reset", "-u", commit)
}

// ResetFiles is ResetTree for a few files, which the commit must have. It looks at no other.
func (r *Repo) ResetFiles(ctx context.Context, commit string, paths []string) error {
	return r.restore(ctx, commit, paths, "--staged", "--worktree")
}

// WriteFiles makes files agree with a commit, and leaves the index as it is.
func (r *Repo) WriteFiles(ctx context.Context, commit string, paths []string) error {
	return r.restore(ctx, commit, paths, "--worktree")
}

func (r *Repo) restore(ctx context.Context, commit string, paths []string, where ...string) error {
	if len(paths) == 0 {
		return nil
	}
	args := []string{"restore", "--quiet", "--source", commit, "--pathspec-from-file=-", "--pathspec-file-nul"}
	_, err := r.exec(ctx, command{args: append(args, where...), stdin: terminated(paths), env: literalPaths})
	return err
}

// Ignored returns those of paths that git ignores. It ignores no tracked file.
func (r *Repo) Ignored(ctx context.Context, paths []string) ([]string, error) {
	return r.checkIgnore(ctx, paths)
}

func (r *Repo) checkIgnore(ctx context.Context, paths []string, flags ...string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	out, err := r.exec(
		ctx, command{args: append([]string{"check-ignore", "-z", "--stdin"}, flags...), stdin: terminated(paths)},
	)
	if saidNo(err) {
		return nil, nil
	}
	return fields(out), err
}

// Excluded is Ignored by the patterns alone, whether or not a path is tracked.
func (r *Repo) Excluded(ctx context.Context, paths []string) ([]string, error) {
	return r.checkIgnore(ctx, paths, "--no-index")
}

// IsIgnoreFile reports whether a file holds patterns for git to ignore.
func IsIgnoreFile(name string) bool { return path.Base(name) == ".gitignore" }

// IsAttributesFile reports whether a file can say how git writes others.
func IsAttributesFile(name string) bool { return path.Base(name) == ".gitattributes" }

// Attributes returns a text that changes whenever such a file does in the index.
func (r *Repo) Attributes(ctx context.Context) (string, error) {
	return r.run(ctx, "ls-files", "--stage", "--", ":(glob)**/.gitattributes")
}

// Untrack takes paths out of the index, and leaves the files alone.
func (r *Repo) Untrack(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := r.exec(
		ctx, command{args: []string{"update-index", "--force-remove", "-z", "--stdin"}, stdin: terminated(paths)},
	)
	return err
}

// Staged returns the paths in which the index differs from a commit, as the index has
// them. A conflict, or an intent to add, has no content and is Absent or left out.
func (r *Repo) Staged(ctx context.Context, commit string) ([]FileDiff, error) {
	return r.diffIndex(ctx, commit, "--ita-invisible-in-index")
}

func (r *Repo) diffIndex(ctx context.Context, commit, option string) ([]FileDiff, error) {
	out, err := r.run(ctx, "diff-index", "--cached", "-z", "--raw", "--no-renames", option, commit, "--")
	files, _ := cutRaw(out)
	return files, err
}

// Restaged returns the paths that the index has and a commit lacks, and the reverse.
func (r *Repo) Restaged(ctx context.Context, commit string) (added, removed []string, err error) {
	files, err := r.diffIndex(ctx, commit, "--diff-filter=AD")
	for _, f := range files {
		if f.New {
			added = append(added, f.Path)
		} else {
			removed = append(removed, f.Path)
		}
	}
	return added, removed, err
}

// RefusedFile returns git's reason if Stage failed because of one of its files, and
// not of the machine.
func RefusedFile(err error) (why string, refused bool) {
	failed, ok := errors.AsType[*Error](err)
	if !ok || cannotWrite().MatchString(failed.Stderr) || cannotStore().MatchString(failed.Stderr) {
		return "", false
	}
	why, _, _ = strings.Cut(failed.Stderr, "\n")
	return strings.TrimPrefix(strings.TrimPrefix(why, "fatal: "), "error: "), true
}

var cannotStore = lazy.Compile(`(?i)insert into database|unable to create|file too large|index file|filter`)
