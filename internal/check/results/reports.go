package results

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/lazy"
)

var (
	errTooManyReports = fmt.Errorf("there are more than %d reports", maxReports)

	jvmBuilds  = []string{"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}
	jvmCommand = lazy.Compile(`\b(mvn|gradle)w?\b`)
	jvmReport  = lazy.Compile(`(^|/)(target/(surefire|failsafe)-reports|build/test-results/.+)/TEST-[^/]*\.xml$`)
)

// reports finds the JUnit XML files that a check writes in its own folder.
type reports struct {
	dir, pattern string
	jvm          bool
	// before holds the files that matched the pattern at the start. They count only once written again.
	before map[string]time.Time
}

// expectReports removes the reports of an earlier Maven or Gradle build.
// Gradle would otherwise take its tests to be up to date, and run none.
func expectReports(dir, command, pattern string) reports {
	r := reports{dir: dir, pattern: pattern, jvm: jvmCommand().MatchString(command), before: map[string]time.Time{}}
	for _, name := range jvmBuilds {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			r.jvm = true
		}
	}
	for _, name := range r.ofJVM() {
		_ = os.Remove(filepath.Join(dir, name)) // one that stays is known by its time
	}
	for _, name := range r.find() {
		r.before[name] = r.modified(name)
	}
	return r
}

func (r reports) modified(name string) time.Time {
	info, err := os.Stat(filepath.Join(r.dir, name))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (r reports) find() []string {
	if r.pattern == "" {
		return r.ofJVM()
	}
	names, _ := doublestar.Glob(os.DirFS(r.dir), path.Clean(r.pattern),
		doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	return names
}

func (r reports) ofJVM() []string {
	if !r.jvm {
		return nil
	}
	var names []string
	_ = fs.WalkDir(os.DirFS(r.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil || name == ".":
		case entry.IsDir() && (strings.HasPrefix(base, ".") || slices.Contains([]string{"src", "node_modules"}, base)):
			return fs.SkipDir
		case entry.IsDir() && path.Base(path.Dir(name)) == "target" && !strings.HasSuffix(base, "-reports"):
			return fs.SkipDir // classes, and the builds of integration tests
		case jvmReport().MatchString(name):
			names = append(names, name)
		}
		return nil
	})
	return names
}

func (r reports) read(into *Set) error {
	names := slices.DeleteFunc(r.find(), func(name string) bool { return r.modified(name).Equal(r.before[name]) })
	if len(names) > maxReports {
		return errTooManyReports
	}
	for _, name := range names {
		runner := JUnit
		if r.pattern == "" {
			runner = JVM
		}
		into.saw(runner)
		if err := readFile(r.dir, name, into.readJUnit); err != nil {
			return err
		}
	}
	return nil
}
