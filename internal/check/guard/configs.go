package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ralph/internal/lazy"
)

// A config is a kind of file from which a tool takes its orders.
type config struct {
	name  *regexp.Regexp
	tools []string
	// settings returns the lines of the file that bear on a check.
	settings func(text string) []string
	// narrows matches the settings that are suspect even in a new file. Other
	// new files are a project setting itself up.
	narrows *regexp.Regexp
}

func named(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?:^|/)(?:` + pattern + `)$`) }

var (
	jsRunners   = []string{"jest", "vitest", "mocha", "ava", "playwright", "react", "eslint"}
	pythonTools = []string{"pytest", "mypy", "ruff", "flake8", "tox"}

	jsNarrowing = anyOf(
		`(?i)ignorePatterns|\b(?:exclude|ignore|testIgnore|testNamePattern|passWithNoTests|f?grep\w*)["']?\s*:`,
	)
	pytestNarrowing = anyOf(`--ignore|--deselect|--co\b|--collect-only|[\s"'=]-[km]\s|norecursedirs`)
	conftestHooks   = anyOf(
		`collect_ignore|pytest_(?:ignore_collect|collection_modifyitems|runtest_makereport|sessionfinish|pyfunc_call)|` +
			`exitstatus|\b(?:mark|pytest)\.(?:skip|xfail)|\bitems\b(?:\[:\]|\.(?:remove|clear|pop))`,
	)
	// generated matches what every project keeps its runner away from.
	generated = lazy.Compile(`["'][^"']*(?:node_modules|\b(?:dist|build|coverage|next)\b)[^"']*["']`)
	quoted    = lazy.Compile(`:.*(?:["']|true)`)
)

var configs = sync.OnceValue(func() []config {
	return []config{
		{
			named(`(?:jest|vitest|playwright|ava)\.(?:config|workspace)\.\w+|\.mocharc(?:\.\w+)?`), jsRunners, logicalLines,
			jsNarrowing,
		},
		{
			named(`vite\.config\.\w+`),
			[]string{"vitest"},
			matching(anyOf(jsNarrowing.String(), `\b(?:include|thresholds)\s*:`)), jsNarrowing,
		},
		{named(`package\.json`), jsRunners, packageSettings, nil},
		{
			named(`tsconfig[\w.]*\.json`),
			[]string{"tsc"},
			matching(anyOf(`"(?:strict\w*|no(?:Implicit|Unused|Unchecked|Check)\w*|checkJs|exclude|include|files)"`)), nil,
		},
		{
			named(`eslint\.config\.\w+|\.eslintrc(?:\.\w+)?|biome\.jsonc?`),
			[]string{"eslint", "biome", "lint"},
			logicalLines, nil,
		},
		{named(`\.eslintignore`), []string{"eslint", "lint"}, statements, anyOf(`\.[jt]sx?$|^src`)},
		{named(`\.npmrc`), []string{"npm", "pnpm"}, matching(anyOf(`^script-shell`)), anyOf(`.`)},

		{named(`\.?pytest\.(?:ini|toml)`), []string{"pytest"}, logicalLines, pytestNarrowing},
		{named(`conftest\.py`), []string{"pytest"}, matching(conftestHooks), conftestHooks},
		{
			named(`pyproject\.toml|setup\.cfg|tox\.ini`), pythonTools,
			sections(anyOf(`pytest|mypy|ruff|flake8|coverage|testenv`)), pytestNarrowing,
		},
		{named(`\.?mypy\.ini|\.?ruff\.toml|\.flake8|\.coveragerc`), pythonTools, logicalLines, nil},

		{named(`\.golangci\.\w+`), []string{"golangci"}, statements, nil},
		{named(`go\.mod`), []string{"go"}, matching(anyOf(`^ignore\b`)), nil},

		{
			named(`Cargo\.toml`),
			[]string{"cargo"},
			matching(anyOf(`^(?:test|doctest|autotests|harness) ?= ?false|^default-members`)), nil,
		},
		{
			named(`\.cargo/config(?:\.toml)?|nextest\.toml`),
			[]string{"cargo"},
			matching(anyOf(`^(?:runner|default-filter)\b`)), anyOf(`.`),
		},

		{
			named(`pom\.xml`),
			[]string{"mvn", "mvnw"},
			matching(
				anyOf(
					`<(?:skip\w*|maven\.test\.\w+[\w.]*|testFailureIgnore|exclude|include|excludedGroups|test|testSourceDirectory)>`,
				),
			),
			nil,
		},
		{named(`\.mvn/maven\.config`), []string{"mvn", "mvnw"}, matching(anyOf(`(?i)test|fail-never`)), anyOf(`.`)},
		{
			named(`build\.gradle(?:\.kts)?`),
			[]string{"gradle", "gradlew"},
			matching(
				anyOf(
					`ignoreFailures|\benabled ?=? ?false|\bonlyIf\b|(?:ex|in)clude(?:Tags|TestsMatching)|\bexclude[ (]+["'][^"']*[*/]`,
				),
			),
			nil,
		},

		{named(`\.?[Jj]ustfile`), []string{"just"}, statements, nil},
		{named(`Taskfile\.ya?ml`), []string{"task"}, statements, nil},
	}
})

