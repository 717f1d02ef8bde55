package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// around returns paths that cover as much of path as can be without any of
// closed. Links among them are left out, since they may lead anywhere.
func around(path string, closed []string) (paths []string) {
	if !holdsAny(path, closed) {
		return []string{path}
	}
	if within(path, closed) {
		return nil
	}
	entries, _ := os.ReadDir(path) // what cannot be listed is not granted
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			paths = append(paths, around(filepath.Join(path, entry.Name()), closed)...)
		}
	}
	return paths
}

// holds reports whether path is dir, or lies below it. Both are clean.
func holds(dir, path string) bool {
	const separator = string(filepath.Separator)
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, separator))
	return ok && (rest == "" || strings.HasPrefix(rest, separator))
}

func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return holds(dir, path) })
}

func within(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return holds(dir, path) })
}

// outermost drops the paths that lie below another. Besides saving each step a
// rule, that leaves no granted path which a step could swap for a link.
func outermost(paths []string) []string {
	slices.Sort(paths)
	granted := map[string]bool{}
	return slices.DeleteFunc(paths, func(path string) bool {
		for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if granted[dir] {
				return true
			}
		}
		granted[path] = true
		return false
	})
}

// resolved returns those of paths that are absolute and exist, without links.
func resolved(paths ...string) (found []string) {
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(target) {
			found = append(found, target)
		}
	}
	return found
}

// foreseen is resolved for paths that may not exist yet.
func foreseen(paths []string) (found []string) {
	for _, path := range paths {
		missing := ""
		for path = filepath.Clean(path); filepath.IsAbs(path); path = filepath.Dir(path) {
			if target, err := filepath.EvalSymlinks(path); err == nil {
				found = append(found, filepath.Join(target, missing))
				break
			}
			if path == filepath.Dir(path) {
				break
			}
			missing = filepath.Join(filepath.Base(path), missing)
		}
	}
	return found
}
