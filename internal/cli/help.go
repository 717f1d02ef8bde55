package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ralph/internal/view"
)

// helpWidth is what help is laid out for, unless the terminal is narrower.
const helpWidth = 80

// leadingFlags are those that most people need. A command with many lists them first.
var leadingFlags = []string{
	"agent", "model", "plan", "check", "task", "jobs", "keep-going", "budget", "until", "dry-run",
}

// help writes a command's help. Examples are commands, and so never wrapped.
func help(w io.Writer, cmd *cobra.Command) error {
	term := terminalOf(w)
	if term.Width == 0 || term.Width > helpWidth {
		term.Width = helpWidth
	}
	p := &view.Page{Terminal: term}
	about := cmd.Long
	if about == "" {
		about = cmd.Short + "."
	}
	p.Raw(reflow(term, about))
	p.Heading("Usage:")
	if cmd.Runnable() {
		p.Raw("  " + cmd.UseLine())
	}
	if cmd.HasAvailableSubCommands() {
		p.Raw("  " + cmd.CommandPath() + " [command]")
	}
	if cmd.HasExample() {
		p.Heading("Examples:")
		p.Raw(cmd.Example)
	}
	listCommands(p, cmd)
	for _, group := range flagGroups(cmd) {
		p.Heading(group.heading)
		listFlags(p, group.flags)
	}
	if cmd.HasAvailableSubCommands() {
		p.Raw("")
		p.Line("'%s COMMAND --help' says more about one.", cmd.CommandPath())
	}
	return p.Flush(w)
}

// reflow fills each paragraph of prose anew. One that has an indented line is
// a list, and keeps its lines.
func reflow(term view.Terminal, text string) string {
	paragraphs := strings.Split(strings.TrimRight(text, "\n"), "\n\n")
	for i, paragraph := range paragraphs {
		if lines := "\n" + paragraph; !strings.Contains(lines, "\n ") && !strings.Contains(lines, "\n\t") {
			paragraphs[i] = term.Fold("", "", strings.ReplaceAll(paragraph, "\n", " "))
		} else if !strings.Contains(lines, "\n\t") { // cobra sets commands in with a tab
			paragraphs[i] = term.Wrap(paragraph)
		}
	}
	return strings.Join(paragraphs, "\n\n")
}

func listCommands(p *view.Page, parent *cobra.Command) {
	for _, group := range append(slices.Clone(parent.Groups()), &cobra.Group{Title: "Other commands:"}) {
		commands := slices.DeleteFunc(slices.Clone(parent.Commands()), func(c *cobra.Command) bool {
			return c.GroupID != group.ID || !c.IsAvailableCommand()
		})
		if len(commands) > 0 {
			p.Heading(group.Title)
		}
		for _, c := range commands {
			p.Item("  "+view.Pad(c.Name(), c.NamePadding())+" ", "%s", c.Short)
		}
	}
}

type flagGroup struct {
	heading string
	flags   []*pflag.Flag
}

// flagGroups sorts a command's flags: the leading ones, the others, and then
// those of each flow.
func flagGroups(cmd *cobra.Command) []flagGroup {
	byFlow, flowOf := map[string][]*pflag.Flag{}, flowFinder()
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			byFlow[flowOf(f)] = append(byFlow[flowOf(f)], f)
		}
	})
	groups := []flagGroup{{"Flags:", byFlow[""]}}
	if common := byFlow[""]; len(common) > len(leadingFlags) {
		leads := func(f *pflag.Flag) bool { return slices.Contains(leadingFlags, f.Name) }
		groups = []flagGroup{{"Flags:", nil}, {"More flags:", slices.DeleteFunc(slices.Clone(common), leads)}}
		for _, name := range leadingFlags {
			if f := cmd.Flags().Lookup(name); slices.Contains(common, f) {
				groups[0].flags = append(groups[0].flags, f)
			}
		}
	}
	for _, name := range allFlows().Names() {
		groups = append(groups, flagGroup{"Flags of the " + name + " flow:", byFlow[name]})
	}
	return slices.DeleteFunc(groups, func(g flagGroup) bool { return len(g.flags) == 0 })
}

// flowFinder returns a function that names the flow that a flag belongs to, if any.
func flowFinder() func(*pflag.Flag) string {
	groups := newRunFlags().groups
	return func(f *pflag.Flag) string {
		for _, group := range groups {
			if own := group.Lookup(f.Name); own != nil && own.Usage == f.Usage {
				return group.Name()
			}
		}
		return ""
	}
}

// flagColumn is where a flag's meaning starts. A longer name has its own line.
const flagColumn = 26

func listFlags(p *view.Page, flags []*pflag.Flag) {
	for _, f := range flags {
		name, meaning := describeFlag(f)
		if name = "  " + name; f.Shorthand == "" {
			name = "    " + name
		}
		if len(name)+2 > flagColumn {
			p.Raw(name)
			name = ""
		}
		p.Item(view.Pad(name, flagColumn), "%s", meaning)
	}
}

// describeFlag returns a flag as it is typed, and its meaning with its default.
func describeFlag(f *pflag.Flag) (name, meaning string) {
	value, meaning := pflag.UnquoteUsage(f)
	name = strings.TrimSpace("--" + f.Name + " " + value)
	if f.Shorthand != "" {
		name = "-" + f.Shorthand + ", " + name
	}
	if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
		meaning += fmt.Sprintf(" (default: %s)", f.DefValue)
	}
	return name, meaning
}
