package environment

import (
	"iter"
	"path"
	"path/filepath"
	"strings"
)

// A pathSet is a set of files and whole folders.
type pathSet map[string]bool

func newPathSet(names []string) pathSet {
	s := make(pathSet, len(names))
	for _, name := range names {
		s[path.Clean(filepath.ToSlash(name))] = true
	}
	return s
}

// holds reports whether name is in the set, or lies in a folder that is.
func (s pathSet) holds(name string) bool {
	for p := range lineage(name) {
		if s[p] {
			return true
		}
	}
	return false
}

// lineage yields name and then each folder above it, short of the root.
func lineage(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name := strings.TrimSuffix(name, "/"); name != "" && name != "." && yield(name); {
			name = name[:max(0, strings.LastIndexByte(name, '/'))]
		}
	}
}

// parents returns the folders above the given names. It is no pathSet: the
// folders are not meant whole.
func parents(names iter.Seq[string]) map[string]bool {
	above := map[string]bool{}
	for name := range names {
		for p := range lineage(path.Dir(strings.TrimSuffix(name, "/"))) {
			above[p] = true
		}
	}
	return above
}

// within returns the path from dir to target, both absolute, if dir holds it.
func within(dir, target string) (string, bool) {
	rel, err := filepath.Rel(dir, target)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}
