package workspace

import (
	"path"
	"strings"
)

// pathSet is a set of files, and of folders written with a final slash.
type pathSet map[string]bool

func newPathSet(paths []string) pathSet {
	set := pathSet{}
	for _, p := range paths {
		set[p] = true
	}
	return set
}

// has reports whether the set holds name or a folder above it.
func (s pathSet) has(name string) bool {
	if s[name] {
		return true
	}
	for dir := strings.TrimSuffix(name, "/"); dir != "."; dir = path.Dir(dir) {
		if s[dir+"/"] {
			return true
		}
	}
	return false
}
