package checklist

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
)

var inlineCode = lazy.Compile("`([^`]+)`")

// readChecks takes the checks from the lines under a heading of validation
// commands: one from each list item, and those of each code block.
func (s *source) readChecks(lines []markdown.Line) (checks []plan.Check) {
	for i := 0; i < len(lines); i++ {
		switch first := lines[i]; {
		case first.Kind == markdown.Code:
			for i+1 < len(lines) && lines[i+1].Kind == markdown.Code {
				i++
			}
			checks = append(checks, blockChecks(script(s.doc.Text[first.Start:lines[i].End]))...)
		case first.Kind == markdown.Item && first.Text != "" && !first.OpensBlock():
			run := first.Text
			if m := inlineCode().FindStringSubmatch(run); m != nil {
				run = m[1]
			}
			run = strings.TrimPrefix(run, "$ ")
			checks = append(checks, plan.Check{Name: run, Run: run})
		}
	}
	return checks
}

// script returns a code block without its indent and its prompts.
func script(block string) string {
	indent := block[:len(block)-len(strings.TrimLeft(block, " \t"))]
	lines := strings.Split(markdown.Body(block), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(strings.TrimPrefix(line, indent), "$ ")
	}
	return strings.Join(lines, "\n")
}

// blockChecks makes a check of each command of a script. From the first that
// leaves something behind for the others, the rest run in one shell.
func blockChecks(script string) (checks []plan.Check) {
	commands, ok := parseCommands(script)
	if !ok {
		return []plan.Check{{Name: oneLine(script), Run: script}} // the shell will say what is wrong
	}
	for i := range commands {
		if commands[i].visit && !stays(commands[i], commands[i+1:]) {
			commands[i].changes = 0
		}
	}
	for i, c := range commands {
		if c.changes > 0 {
			return append(checks, join(commands[i:]))
		}
		checks = append(checks, join(commands[i:i+1]))
	}
	return checks
}

// stays reports whether the lines after a visit are meant to run in its folder:
// it sets something up for them, or one of them leaves the folder.
func stays(c command, later []command) bool {
	for _, next := range later {
		if next.visit {
			break
		}
		if c.changes > 1 || goesBack().MatchString(next.text) {
			return true
		}
	}
	return false
}

// A command is a line of a script, with the lines that complete it.
type command struct {
	text    string
	changes int  // the parts that change the shell, or leave a job running
	visit   bool // it goes down into a folder to run something there
	several bool // it has parts whose failure the shell would pass over
	lenient bool // set -e passes over its own failure
	bash    bool // sh may be unable to run it
}

func parseCommands(script string) (commands []command, ok bool) {
	const longest = 64 << 10 // the parser recurses
	if len(script) > longest {
		return nil, false
	}
	program, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, false
	}
	var start, end uint
	for _, stmt := range program.Stmts {
		if len(commands) == 0 || stmt.Pos().Offset() >= end && strings.Contains(script[end:stmt.Pos().Offset()], "\n") {
			commands, start = append(commands, command{}), stmt.Pos().Offset()
		} else {
			commands[len(commands)-1].several = true
		}
		c := &commands[len(commands)-1]
		syntax.Walk(stmt, func(node syntax.Node) bool { // a here-document ends after its statement
			if node != nil {
				end = min(max(end, node.End().Offset()), uint(len(script)))
				c.note(node)
			}
			return true
		})
		list, _ := stmt.Cmd.(*syntax.BinaryCmd)
		c.text, c.lenient = script[start:end], stmt.Negated || list != nil && list.Op == syntax.AndStmt
		c.changes, c.visit = c.changes+changes(stmt), visit().MatchString(c.text)
	}
	return commands, true
}

var (
	visit        = lazy.Compile(`^cd +["']?(?:\./)?\w[^&;|]*(?:&&|;)\s*\S`)
	goesBack     = lazy.Compile(`\bcd +["']?(?:\.\.|-(?:$|[\s;&]))`)
	changesShell = strings.Fields(". alias cd eval exec popd pushd set shopt source trap ulimit umask unset")
	onlyInBash   = strings.Fields("popd pushd shopt source")
)

func (c *command) note(node syntax.Node) {
	switch node := node.(type) {
	case *syntax.IfClause, *syntax.ForClause, *syntax.WhileClause, *syntax.CaseClause, *syntax.Block:
		c.several = true
	case *syntax.Subshell:
		c.several = c.several || len(node.Stmts) > 1
	case *syntax.TestClause, *syntax.ArrayExpr, *syntax.ProcSubst, *syntax.ArithmCmd, *syntax.CStyleLoop:
		c.bash = true
	case *syntax.CallExpr:
		isPipefail := func(w *syntax.Word) bool { return w.Lit() == "pipefail" }
		c.bash = c.bash || len(node.Args) > 0 && slices.Contains(onlyInBash, node.Args[0].Lit()) ||
			slices.ContainsFunc(node.Args, isPipefail)
	}
}

func changes(stmt *syntax.Stmt) (count int) {
	syntax.Walk(stmt, func(node syntax.Node) bool {
		lasting := false
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			return false
		case *syntax.Stmt:
			lasting = node.Background
		case *syntax.DeclClause, *syntax.FuncDecl:
			lasting = true
		case *syntax.CallExpr:
			lasting = len(node.Args) == 0 || slices.Contains(changesShell, node.Args[0].Lit())
		}
		if lasting {
			count++
		}
		return true
	})
	return count
}

// join makes one check that fails as soon as any of the commands does.
func join(commands []command) plan.Check {
	var names, lines []string
	if len(commands) > 1 || commands[0].several {
		lines = []string{"set -e"}
	}
	for i, c := range commands {
		line := c.text
		if c.visit && c.changes == 0 && i+1 < len(commands) {
			line = "(" + line + "\n)" // it may end in a here-document
		}
		names, lines = append(names, oneLine(c.text)), append(lines, line)
		if c.lenient && i+1 < len(commands) {
			lines = append(lines, "[ $? = 0 ]")
		}
	}
	run := strings.Join(lines, "\n")
	if slices.ContainsFunc(commands, func(c command) bool { return c.bash }) {
		run = "bash -c '" + strings.ReplaceAll(run, "'", `'\''`) + "'"
	}
	return plan.Check{Name: strings.Join(names, "; "), Run: run}
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "\\\n", "")), " ")
}
