package workspace

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/proc"
)

// Sandbox returns what a confined step may write to besides its slot: temporary
// folders, caches, and the paths that the user has added. It makes the caches of
// installed tools, since a confined tool cannot.
//
// A grant covers all that is below it. So a folder that holds the checkout, say,
// is replaced by its other entries.
func Sandbox(checkout *git.Repo, added []string) []string {
	home, _ := os.UserHomeDir() // without one, there are no caches in it
	config, _ := os.UserConfigDir()
	slots := filepath.Dir(Home(checkout))
	_ = os.MkdirAll(slots, 0o700) // so that it resolves; making a slot reports a failure
	private := resolved(append(checkout.LinkedRoots(IsSlot), checkout.Root, checkout.GitDir, checkout.CommonDir, checkout.Hooks, slots)...)
	personal := slices.Concat(private, resolved(home, config))

	paths := []string{}
	for _, dir := range resolved(os.TempDir()) {
		paths = append(paths, around(dir, personal)...)
	}
	for _, dir := range resolved("/tmp", "/var/tmp", "/dev/shm") {
		if !holdsAny(dir, personal) {
			paths = append(paths, dir)
		}
	}
	for _, dir := range resolved(append(caches(home), filepath.Dir(slots))...) {
		if !holdsAny(dir, resolved(home)) {
			paths = append(paths, around(dir, private)...)
		}
	}
	for _, path := range added {
		if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
			path = filepath.Join(home, rest)
		}
		path = Folder(checkout.Root).Path(path)
		_ = os.MkdirAll(path, 0o755) // it may be a file
		for _, path := range resolved(path) {
			paths = append(paths, around(path, private)...)
		}
	}
	return paths
}

// caches returns where the installed tools keep what they download and build,
// and none of their programs or settings.
func caches(home string) (paths []string) {
	in := func(variable string, usual ...string) string {
		return cmp.Or(os.Getenv(variable), filepath.Join(usual...))
	}
	cache, data := in("XDG_CACHE_HOME", home, ".cache"), in("XDG_DATA_HOME", home, ".local/share")
	gopath, _, _ := strings.Cut(in("GOPATH", home, "go"), string(os.PathListSeparator))
	cargo, gradle := in("CARGO_HOME", home, ".cargo"), in("GRADLE_USER_HOME", home, ".gradle")
	for program, dirs := range map[string][]string{
		"bun":           {in("BUN_INSTALL_CACHE_DIR", home, ".bun/install/cache")},
		"cargo":         {cargo + "/registry", cargo + "/git"},
		"composer":      {in("COMPOSER_CACHE_DIR", cache, "composer")},
		"deno":          {in("DENO_DIR", cache, "deno")},
		"dotnet":        {in("NUGET_PACKAGES", home, ".nuget/packages")},
		"go":            {in("GOCACHE", cache, "go-build"), in("GOMODCACHE", gopath, "pkg/mod"), gopath + "/pkg/sumdb"},
		"golangci-lint": {in("GOLANGCI_LINT_CACHE", cache, "golangci-lint")},
		"java":          {home + "/.m2/repository", home + "/.m2/wrapper", gradle + "/caches", gradle + "/daemon", gradle + "/native", gradle + "/wrapper", gradle + "/.tmp"},
		"node":          {in("npm_config_cache", in("NPM_CONFIG_CACHE", home, ".npm")), cache + "/node", cache + "/node-gyp"},
		"pnpm":          {data + "/pnpm/store", cache + "/pnpm"},
		"poetry":        {in("POETRY_CACHE_DIR", cache, "pypoetry")},
		"pre-commit":    {in("PRE_COMMIT_HOME", cache, "pre-commit")},
		"python3":       {in("PIP_CACHE_DIR", cache, "pip")},
		"uv":            {in("UV_CACHE_DIR", cache, "uv")},
		"yarn":          {in("YARN_CACHE_FOLDER", cache, "yarn"), home + "/.yarn/berry"},
	} {
		if _, err := proc.LookPath(program); err != nil || home == "" {
			continue
		}
		for _, dir := range dirs {
			if filepath.IsAbs(dir) && os.MkdirAll(dir, 0o755) == nil {
				paths = append(paths, dir)
			}
		}
	}
	return append(paths, cargo+"/.package-cache", cargo+"/.package-cache-mutate")
}

// around returns paths that cover as much of path as can be without any of
// closed. Links among them are left out, since they may lead anywhere.
func around(path string, closed []string) (paths []string) {
	if !holdsAny(path, closed) {
		return []string{path}
	}
	if slices.Contains(closed, path) {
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

// holdsAny reports whether one of paths is dir, or lies below it.
func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		rel, err := filepath.Rel(dir, path)
		return err == nil && filepath.IsLocal(rel)
	})
}

// resolved returns those of paths that exist, without links.
func resolved(paths ...string) (found []string) {
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(target) {
			found = append(found, target)
		}
	}
	return found
}
