// Package results collects what became of each test while a check runs. The
// check's command stays as it is: runners are reached through its environment,
// its output and the reports that they leave.
package results

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"ralph/internal/file/excerpt"
)

// Limits. Past one of them a check has no results, and [Set.Problem] says why.
const (
	maxResults = 500_000
	maxReport  = 64 << 20 // bytes in one file
	maxReports = 20_000
	maxName    = 512 // bytes; a longer name is cut
)

// Status is what became of a test.
type Status uint8

// The statuses. A test that the runner expects to fail is Skipped.
const (
	Absent Status = iota
	Skipped
	Passed
	Failed
	mixed // it both failed and passed; see [Set.settle]
)

// Ran reports whether the test was run and judged.
func (s Status) Ran() bool { return s >= Passed }

// A Test is a test's name within its suite: a Go package, a file or a class.
// One without a name stands for the suite itself, which is Failed if it did not
// compile, did not import, or failed outside its tests.
type Test struct{ Suite, Name string }

func (t Test) String() string {
	if t.Suite == "" || t.Name == "" {
		return t.Suite + t.Name
	}
	return t.Suite + ": " + t.Name
}

// Compare orders tests by suite, then name.
func (t Test) Compare(u Test) int {
	return cmp.Or(strings.Compare(t.Suite, u.Suite), strings.Compare(t.Name, u.Name))
}

// A Set holds the results of one run of a check.
type Set struct {
	// Suites holds each status by suite and name.
	Suites map[string]map[string]Status
	// Runners names the test runners that were seen to start.
	Runners []string
	// Problem says why results that there were could not be used.
	Problem string

	size int
}

// The runners. JUnit is any that is known only by a report which the check names.
const (
	Go     = "go"
	Pytest = "pytest"
	Cargo  = "cargo"
	JVM    = "jvm"
	Node   = "node" // Jest, Vitest, Mocha and node --test
	JUnit  = "junit"
)

// Status returns what became of a test.
func (s *Set) Status(t Test) Status { return s.Suites[t.Suite][t.Name] }

// Broken reports whether a suite failed as a whole.
func (s *Set) Broken(suite string) bool { return s.Status(Test{Suite: suite}) == Failed }

// Empty reports whether there are no results.
func (s *Set) Empty() bool { return len(s.Suites) == 0 }

// All returns every result, in order.
func (s *Set) All() iter.Seq2[Test, Status] {
	return func(yield func(Test, Status) bool) {
		for _, suite := range slices.Sorted(maps.Keys(s.Suites)) {
			for _, name := range slices.Sorted(maps.Keys(s.Suites[suite])) {
				if !yield(Test{suite, name}, s.Suites[suite][name]) {
					return
				}
			}
		}
	}
}

// With returns the tests that have a status, in order.
func (s *Set) With(status Status) []Test {
	var tests []Test
	for suite, names := range s.Suites {
		for name, has := range names {
			if has == status {
				tests = append(tests, Test{suite, name})
			}
		}
	}
	slices.SortFunc(tests, Test.Compare)
	return tests
}

// Count returns the number of tests that have a status. Suites are not counted.
func (s *Set) Count(status Status) int {
	n := 0
	for _, names := range s.Suites {
		for name, has := range names {
			if has == status && name != "" {
				n++
			}
		}
	}
	return n
}

var errTooMany = fmt.Errorf("there are more than %d results", maxResults)

// Add records a result. A test may be reported more than once.
func (s *Set) Add(t Test, status Status) error {
	t = Test{excerpt.Start(t.Suite, maxName), excerpt.Start(t.Name, maxName)}
	was := s.Status(t)
	if was == Absent {
		if s.size++; s.size > maxResults {
			return errTooMany
		}
	}
	if was.Ran() && status.Ran() && was != status {
		status = mixed
	}
	if s.Suites == nil {
		s.Suites = map[string]map[string]Status{}
	}
	if s.Suites[t.Suite] == nil {
		s.Suites[t.Suite] = map[string]Status{}
	}
	s.Suites[t.Suite][t.Name] = max(was, status)
	return nil
}

func (s *Set) saw(runner string) {
	if !slices.Contains(s.Runners, runner) {
		s.Runners = append(s.Runners, runner)
	}
}

// settle decides the tests that both failed and passed. If the command
// succeeded, its runner retried them to a pass.
func (s *Set) settle(succeeded bool) {
	for _, t := range s.With(mixed) {
		s.Suites[t.Suite][t.Name] = Failed
		if succeeded {
			s.Suites[t.Suite][t.Name] = Passed
		}
	}
}
