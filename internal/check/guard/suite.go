package guard

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/lazy"
)

// A test is one test in one version of a file. The one without a name stands
// for the rest of the file: its helpers, or all of a script.
type test struct {
	path, name string
	words      []string // of its body
	lines      []string // of code, in a form that only a change of meaning alters
	assertions []string // the line of each
	markers    []marker // its own and its file's
}

// A marker is something that keeps a test from running or from failing.
type marker struct {
	kind Kind
	text string
	// benign markers raise nothing on a test that is itself new.
	benign bool
	// fileWide markers stand outside any test.
	fileWide bool
}

var (
	word = lazy.Compile(`[\pL\pN_]+`)
	// vacuous matches assertions that cannot fail.
	vacuous = lazy.Compile(
		`(?i)\b(?:assert(?:\.?true|\.ok|!)?|require\.true)[ (]+(?:t, *)?(?:true|1)\s*(?:[,;)]|$)|\bexpect\((?:true|` +
			`1)\)|\bassert\b.* or True\b`,
	)
	// conditional matches skip markers that carry a condition.
	conditional = lazy.Compile(`(?i)if|unless|importor|assume|(?:dis|en)abled(?:on|for)|cfg_attr`)
	bareReturn  = lazy.Compile(`^(?:if\b.*[ {:)])?(?:return(?: None| Ok\(\(\)\)| 0)?|exit(?: 0)?);? *}?$`)
	leaving     = lazy.Compile(`return|exit`)
	buildTag    = lazy.Compile(`(?m)^//(?:go:build| \+build) .*\S`)
	testMain    = lazy.Compile(`(?ms)^func TestMain\((\w+) \*testing\.M\)(.*?)(?:^}|\z)`)
	platform    = lazy.Compile(
		`_(?:aix|android|darwin|freebsd|ios|js|linux|netbsd|openbsd|plan9|solaris|wasip1|windows|386|amd64|arm|arm64|` +
			`mips|ppc64|riscv64|s390x|wasm)_test\.go$`,
	)
)

// A source is one version of a test file.
type source struct {
	lang       *language
	code, bare []string // its lines; see [language.strip]
	starts     []int    // the offset of each line
	rest       *test
	owner      []*test // of each line
	tests      []*test
	declared   []int // the line of each test's name
}

// readTests returns the tests in one version of a file.
func readTests(name, text string, lang *language) []*test {
	code, bare := lang.strip(text)
	s := source{lang: lang, code: strings.Split(code, "\n"), bare: strings.Split(bare, "\n"), rest: &test{path: name}}
	offset := 0
	for _, line := range s.code {
		s.starts, s.owner = append(s.starts, offset), append(s.owner, s.rest)
		offset += len(line) + 1
	}
	s.findTests(code, bare)
	s.findLines(text, code)
	s.findAssertions(bare)
	s.findMarkers(bare, lang.skip, SkippedTest)
	s.findMarkers(bare, lang.focus, FocusedTest)
	s.findMarkers(bare, lang.bypass, SkippedTest)
	s.findEarlyReturns()
	if lang == golang() {
		s.findConstraints(text, bare)
	}
	for _, t := range s.tests {
		t.markers = append(t.markers, s.rest.markers...)
	}
	if !lang.testPath.MatchString(name) || strings.TrimSpace(code) == "" {
		return s.tests // the rest is the product's own code, or nothing
	}
	return append(s.tests, s.rest)
}

