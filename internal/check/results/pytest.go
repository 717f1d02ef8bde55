package results

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/file/textfile"
	"ralph/internal/lazy"
)

const (
	// pytestReport is where pytest is told to write. It fills in the variables
	// that are set, so only one that no test has started writes to this very name.
	pytestReport = "pytest${" + nestedVariable + "}${" + pytestVariable + "}.xml"
	// pytestKept starts the names to which such reports are moved.
	pytestKept = "kept-"
)

var (
	pytestJUnitOption = lazy.Compile(`no:junitxml|--junit-?xml["']?[=, ]+["']?([^\s"',\]]+)`)
	pytestFunction    = lazy.Compile(`(\w+)(?:\[.*)?$`)
)

// pytestOwnReport reports whether the project has its own say on pytest's
// report, which ours would displace. If it names a file, that is returned.
func pytestOwnReport(dir, command, addopts string) (string, bool) {
	texts := []string{command, addopts}
	for _, name := range []string{"pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"} {
		data, _ := os.ReadFile(filepath.Join(dir, name)) // most do not exist
		if _, section, ok := strings.Cut(string(textfile.Decode(data)), "addopts"); ok {
			section, _, _ = strings.Cut(section, "\n[")
			texts = append(texts, section)
		}
	}
	for _, text := range texts {
		if m := pytestJUnitOption().FindStringSubmatch(text); m != nil {
			return m[1], true
		}
	}
	return "", false
}

// pytestOptions asks for the older kind of report: it names each test's file,
// and the newer one makes pytest warn of record_property, which may be an error.
func pytestOptions(out string, only []Test) string {
	report := strings.ReplaceAll(filepath.Join(out, pytestReport), "'", `'"'"'`)
	options := "'--junitxml=" + report + "' --override-ini=junit_family=xunit1"
	var names []string
	for _, t := range only {
		if m := pytestFunction().FindStringSubmatch(t.Name); m != nil {
			names = append(names, m[1])
		}
	}
	if len(names) == 0 {
		return options
	}
	slices.Sort(names)
	return options + " --continue-on-collection-errors -k '" + strings.Join(slices.Compact(names), " or ") + "'"
}

// A pytestWatch moves each report aside, since a command may start pytest more
// than once and every run writes to the same file.
type pytestWatch struct{ quit, done chan struct{} }

func watchPytest(out string) *pytestWatch {
	const interval = 25 * time.Millisecond // well under the time that Python takes to load pytest
	w := &pytestWatch{make(chan struct{}), make(chan struct{})}
	go func() {
		defer close(w.done)
		tick := time.NewTicker(interval)
		defer tick.Stop()
		for kept, last := 0, false; !last; {
			select {
			case <-w.quit:
				last = true
			case <-tick.C:
			}
			aside := filepath.Join(out, fmt.Sprintf("%s%d.xml", pytestKept, kept))
			if err := os.Rename(filepath.Join(out, pytestReport), aside); err == nil {
				kept++
			}
		}
	}()
	return w
}

func (w *pytestWatch) stop() {
	if w != nil {
		close(w.quit)
		<-w.done
	}
}
