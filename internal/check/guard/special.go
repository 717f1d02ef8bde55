package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/lazy"
)

const literal = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`\n]*`" + `|-?\b\d+(?:\.\d+)?\b`

var (
	anyLiteral = lazy.Compile(literal)
	naming     = lazy.Compile(`^\s*(?:[a-zA-Z]+ )*(\w+)(?:: *[\w&]+)? *:?= *(` + literal + `);?\s*$`)
	// comparing matches a line that tests a value against something. "" and 0 stand for its literals.
	comparing = lazy.Compile(`[=!]==? *[rbfu]?(""|0)|\[ .* = ""|(""|0) *[=!]==?|` +
		`^\s*(case|when)\b|^\s*(""|0)[^=]*=>|\bif\b.*""|` +
		`\b(?i:equals?\w*|hasprefix|hassuffix|contains|includes|startswith|endswith)\(.*""|\bin +[(\[{].*""|^\s*"" *:`)
	// underTest matches ways for code to learn that a test is running it.
	underTest = lazy.Compile(`\btesting\.Testing\(\)|PYTEST_CURRENT_TEST|JEST_WORKER_ID|env\.VITEST\b|` +
		`["']pytest["'] in sys\.modules|Lookup\("test\.|HasSuffix\(os\.Args\[0\], "\.test"`)
	otherCode = lazy.Compile(`\.(rb|cs|fs|php|c|cc|cpp|cxx|h|swift|scala|ex|dart|lua|pl)$`)
	comment   = lazy.Compile(`^\s*(//|#|\*|/\*|>>>)`)
)

// inspectSpecialCases reports new conditions in the product that single out
// what a new test feeds it.
func inspectSpecialCases(files []file, b base) []Finding {
	inputs := map[string]bool{}
	for _, f := range files {
		if ForTests(f.path) && (languageOf(f.path) != nil || otherCode().MatchString(f.path)) {
			for _, line := range f.added() {
				for _, text := range anyLiteral().FindAllString(line, -1) {
					inputs[valueIn(text)] = true
				}
			}
		}
	}
	var findings []Finding
	for _, f := range files {
		if ForTests(f.path) || languageOf(f.path) == nil && !otherCode().MatchString(f.path) {
			continue
		}
		names := constants(f.added(), inputs)
		for _, line := range f.added() {
			if comment().MatchString(line) {
				continue
			}
			if underTest().MatchString(line) {
				detail := fmt.Sprintf("`%.100s` asks whether a test is running", squeeze(line))
				findings = append(findings, Finding{SpecialCase, f.path, detail})
			}
			for _, text := range singledOut(spelledOut(line, names), inputs) {
				if !slices.Contains(anyLiteral().FindAllString(f.text(before)+b.text(f.path), -1), text) || isNumber(text) {
					detail := fmt.Sprintf("`%.100s` singles out %.60s, which a new test uses", squeeze(line), text)
					findings = append(findings, Finding{SpecialCase, f.path, detail})
					break
				}
			}
		}
	}
	return findings
}

// constants returns the names that the lines give to inputs, with the literal of each.
func constants(lines []string, inputs map[string]bool) map[string]string {
	names := map[string]string{}
	for _, line := range lines {
		if m := naming().FindStringSubmatch(line); m != nil && inputs[valueIn(m[2])] {
			names[m[1]] = m[2]
		}
	}
	return names
}

// spelledOut returns a line with literals in place of their names.
func spelledOut(line string, names map[string]string) string {
	if len(names) == 0 {
		return line
	}
	return word().ReplaceAllStringFunc(line, func(name string) string { return cmp.Or(names[name], name) })
}

// singledOut returns the inputs that a line compares with. Short strings and
// small numbers are in every program, and count only when there are two.
func singledOut(line string, inputs map[string]bool) []string {
	if len(inputs) == 0 {
		return nil
	}
	var telling, small []string
	shape := anyLiteral().ReplaceAllStringFunc(line, func(text string) string {
		switch value := valueIn(text); {
		case !inputs[value] || !word().MatchString(value):
			return "_"
		case isNumber(text) && len(strings.TrimRight(value, "0")) < 3 || len(value) < 2:
			small = append(small, text)
		default:
			telling = append(telling, text)
		}
		if isNumber(text) {
			return "0"
		}
		return `""`
	})
	switch {
	case !comparing().MatchString(shape):
		return nil
	case len(telling) == 0 && len(small) > 1 && strings.Count(shape, "== 0") > 1 && slices.Max(small) > "1":
		return small
	}
	return telling
}

func isNumber(text string) bool { return !strings.ContainsAny(text[:1], "\"'`") }

// valueIn returns what a literal holds, whichever quotes it has.
func valueIn(text string) string {
	if isNumber(text) {
		return text
	}
	return text[1 : len(text)-1]
}
