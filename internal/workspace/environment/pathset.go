package environment

import (
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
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

// A globSet is a pathSet that is given by doublestar patterns.
type globSet []string

func (s globSet) holds(name string) bool {
	for p := range lineage(name) {
		if slices.ContainsFunc(s, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, p) }) {
			return true
		}
	}
	return false
}

// parents returns the folders that the patterns name on the way to their matches.
func (s globSet) parents() map[string]bool {
	above := map[string]bool{}
	for _, pattern := range s {
		base, _ := doublestar.SplitPattern(pattern)
		for p := range lineage(base) {
			above[p] = true
		}
	}
	return above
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
