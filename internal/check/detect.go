package check

import (
	"io/fs"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/file/textfile"
	"ralph/internal/lazy"
)

// Detect returns the checks that a repository's files imply: those of its
// root, then those of each project below that no check above already covers.
// The quick ones of each toolchain come first.
func Detect(root fs.FS) []Check { return detect(root, runtime.GOOS) }

func detect(root fs.FS, goos string) []Check {
	return (&folder{files: root, dir: ".", windows: goos == "windows"}).checks()
}

// maxDepth is how far below the root a project is looked for.
const maxDepth = 4

var (
	makeTestTarget = lazy.Compile(`(?m)^([\w.-]+ +)*test( +[\w.-]+)* *:($|[^=])`)
	// noProject matches folders whose manifests belong to something other than the product.
	noProject = lazy.Compile(`(?i)^([._].*|node_modules|bower_components|vendor|third[_-]?party|external|deps|` +
		`dist|build|out|target|venv|env|site-packages|docs?|website|testdata|tests?|e2e|fuzz|bench(es|marks?)?|` +
		`(example|sample|demo|template|fixture|playground)s?)$`)
)

// A folder is one that may hold a project.
type folder struct {
	files   fs.FS // the whole repository
	dir     string
	parent  *folder // nil at the root
	windows bool

	entries []fs.DirEntry
	// recipe is the makefile, if `make test` is this folder's check.
	recipe string
	// ignored holds the patterns of this folder's .gitignore.
	ignored []string
}

// checks returns the checks of the folder and of those below it.
func (f *folder) checks() []Check {
	f.entries, _ = fs.ReadDir(f.files, f.dir) // what cannot be listed holds no project
	if f.parent != nil && f.has(".git") {
		return nil // another repository
	}
	var checks []Check
	for _, run := range f.commands() {
		checks = append(checks, Check{Run: run, Dir: strings.TrimPrefix(f.dir, ".")})
	}
	f.ignored = strings.Fields(f.read(".gitignore"))
	for _, entry := range f.entries {
		child := &folder{files: f.files, dir: path.Join(f.dir, entry.Name()), parent: f, windows: f.windows}
		if entry.IsDir() && child.worthALook() {
			checks = append(checks, child.checks()...)
		}
	}
	return checks
}

func (f *folder) worthALook() bool {
	if f.leadsToGoWorkspaceMember() {
		return true
	}
	return strings.Count(f.dir, "/") < maxDepth && !noProject().MatchString(path.Base(f.dir)) &&
		f.above(func(up *folder) bool { return up.ignores(f) }) == nil
}

// ignores reports whether f's .gitignore names a folder below it.
func (f *folder) ignores(below *folder) bool {
	name := f.pathTo(below)
	ignored := false
	for _, pattern := range f.ignored {
		pattern, negated := strings.CutPrefix(strings.TrimSuffix(pattern, "/"), "!")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		if ok, _ := doublestar.Match(strings.TrimPrefix(pattern, "/"), name); ok {
			ignored = !negated
		}
	}
	return ignored
}

// commands returns the folder's own checks. `make test` is the last resort: it
// usually repeats a toolchain's own test command.
func (f *folder) commands() []string {
	if f.above(func(up *folder) bool { return mentions(up.recipe, up.pathTo(f)) }) != nil {
		return nil
	}
	commands := slices.Concat(f.golang(), f.node(), f.cargo(), f.python(), f.jvm())
	if f.parent != nil || slices.ContainsFunc(commands, func(c string) bool { return strings.Contains(c, "test") }) {
		return commands
	}
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if text := f.read(name); makeTestTarget().MatchString(text) {
			f.recipe = text
			return append(commands, "make test")
		}
	}
	return commands
}

// mentions reports whether a script enters the folder dir.
func mentions(script, dir string) bool {
	const enters = `(\bcd|-C|--prefix|--cwd|--dir|--directory|--workspace|-w)[ =]+["']?(\./)?`
	return script != "" && regexp.MustCompile(enters+regexp.QuoteMeta(dir)+`/?(["'\s;&)]|$)`).MatchString(script)
}

// above returns the nearest folder above f that matches, or nil.
func (f *folder) above(match func(*folder) bool) *folder {
	if f.parent == nil {
		return nil
	}
	return f.parent.nearest(match)
}

// nearest is like above, and considers f too.
func (f *folder) nearest(match func(*folder) bool) *folder {
	if match(f) {
		return f
	}
	return f.above(match)
}

// pathTo returns the way from f to a folder below it.
func (f *folder) pathTo(below *folder) string { return strings.TrimPrefix(below.dir, f.dir+"/") }

// has reports whether the folder itself holds one of the names.
func (f *folder) has(names ...string) bool {
	return slices.ContainsFunc(f.entries, func(e fs.DirEntry) bool { return slices.Contains(names, e.Name()) })
}

// matches reports whether one of the patterns matches a file in or below the folder.
func (f *folder) matches(patterns ...string) bool {
	files, err := fs.Sub(f.files, f.dir)
	return err == nil && slices.ContainsFunc(patterns, func(pattern string) bool {
		found, _ := fs.Glob(files, pattern)
		return len(found) > 0
	})
}

// read returns the text of one of the folder's files, or "" if it cannot be read.
func (f *folder) read(name string) string {
	if !f.has(name) {
		return ""
	}
	data, _ := fs.ReadFile(f.files, path.Join(f.dir, name))
	return string(textfile.Decode(data))
}
