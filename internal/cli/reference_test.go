package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ralph/internal/config"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the docs")

const (
	updateCommand = "go test ./internal/cli -run TestReference -update"
	// generated opens the part of a page that is written here, which runs to its end.
	generated = "<!-- The rest of this page is written by: " + updateCommand + " -->\n"
)

// TestReference keeps the docs' lists of commands, flags and settings current.
func TestReference(t *testing.T) {
	for page, text := range map[string]string{
		"../../docs/reference.md":     commandReference(rootCommand(nil)),
		"../../docs/configuration.md": config.Reference(),
	} {
		data, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		have := strings.ReplaceAll(string(data), "\r\n", "\n")
		opening, _, _ := strings.Cut(have, generated)
		want := opening + generated + "\n" + text
		if *update {
			if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if diff := cmp.Diff(have, want); diff != "" {
			t.Errorf("%s is out of date; run: %s\n%s", page, updateCommand, diff)
		}
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, cmd := range documented(rootCommand(nil)) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("the help of '%s' has no example of it", cmd.CommandPath())
		}
	}
}

func TestHelpFitsEightyColumns(t *testing.T) {
	root := rootCommand(nil)
	for _, cmd := range append(documented(root), root) {
		var out strings.Builder
		if err := help(&out, cmd); err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(out.String(), "\n") {
			if len([]rune(line)) > helpWidth {
				t.Errorf("the help of '%s' has a longer line:\n%s", cmd.CommandPath(), line)
			}
		}
	}
}

func TestRunHelpLeadsWithTenFlags(t *testing.T) {
	if first := flagGroups(runCommand(nil))[0].flags; len(first) != 10 {
		t.Errorf("%d of the leading flags exist, want 10", len(first))
	}
}

// documented returns the commands below parent that help lists.
func documented(parent *cobra.Command) (all []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			all = append(append(all, cmd), documented(cmd)...)
		}
	}
	return all
}

func commandReference(root *cobra.Command) string {
	var out strings.Builder
	out.WriteString("| Command | What it does |\n|---|---|\n")
	for _, cmd := range documented(root) {
		fmt.Fprintf(&out, "| [`%s`](#%s) | %s |\n", cmd.CommandPath(), strings.ReplaceAll(cmd.CommandPath(), " ", "-"), cell(cmd.Short))
	}
	for _, cmd := range documented(root) {
		about := cmd.Long
		if about == "" {
			about = cmd.Short + "."
		}
		fmt.Fprintf(&out, "\n## %s\n\n    %s\n\n%s\n\n```sh\n%s\n```\n", cmd.CommandPath(), cmd.UseLine(),
			strings.ReplaceAll(about, "<", "&lt;"), strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n")[1:])
		out.WriteString(flagTables(cmd))
	}
	return out.String()
}

// flagTables lists a command's flags, with those of single flows apart.
func flagTables(cmd *cobra.Command) string {
	flowOf := flowFinder()
	var out strings.Builder
	for _, flow := range append([]string{""}, allFlows().names()...) {
		heading := "Flag"
		if flow != "" {
			heading += " of the " + flow + " flow"
		}
		out.WriteString(flagTable(cmd, heading, func(f *pflag.Flag) bool { return flowOf(f) == flow }))
	}
	return out.String()
}

func flagTable(cmd *cobra.Command, heading string, belongs func(*pflag.Flag) bool) string {
	var rows strings.Builder
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden || !belongs(f) {
			return
		}
		name, usage := describeFlag(f)
		fmt.Fprintf(&rows, "| `%s` | %s |\n", name, cell(usage))
	})
	if rows.Len() == 0 {
		return ""
	}
	return "\n| " + heading + " | Meaning |\n|---|---|\n" + rows.String()
}

var cell = strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`, "\n", " ").Replace
