package runner

import (
	"os"
	"slices"

	"ralph/internal/plan"
)

// Bounds on the screenshots that one task adds to the repository.
const (
	maxAlbumFiles = 5
	maxAlbumBytes = 4 << 20
)

// ReadScreenshots returns, by path, as many of the screenshots as may go into a
// commit, the last ones first. It passes over any that cannot be read.
func ReadScreenshots(paths []string) plan.Files {
	files, room := plan.Files{}, int64(maxAlbumBytes)
	for _, path := range slices.Backward(paths) {
		info, err := os.Lstat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() > room || len(files) == maxAlbumFiles {
			continue
		}
		if data, err := os.ReadFile(path); err == nil {
			files[path], room = data, room-info.Size()
		}
	}
	return files
}