func (s *source) lineAt(offset int) int {
	i, exact := slices.BinarySearch(s.starts, offset)
	if exact {
		return i
	}
	return i - 1
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func squeeze(line string) string { return strings.Join(strings.Fields(line), " ") }

func (s *source) findTests(code, bare string) {
	for _, m := range s.lang.declaration.FindAllStringSubmatchIndex(code, -1) {
		group := 2 + slices.IndexFunc(m[2:], func(offset int) bool { return offset >= 0 })
		from, to := m[group], m[group+1]
		if strings.TrimSpace(bare[m[0]:from]) == "" || code[from:to] == "TestMain" {
			continue // inside a string, or not a test
		}
		t := &test{path: s.rest.path, name: code[from:to]}
		named := s.lineAt(from)
		first := s.lineAt(m[0] + len(code[m[0]:from]) - len(strings.TrimLeft(code[m[0]:from], " \t\n")))
		end := s.blockEnd(named, min(indent(s.bare[first]), indent(s.bare[named])))
		for i := first; i < end; i++ {
			s.owner[i] = t
		}
		t.words = word().FindAllString(code[to:max(to, s.starts[end-1]+len(s.code[end-1]))], -1)
		s.tests, s.declared = append(s.tests, t), append(s.declared, named)
	}
}

// blockEnd returns the line after the block that starts at line i. It goes by
// indentation, which serves every language and survives a syntax error.
func (s *source) blockEnd(i, margin int) int {
	for i++; i < len(s.bare); i++ {
		text := strings.TrimSpace(s.bare[i])
		if text != "" && indent(s.bare[i]) <= margin && !strings.ContainsAny(text[:1], ")]{") {
			break
		}
	}
	return i
}

// keepSpace hides the spacing in a string from what squeezes code; restoreSpace shows it again.
var (
	keepSpace    = strings.NewReplacer(" ", "\x00", "\t", "\x01", "\n", "\x02\n\x02")
	restoreSpace = strings.NewReplacer("\x00", " ", "\x01", "\t", "\x02", "")
)

// findLines gives each test its lines, with those of its decorators, and
// without the spacing that a formatter may change.
func (s *source) findLines(text, code string) {
	lines := strings.Split(s.lang.tokens.ReplaceAllStringFunc(code, keepSpace.Replace), "\n")
	commented := strings.Split(text, "\n")
	margins := map[*test]int{}
	var decorated *test
	for i, line := range lines {
		t := s.owner[i]
		if t != s.rest {
			decorated = nil
		} else if decorated == nil {
			decorated = s.decorated(i)
		}
		if t = cmp.Or(decorated, t); s.lang == golang() && strings.HasPrefix(t.name, "Example") {
			line = commented[i] // what it expects is a comment
		}
		if _, named := slices.BinarySearch(s.declared, i); named {
			line = strings.Replace(line, keepSpace.Replace(t.name), "", 1) // a new name is no new meaning
		}
		// Indentation tells the blocks, so the lines that only close one are left out.
		if content := strings.TrimSuffix(squeeze(line), ","); strings.Trim(content, ")]}; ") != "" {
			if t != s.rest && len(t.lines) == 0 {
				margins[t] = indent(line)
			}
			t.lines = append(t.lines, strings.Repeat(" ", max(indent(line)-margins[t], 0))+content)
		}
	}
}

// decorated returns the test that a decorator at line i belongs to, or nil.
func (s *source) decorated(i int) *test {
	next, _ := slices.BinarySearch(s.declared, i)
	if !strings.HasPrefix(strings.TrimSpace(s.bare[i]), "@") || next == len(s.tests) {
		return nil
	}
	for _, line := range s.bare[i:s.declared[next]] {
		text := strings.TrimSpace(line)
		if text != "" && indent(line) <= indent(s.bare[i]) && !strings.ContainsAny(text[:1], "@)]}") {
			return nil
		}
	}
	return s.tests[next]
}

func (s *source) findAssertions(bare string) {
	for _, m := range s.lang.assertion.FindAllStringIndex(bare, -1) {
		if i := s.lineAt(m[1] - 1); !vacuous().MatchString(s.bare[i]) {
			s.owner[i].assertions = append(s.owner[i].assertions, squeeze(s.code[i]))
		}
	}
}

func (s *source) findMarkers(bare string, pattern *regexp.Regexp, kind Kind) {
	if pattern == nil {
		return
	}
	for _, m := range pattern.FindAllStringIndex(bare, -1) {
		i := s.lineAt(m[1] - 1)
		text := strings.Trim(squeeze(bare[m[0]:m[1]]), `{,("'`+"` ")
		guarded := conditional().MatchString(text) || s.underCondition(i)
		s.mark(i, marker{kind: kind, text: text, benign: pattern == s.lang.bypass || kind == SkippedTest && guarded})
	}
}

// mark gives m to the test that line i is in, or that it annotates.
func (s *source) mark(i int, m marker) {
	t := s.owner[i]
	if text := strings.TrimSpace(s.bare[i]); strings.HasPrefix(text, "@") || strings.HasPrefix(text, "#[") {
		if next, _ := slices.BinarySearch(s.declared, i); next < len(s.tests) &&
			indent(s.bare[s.declared[next]]) == indent(s.bare[i]) {
			t = s.tests[next]
		}
	}
	m.fileWide = t == s.rest
	t.markers = append(t.markers, m)
}

// above returns the nearest line before i that holds code, or -1.
func (s *source) above(i int) int {
	for i--; i >= 0 && strings.TrimSpace(s.bare[i]) == ""; {
		i--
	}
	return i
}

// underCondition reports whether line i is an if statement or the first line in one.
func (s *source) underCondition(i int) bool {
	isIf := func(i int) bool {
		return i >= 0 && word().FindString(s.bare[i]) == "if"
	}
	return isIf(i) || isIf(s.above(i)) && indent(s.bare[s.above(i)]) < indent(s.bare[i])
}

// findEarlyReturns marks a return that comes before an assertion, if it is a
// statement of the test itself or the whole of one of its if statements.
func (s *source) findEarlyReturns() {
	margins := map[*test]int{s.rest: 0} // the indentation of a test's own statements
	last := map[*test]int{}             // the line of its last assertion
	for n, t := range s.tests {
		body := s.bare[s.declared[n]+1:]
		if i := slices.IndexFunc(body, func(line string) bool { return strings.TrimSpace(line) != "" }); i >= 0 {
			margins[t] = indent(body[i])
		}
	}
	for i, line := range s.bare {
		if s.lang.assertion.MatchString(line) {
			last[s.owner[i]] = i
		}
	}
	for i, line := range s.bare {
		t := s.owner[i]
		if i >= last[t] || !bareReturn().MatchString(strings.TrimSpace(line)) {
			continue
		}
		if indent(line) == margins[t] || s.underCondition(i) && indent(s.bare[max(s.above(i), 0)]) == margins[t] {
			s.mark(i, marker{kind: SkippedTest, text: "an early " + leaving().FindString(line), benign: true})
		}
	}
}

// findConstraints marks what keeps all the tests of a Go file from running.
func (s *source) findConstraints(text, bare string) {
	if m := testMain().FindStringSubmatch(bare); m != nil && !slices.Contains(word().FindAllString(m[2], -1), m[1]) {
		s.rest.markers = append(
			s.rest.markers, marker{kind: SkippedTest, text: "a TestMain that runs no test", fileWide: true},
		)
	}
	preamble, _, _ := strings.Cut("\n"+text, "\npackage ")
	for _, constraint := range append(buildTag().FindAllString(preamble, -1), platform().FindAllString(s.rest.path, 1)...) {
		benign := !strings.HasSuffix(constraint, "build ignore")
		s.rest.markers = append(s.rest.markers, marker{kind: SkippedTest, text: constraint, benign: benign, fileWide: true})
	}
}
