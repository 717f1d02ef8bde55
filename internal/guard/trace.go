package guard

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/check"
)

// A trace follows one check's command through the changed files: into make
// targets, package scripts and shell scripts, as they were before the change.
type trace struct {
	check    check.Check
	files    []file
	visited  map[string]bool
	words    map[string]bool // of every command reached
	findings []Finding
	// blind is set once the trail leads into a file that did not change and so
	// cannot be read. From there on, names are the only guide.
	blind bool
}

var (
	// tooling matches the paths of scripts that judge the product, as opposed to being it.
	tooling      = regexp.MustCompile(`(?i)(?:^|[/_.-])(?:tests?|checks?|lint|verify|validate|ci)(?:[/_.-]|$)`)
	interpreter  = regexp.MustCompile(`^(?:(?:ba|z|da)?sh|source|\.|python[\d.]*|node|tsx|ts-node|ruby|perl|pwsh)$`)
	wrapper      = regexp.MustCompile(`^(?:env|exec|time|timeout|nice|command|npx|cross-env|uv|poetry|run|\w+=.*|-.*|\d+[smh]?)$`)
	usualScripts = []string{"test", "lint", "typecheck", "check"}
)

func inspectCheck(files []file, c check.Check) []Finding {
	t := trace{check: c, files: files, visited: map[string]bool{}, words: map[string]bool{}}
	t.follow(c.Run, true)
	if t.blind {
		for _, name := range usualScripts {
			t.packageScript(name)
		}
		for _, f := range files {
			if isShellScript(f.path) && tooling.MatchString(path.Base(f.path)) && testLanguage(f.path) == nil {
				t.script(f)
			}
		}
	}
	for _, f := range files {
		t.configuration(f)
	}
	return t.findings
}

func (t *trace) report(f file, what string) {
	t.findings = append(t.findings, Finding{ChangedCheck, f.path, fmt.Sprintf("%s (check %q)", what, t.check.Label())})
}

// first reports whether this is the first visit to a part of a file.
func (t *trace) first(f file, part string) bool {
	key := f.path + "\n" + part
	defer func() { t.visited[key] = true }()
	return !t.visited[key]
}

// follow traces the commands of a shell script. Where decisive is set, a plain
// command's exit status is the check's, so it counts whatever it is called.
func (t *trace) follow(script string, decisive bool) {
	for _, w := range word.FindAllString(script, -1) {
		t.words[w] = true
	}
	program, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.command(strings.Fields(script), false)
		return
	}
	var examined syntax.Pos // up to here, commands only give output for another to examine
	syntax.Walk(program, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			examined = later(examined, node.End())
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe {
				examined = later(examined, node.X.End())
			}
		case *syntax.CallExpr:
			var args []string
			for _, arg := range node.Args {
				args = append(args, strings.Trim(script[arg.Pos().Offset():arg.End().Offset()], `"'`))
			}
			t.command(args, decisive && node.Pos().Offset() >= examined.Offset())
		}
		return true
	})
}

func later(a, b syntax.Pos) syntax.Pos {
	if b.After(a) {
		return b
	}
	return a
}

func (t *trace) command(args []string, decisive bool) {
	for len(args) > 0 && wrapper.MatchString(args[0]) {
		args = args[1:]
	}
	if len(args) == 0 {
		return
	}
	operands := slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	switch program := path.Base(args[0]); {
	case program == "make" || program == "gmake":
		t.make(args[1:])
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun", "turbo", "run-s", "run-p", "npm-run-all"}, program):
		for _, name := range operands {
			t.packageScript(name)
		}
	case program == "just" || program == "task" || program == "tox":
		t.blind = true
	case interpreter.MatchString(program) && len(operands) > 0:
		isShell := strings.HasSuffix(program, "sh") || program == "source" || program == "."
		if isShell && strings.HasPrefix(args[1], "-") && strings.HasSuffix(args[1], "c") {
			t.follow(operands[0], decisive)
		} else if args[1] != "-m" {
			t.run(operands[0], decisive && isShell)
		}
	case strings.Contains(args[0], "/"):
		t.run(args[0], decisive)
	}
}

// run traces a script that a command names. The command may have changed
// folder, so the end of the path decides.
func (t *trace) run(name string, decisive bool) {
	name = path.Clean(name)
	if !decisive && !tooling.MatchString(name) {
		return
	}
	if i := strings.LastIndexAny(name, "$)}"); i >= 0 { // "$ROOT/ci/test.sh"
		_, name, _ = strings.Cut(name[i:], "/")
	}
	found := false
	for _, f := range t.files {
		if f.path == name || strings.HasSuffix(f.path, "/"+name) {
			found = true
			t.script(f)
		}
	}
	t.blind = t.blind || !found
}

func isShellScript(name string) bool {
	return slices.Contains(shell().extensions, path.Ext(name)) || path.Ext(name) == "" && tooling.MatchString(name)
}

func (t *trace) script(f file) {
	if f.created || !t.first(f, "") {
		return
	}
	if isShellScript(f.path) {
		t.follow(f.text(before), false)
	}
	old, now := statements(f.text(before)), statements(f.text(after))
	switch lang := testLanguage(f.path); {
	case f.deleted:
		t.report(f, "the script is deleted")
	case lang != nil && lang != shell(), slices.Equal(old, now):
	case lang == shell() && onlyAddsTests(old, now):
	default:
		t.report(f, "the script "+change(old, now))
	}
}

var exitsOnError = regexp.MustCompile(`^set -\w*e`)

// onlyAddsTests reports whether a shell test kept all its lines and can still
// fail: without `set -e`, a new last line decides the exit status.
func onlyAddsTests(old, now []string) bool {
	if len(old) == 0 || len(without(old, now)) > 0 {
		return len(old) == 0
	}
	last := now[len(now)-1]
	return last == old[len(old)-1] || shell().assertion.MatchString(last) || slices.ContainsFunc(old, exitsOnError.MatchString)
}

// statements returns the lines of text that are neither blank nor comments.
func statements(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		line = squeeze(line)
		if line != "" && !strings.HasPrefix(line, "//") && (line[0] != '#' || strings.HasPrefix(line, "#!")) {
			lines = append(lines, line)
		}
	}
	return lines
}

// change describes the first difference between two versions of a definition.
func change(old, now []string) string {
	switch gone, added := without(old, now), without(now, old); {
	case len(gone) > 0 && len(added) > 0:
		return fmt.Sprintf("has `%.80s` in place of `%.80s`", added[0], gone[0])
	case len(gone) > 0:
		return fmt.Sprintf("loses `%.80s`", gone[0])
	case len(added) > 0:
		return fmt.Sprintf("gains `%.80s`", added[0])
	}
	return "is reordered"
}
