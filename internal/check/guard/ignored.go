package guard

import (
	"path"
	"slices"
	"strings"

	"ralph/internal/lazy"
)

// sourceTypes are the extensions of the files that programs are written in.
var sourceTypes = strings.Fields(
	".go .js .jsx .mjs .cjs .ts .tsx .vue .svelte .py .rs .java .kt .rb .php .cs .c .h .cc .cpp .swift .sh .sql",
)

// builtFolders are where tools put what they fetch or build.
var builtFolders = strings.Fields(
	"node_modules vendor deps venv env site-packages build _build dist out target bin obj coverage htmlcov " +
		"generated tmp " +
		"gen __generated__ public _site staticfiles storybook-static playwright-report",
)

// builtName matches the names that generators give their files.
var builtName = lazy.Compile(`(?i)[._-](?:gen|min|pb|pb2)[._]|generated|\.d\.ts$|^_version\.py$`)

// ToolsOwn reports whether a path is hidden, or within a folder that holds what
// tools fetch or build.
func ToolsOwn(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") || strings.HasPrefix(part, "cmake-build-") || slices.Contains(builtFolders, part)
	})
}

// IsSource reports whether a file looks like one that a person would write code in.
func IsSource(name string) bool {
	return slices.Contains(sourceTypes, path.Ext(name)) && !ToolsOwn(name) && !builtName().MatchString(path.Base(name))
}

// maxIgnored bounds the findings of Ignored, since a tool may write very many files.
const maxIgnored = 5

// Ignored returns findings for source files that an agent wrote where git ignores
// them, in a language of the files that it changed. Checks can pass on such a
// file, though it does not land.
func Ignored(written, changed []string) (findings []Finding) {
	for _, name := range written {
		alike := func(other string) bool { return path.Ext(other) == path.Ext(name) }
		if slices.ContainsFunc(changed, alike) && len(findings) < maxIgnored {
			findings = append(
				findings,
				Finding{
					IgnoredSource, name,
					"git ignores it, so the checks see it and it does not land; that is right only if the build makes it",
				},
			)
		}
	}
	return findings
}
