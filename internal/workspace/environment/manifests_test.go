package environment

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"ralph/internal/test/gittest"
)

func TestManifestsAreFoundAgainWhereAFolderHasChanged(t *testing.T) {
	root := t.TempDir()
	gittest.Write(t, root, "go.mod", "", "api/old.lock", "", "web/src/a.js", "", "testdata/go.mod", "")
	for _, dir := range []string{".", "api", "web", "web/src"} {
		gittest.Must(t, os.Chtimes(filepath.Join(root, dir), time.Time{}, time.Now().Add(-time.Hour)))
	}
	finder, none := newManifestFinder(root), func(string) bool { return false }
	if got := finder.find(none); !slices.Equal(got, []string{"go.mod", "api/old.lock"}) {
		t.Errorf("found %q at first", got)
	}
	gittest.Write(t, root, "web/src/package.json", "")
	gittest.Must(t, os.Remove(filepath.Join(root, "api", "old.lock")))
	if got := finder.find(none); !slices.Equal(got, []string{"go.mod", "web/src/package.json"}) {
		t.Errorf("found %q afterwards", got)
	}
}
