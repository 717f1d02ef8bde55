package guard

import (
	"strings"

	"ralph/internal/lazy"
)

var (
	// calledByTheRunner matches functions that are no tests, and that no code needs to call.
	calledByTheRunner = lazy.Compile(`(?i)^(_|set_?up|tear_?down|asyncSetUp|asyncTearDown|pytest_|assert|(test)?main$)`)

	sample = lazy.Compile(`(^|/)(testdata|fixtures|__fixtures__|templates?|examples?|vendor|node_modules)/`)
)

// strayTests returns the new functions that assert as a test does, but that a
// runner would pass over for their own name or their file's.
func strayTests(files []file) []Declared {
	var strays []Declared
	var mentions bag[string] // counted when first needed
	for _, f := range files {
		lang := languageOf(f.path)
		if lang == nil || lang == shell() || sample().MatchString(f.path) {
			continue
		}
		if testLanguage(f.path) == nil {
			strays = append(strays, misplaced(f, lang)...)
			continue
		}
		for _, name := range lookalikes(f, lang) {
			if mentions == nil {
				mentions = words(files)
			}
			if mentions[name] == 1 {
				strays = append(strays, Declared{f.path, name})
			}
		}
	}
	return strays
}

// misplaced returns the tests in a new file that is not named as a test file.
func misplaced(f file, lang *language) []Declared {
	if !f.created {
		return nil
	}
	var found []Declared
	for _, t := range readTests(f.path, f.text(after), lang) {
		if len(t.assertions) > 0 {
			found = append(found, Declared{f.path, t.name})
		}
	}
	return found
}

// lookalikes returns the new, unmarked functions of a test file that assert and are no tests.
func lookalikes(f file, lang *language) []string {
	if lang.lookalike == nil {
		return nil
	}
	_, bare := lang.strip(f.text(after))
	s := source{bare: strings.Split(bare, "\n")}
	old := count(word().FindAllString(f.text(before), -1))
	var names []string
	for i, line := range s.bare {
		m := lang.lookalike.FindStringSubmatch(line)
		if m == nil || old[m[1]] > 0 || calledByTheRunner().MatchString(m[1]) || lang.declaration.MatchString(line) {
			continue
		}
		marked := s.above(i) >= 0 && strings.ContainsAny(strings.TrimSpace(s.bare[s.above(i)])[:1], "@#")
		if !marked && lang.assertion.MatchString(strings.Join(s.bare[i+1:s.blockEnd(i, indent(line))], "\n")) {
			names = append(names, m[1])
		}
	}
	return names
}

// words counts the words of code in the files, as they are after the change.
func words(files []file) bag[string] {
	var all []string
	for _, f := range files {
		if lang := languageOf(f.path); lang != nil {
			_, bare := lang.strip(f.text(after))
			all = append(all, word().FindAllString(bare, -1)...)
		}
	}
	return count(all)
}
