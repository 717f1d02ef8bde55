package workspace

import (
	"os"

	"ralph/internal/git"
)

// Sandbox returns what a confined step may write to besides its slot: the
// temporary folder, and the paths that the user has added.
func Sandbox(checkout *git.Repo, added []string) []string {
	paths := []string{os.TempDir()}
	for _, path := range added {
		paths = append(paths, Folder(checkout.Root).Path(path))
	}
	return paths
}
