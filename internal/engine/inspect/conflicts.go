package inspect

import (
	"bufio"
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"ralph/internal/check/guard"
	"ralph/internal/git"
	"ralph/internal/lazy"
	"ralph/internal/step"
)

var (
	// marker matches a line that opens or closes a conflict. An attribute may make it
	// longer, but only its label then tells it from a rule.
	marker = lazy.Compile(`(?m)^(<{7}|>{7})( |\r?$)|^(<{8,}|>{8,}) \w`)
	// conflict matches a whole one, or one that has lost only its first or last line.
	conflict = lazy.Compile(`(?ms)^<{7}(?: [^\n]*|\r?)$.*?^={7}\r?$.*?^>{7}(?: |\r?$)|` +
		`^<{8,} \w.*?^={8,}\r?$.*?^>{8,} \w|^<{7} \w.*?^={7}\r?$|^={7}\r?$.*?^>{7} \w`)
	// fenced matches a block of code in Markdown.
	fenced = lazy.Compile("(?ms)^ *```.*?^ *```")
	// example matches the names of files that may show a conflict on purpose.
	example = lazy.Compile(`(?i)(^|/)(testdata|test-data|_*fixtures?_*|__snapshots__)/|\.(diff|patch|snap|txtar|golden)$`)
	// displaced matches the name that git gives a file whose own name a folder has on
	// the other side of a merge.
	displaced = lazy.Compile(`~[0-9a-f]{40,64}$`)
)

// conflicts returns the files to which the work adds a conflict. In one that is known
// to have had one, a single marker counts, and so does a makeshift name.
func (in *Inspector) conflicts(ctx context.Context, w step.Work, diff git.Diff, known []string) ([]string, error) {
	suspects, err := in.markedUnseen(ctx, diff)
	if err != nil {
		return nil, err
	}
	suspects = append(suspects, known...)
	if strings.Contains(diff.Patch, "\n+<<<<<<<") ||
		strings.Contains(diff.Patch, "\n+>>>>>>>") { // from a merge of the agent's own
		suspects = append(suspects, w.Paths()...)
	}
	var files []string
	for _, file := range slices.Compact(slices.Sorted(slices.Values(suspects))) {
		patch, err := in.repo.WholePatch(ctx, w.Base, w.Commit, []string{file})
		if err != nil {
			return nil, err
		}
		added := guard.AddedLines(patch)
		leftOver := marker().MatchString(added) || patch != "" && displaced().MatchString(file)
		if slices.Contains(known, file) && leftOver || holdsConflict(file, added) {
			files = append(files, file)
		}
	}
	return files, nil
}

// markedUnseen returns the text files with a marker that a patch does not show, because
// they are large or an attribute says so, as it often does of a lock file.
func (in *Inspector) markedUnseen(ctx context.Context, diff git.Diff) (files []string, err error) {
	var unseen []git.Entry
	for _, f := range diff.Files {
		if f.Binary && !f.Absent() {
			unseen = append(unseen, f.Entry)
		}
	}
	err = in.repo.Contents(ctx, unseen, func(f git.Entry, content io.Reader) error {
		// An endless line or a zero byte shows that it is no text which git would merge.
		lines := bufio.NewScanner(content)
		for lines.Scan() && !slices.Contains(lines.Bytes(), 0) {
			if marker().Match(lines.Bytes()) {
				files = append(files, f.Path)
				break
			}
		}
		return nil
	})
	return files, err
}

// holdsConflict reports whether the lines added to a file hold a conflict that
// is not there to be shown.
func holdsConflict(file, added string) bool {
	if path.Ext(file) == ".md" {
		added = fenced().ReplaceAllString(added, "")
	}
	return !example().MatchString(file) && conflict().MatchString(added)
}
