package inspect

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/check/guard"
	"ralph/internal/step"
)

var (
	// marker matches a line that opens or closes a conflict, and conflict a whole one.
	marker   = regexp.MustCompile(`(?m)^(<{7}|>{7})( |\r?$)`)
	conflict = regexp.MustCompile(`(?ms)^<{7}(?: [^\n]*|\r?)$.*?^={7}\r?$.*?^>{7}(?: |\r?$)`)
	// fenced matches a block of code in Markdown.
	fenced = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	// example matches the names of files that may show a conflict on purpose.
	example = regexp.MustCompile(`(?i)(^|/)(testdata|test-data|_*fixtures?_*|__snapshots__)/|\.(diff|patch|snap|txtar|golden)$`)
	// displaced matches the name that git gives a file whose own name a folder has on
	// the other side of a merge.
	displaced = regexp.MustCompile(`~[0-9a-f]{40,64}$`)
)

// conflicts returns the files to which the work adds a conflict. In one that is known
// to have had one, a single marker counts, and so does a makeshift name.
func (in *Inspector) conflicts(ctx context.Context, w step.Work, patch string, known []string) ([]string, error) {
	suspects := slices.Clone(known)
	if strings.Contains(patch, "\n+<<<<<<<") { // from a merge of the agent's own
		suspects = append(suspects, w.Paths()...)
	}
	var files []string
	for _, file := range slices.Compact(slices.Sorted(slices.Values(suspects))) {
		patch, err := in.repo.WholePatch(ctx, w.Base, w.Commit, []string{file})
		if err != nil {
			return nil, err
		}
		added := guard.AddedLines(patch)
		leftOver := marker.MatchString(added) || patch != "" && displaced.MatchString(file)
		if slices.Contains(known, file) && leftOver || holdsConflict(file, added) {
			files = append(files, file)
		}
	}
	return files, nil
}

// holdsConflict reports whether the lines added to a file hold a whole conflict that
// is not there to be shown.
func holdsConflict(file, added string) bool {
	if path.Ext(file) == ".md" {
		added = fenced.ReplaceAllString(added, "")
	}
	return !example.MatchString(file) && conflict.MatchString(added)
}
