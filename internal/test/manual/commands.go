package manual

import (
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Command is one call of a program in an example.
type Command struct {
	Place string
	Args  []string
}

// Commands returns every call of a program in the pages' shell blocks.
func Commands(t testing.TB, program string) (commands []Command) {
	t.Helper()
	for _, page := range Pages(t) {
		for _, block := range page.Blocks {
			if block.Language == "sh" {
				commands = append(commands, block.calls(t, program)...)
			}
		}
	}
	if len(commands) == 0 {
		t.Fatalf("no example calls %s", program)
	}
	return commands
}

func (b Block) calls(t testing.TB, program string) (commands []Command) {
	t.Helper()
	script, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(b.Text), b.Place)
	if err != nil {
		t.Errorf("not a shell script: %v", err)
		return nil
	}
	for node := range syntax.Preorder(script) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || call.Args[0].Lit() != program {
			continue
		}
		args, err := expand.Fields(nil, call.Args[1:]...)
		if err != nil {
			t.Errorf("%s: %v", b.Place, err)
		}
		commands = append(commands, Command{b.Place, args})
	}
	return commands
}
