package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A language says how its tests look. The expressions are matched against text
// without comments, and all but declaration against text with empty strings.
type language struct {
	extensions []string
	testPath   *regexp.Regexp // the files that its test runners pick up
	hiddenPath *regexp.Regexp // those that they pass over all the same
	inline     bool           // tests may sit in any source file
	// tokens matches comments and string literals.
	tokens *regexp.Regexp
	// declaration matches the start of a test. The group that matched is its name.
	declaration *regexp.Regexp
	// lookalike matches a function that would be a test, but for its name or a mark.
	lookalike   *regexp.Regexp
	assertion   *regexp.Regexp
	skip, focus *regexp.Regexp
	// bypass matches what defeats an existing test but is ordinary in a new one.
	bypass *regexp.Regexp
}

const (
	slashComments = `//.*|/\*(?s:.*?)\*/`
	doubleQuoted  = `"(?:[^"\\\n]|\\.)*"`
	singleQuoted  = `'(?:[^'\\\n]|\\.)*'`
	character     = `'(?:[^'\\\n]|\\.)'`
	tripleQuoted  = `"""(?s:.*?)"""`
	neverTrue     = `\bif\s*\(?\s*(?:false|False|0)\b`
)

func anyOf(alternatives ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)` + strings.Join(alternatives, "|"))
}

var golang = sync.OnceValue(func() *language {
	return &language{
		extensions:  []string{".go"},
		testPath:    anyOf(`_test\.go$`),
		hiddenPath:  anyOf(`(^|/)(testdata/|vendor/|[_.])`),
		tokens:      anyOf(slashComments, doubleQuoted, character, "`[^`]*`"),
		declaration: anyOf(`^func (?:\([^)]*\) )?((?:Test|Fuzz|Example)(?:[^a-z(\s][^(\s]*)?)\(`),
		lookalike:   anyOf(`^func (\w+)\(\w+ \*testing\.T\)`),
		assertion: anyOf(
			`\b(?:t|tt|tb|f|b|rt|T\(\))\.(?:Error|Fatal|Fail)\w*\(`, `\b(?:assert|require|is|qt)\.\w+\(`,
			`\b(?:assert|require|check|expect|verify|Expect)\w*\(`,
			`\b(?:s|suite)\.(?:Require|Assert|Equal|NoError|True|False|Nil|Len|Contains)\w*\(`, `\bm\.Run\(`,
			`^\t+(?:" *": +)?\{`,
		), // the last is a row in a table of cases
		skip:   anyOf(`\b(?:t|tt|tb|f|b|s|suite|T\(\))\.Skip(?:f|Now)?\(`, `\b[PX](?:It|Describe|Context)\(`),
		focus:  anyOf(`\bF(?:It|Describe|Context)\(`),
		bypass: anyOf(neverTrue, `\bos\.Exit\(0\)`),
	}
})

var javascript = sync.OnceValue(func() *language {
	return &language{
		extensions: []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"},
		testPath:   anyOf(`[._-](test|spec|cy)\.\w+$`, `(^|/)(__tests__|tests?|spec|e2e)/`, `(^|/)test(-[^/]*)?\.\w+$`),
		hiddenPath: anyOf(`(^|/)node_modules/`),
		tokens:     anyOf(`\\.`, slashComments, doubleQuoted, singleQuoted, "`(?:[^`\\\\]|\\\\(?s:.))*`"),
		declaration: anyOf(
			`(?:^|[^\w.]|\bDeno\.|\bt\.)[xf]?(?:it|test|specify)(?:\.(?:only|skip|todo|concurrent|serial|failing|fails|fixme))*(?:\.(?:each|for|skipIf|runIf)\((?s:.*?)\))?\(\s*(?:'((?:[^'\\\n]|\\.)+)'|"((?:[^"\\\n]|\\.)+)"|` + "`([^`]+)`)",
		),
		assertion: anyOf(
			`\b(?:expect|assert)\w*(?:\.\w+)*\(`, `\.should\b`, `\bt\.(?:is|not|true|false|ok|equal|deepEqual|throws\w*)\(`,
			`\b(?:strictEqual|deepStrictEqual)\(`,
		),
		skip: anyOf(
			`\b(?:it|test|describe|suite|context)(?:\.\w+)*\.(?:skip|skipIf|runIf|fixme|failing|fails)\b`,
			`\bx(?:it|test|describe|context)\(`, `\b(?:this|t|ctx)\.(?:skip|todo)\(`,
			`[{,]\s*(?:skip|todo):\s*(?:true|["'])`,
		),
		focus: anyOf(
			`\b(?:it|test|describe|suite|context)(?:\.\w+)*\.only\b`, `^\s*f(?:it|describe)\(\s*["'`+"`]",
			`[{,]\s*only:\s*true`,
		),
		bypass: anyOf(neverTrue, `\bprocess\.exit\(0?\)`, `\b(?:it|test)\.todo\b`, `\bcatch\s*(?:\(\w*\))?\s*\{\s*\}`),
	}
})

