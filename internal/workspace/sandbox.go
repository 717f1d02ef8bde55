package workspace

import (
	"cmp"
	"os"
	"path/filepath"

	"ralph/internal/git"
)

// Sandbox returns what a confined step may write to besides its slot: the
// temporary folder, the user's caches, and the paths that the user has added.
func Sandbox(checkout *git.Repo, added []string) []string {
	paths := append([]string{os.TempDir()}, caches(Folder(checkout.Root))...)
	for _, path := range added {
		paths = append(paths, Folder(checkout.Root).Path(path))
	}
	return paths
}

// caches returns the folders where build tools keep what they can fetch or make
// again. A confined tool cannot create its own, so those of the checkout's
// languages are created here.
func caches(checkout Folder) []string {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	usual, err := os.UserCacheDir()
	if err != nil {
		return nil
	}
	or := func(variable, parent, name string) string {
		return cmp.Or(os.Getenv(variable), filepath.Join(parent, name))
	}
	gopath, cargo := filepath.SplitList(or("GOPATH", home, "go"))[0], or("CARGO_HOME", home, ".cargo")
	var paths []string
	for manifest, folders := range map[string][]string{
		"go.mod":           {or("GOCACHE", usual, "go-build"), or("GOMODCACHE", gopath, "pkg/mod"), filepath.Join(gopath, "pkg/sumdb")},
		"package.json":     {or("npm_config_cache", home, ".npm")},
		"Cargo.toml":       {filepath.Join(cargo, "registry"), filepath.Join(cargo, "git")},
		"pom.xml":          {filepath.Join(home, ".m2/repository")},
		"pyproject.toml":   {filepath.Join(usual, "uv")},
		"requirements.txt": {filepath.Join(usual, "pip")},
	} {
		_, err := os.Stat(checkout.Path(manifest))
		for _, folder := range folders {
			if !filepath.IsAbs(folder) { // GOCACHE=off
				continue
			}
			if err == nil {
				_ = os.MkdirAll(folder, 0o700) // the tool reports a cache that it cannot use
			}
			paths = append(paths, folder)
		}
	}
	entries, _ := os.ReadDir(usual) // there may be no such folder yet
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "ralph" { // which holds the other slots
			paths = append(paths, filepath.Join(usual, entry.Name()))
		}
	}
	return paths
}
