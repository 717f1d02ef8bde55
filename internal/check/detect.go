package check

import (
	"encoding/json"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
)

// Detect returns the checks that the files at the root of a project imply,
// the quick ones of each toolchain first. `make test` is the last resort: it
// usually repeats a toolchain's own test command.
func Detect(root fs.FS) []Check {
	p := project{root}
	commands := slices.Concat(p.golang(), p.node(), p.cargo(), p.python(), p.jvm())
	tested := slices.ContainsFunc(commands, func(c string) bool {
		return strings.Contains(c, "test")
	})
	if !tested && makeTestTarget.MatchString(p.read(p.first("GNUmakefile", "makefile", "Makefile"))) {
		commands = append(commands, "make test")
	}
	var checks []Check
	for _, run := range commands {
		checks = append(checks, Check{Run: run})
	}
	return checks
}

var (
	makeTestTarget = regexp.MustCompile(`(?m)^([\w.-]+ +)*test( +[\w.-]+)* *:($|[^=])`)
	// neverEnds matches scripts that wait for changes or for a person, even under CI=true.
	neverEnds = regexp.MustCompile(`(^|\s)(--watch(All)?(=true)?|--ui|nodemon|vitest (watch|dev)|cypress open|(tsc|mocha|ava)\b[^&|;]* -w)(\s|$)`)
	// doesNothing matches npm's placeholder and its hand-written kin.
	doesNothing = regexp.MustCompile(`^\s*(echo\s+("[^"]*"|'[^']*'|[^&|;]*)\s*(&&|;)?\s*)?(exit \d+|true)?\s*$`)
)

type project struct{ files fs.FS }

// read returns a file's text, or "" if it cannot be read.
func (p project) read(name string) string {
	data, _ := fs.ReadFile(p.files, name)
	return string(textfile.Decode(data))
}

// first returns the first pattern that matches a file, or "".
func (p project) first(patterns ...string) string {
	for _, pattern := range patterns {
		if found, _ := fs.Glob(p.files, pattern); len(found) > 0 {
			return pattern
		}
	}
	return ""
}

func (p project) has(patterns ...string) bool { return p.first(patterns...) != "" }

func (p project) golang() []string {
	if !p.has("go.mod") {
		return nil
	}
	return []string{"go vet ./...", "go test ./..."}
}

func (p project) cargo() []string {
	if !p.has("Cargo.toml") {
		return nil
	}
	if strings.Contains(p.read("Cargo.toml"), "[workspace]") {
		return []string{"cargo test --workspace"}
	}
	return []string{"cargo test"}
}

func (p project) node() []string {
	var manifest struct {
		Scripts        map[string]string
		PackageManager string
	}
	// A missing or broken file has no scripts; a value of another type is passed over.
	_ = json.Unmarshal([]byte(p.read("package.json")), &manifest)
	manager := p.packageManager(manifest.PackageManager)
	var commands []string
	for _, spellings := range [][]string{
		{"typecheck", "type-check", "check-types", "check:types"},
		{"lint"},
		{"test", "test:ci", "test:run", "test:unit"},
	} {
		i := slices.IndexFunc(spellings, func(name string) bool {
			script := manifest.Scripts[name]
			return !doesNothing.MatchString(script) && !neverEnds.MatchString(script)
		})
		switch {
		case i < 0:
		case spellings[i] == "test" && manager != "bun": // `bun test` is bun's own runner, not the script
			commands = append(commands, manager+" test")
		default:
			commands = append(commands, manager+" run "+spellings[i])
		}
	}
	return commands
}

func (p project) packageManager(declared string) string {
	switch name, _, _ := strings.Cut(declared, "@"); {
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, name):
		return name
	case p.has("pnpm-lock.yaml"):
		return "pnpm"
	case p.has("yarn.lock"):
		return "yarn"
	case p.has("bun.lock", "bun.lockb"):
		return "bun"
	}
	return "npm"
}

// python wants a test file or pytest's own settings, because pytest fails when
// it collects nothing.
func (p project) python() []string {
	configured := p.has("pytest.ini", "conftest.py") ||
		strings.Contains(p.read("pyproject.toml"), "[tool.pytest") ||
		strings.Contains(p.read("setup.cfg"), "[tool:pytest]") ||
		strings.Contains(p.read("tox.ini"), "[pytest]")
	if !configured && !p.has("test_*.py", "*_test.py", "test*/test_*.py", "test*/*_test.py", "test*/*/test_*.py") {
		return nil
	}
	// `python -m` puts the project's root on the import path; bare pytest does not.
	switch {
	case p.has("uv.lock"):
		return []string{"uv run python -m pytest"}
	case p.has("poetry.lock"):
		return []string{"poetry run python -m pytest"}
	case p.has(".venv/bin/pytest"):
		return []string{".venv/bin/python -m pytest"}
	}
	return []string{"python3 -m pytest"}
}

func (p project) jvm() []string {
	switch {
	case p.has("pom.xml") && p.has("mvnw"):
		return []string{"./mvnw -B test"}
	case p.has("pom.xml"):
		return []string{"mvn -B test"}
	case !p.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
		return nil
	case p.has("gradlew"):
		return []string{"./gradlew test"}
	}
	return []string{"gradle test"}
}