var python = sync.OnceValue(func() *language {
	return &language{
		extensions:  []string{".py"},
		testPath:    anyOf(`(^|/)(test[^/]*|[^/]*_test)\.py$`),
		tokens:      anyOf(`#.*`, tripleQuoted, `'''(?s:.*?)'''`, doubleQuoted, singleQuoted),
		declaration: anyOf(`^[ \t]*(?:async )?def (test[^(\s]*)\s*\(`),
		lookalike:   anyOf(`^[ \t]*(?:async )?def (\w+)\(`),
		assertion: anyOf(
			`\bassert\b`, `\b_?(?:assert|check|verify)\w+\(`, `\bpytest\.(?:raises|warns|fail)\b`, `\bself\.fail\(`,
			`\braise AssertionError\b`,
		),
		skip: anyOf(
			`@?\b(?:pytest\.)?mark\.(?:skip|skipif|xfail)\b`, `\bpytest\.(?:skip|xfail|importorskip)\(`,
			`@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b`, `\bself\.skipTest\(`,
			`\braise (?:unittest\.)?SkipTest\b`, `\b__test__\s*=\s*False`,
		),
		focus: anyOf(`@pytest\.mark\.(?:only|focus)\b`),
		bypass: anyOf(
			neverTrue, `\b(?:sys\.|os\._)exit\(0?\)`, `\bexcept(?: \(?(?:AssertionError|Exception|BaseException)\b.*)?:`,
			`\bsuppress\((?:AssertionError|Exception)`,
		),
	}
})

var rust = sync.OnceValue(func() *language {
	return &language{
		extensions: []string{".rs"},
		testPath:   anyOf(`(^|/)tests(/|\.rs$)`),
		inline:     true,
		tokens:     anyOf(slashComments, `r#"(?s:.*?)"#`, `"(?:[^"\\]|\\(?s:.))*"`, character),
		declaration: anyOf(
			`#\[(?:\w+::)*(?:test|rstest|test_case|` +
				`wasm_bindgen_test)\b[^\]]*\](?:\s*#\[[^\]]*\])*\s*(?:pub )?(?:async )?fn (\w+)`,
		),
		lookalike: anyOf(`^[ \t]*(?:async )?fn (\w*test\w*)\(\)`),
		assertion: anyOf(
			`\b(?:prop_)?assert\w*!`, `\b(?:assert|check|verify)\w*\(`, `\bpanic!`, `\.(?:unwrap_err|expect_err)\(`,
		),
		skip:   anyOf(`#\[ignore\b`, `#\[cfg_attr\(.*\bignore\b`, `#!?\[cfg\((?:any\(\)|false|FALSE)\)\]`),
		bypass: anyOf(neverTrue, `#\[should_panic\b`, `\bprocess::exit\(0\)`, `#\[cfg\(all\(test\b.*`),
	}
})

