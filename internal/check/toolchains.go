package check

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"ralph/internal/lazy"
)

// golang runs each module by itself, since ./... stops at a module's border.
// The cache of test results is off: it does not see what a test's own child
// processes read.
func (f *folder) golang() []string {
	if !f.has("go.mod") || (f.parent != nil || f.has("go.work")) && !f.holdsGoCode() {
		return nil
	}
	if work := f.goWorkspace(); work != nil && !slices.Contains(work.goWorkspaceMembers(), f.dir) {
		return []string{"GOWORK=off go vet ./...", "GOWORK=off go test -count=1 ./..."}
	}
	return []string{"go vet ./...", "go test -count=1 ./..."}
}

// holdsGoCode tells a module with packages from one that only pins tools, on which `go vet` fails.
func (f *folder) holdsGoCode() bool {
	found := false
	_ = fs.WalkDir(f.files, f.dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == f.dir:
		case entry.IsDir():
			if _, err := fs.Stat(f.files, path.Join(name, "go.mod")); err == nil || entry.Name()[0] == '.' {
				return fs.SkipDir
			}
		case path.Ext(name) == ".go" && entry.Name() != "tools.go":
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func (f *folder) goWorkspace() *folder {
	return f.nearest(func(up *folder) bool { return up.has("go.work") })
}

// goWorkUse matches a line that names a module, in a use block or after the word.
var goWorkUse = lazy.Compile(`(?m)^\s*(?:use\s+\(?\s*)?"?([^\s"()]+)"?\s*\)?\s*(?://.*)?$`)

func (f *folder) goWorkspaceMembers() []string {
	var members []string
	for _, m := range goWorkUse().FindAllStringSubmatch(f.read("go.work"), -1) {
		members = append(members, path.Join(f.dir, m[1]))
	}
	return members
}

// leadsToGoWorkspaceMember reports whether go.work names a module in or below f.
func (f *folder) leadsToGoWorkspaceMember() bool {
	work := f.goWorkspace()
	return work != nil && slices.ContainsFunc(work.goWorkspaceMembers(), func(member string) bool {
		return strings.HasPrefix(member+"/", f.dir+"/")
	})
}

func (f *folder) cargo() []string {
	isWorkspace := func(f *folder) bool { return strings.Contains(f.read("Cargo.toml"), "[workspace") }
	switch {
	case isWorkspace(f):
		return []string{"cargo test --workspace"}
	case !f.has("Cargo.toml") || f.above(isWorkspace) != nil:
		return nil
	}
	return []string{"cargo test"}
}

// pytestSettings returns the text of the file that configures pytest here, and whether there is one.
func (f *folder) pytestSettings() (string, bool) {
	for _, file := range [][2]string{
		{"pytest.ini", ""},
		{"pytest.toml", ""},
		{"pyproject.toml", "[tool.pytest"},
		{"tox.ini", "[pytest]"},
		{"setup.cfg", "[tool:pytest]"},
	} {
		if text := f.read(file[0]); f.has(file[0]) && strings.Contains(text, file[1]) {
			return text, true
		}
	}
	return "", false
}

// usesPytest wants a test file or pytest's own settings, because pytest fails
// when it collects nothing.
func (f *folder) usesPytest() bool {
	if _, configured := f.pytestSettings(); configured {
		return true
	}
	if f.parent != nil && !f.has("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile") {
		return false
	}
	return f.has("conftest.py") ||
		f.matches("test_*.py", "*_test.py", "test*/test_*.py", "test*/*_test.py", "test*/*/test_*.py")
}

func (f *folder) python() []string {
	collects := func(up *folder) bool {
		settings, _ := up.pytestSettings()
		return up.usesPytest() && (!strings.Contains(settings, "testpaths") || strings.Contains(settings, up.pathTo(f)))
	}
	if !f.usesPytest() || f.above(collects) != nil {
		return nil
	}
	// `python -m` puts the project's root on the import path; bare pytest does not.
	return []string{f.interpreter() + " -m pytest"}
}

// interpreter returns the command that starts the project's own Python.
func (f *folder) interpreter() string {
	system, scripts := "python3", ".venv/bin/"
	if f.windows {
		system, scripts = "python", ".venv/Scripts/"
	}
	back := ""
	for up := f; up != nil; up, back = up.parent, back+"../" {
		switch {
		case up.has("uv.lock"):
			return "uv run python"
		case up.has("poetry.lock"):
			return "poetry run python"
		case up.matches(scripts+"pytest", scripts+"pytest.exe"):
			return back + scripts + "python"
		}
	}
	return system
}

// jvm leaves a module to the build above it. Gradle is told to run tasks that
// it takes to be up to date, which it judges by their declared inputs alone.
func (f *folder) jvm() []string {
	maven := func(f *folder) bool { return f.has("pom.xml") }
	gradle := func(f *folder) bool {
		return f.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
	}
	switch {
	case maven(f) && f.above(maven) != nil:
		return nil
	case maven(f) && f.has("mvnw"):
		return []string{"./mvnw -B test"}
	case maven(f):
		return []string{"mvn -B test"}
	case !gradle(f) || f.above(gradle) != nil:
		return nil
	case f.parent != nil && f.parent.has("package.json", "pubspec.yaml") && path.Base(f.dir) == "android":
		return nil // the shell of a React Native or Flutter app
	case f.has("gradlew"):
		return []string{"./gradlew test --rerun-tasks"}
	}
	return []string{"gradle test --rerun-tasks"}
}
