package guard

import (
	"path"
	"regexp"
	"sync"
)

// otherTests matches the test files of languages whose tests are not read one by one.
var otherTests = sync.OnceValue(func() *regexp.Regexp {
	const extension = `\.(?:rb|cs|fs|php|c|cc|cpp|cxx|swift|scala|exs|dart)$`
	return anyOf(`(?:^|/)(?:[Tt]ests?|[Ss]pecs?|[^/]+\.\w*Tests?)/.*`+extension, `(?:^|/)tests?(?:[_-][^/]*)?`+extension,
		`(?:[_-](?:(?:unit)?tests?|spec)|Tests?|Spec)`+extension)
})

// wholeFile takes one version of such a file as one test, so that it is missed
// when it is deleted or emptied, and found again when it has moved.
func wholeFile(name, text string) []*test {
	if len(statements(text)) == 0 {
		return nil
	}
	return []*test{{path: name, name: path.Base(name), words: word().FindAllString(text, -1)}}
}
