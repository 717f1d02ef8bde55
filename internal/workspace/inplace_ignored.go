package workspace

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"ralph/internal/check/guard"
	"ralph/internal/git"
)

const (
	// maxIgnored bounds the ignored files that one Capture looks at.
	maxIgnored = 2000
	// clockTick is how far a file's time may lag behind the clock.
	clockTick = 10 * time.Millisecond
)

// ignoredSources returns the source files that git ignores, and that the step on
// show or an earlier one on the same work has written.
func (s *inPlace) ignoredSources(status git.Status) []string {
	var names []string
	seen := 0
	visit := func(name string, d fs.DirEntry, err error) error {
		switch seen++; {
		case seen > maxIgnored:
			return fs.SkipAll
		case err != nil: // what cannot be read is no use to a check
		case d.IsDir() && guard.ToolsOwn(name):
			return fs.SkipDir
		case !d.IsDir() && guard.IsSource(name):
			info, err := d.Info()
			if err == nil && info.ModTime().After(s.shownAt.Add(-clockTick)) ||
				!s.job.From.Empty() && slices.Contains(s.ignored, name) {
				names = append(names, name)
			}
		}
		return nil
	}
	for _, c := range status.Changes {
		if c.Ignored {
			_ = fs.WalkDir(os.DirFS(string(s.root)), strings.TrimSuffix(c.Path, "/"), visit) // visit returns no error
		}
	}
	s.ignored = names
	return names
}
