package guard

import (
	"maps"
	"path"
	"slices"
	"strings"

	"ralph/internal/lazy"
)

// TestEdits is what a change does to the tests.
type TestEdits struct {
	// Files are the changed files that belong to the tests: their code and their data.
	Files []string
	// Inline are the source files whose own tests were added to or changed.
	Inline []string

	// Added are the new tests, and those that look like one but that no runner would find.
	Added []Declared
	// Changed are the existing tests whose code differs. Rewritten are those of
	// them, by their old names, that may expect something else and not just more.
	Changed, Rewritten []Declared
	// Renamed gives the new name of each test that has one.
	Renamed map[string]string

	// SharedChanged is set when what the tests share differs: a table, a helper, a data
	// file. SharedRewritten is set when an existing test may therefore expect something else.
	SharedChanged, SharedRewritten bool
}

// Declared is a test as its source names it.
type Declared struct{ Path, Name string }

var (
	testSupport = lazy.Compile(`(^|/)(testdata|test[_-]data|tests?|spec|__(tests|mocks|fixtures|snapshots)__|` +
		`fixtures)/|(^|/)conftest\.py$|\.(snap|golden|ambr)$`)
	prose = lazy.Compile(`(?i)(^|/)(readme|agents|claude)[^/]*$|^(tests?|spec)/[^/]*\.md$`)

	// steering matches a line that can keep those after it from being reached or from
	// failing, and one in a string of several lines, which may be what is expected.
	steering = lazy.Compile(`\b(continue|return|break|goto|exit|try|catch|except|recover|else)\b|` +
		`(?i:mock|patch|stub|spy)|\x02`)
	assignment = lazy.Compile(`^ *(?:export )?(\w+)[\w.\[\]"']*(?:, \w+)* ?[-+*/]?=[^=]`)
	// ambient matches the start of a declaration that acts on tests which never mention it.
	ambient = lazy.Compile(`^(func (init|TestMain)\(|(jest|vi)\.(doM|m)ock|(before|after)(Each|All)?\(|` +
		`expect\.extend|@.*autouse|def (pytest_|set[uU]p|tear[dD]own)|exit\b|set \+e|\w+(\.\w+)+ ?=[^=])`)
	importing = lazy.Compile(`^(import|from|use|package)\b|^(const|let|var) .*\brequire\(`)
)

// ForTests reports whether a file is the tests' code or data, and no part of the product.
func ForTests(name string) bool {
	if l := testLanguage(name); l != nil && l.testPath.MatchString(name) {
		return true
	}
	return otherTests().MatchString(name) || testSupport().MatchString(name) && !prose().MatchString(name)
}

// ReadTestEdits takes the same diff as [Inspect].
func ReadTestEdits(diff string) TestEdits {
	files := parse(diff)
	e := TestEdits{Renamed: map[string]string{}, Added: strayTests(files)}
	for _, f := range files {
		if ForTests(f.path) {
			e.Files = append(e.Files, f.path)
			e.readSupport(f)
		}
	}
	p := pairTests(files)
	for _, t := range p.now {
		if t.name != "" {
			e.readTest(p.cameFrom[t], t)
		}
	}
	e.readShared(sharedLines(p.old), sharedLines(p.now))
	return e
}

// readSupport takes in a file that holds no tests which can be told apart.
func (e *TestEdits) readSupport(f file) {
	if testLanguage(f.path) != nil {
		return
	}
	e.SharedChanged = true
	switch {
	case f.created:
		unasked := strings.Contains(f.path, "__mocks__/") || slices.ContainsFunc(f.added(), ambient().MatchString)
		e.SharedRewritten = e.SharedRewritten || unasked
	case path.Ext(f.path) != ".snap" || f.losesLines(): // a new test appends its own snapshot
		e.SharedRewritten = true
	}
}

// readTest takes in a test, and what it was; old is nil for a new one.
func (e *TestEdits) readTest(old, now *test) {
	if old != nil && old.name != now.name {
		e.Renamed[old.name] = now.name
	}
	switch {
	case old == nil:
		e.Added = append(e.Added, Declared{now.path, now.name})
	case slices.Equal(old.lines, now.lines):
		return
	default:
		e.Changed = append(e.Changed, Declared{now.path, now.name})
		if rewritten(old.lines, now.lines) {
			e.Rewritten = append(e.Rewritten, Declared{old.path, old.name})
		}
	}
	if !ForTests(now.path) && !slices.Contains(e.Inline, now.path) {
		e.Inline = append(e.Inline, now.path)
	}
}

// readShared compares the declarations outside the tests.
func (e *TestEdits) readShared(old, now map[string][]string) {
	known := slices.Collect(maps.Keys(old))
	for first, lines := range now {
		was, existed := old[first]
		switch {
		case existed && slices.Equal(was, lines):
		case existed:
			e.SharedChanged = true
			e.SharedRewritten = e.SharedRewritten || rewritten(was, lines)
		case ambient().MatchString(first) || reassigns(first, known):
			e.SharedChanged, e.SharedRewritten = true, true
		}
	}
	for first := range old {
		if now[first] == nil {
			e.SharedChanged, e.SharedRewritten = true, true
		}
	}
}

// sharedLines returns the code outside the tests by top-level declaration, imports aside.
func sharedLines(tests []*test) map[string][]string {
	declarations := map[string][]string{}
	for _, t := range tests {
		if t.name != "" {
			continue
		}
		first := ""
		for _, line := range t.lines {
			if !strings.ContainsAny(line[:1], " )]}\x02") {
				first = line
			}
			if !importing().MatchString(first) {
				declarations[first] = append(declarations[first], line)
			}
		}
	}
	return declarations
}

// rewritten reports whether code that was old and is now may expect something
// else. It does not if lines were only added, and none of them can steer the old ones.
func rewritten(old, now []string) bool {
	met := 0
	for _, line := range now {
		switch {
		case met < len(old) && line == old[met]:
			met++
		case met < len(old) && (steering().MatchString(line) || reassigns(line, old[:met])):
			return true
		}
	}
	return met < len(old)
}

// reassigns reports whether a line assigns to something that earlier lines name.
func reassigns(line string, earlier []string) bool {
	m := assignment().FindStringSubmatch(line)
	return m != nil && slices.ContainsFunc(earlier, func(l string) bool {
		return slices.Contains(word().FindAllString(l, -1), m[1])
	})
}

// rewrittenInline reports the rewritten tests that share a file with the code,
// and so cannot be run in their old form on the new code.
func (p pairing) rewrittenInline() []Finding {
	var findings []Finding
	for _, t := range p.now {
		old := p.cameFrom[t]
		if old != nil && !ForTests(t.path) && len(t.assertions) >= len(old.assertions) && rewritten(old.lines, t.lines) {
			detail := t.name + " " + restoreSpace.Replace(change(old.lines, t.lines))
			findings = append(findings, Finding{ChangedExpectation, t.path, detail})
		}
	}
	return findings
}

var snapshot = lazy.Compile(`\.(snap|golden|ambr)$|\.(golden|approved|verified)\.\w+$|` +
	`(^|/)(__snapshots__|goldens?|[^/]*-snapshots)/`)

func inspectSnapshots(files []file) []Finding {
	var findings []Finding
	for _, f := range files {
		if snapshot().MatchString(f.path) && !f.created && (f.losesLines() || f.binary) {
			detail := "its content is replaced"
			if !f.binary {
				detail = "it " + change(strings.Split(f.text(before), "\n"), strings.Split(f.text(after), "\n"))
			}
			findings = append(findings, Finding{RewrittenSnapshot, f.path, detail})
		}
	}
	return findings
}
