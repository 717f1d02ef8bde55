package step

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Citation is a file or a test that a reviewer names as evidence.
type Citation struct {
	Name string `json:"name"`
	Test bool   `json:"test,omitempty"`
}

// Fault says what is wrong with a citation that is unfounded.
func (c Citation) Fault() string {
	if c.Test {
		return "no test " + c.Name + " ran"
	}
	return "there is no file " + c.Name
}

// maxCitations bounds how many citations of one step are looked up.
const maxCitations = 200

// citationWords holds the patterns of a citation.
type citationWords struct {
	// test matches a name that only a test has, and titled any name said to be a test's.
	test, titled *regexp.Regexp
	// word is a run of the characters of a path, and file one that names a file.
	word, file *regexp.Regexp
}

var citationPatterns = sync.OnceValue(func() citationWords {
	return citationWords{
		test:   regexp.MustCompile(`^(?:Test[A-Z_0-9]\w*|test_\w+)(?:/\S*)?$`),
		titled: regexp.MustCompile("(?i)(?:^|[^\\pL`\"])test \"([^\"\n]{1,200})\""),
		word:   regexp.MustCompile(`(?:\w+://)?[\pL\pN_./\\@~*$+<>{}\[\]-]+`),
		file: regexp.MustCompile(`^[\pL\pN_.][\pL\pN_./@+-]*\.` +
			`(?:go|py|rs|rb|[cm]?[jt]sx?|java|kt|cs|cpp|hpp|php|swift|` +
			`sh|sql|vue|svelte|html|s?css|md|txt|toml|ya?ml)$`),
	}
})

// Citations returns the files and tests that a text names, each once. It passes
// over what may be something else: an address, a pattern, a path outside the
// repository, or a product such as Node.js.
func Citations(text string) []Citation {
	p := citationPatterns()
	var all []Citation
	add := func(c Citation) {
		if len(all) < maxCitations && !slices.Contains(all, c) {
			all = append(all, c)
		}
	}
	for _, m := range p.titled.FindAllStringSubmatch(text, -1) {
		add(Citation{Name: m[1], Test: true})
	}
	for _, word := range p.word.FindAllString(strings.ReplaceAll(text, "**", ""), -1) {
		word = strings.TrimRight(word, ".")
		product := !strings.Contains(word, "/") && strings.HasSuffix(word, ".js") && word != strings.ToLower(word)
		switch {
		case p.file.MatchString(word) && !product && !strings.Contains(word, ".."):
			add(Citation{Name: path.Clean(word)})
		case p.test.MatchString(word) && !strings.Contains(word, "."):
			name, _, _ := strings.Cut(word, "/") // a runner respells the name of a subtest
			add(Citation{Name: name, Test: true})
		}
	}
	return all
}

// Citations returns those in all that the step wrote. Whoever runs a step that
// answers for criteria looks up the files, and puts the missing ones in Unfounded.
func (r Result) Citations() []Citation {
	texts := []string{r.Message}
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		texts = append(texts, jsonEscapes.Replace(r.Files[name]))
	}
	return Citations(strings.Join(texts, "\n"))
}

// jsonEscapes is enough to find the words in a file that may be JSON.
var jsonEscapes = strings.NewReplacer(`\n`, "\n", `\"`, `"`)
