package cli

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ralph/internal/journal"
	"ralph/internal/secret"
)

var (
	// namingFlags name the plan.
	namingFlags = []string{"plan", "spec", "specs-dir"}
	// selectingFlags limit a run to some of the tasks.
	selectingFlags = []string{"task", "from-task", "to-task"}
	// passingFlags say where one call starts or how it is shown, not what it does.
	passingFlags = []string{"workdir", "action", "detach", "plain", "json", "verbose", "exec"}
)

// invocation returns the flags that a run was given, in a form that holds in
// any folder. A flag whose help calls its value a `file` or a `folder` is a path.
func (p site) invocation(cmd *cobra.Command) journal.Invocation {
	given := journal.Invocation{Program: cmd.Root().Name()}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		switch {
		case slices.Contains(namingFlags, f.Name):
			given.PlanFlag = f.Name
		case !slices.Contains(passingFlags, f.Name) && f.Value.Type() != "boolfunc":
			given.Flags = append(given.Flags, p.recorded(f)...)
		}
	})
	if limit, ok := capOf(cmd); ok {
		given.Flags = slices.DeleteFunc(given.Flags, func(f journal.Flag) bool { return f.Name == "max-iterations" })
		given.Flags = append(given.Flags, journal.Flag{Name: "max-iterations", Value: limit})
	}
	return given
}

// repeat returns the wanted flags of an invocation as arguments, without those that
// selected its tasks.
func (p site) repeat(given journal.Invocation, wanted func(name string) bool) (args []string) {
	for _, f := range given.Flags {
		if f.Path {
			f.Value = filepath.Join(p.root, f.Value)
		}
		if !f.Selects && wanted(f.Name) {
			args = append(args, "--"+f.Name+"="+secret.Restore(f.Value, os.Getenv))
		}
	}
	return args
}

// capOf returns the iteration cap among a command's arguments. In a loop it
// follows the prompt's file.
func capOf(cmd *cobra.Command) (string, bool) {
	args := cmd.Flags().Args()
	if cmd.Name() == "loop" {
		args = args[1:]
	}
	if len(args) == 0 {
		return "", false
	}
	return args[0], true
}

func (p site) recorded(f *pflag.Flag) []journal.Flag {
	values := []string{f.Value.String()}
	if list, ok := f.Value.(pflag.SliceValue); ok {
		if values = list.GetSlice(); len(values) == 0 {
			values = []string{""} // an empty list still overrules the configuration
		}
	}
	placeholder, _ := pflag.UnquoteUsage(f)
	flags := make([]journal.Flag, len(values))
	for i, value := range values {
		flags[i] = journal.Flag{
			Name: f.Name, Value: value, Switch: f.NoOptDefVal != "", Selects: slices.Contains(selectingFlags, f.Name),
		}
		if value != "" && (placeholder == "file" || placeholder == "folder") {
			flags[i].Value, flags[i].Path = p.relative(value), true
		}
	}
	return flags
}

// flagsToHold returns the flags that were given, as arguments, without those
// that concern only one call.
func flagsToHold(set *pflag.FlagSet) (held []string) {
	set.Visit(func(f *pflag.Flag) {
		if slices.Contains([]string{"action", "exec", "verbose", "plan", "spec", "task", "session"}, f.Name) ||
			f.Value.Type() == "boolfunc" {
			return
		}
		values := []string{f.Value.String()}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			held = append(held, "--"+f.Name+"="+value)
		}
	})
	return held
}
