package guard

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/check"
	"ralph/internal/lazy"
)

// A trace follows one check's command into make targets, package scripts and
// shell scripts, as they were before the change.
type trace struct {
	check    check.Check
	files    []file // that changed
	base     base
	visited  map[string]bool
	words    map[string]bool // of every command reached
	findings []Finding
	// blind is set once the trail leads into a file that did not change. Not all
	// that such a file runs can be followed, so from there on names count too.
	blind bool
}

// A caller is the script, recipe or check that a command stands in.
type caller struct {
	dir, home string // where it runs, and where its file is
	depth     int    // the number of definitions between the check and here
	// decisive says that a plain command's exit status may be the check's.
	decisive bool
	// asserts says that it is a test, so that what it runs may be its subject.
	asserts bool
	// inTest says that its path is a shell test's, whether or not it asserts.
	inTest bool
}

// into returns the caller for a definition in f that runs in dir.
func (c caller) into(f file, dir, text string) caller {
	_, bare := shell().strip(text)
	return caller{
		dir: dir, home: path.Dir(f.path), depth: c.depth + 1, decisive: c.decisive,
		asserts: shell().assertion.MatchString(bare), inTest: testLanguage(f.path) == shell(),
	}
}

var (
	interpreter = lazy.Compile(`^(?:(?:ba|z|da)?sh|source|\.|python[\d.]*|node|tsx|ts-node|ruby|perl|pwsh)$`)
	wrapper     = lazy.Compile(
		`^(?:env|exec|time|timeout|nice|command|npx|cross-env|uv|poetry|run|\w+=.*|-.*|\d+[smh]?)$`,
	)
	parseOnly    = lazy.Compile(`^-[a-z]*n[a-z]*$`)
	usualScripts = []string{"test", "lint", "typecheck", "check"}
)

func inspectCheck(files []file, b base, c check.Check) []Finding {
	t := trace{check: c, files: files, base: b, visited: map[string]bool{}, words: map[string]bool{}}
	t.follow(c.Command(), caller{decisive: true})
	if t.blind {
		for _, name := range usualScripts {
			t.packageScript(name, nil, caller{})
		}
		for _, f := range files {
			if isShellScript(f.path) && tooling().MatchString(path.Base(f.path)) && testLanguage(f.path) == nil &&
				!isProduct(f.path) {
				t.script(f, call{})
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

// follow traces the commands of a shell script.
func (t *trace) follow(script string, from caller) {
	const maxDepth = 8
	if from.depth > maxDepth {
		return
	}
	for _, w := range word().FindAllString(script, -1) {
		t.words[w] = true
	}
	program, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		from.decisive = false
		t.command(strings.Fields(script), from)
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
				args = append(args, unquote(script, arg.Parts))
			}
			if len(args) == 2 && args[0] == "cd" && !strings.Contains(args[1], "$") {
				from.dir = path.Join(from.dir, args[1])
			}
			here := from
			here.decisive = from.decisive && node.Pos().Offset() >= examined.Offset()
			t.command(args, here)
		}
		return true
	})
}

// unquote returns a word of a script without its quotes, and expands nothing.
func unquote(script string, parts []syntax.WordPart) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			b.WriteString(unquote(script, part.Parts))
		case *syntax.Lit:
			b.WriteString(strings.ReplaceAll(part.Value, `\'`, "'"))
		default:
			b.WriteString(script[part.Pos().Offset():part.End().Offset()])
		}
	}
	return b.String()
}

func later(a, b syntax.Pos) syntax.Pos {
	if b.After(a) {
		return b
	}
	return a
}

func (t *trace) command(args []string, from caller) {
	for len(args) > 0 && wrapper().MatchString(args[0]) {
		args = args[1:]
	}
	if len(args) == 0 {
		return
	}
	operands := slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	switch program := path.Base(args[0]); {
	case program == "make" || program == "gmake":
		t.make(args[1:], from)
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun", "turbo", "run-s", "run-p", "npm-run-all"}, program):
		t.packageManager(args[1:], operands, from)
	case program == "just" || program == "task" || program == "tox":
		t.blind = true
	case interpreter().MatchString(program) && len(operands) > 0:
		sourced := program == "source" || program == "."
		isShell := sourced || strings.HasSuffix(program, "sh")
		if isShell && strings.HasPrefix(args[1], "-") && strings.HasSuffix(args[1], "c") {
			t.follow(operands[0], from)
		} else if args[1] != "-m" && (!isShell || !parseOnly().MatchString(args[1])) {
			t.run(operands[0], call{
				caller: from, shell: isShell, sourced: sourced, interpreted: true,
				operands: len(operands) > 1, arguments: slices.Index(args, operands[0]) < len(args)-1,
			})
		}
	case strings.Contains(args[0], "/"):
		t.run(args[0], call{caller: from, operands: len(operands) > 0, arguments: len(args) > 1})
	}
}

// valueOf returns what follows the first of some options, or "".
func valueOf(args []string, options ...string) string {
	for i, arg := range args {
		option, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		if slices.Contains(options, option) {
			return value
		}
	}
	return ""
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
