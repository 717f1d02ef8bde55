package proof

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ralph/internal/check/guard"
	"ralph/internal/check/results"
	"ralph/internal/lazy"
)

var (
	// placeholder matches what a runner fills in, in a title that stands for several tests.
	placeholder = lazy.Compile(`%[a-z#]|\$\{[^}]*\}|\$[\w.]+`)
	level       = lazy.Compile(`::|/| › `)
)

// declares reports whether a test that a runner reports comes from a declaration in the source.
func declares(d guard.Declared, test results.Test) bool {
	if runnerOf(d.Path) != results.Node {
		return strings.Contains(test.Name, d.Name) &&
			slices.Contains(level().Split(parameters().ReplaceAllString(test.Name, ""), -1), d.Name)
	}
	if path.Ext(test.Suite) == path.Ext(d.Path) && path.Base(test.Suite) != path.Base(d.Path) {
		return false // titles recur from file to file
	}
	pieces := placeholder().Split(d.Name, -1)
	title := letters(test.Name)
	if len(pieces) == 1 {
		return strings.HasSuffix(title, letters(d.Name))
	}
	return !slices.ContainsFunc(pieces, func(piece string) bool { return !strings.Contains(title, letters(piece)) })
}

func named(declared []guard.Declared, test results.Test) bool {
	return slices.ContainsFunc(declared, func(d guard.Declared) bool { return declares(d, test) })
}

// runnerOf returns the runner of the tests in a file, or "" if it is data or gives no results.
func runnerOf(name string) string {
	switch path.Ext(name) {
	case ".go":
		return results.Go
	case ".py":
		return results.Pytest
	case ".rs":
		return results.Cargo
	case ".java", ".kt":
		return results.JVM
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return results.Node
	}
	return ""
}

// leaves returns the tests, which are in order, without those that only hold others among them.
func leaves(tests []results.Test) []results.Test {
	parents := map[results.Test]bool{}
	for _, test := range tests {
		for _, at := range level().FindAllStringIndex(test.Name, -1) {
			parents[results.Test{Suite: test.Suite, Name: test.Name[:at[0]]}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(tests), func(test results.Test) bool { return parents[test] })
}

// label names a test for people. A suite is named only when it is the subject.
func label(test results.Test) string {
	if test.Name == "" {
		return test.Suite
	}
	return test.Name
}

// addTests names a Go test once in place of many of its cases, which would crowd out the other tests.
func (l *List) addTests(tests []results.Test) {
	const maxCases = 3
	tests = leaves(tests)
	cases := map[results.Test]int{}
	for _, test := range tests {
		cases[groupOf(test)]++
	}
	for _, test := range tests {
		switch group := groupOf(test); {
		case group.Name == "" || cases[group] > 0 && cases[group] <= maxCases:
			l.add(label(test))
		case cases[group] > 0:
			l.add(fmt.Sprintf("%s (%d cases)", group.Name, cases[group]))
			cases[group] = 0
		}
	}
}

func listTests(tests []results.Test) List {
	var l List
	l.addTests(tests)
	return l
}
