package environment

import (
	"debug/buildinfo"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/lazy"
)

// A kind says what becomes of an ignored file or folder.
type kind int

const (
	// plain is whatever else the user keeps, such as .env. It is brought if small.
	plain kind = iota
	// dependency is what a package manager installed. It is brought at any size.
	dependency
	// cache only saves time. It is seeded once and then left to its tool.
	cache
	// built comes from tracked files, so the checkout's is stale for any other tree.
	built
	// litter is of no use to a check.
	litter
)

var (
	dependencyNames = strings.Fields(`node_modules bower_components jspm_packages vendor Pods deps .bundle
		.yarn .pnp.cjs .pnp.loader.mjs .pnp.data.json .pnp.js __pypackages__ .terraform`)
	cacheNames = strings.Fields(`.gradle .mypy_cache .ruff_cache .turbo .nx .parcel-cache .angular .zig-cache
		.pnpm-store .eslintcache .tox .nox`)
	// unseeded caches hold virtualenvs of their own, tied to where they were made.
	unseeded   = strings.Fields(`.tox .nox`)
	builtNames = strings.Fields(`dist build _build out bin obj target gen generated __generated__ .svelte-kit
		.nuxt .next .output _site storybook-static`)
	// packageOutputs are built when they lie beside a package.json.
	packageOutputs = strings.Fields(`lib es esm cjs umd types`)
	litterNames    = strings.Fields(`__pycache__ .pytest_cache .hypothesis .coverage coverage htmlcov .nyc_output
		coverage.xml coverage.out playwright-report test-results .DS_Store Thumbs.db .idea .vs .direnv nohup.out`)

	litterFile = lazy.Compile(`\.(log|pid|pyc|sw[op]|orig|rej)$|~$|^\.coverage\.`)
	builtFile  = lazy.Compile(`(?i)[._](gen|generated|pb|pb2|pb2_grpc|templ)\.\w+$|^zz_generated|` +
		`\.(o|class|test|tsbuildinfo|js\.map|d\.ts\.map)$|^cmake-build-|\.(cpython-.*|abi3)\.so$`)
	moduleLine    = lazy.Compile(`(?m)^module\s+"?([^\s"]+)`)
	generatedMark = lazy.Compile(`(?m)^\W*(Code generated .* DO NOT EDIT|@generated\b)`)
	nativeProgram = lazy.Compile(`^(\x7fELF|.{4}[\x07\x0c]\x00\x00\x01)`) // ELF, or 64-bit Mach-O
)

// kindOf judges the path name below root by its name and its surroundings.
func kindOf(root, name string) kind {
	full := filepath.Join(root, name)
	base, beside := filepath.Base(full), filepath.Dir(full)
	switch {
	case slices.Contains(dependencyNames, base), path.Base(path.Dir(name)) == ".yarn",
		isVirtualenv(full), exists(full, "conda-meta"), isGoTool(root, name):
		return dependency
	case slices.Contains(cacheNames, base), isCargoTarget(full):
		return cache
	case slices.Contains(litterNames, base), litterFile().MatchString(base):
		return litter
	case slices.Contains(builtNames, base), builtFile().MatchString(base),
		slices.Contains(packageOutputs, base) && exists(beside, "package.json"),
		hasTypeScriptSource(full), looksBuilt(full):
		return built
	}
	return plain
}

func isVirtualenv(dir string) bool { return exists(dir, "pyvenv.cfg") }

// isGoBin reports whether dir is a Go project's bin, where its own programs lie
// beside the tools that it has installed.
func isGoBin(dir string) bool {
	return filepath.Base(dir) == "bin" && exists(filepath.Dir(dir), "go.mod")
}

// isGoTool reports whether a file in such a folder was built from another module.
func isGoTool(root, name string) bool {
	bin := filepath.Join(root, path.Dir(name))
	if info, err := os.Lstat(filepath.Join(root, name)); err != nil || !info.Mode().IsRegular() || !isGoBin(bin) {
		return false
	}
	info, err := buildinfo.ReadFile(filepath.Join(root, name))
	if err != nil || info.Main.Path == "" {
		return false
	}
	own := moduleLine().FindStringSubmatch(readText(filepath.Dir(bin), "go.mod"))
	return own != nil && !strings.HasPrefix(info.Main.Path+"/", own[1]+"/")
}

func isCargoTarget(dir string) bool {
	return exists(dir, ".rustc_info.json") || filepath.Base(dir) == "target" && exists(filepath.Dir(dir), "Cargo.toml")
}

func hasTypeScriptSource(file string) bool {
	for _, suffix := range []string{".js", ".d.ts"} {
		if stem, ok := strings.CutSuffix(file, suffix); ok {
			return exists(stem+".ts") || exists(stem+".tsx")
		}
	}
	return false
}

// looksBuilt reports whether a file begins like generated code or a compiled program.
func looksBuilt(file string) bool {
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() || strings.HasSuffix(file, ".lock") {
		return false
	}
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 512)) // what cannot be read bears no mark
	return generatedMark().Match(head) || filepath.Ext(file) == "" && nativeProgram().Match(head)
}

// innerCache reports whether the entry name of the folder parent is one that
// tools fill as they run, in the midst of dependencies.
func innerCache(parent, name string) bool {
	return name == "__pycache__" ||
		parent == "node_modules" && (name == ".cache" || name == ".vite" || name == ".vite-temp")
}

func exists(elem ...string) bool {
	_, err := os.Lstat(filepath.Join(elem...))
	return err == nil
}
