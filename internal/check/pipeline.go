package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/proc"
)

// relayStatus is `COMMAND | VIEWERS` with the status of whichever failed. It
// does without pipefail, which dash lacks: statuses travel on descriptor 7,
// while the output waits on 8.
const relayStatus = `{ { ( trap 'echo $? >&7' EXIT; ( %s ) 7>&- 8>&- ) | ` +
	`{ %s; } >&8 7>&- 8>&- || echo $? >&7; } 7>&1 | ` +
	`( s=0; while read -r n; do [ "$n" = 0 ] || s=$n; done; exit "$s" ); } 8>&1`

var (
	// viewers only show or save what they are given, so their status says nothing about it.
	viewers = []string{"tee", "cat", "tail"}
	// filters fail when they find nothing, and are put before a viewer to hide that.
	filters = []string{"grep", "egrep", "fgrep", "rg"}
	shells  = []string{"sh", "bash", "dash", "zsh"}
	// wrappers run the rest of their arguments as they are.
	wrappers = []string{"env", "timeout", "nice", "nohup", "time", "exec"}
)

// keepStatus returns script with each pipeline that ends in viewers rewritten
// to fail when the command before them does. All else keeps the shell's meaning.
func keepStatus(script string) string {
	program, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "")
	if err != nil || strings.Contains(script, "PIPESTATUS") {
		return script
	}
	var b strings.Builder
	done := uint(0)
	syntax.Walk(program, func(node syntax.Node) bool {
		if _, captured := node.(*syntax.CmdSubst); captured {
			return false
		}
		if word, inner, nested := innerScript(node); nested && keepStatus(inner) != inner {
			b.WriteString(script[done:word.Pos().Offset()] + proc.Quote([]string{keepStatus(inner)}))
			done = word.End().Offset()
			return false
		}
		statement, ok := node.(*syntax.Stmt)
		if !ok {
			return true
		}
		all := stages(statement)
		if len(all) == 1 {
			return true
		}
		last := len(all) - 1
		for last > 0 && slices.Contains(viewers, programOf(all[last])) {
			last--
		}
		start, end := all[0].Pos().Offset(), stageEnd(all[len(all)-1])
		filtered := last > 0 && slices.Contains(filters, programOf(all[last]))
		if last == len(all)-1 || filtered || statement.Negated || strings.Contains(script[start:end], "<<") {
			return false
		}
		b.WriteString(script[done:start])
		fmt.Fprintf(&b, relayStatus, script[start:stageEnd(all[last])], script[all[last+1].Pos().Offset():end])
		done = end
		return false
	})
	return b.String() + script[done:]
}

// innerScript returns the script of a command such as sh -c '...', if that is plain text.
func innerScript(node syntax.Node) (word *syntax.Word, script string, ok bool) {
	call, ok := node.(*syntax.CallExpr)
	if !ok {
		return nil, "", false
	}
	if word = scriptArgument(call.Args); word == nil {
		return nil, "", false
	}
	syntax.Walk(word, func(part syntax.Node) bool {
		switch part.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp:
			ok = false
		}
		return ok
	})
	fields, err := expand.Fields(nil, word)
	if !ok || err != nil || len(fields) != 1 {
		return nil, "", false
	}
	return word, fields[0], true
}

// scriptArgument returns the argument that a command gives a shell to run, or nil.
func scriptArgument(args []*syntax.Word) *syntax.Word {
	among := func(programs []string) func(*syntax.Word) bool {
		return func(w *syntax.Word) bool { return slices.Contains(programs, path.Base(w.Lit())) }
	}
	shell := slices.IndexFunc(args, among(shells))
	if shell < 0 || shell > 0 && !among(wrappers)(args[0]) {
		return nil
	}
	for i := shell + 1; i < len(args)-1; i++ {
		switch option := args[i].Lit(); {
		case !strings.HasPrefix(option, "-"):
			return nil
		case strings.HasPrefix(option, "--"):
		case strings.HasSuffix(option, "o"): // an option's name follows
			i++
		case strings.Contains(option, "c"):
			return args[i+1]
		}
	}
	return nil
}

// stages returns the commands of a pipeline, or the statement itself if it is none.
func stages(s *syntax.Stmt) []*syntax.Stmt {
	if pipe, ok := s.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe {
		return append(stages(pipe.X), stages(pipe.Y)...)
	}
	return []*syntax.Stmt{s}
}

// stageEnd returns where a command and its redirections end, before any `;`.
func stageEnd(s *syntax.Stmt) uint {
	bare := *s
	bare.Semicolon = syntax.Pos{}
	return bare.End().Offset()
}

func programOf(s *syntax.Stmt) string {
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return path.Base(call.Args[0].Lit())
	}
	return ""
}
