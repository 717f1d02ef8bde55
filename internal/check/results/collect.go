package results

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Options say what is about to run.
type Options struct {
	// Scratch is a folder that the collector may empty and fill, and that the
	// command can write to. Its path is the same from run to run, because build
	// tools remember where they found a program.
	Scratch string
	// Dir, Env and Command are the check's.
	Dir     string
	Env     []string
	Command string
	// Report is a pattern, from Dir, of JUnit XML files. If it is set, they are the only source.
	Report string
	// Only, if not empty, lets runners that can do so leave out the other tests.
	Only []Test
}

// A Collector gathers the results of one run of a check. The check's output
// is to be written to it.
type Collector struct {
	Options
	set     Set
	cargo   cargoOutput
	reports reports
	pytest  *pytestWatch // nil if pytest is left alone
}

// Start prepares for a run, which must use the collector's Env. [Collector.Finish] has to follow.
func Start(o Options) (*Collector, error) {
	c := &Collector{Options: o}
	c.cargo.set = &c.set
	// Ralph may itself be under test; these would make every runner look nested.
	c.Env = slices.DeleteFunc(slices.Clone(o.Env), func(entry string) bool {
		return strings.HasPrefix(entry, nestedVariable+"=") || strings.HasPrefix(entry, pytestVariable+"=")
	})
	if err := errors.Join(os.RemoveAll(c.out()), os.MkdirAll(c.out(), 0o700)); err != nil {
		return nil, fmt.Errorf("make a folder for test results: %w", err)
	}
	if o.Report != "" {
		c.reports = expectReports(o.Dir, o.Command, o.Report)
		c.set.saw(JUnit)
		return c, nil
	}
	if err := c.installHooks(); err != nil {
		return nil, fmt.Errorf("prepare to collect test results: %w", err)
	}
	own, spoken := pytestOwnReport(o.Dir, o.Command, c.getenv("PYTEST_ADDOPTS"))
	c.reports = expectReports(o.Dir, o.Command, own)
	if !spoken {
		c.extend("PYTEST_ADDOPTS", pytestOptions(c.out(), o.Only))
		c.pytest = watchPytest(c.out())
	}
	return c, nil
}

// out is the folder to which runners write.
func (c *Collector) out() string { return filepath.Join(c.Scratch, "out") }

func (c *Collector) getenv(name string) string {
	for _, entry := range slices.Backward(c.Env) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || os.PathSeparator == '\\' && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// extend puts options before those that a variable has, so that the user's own prevail.
func (c *Collector) extend(name, options string) {
	c.Env = append(c.Env, name+"="+strings.TrimSpace(options+" "+c.getenv(name)))
}

func (c *Collector) Write(p []byte) (int, error) {
	if c.Report == "" {
		c.cargo.write(p)
	}
	return len(p), nil
}

// Finish returns the results, once the command has ended. succeeded says that it exited 0.
func (c *Collector) Finish(succeeded bool) *Set {
	c.pytest.stop()
	defer os.RemoveAll(c.out())
	if err := cmp.Or(c.cargo.err, c.readOut(), c.reports.read(&c.set)); err != nil {
		return &Set{Runners: c.set.Runners, Problem: err.Error()}
	}
	c.set.settle(succeeded)
	return &c.set
}

func (c *Collector) readOut() error {
	entries, _ := os.ReadDir(c.out()) // a check that removed the folder has no results
	if len(entries) > maxReports {
		return errTooManyReports
	}
	for _, entry := range entries {
		var err error
		switch name := entry.Name(); {
		case filepath.Ext(name) == linesExtension:
			runner, _, _ := strings.Cut(name, "-")
			c.set.saw(runner)
			err = readFile(c.out(), name, c.set.readLines)
		case strings.HasPrefix(name, pytestKept):
			c.set.saw(Pytest)
			err = readFile(c.out(), name, c.set.readJUnit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readFile hands a report to its reader, if it is a plain file within the limit.
func readFile(dir, name string, read func(io.Reader) error) error {
	path := filepath.Join(dir, name)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fmt.Errorf("read %s: %w", name, err)
	case !info.Mode().IsRegular():
		return fmt.Errorf("read %s: it is not a file", name)
	case info.Size() > maxReport:
		return fmt.Errorf("read %s: it is larger than %d MiB", name, maxReport>>20)
	}
	f, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	defer f.Close()
	if err := read(f); err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	return nil
}
