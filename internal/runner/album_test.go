package runner

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
)

func TestReadScreenshotsKeepsToItsBounds(t *testing.T) {
	dir := t.TempDir()
	var paths []string
	for i, size := range []int{1, 1, 1, 1, 1, 1, maxAlbumBytes + 1} {
		paths = append(paths, filepath.Join(dir, strconv.Itoa(i)))
		if err := os.WriteFile(paths[i], make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got := slices.Sorted(maps.Keys(ReadScreenshots(append(paths, filepath.Join(dir, "gone")))))
	if want := paths[1:6]; !slices.Equal(got, want) {
		t.Errorf("read %q, want %q", got, want)
	}
}
