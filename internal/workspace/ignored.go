package workspace

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"ralph/internal/git"
)

// builtFolders are where tools put what they fetch or build.
var builtFolders = []string{
	"node_modules", "vendor", "deps", "venv", "env", "site-packages", "__pycache__", "build", "_build",
	"dist", "out", "target", "bin", "obj", "coverage", "htmlcov", "generated", "tmp",
}

const (
	// maxIgnored bounds the ignored files that one Capture looks at.
	maxIgnored = 2000
	// clockTick is how far a file's time may lag behind the clock.
	clockTick = 10 * time.Millisecond
)

// writtenIgnored returns the files that git ignores and that have been written
// since the last Show, other than hidden ones and those in builtFolders.
func (s *Slot) writtenIgnored(status git.Status) (names []string) {
	seen := 0
	visit := func(name string, d fs.DirEntry, err error) error {
		switch seen++; {
		case seen > maxIgnored:
			return fs.SkipAll
		case err != nil: // what cannot be read is no use to a check
		case d.IsDir() && isToolPath(name):
			return fs.SkipDir
		case !d.IsDir() && !isToolPath(name) && !Matches(s.Own, name):
			if info, err := d.Info(); err == nil && info.ModTime().After(s.shownAt.Add(-clockTick)) {
				names = append(names, name)
			}
		}
		return nil
	}
	for _, c := range status.Changes {
		if name := strings.TrimSuffix(c.Path, "/"); c.Ignored && !isToolPath(name) {
			_ = fs.WalkDir(os.DirFS(string(s.Folder)), name, visit) // visit returns no error
		}
	}
	return names
}

func isToolPath(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") || slices.Contains(builtFolders, part)
	})
}
