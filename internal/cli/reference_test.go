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
		"../../docs/reference/commands.md":      commandReference(rootCommand(nil)),
		"../../docs/reference/configuration.md": config.Reference(),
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

// commandReference lists the commands, then the flags of run, then those of
// the other commands. A flag that is the same as run's is explained only there.
func commandReference(root *cobra.Command) string {
	var out strings.Builder
	out.WriteString("| Command | What it does |\n|---|---|\n")
	for _, cmd := range documented(root) {
		fmt.Fprintf(&out, "| `%s` | %s |\n", cell(strings.TrimSuffix(cmd.UseLine(), " [flags]")), cell(cmd.Short))
	}

	out.WriteString("\n## ralph run\n")
	ofRun := map[string]bool{}
	for _, group := range flagGroups(runCommand(nil)) {
		fmt.Fprintf(&out, "\n| %s | Meaning |\n|---|---|\n", strings.TrimSuffix(group.heading, ":"))
		for _, f := range group.flags {
			ofRun[flagRow(f)] = true
			fmt.Fprintln(&out, flagRow(f))
		}
	}

	out.WriteString("\n## Other commands\n\n| Command | Flag | Meaning |\n|---|---|---|\n")
	var rows []string
	takers := map[string][]string{}
	for _, cmd := range documented(root) {
		if cmd.Name() == "run" {
			continue
		}
		for _, row := range flagRows(cmd, ofRun) {
			if takers[row] == nil {
				rows = append(rows, row)
			}
			takers[row] = append(takers[row], strings.TrimPrefix(cmd.CommandPath(), "ralph "))
		}
	}
	for _, row := range rows {
		fmt.Fprintf(&out, "| `%s` %s\n", strings.Join(takers[row], "`, `"), row)
	}
	return out.String()
}

// flagRows has a row for each of a command's own flags, and one for all that it shares with run.
func flagRows(cmd *cobra.Command, ofRun map[string]bool) (rows []string) {
	var shared []string
	for _, group := range flagGroups(cmd) {
		for _, f := range group.flags {
			if ofRun[flagRow(f)] {
				shared = append(shared, "`--"+f.Name+"`")
			} else {
				rows = append(rows, flagRow(f))
			}
		}
	}
	if len(shared) > 0 {
		rows = append(rows, "| "+strings.Join(shared, " ")+" | as for `run` |")
	}
	return rows
}

func flagRow(f *pflag.Flag) string {
	name, meaning := describeFlag(f)
	return fmt.Sprintf("| `%s` | %s |", name, cell(meaning))
}

var cell = strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`, "\n", " ").Replace
