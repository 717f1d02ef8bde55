package environment

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// maxProjectDepth is how far down manifests are looked for.
const maxProjectDepth = 5

// sampleFolders hold projects that are data to the one around them.
var sampleFolders = strings.Fields("testdata fixtures __fixtures__ node_modules vendor")

// coarsestClock is the longest that a file system gives one time to different changes.
const coarsestClock = 2 * time.Second

// A manifestFinder finds the manifests and lock files below a root. Asked again, it reads
// only the folders that have changed.
type manifestFinder struct {
	root string
	seen map[string]searchedFolder
}

type searchedFolder struct {
	stamp              uint64
	manifests, folders []string
}

func newManifestFinder(root string) *manifestFinder {
	return &manifestFinder{root: root, seen: map[string]searchedFolder{}}
}

// find returns those that lie outside the folders that skip names, from the top down.
func (m *manifestFinder) find(skip func(name string) bool) (names []string) {
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		found := m.read(queue[0])
		names = append(names, found.manifests...)
		for _, name := range found.folders {
			if !skip(name) {
				queue = append(queue, name)
			}
		}
	}
	return names
}

func (m *manifestFinder) read(dir string) searchedFolder {
	full := filepath.Join(m.root, dir)
	info, err := os.Stat(full)
	if err != nil {
		return searchedFolder{}
	}
	found := searchedFolder{stamp: stampOf(info, false)}
	if known, ok := m.seen[dir]; ok && known.stamp == found.stamp {
		return known
	}
	entries, _ := os.ReadDir(full) // the package manager is the one to complain of that
	for _, e := range entries {
		switch name := path.Join(dir, e.Name()); {
		case !e.IsDir() && isManifest(name):
			found.manifests = append(found.manifests, name)
		case e.IsDir() && mayHoldProject(name):
			found.folders = append(found.folders, name)
		}
	}
	if time.Since(info.ModTime()) > coarsestClock {
		m.seen[dir] = found
	}
	return found
}

func isManifest(name string) bool {
	return familyOf(name) != "" || path.Base(name) == "packages.lock.json" ||
		slices.Contains([]string{".lock", ".lockfile"}, path.Ext(name))
}

func mayHoldProject(dir string) bool {
	base := path.Base(dir)
	return !strings.HasPrefix(base, ".") && !slices.Contains(sampleFolders, base) &&
		strings.Count(dir, "/") < maxProjectDepth
}
