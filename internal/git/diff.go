package git

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Changed returns the paths in which two commits or trees differ, as the second
// has them.
func (r *Repo) Changed(ctx context.Context, from, to string) ([]Entry, error) {
	files, err := r.ChangedFiles(ctx, from, to)
	entries := make([]Entry, len(files))
	for i, f := range files {
		entries[i] = f.Entry
	}
	return entries, err
}

// ChangedFiles is Changed, and says which paths are new. It counts no lines.
func (r *Repo) ChangedFiles(ctx context.Context, from, to string) ([]FileDiff, error) {
	out, err := r.run(ctx, "diff-tree", "-r", "-z", "--no-renames", "--raw", from, to, "--")
	files, _ := cutRaw(out)
	return files, err
}

// cutRaw reads the records of --raw -z at the start of out.
func cutRaw(out string) (files []FileDiff, rest string) {
	for strings.HasPrefix(out, ":") {
		var meta, path string // meta is ":oldmode mode oldid id status"
		meta, out, _ = strings.Cut(out, "\x00")
		path, out, _ = strings.Cut(out, "\x00")
		f := strings.Fields(meta)
		files = append(files, FileDiff{Entry: Entry{Mode: f[1], ID: f[3], Path: path}, New: f[4] == "A"})
	}
	return files, out
}

// Diff is how two commits differ.
type Diff struct {
	Files []FileDiff
	Patch string
}

// FileDiff counts the changed lines of a file, which are none if it is binary.
type FileDiff struct {
	Entry
	New, Binary    bool
	Added, Removed int
}

// patchFlags keep the user's configuration out of a patch that Ralph reads.
var patchFlags = []string{"-r", "--patch", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv"}

// Diff compares two commits. A very large file counts as binary.
func (r *Repo) Diff(ctx context.Context, from, to string) (Diff, error) {
	out, err := r.run(
		ctx,
		slices.Concat(
			[]string{"-c", "core.bigFileThreshold=2m", "diff-tree", "-z", "--raw", "--numstat"}, patchFlags,
			[]string{from, to, "--"},
		)...)
	var d Diff
	d.Files, out = cutRaw(out)
	for i := range d.Files {
		var counts string // "added\tremoved\tpath"
		counts, out, _ = strings.Cut(out, "\x00")
		f := strings.SplitN(counts, "\t", 3)
		d.Files[i].Binary = f[0] == "-"
		d.Files[i].Added, _ = strconv.Atoi(f[0]) // none for a binary file
		d.Files[i].Removed, _ = strconv.Atoi(f[1])
	}
	d.Patch = strings.TrimPrefix(out, "\x00")
	return d, err
}

// WholePatch returns the patch of some paths with all their lines as context,
// even where an attribute calls them binary.
func (r *Repo) WholePatch(ctx context.Context, from, to string, paths []string) (string, error) {
	var patch strings.Builder
	for batch := range slices.Chunk(paths, 100) { // a command line is finite
		args := slices.Concat(
			[]string{"diff-tree", "--text", "--unified=1000000"}, patchFlags, []string{from, to, "--"}, batch,
		)
		out, err := r.exec(ctx, command{args: args, env: literalPaths})
		if err != nil {
			return "", err
		}
		patch.WriteString(out)
	}
	return patch.String(), nil
}

// Widen returns the patch of a diff between two commits. If any of its files is
// one that whole picks, the text files in it have all their lines as context.
func (r *Repo) Widen(ctx context.Context, from, to string, d Diff, whole func(path string) bool) (string, error) {
	if !slices.ContainsFunc(d.Files, func(f FileDiff) bool { return whole(f.Path) }) {
		return d.Patch, nil
	}
	var texts []string
	for _, f := range d.Files {
		if f.Added+f.Removed > 0 || whole(f.Path) {
			texts = append(texts, f.Path)
		}
	}
	patch, err := r.WholePatch(ctx, from, to, texts)
	const header = "diff --git "
	var rest strings.Builder // binary and empty files
	for part := range strings.SplitSeq("\n"+d.Patch, "\n"+header) {
		if part != "" && !strings.Contains(part, "\n@@ ") {
			rest.WriteString(header + part + "\n")
		}
	}
	return patch + rest.String(), err
}

// Digest returns a name for the files of a commit, apart from those that match any of
// the globs. It looks only into the folders that may hold such a file.
func (r *Repo) Digest(ctx context.Context, commit string, without []string) (string, error) {
	sum := sha256.New()
	var folders []string
	list := func(args ...string) error {
		out, err := r.exec(ctx, command{args: append([]string{"ls-tree", "-z", "--full-tree"}, args...), env: literalPaths})
		for _, entry := range fields(out) {
			meta, path, _ := strings.Cut(entry, "\t")
			matches := func(glob string) bool { return doublestar.MatchUnvalidated(glob, path) }
			leadsInto := func(glob string) bool {
				top, _, _ := strings.Cut(glob, "/")
				return matches(top)
			}
			switch {
			case strings.HasPrefix(meta, "040000 ") && slices.ContainsFunc(without, leadsInto):
				folders = append(folders, path)
			case !slices.ContainsFunc(without, matches):
				sum.Write([]byte(entry + "\x00"))
			}
		}
		return err
	}
	err := list(commit)
	if err == nil && len(folders) > 0 {
		err = list(append([]string{"-r", commit, "--"}, folders...)...)
	}
	return hex.EncodeToString(sum.Sum(nil)[:16]), err
}
