package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ralph/internal/lazy"
)

// A call is how a command reaches a script.
type call struct {
	caller
	shell, sourced bool // the script is given to a shell, or read into this one
	interpreted    bool // it is given to any interpreter
	operands       bool // it is given something to work on
	arguments      bool // it is given that, or an option
}

var (
	// tooling matches the paths of scripts that judge the product, as opposed to being it.
	tooling = lazy.Compile(`(?i)(?:^|[/_.-])(?:tests?|checks?|lint|verify|validate|ci)(?:[/_.-]|$)`)
	// helper matches the paths of those that are not the product, whatever they do.
	helper = lazy.Compile(`(?i)(?:^|/)(?:scripts?|tools|hack)/|e2e|smoke`)
	// product matches the folders of the product's own code, and testName the paths of tests, even there.
	product   = lazy.Compile(`(?:^|/)(?:src|lib|app|pkg|cmd)/`)
	testName  = lazy.Compile(`(?i)test|e2e|smoke`)
	runsTests = lazy.Compile(`\b(?:pytest|jest|vitest|bats|rspec|phpunit|(?:go|cargo|npm|pnpm|yarn|make) test)\b`)
	// verdict matches a line that asserts outside any function, defines an assertion, or runs tests.
	verdict = sync.OnceValue(func() *regexp.Regexp {
		return anyOf(
			`^(?:if +|! +)*(?:\[\[?|test|grep|diff|cmp) `, `^\s*(?:function +)?(?:assert|refute|expect|fail|run_?test)\w*\b`,
			runsTests().String(),
		)
	})
	plainExit = lazy.Compile(`(?m)^exit\b`)
)

func isProduct(name string) bool { return product().MatchString(name) && !testName().MatchString(name) }

// run traces a script that a command names, if it is part of the check.
func (t *trace) run(name string, c call) {
	name = path.Clean(name)
	subject := (!c.decisive || c.asserts) && isProduct(name)
	named := tooling().MatchString(name) && !subject
	if !c.decisive && !named {
		return
	}
	if i := strings.LastIndexAny(name, "$)}"); i >= 0 { // "$ROOT/ci/test.sh"
		_, name, _ = strings.Cut(name[i:], "/")
	}
	// The command may have changed folder in ways that cannot be followed, so
	// among the changed files the end of the path decides.
	places := []string{name, path.Join(c.dir, name), path.Join(c.home, name)}
	files := slices.DeleteFunc(slices.Clone(t.files), func(f file) bool {
		return !slices.Contains(places, f.path) && !strings.HasSuffix(f.path, "/"+name)
	})
	t.blind = t.blind || len(files) == 0 && (named || c.depth == 0 && (c.shell || !c.interpreted))
	for _, f := range append(files, t.unchanged(places...)...) {
		if named || t.judges(f, c) {
			t.script(f, c)
		}
	}
}

// judges reports whether a script whose name says nothing, and whose exit status
// counts, is part of the check and not the thing that is checked.
func (t *trace) judges(f file, c call) bool {
	switch {
	case c.depth == 0 && !c.interpreted:
		return true
	case c.inTest && c.arguments && !c.sourced && !testName().MatchString(f.path) && !runsTests().MatchString(t.original(f)):
		return false
	case helper().MatchString(f.path) && (!c.asserts || !c.operands):
		return true
	case !t.isShell(f, c):
		return false
	case !c.asserts:
		return true
	}
	// A test runs its subject and its helpers alike.
	old := t.original(f)
	return !c.operands && verdict().MatchString(old) ||
		c.sourced && !plainExit().MatchString(old) && plainExit().MatchString(f.text(after))
}

var shebang = lazy.Compile(`^#!.*\b(?:ba|z|da)?sh\b`)

func (t *trace) isShell(f file, c call) bool {
	return c.shell || isShellScript(f.path) || path.Ext(f.path) == "" && shebang().MatchString(t.original(f))
}

func isShellScript(name string) bool {
	return slices.Contains(shell().extensions, path.Ext(name)) || path.Ext(name) == "" && tooling().MatchString(name)
}

func (t *trace) script(f file, c call) {
	if f.created || !t.first(f, "") {
		return
	}
	text := t.original(f)
	if t.isShell(f, c) {
		t.follow(text, c.into(f, c.dir, text))
	}
	old, now := statements(f.text(before)), statements(f.text(after))
	switch lang := testLanguage(f.path); {
	case f.deleted:
		t.report(f, "the script is deleted")
	case slices.Equal(old, now):
	case lang != nil && lang != shell() && (lang.declaration.MatchString(text) || lang.assertion.MatchString(text)):
		// It is judged as a test.
	case lang == shell() && onlyAddsTests(old, now):
	default:
		t.report(f, "the script "+change(old, now))
	}
}

var exitsOnError = lazy.Compile(`^set -\w*e`)

// onlyAddsTests reports whether a shell test kept all its lines and can still
// fail: without `set -e`, a new last line decides the exit status.
func onlyAddsTests(old, now []string) bool {
	if len(old) == 0 || len(without(old, now)) > 0 {
		return len(old) == 0
	}
	last := now[len(now)-1]
	return last == old[len(old)-1] || shell().assertion.MatchString(last) ||
		slices.ContainsFunc(old, exitsOnError().MatchString)
}