var java = sync.OnceValue(func() *language {
	return &language{
		extensions: []string{".java", ".kt"},
		testPath:   anyOf(`(^|/)(Test\w*|\w*(Tests?|TestCase|IT))\.\w+$`, `(^|/)src/test/`),
		tokens:     anyOf(slashComments, tripleQuoted, doubleQuoted, character),
		declaration: anyOf(
			`@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest)\b(?s:.*?)\b(?:void|fun) +(\w+|`+"`[^`]+`"+`)\s*\(`,
			`\bpublic void (test\w+)\s*\(`,
		),
		lookalike: anyOf(`\b(?:void|fun) +(\w+)\(\)`),
		assertion: anyOf(`\b(?:assert|verify|check)\w*\s*[(<{]`, `\bassert `, `\bfail\(`, `\.andExpect\(`),
		skip: anyOf(
			`@(?:[\w.]+\.)?(?:Disabled|Enabled(?:If|On|For)|Ignore)\w*`, `\bassume(?:True|False|That)\(`,
			`@Test\(.*\benabled\s*=\s*false`,
		),
		bypass: anyOf(neverTrue, `\bSystem\.exit\(0\)`, `\bcatch\s*\((?:AssertionError|Throwable)\b`),
	}
})

var shell = sync.OnceValue(func() *language {
	return &language{
		extensions:  []string{".sh", ".bash", ".bats"},
		testPath:    anyOf(`\.bats$`, `(^|/)(tests?|spec)/`, `(^|/)(tests?([_-][^/]*)?|[^/]*[._-](test|spec))\.\w+$`),
		tokens:      anyOf(`\\.`, `(?:^|[ \t])#.*`, doubleQuoted, `'[^'\n]*'`),
		declaration: anyOf(`^[ \t]*@test +(?:"([^"]+)"|'([^']+)')`, `^[ \t]*(?:function +)?(test\w+) *(?:\(\)|\{)`),
		assertion: anyOf(
			`(?:^|[;&|{!]|\bif|\bthen)[ \t]*(?:\[\[? |(?:test|grep|diff|cmp|fail|(?:assert|refute|check|expect)\w*) |` +
				`(?:exit|return) [1-9])`,
		),
		skip:   anyOf(`^[ \t]*skip\b`),
		focus:  anyOf(`\bbats:focus\b`),
		bypass: anyOf(`\|\|[ \t]*(?:true\b|:|exit 0|return 0)`, `\bset \+e\b`, `\bif false\b`, `\btrap .*EXIT`),
	}
})

// languages are compiled on first use, so that other commands start sooner.
var languages = []func() *language{golang, javascript, python, rust, java, shell}

// languageOf returns the language that a file is written in, or nil.
func languageOf(name string) *language {
	for _, get := range languages {
		if l := get(); slices.Contains(l.extensions, path.Ext(name)) {
			return l
		}
	}
	return nil
}

// testLanguage returns the language of a file in which tests would run, else nil.
func testLanguage(name string) *language {
	l := languageOf(name)
	if l == nil || !l.inline && !l.testPath.MatchString(name) || l.hiddenPath != nil && l.hiddenPath.MatchString(name) {
		return nil
	}
	return l
}

// strip returns src without its comments, and the same without the content of
// its strings. Both keep every offset and line of src.
func (l *language) strip(src string) (code, bare string) {
	withStrings, without := []byte(src), []byte(src)
	erase := func(text []byte) {
		for i, b := range text {
			if b != '\n' {
				text[i] = ' '
			}
		}
	}
	for _, span := range l.tokens.FindAllStringIndex(src, -1) {
		switch start, end := span[0], span[1]; src[start] {
		case '\\': // an escape outside a string, as in a regular expression
		case '/', '#', ' ', '\t':
			erase(withStrings[start:end])
			erase(without[start:end])
		default:
			erase(without[start+1 : end-1])
			if strings.Contains(src[start:end], "\n") {
				without[end-1] = ' ' // its closing quote may stand at any indentation
			}
		}
	}
	return string(withStrings), string(without)
}