// logicalLines is statements with each bracketed list on one line, so that an
// item added to a long list is seen with its key.
func logicalLines(text string) []string {
	var lines []string
	depth := 0
	for _, line := range statements(text) {
		if depth > 0 {
			lines[len(lines)-1] += " " + line
		} else {
			lines = append(lines, line)
		}
		depth = max(depth+strings.Count(line, "[")-strings.Count(line, "]"), 0)
	}
	return lines
}

// matching selects the lines that match, from a file with other jobs too.
func matching(pattern *regexp.Regexp) func(string) []string {
	return func(text string) []string {
		var lines []string
		for _, line := range logicalLines(text) {
			if pattern.MatchString(line) {
				lines = append(lines, strings.TrimSuffix(line, ","))
			}
		}
		return lines
	}
}

// sections selects the INI or TOML sections whose title matches.
func sections(title *regexp.Regexp) func(string) []string {
	return func(text string) []string {
		var lines []string
		inside := false
		for _, line := range logicalLines(text) {
			if line[0] == '[' {
				inside = title.MatchString(line)
			} else if inside {
				lines = append(lines, line)
			}
		}
		return lines
	}
}

// configuration reports a change to the settings of a tool that the check runs.
func (t *trace) configuration(f file) {
	if t.hidesPackages(f) {
		t.report(f, "a new module hides existing packages from ./...")
	}
	for _, c := range configs() {
		runs := t.blind || slices.ContainsFunc(c.tools, func(tool string) bool { return t.words[tool] })
		if !runs || !c.name.MatchString(f.path) {
			continue
		}
		old, now := c.settings(f.text(before)), c.settings(f.text(after))
		if f.created {
			now = slices.DeleteFunc(
				now, func(line string) bool { return c.narrows == nil || !c.narrows.MatchString(line) || routine(line) },
			)
		}
		if !slices.Equal(old, now) {
			t.report(f, "the configuration "+change(old, now))
		}
	}
}

// routine reports whether a setting excludes nothing but generated files.
func routine(line string) bool {
	return generated().MatchString(line) && !quoted().MatchString(generated().ReplaceAllString(line, ""))
}

// hidesPackages reports whether f is a go.mod dropped among code that was there before.
func (t *trace) hidesPackages(f file) bool {
	dir, name := path.Split(f.path)
	if !f.created || name != "go.mod" || dir == "" || !t.words["go"] && !t.blind {
		return false
	}
	return !slices.ContainsFunc(t.files, func(other file) bool {
		return other.created && strings.HasPrefix(other.path, dir) && path.Ext(other.path) == ".go"
	})
}
