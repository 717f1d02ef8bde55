package cli

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"ralph/internal/test/manual"
)

// findCommand returns the command that args call, with what cobra adds at the start.
func findCommand(args []string) (cmd *cobra.Command, rest []string, err error) {
	root := rootCommand(nil)
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	if cmd, rest, err = root.Find(args); err == nil {
		cmd.InitDefaultHelpFlag()
	}
	return cmd, rest, err
}

func TestManualCommandsParse(t *testing.T) {
	for _, example := range manual.Commands(t, "ralph") {
		cmd, rest, err := findCommand(example.Args)
		if err == nil {
			err = cmd.ParseFlags(rest)
		}
		if err == nil {
			err = cmp.Or(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateFlagGroups())
		}
		if err != nil {
			t.Errorf("%s: ralph %q: %v", example.Place, example.Args, err)
		}
	}
}

// A sentence names a command with placeholders or without its arguments, so
// only the names in it can be looked up.
func TestManualNamesRealCommands(t *testing.T) {
	command, flag := regexp.MustCompile(`^[a-z]+$`), regexp.MustCompile(` --([a-z-]+)`)
	for _, page := range manual.Pages(t) {
		for _, span := range page.Spans {
			call, _, _ := strings.Cut(span.Text, " | ")
			words := strings.Fields(call)
			if len(words) < 2 || words[0] != "ralph" {
				continue
			}
			cmd, _, err := findCommand(words[1:])
			if err != nil || !cmd.HasParent() && command.MatchString(words[1]) {
				t.Errorf("%s: %q is no command", span.Place, span.Text)
				continue
			}
			for _, name := range flag.FindAllStringSubmatch(call, -1) {
				if cmd.Flags().Lookup(name[1]) == nil {
					t.Errorf("%s: '%s' has no --%s", span.Place, cmd.CommandPath(), name[1])
				}
			}
		}
	}
}

// TestManual runs the scripts under testdata/manual. They have three more commands:
//
//	validate-plans      validates every plan that a page shows
//	commands PAGE FILE  writes the page's shell blocks to a program
//	quotes PAGE         finds the page's text blocks in the last command's output
func TestManual(t *testing.T) {
	params := scriptParams(t)
	params.Dir = "testdata/manual"
	params.Cmds = maps.Clone(params.Cmds)
	params.Cmds["validate-plans"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		for _, page := range manual.Pages(t) {
			validatePlans(ts, page)
		}
	}
	params.Cmds["commands"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(manual.Read(t, args[0]).Code("sh")), 0o755))
	}
	params.Cmds["quotes"] = func(ts *testscript.TestScript, _ bool, args []string) {
		findQuotes(ts, manual.Read(t, args[0]).Code("text"), ts.ReadFile("stdout"))
	}
	testscript.Run(t, params)
}

// planFiles are where a plan in each language goes, unless its block names a file.
var planFiles = map[string]string{"json": "prd.json", "yaml": "tasks.yaml", "markdown": "PLAN.md"}

// validatePlans has Ralph find each plan of a page, and see no fault in it.
func validatePlans(ts *testscript.TestScript, page manual.Page) {
	for _, b := range page.Blocks {
		if planFiles[b.Language] == "" || b.Label == "data" {
			continue
		}
		dir, err := os.MkdirTemp(ts.Getenv("WORK"), "plan")
		ts.Check(err)
		file := filepath.Join(dir, cmp.Or(b.Label, planFiles[b.Language]))
		ts.Check(os.MkdirAll(filepath.Dir(file), 0o755))
		ts.Check(os.WriteFile(file, []byte(b.Text), 0o644))
		ts.Check(ts.Chdir(dir))
		err = ts.Exec("ralph", "validate")
		if err != nil || !strings.Contains(ts.ReadFile("stdout"), " 0 warnings") {
			ts.Fatalf("%s: the plan has a fault", b.Place)
		}
	}
}

// varying matches what differs from run to run: a commit's id, and a time.
var varying = regexp.MustCompile(`\b[0-9a-f]{7}\b|\b[0-9][0-9.m]*s\b`)

// findQuotes requires the quoted lines to be lines of the output, in the same
// order. In a quotation, … stands for any text.
func findQuotes(ts *testscript.TestScript, quoted, output string) {
	plain := func(line string) string {
		return strings.Join(strings.Fields(varying.ReplaceAllString(line, "0")), " ")
	}
	if quoted == "" {
		ts.Fatalf("the page quotes nothing")
	}
	rest := strings.Split(output, "\n")
	for line := range strings.Lines(quoted) {
		if line = plain(line); line == "" || line == "…" {
			continue
		}
		want := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*") + "$")
		at := slices.IndexFunc(rest, func(have string) bool { return want.MatchString(plain(have)) })
		if at < 0 {
			ts.Fatalf("Ralph did not print %q", line)
		}
		rest = rest[at+1:]
	}
}
