package doctor

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/check"
	"ralph/internal/config"
	"ralph/internal/proc"
)

// Checks looks at whether each check could start in the checkout at root.
func Checks(root string, c *config.Config, checks []check.Check) []Finding {
	if len(checks) == 0 {
		return []Finding{
			{Warning, "checks", "none found, so work would land unverified", `name some in ralph.toml: checks = ["make test"]`},
		}
	}
	// A red check stops only a run that was not told to expect one. In a
	// worktree, setup may install what is missing.
	level := Stop
	if c.OnRed != config.StopOnRed || c.Workspace.Setup != "" {
		level = Warning
	}
	var findings []Finding
	for _, each := range checks {
		if name := program(each.Run); name != "" && !exists(filepath.Join(root, each.Dir), name) {
			findings = append(
				findings,
				Finding{
					level, "check", each.Label() + ": " + name + " was not found", "install it, or correct checks in ralph.toml",
				},
			)
		} else {
			findings = append(findings, fine("check", each.Label()+" (not run here)"))
		}
	}
	return findings
}

var builtins = strings.Fields(
	": . [ cd command echo eval exec exit export false printf set source test trap true type ulimit umask unset",
)

// program returns what a command starts with, or "" if it takes a shell to tell.
func program(command string) string {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(script.Stmts) == 0 || runtime.GOOS == "windows" {
		return ""
	}
	first := script.Stmts[0]
	for {
		and, ok := first.Cmd.(*syntax.BinaryCmd)
		if !ok || and.Op != syntax.AndStmt {
			break
		}
		first = and.X
	}
	call, ok := first.Cmd.(*syntax.CallExpr)
	if !ok || first.Negated || len(call.Args) == 0 ||
		slices.ContainsFunc(call.Assigns, func(a *syntax.Assign) bool { return a.Name.Value == "PATH" }) {
		return ""
	}
	if name := call.Args[0].Lit(); !slices.Contains(builtins, name) && !strings.ContainsAny(name, `~*?\`) {
		return name
	}
	return ""
}

func exists(root, program string) bool {
	if self, err := os.Executable(); err == nil && program == filepath.Base(self) {
		return true // steps have Ralph on their PATH
	}
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(root, program)
	}
	_, err := proc.LookPath(program)
	return err == nil
}
