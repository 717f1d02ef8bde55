package cli

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func rootCommand(remote Remote) *cobra.Command {
	flags := newRunFlags().with(remote)
	root := &cobra.Command{
		Use:   "ralph",
		Short: "Work through a plan of coding tasks unattended, and land only what is verified",
		Long: `Ralph works through a plan of coding tasks unattended. For each task it starts a
coding agent with a fresh context, runs your checks on what the agent did, and
commits only the work that passes.

On its own, ralph shows where the plan stands and starts nothing.`,
		Example: `  ralph demo                 see it work, with no account or key
  ralph run                  work through the plan
  ralph --tool claude 15     the same, with Claude Code, for at most 15 attempts`,
		Version:       fullVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          capOrCommand,
		RunE: func(cmd *cobra.Command, args []string) error {
			given := cmd.Flags().NFlag()
			onlyPlan := given == 1 && flags.plan != ""
			if len(args) == 0 && (given == 0 || onlyPlan) {
				return overview(cmd, flags.plan)
			}
			return run(cmd, flags, args)
		},
	}
	flags.addTo(root)
	flags.addDetach(root)
	root.Flags().VisitAll(func(f *pflag.Flag) { f.Hidden = true }) // 'ralph run --help' has them
	root.SuggestionsMinimumDistance = 2
	root.SetVersionTemplate("ralph {{.Version}}\n")
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) { _ = help(cmd.OutOrStdout(), cmd) }) // nobody need read it
	root.SetFlagErrorFunc(flagError)
	addCommands(root, remote)
	addCompletions(root)
	return root
}

// addCommands adds every command, in the order in which help lists them.
func addCommands(root *cobra.Command, remote Remote) {
	cobra.EnableCommandSorting = false
	group(root, "Start:",
		demoCommand(),
		initCommand(),
		planCommand(),
		importCommand(),
		validateCommand(),
		doctorCommand(),
	)
	group(root, "Work:",
		runCommand(remote),
		stepCommand(),
		loopCommand(),
		reviewCommand(),
		rebaseCommand(),
		prCommand(remote),
	)
	group(root, "Watch:",
		statusCommand(),
		attachCommand(),
		showCommand(),
		webCommand(),
		logsCommand(),
		reportCommand(),
	)
	group(root, "Step in:",
		retryCommand(),
		skipCommand(),
		answerCommand(),
		tellCommand(),
		addCommand(),
		reviseCommand(),
		undoCommand(),
		stopCommand(),
		cleanCommand(),
	)
	group(root, "For agents:",
		browseCommand(),
		hookCommand(),
	)
}

// numberCures say what is wrong with a value, by the type of its flag.
var numberCures = map[string]string{
	"int":      notWhole,
	"int64":    notWhole,
	"uint16":   notWhole,
	"float64":  "is not a number; write it without a unit, such as 5 or 7.5",
	"duration": "is not a duration; write it with a unit, such as 30s or 5m",
}

const notWhole = "is not a whole number; write digits alone, without a unit or separators"

// flagError says how to write a number. For other faults it points to the help
// or, for a flag that just one other command has, to that command.
func flagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		cure := numberCures[invalid.GetFlag().Value.Type()]
		if errors.Is(err, strconv.ErrRange) {
			cure = "is out of range; write a smaller number"
		}
		if cure != "" {
			return fmt.Errorf("--%s: %q %s", invalid.GetFlag().Name, invalid.GetValue(), cure)
		}
	}
	var owners []*cobra.Command
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		for _, other := range cmd.Root().Commands() {
			if f := other.Flags().Lookup(unknown.GetSpecifiedName()); f != nil && !f.Hidden {
				owners = append(owners, other)
			}
		}
	}
	if len(owners) == 1 {
		return fmt.Errorf("%w; it belongs to '%s'", err, owners[0].CommandPath())
	}
	return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
}

// group adds commands under a heading of the help.
func group(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// capOrCommand accepts an iteration cap, and takes anything else for a
// mistyped command.
func capOrCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if _, err := strconv.Atoi(args[0]); err == nil {
		return cobra.MaximumNArgs(1)(cmd, args)
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q; did you mean '%s %s'?", args[0], cmd.Name(), near[0])
	}
	return fmt.Errorf("unknown command %q; see '%s --help'", args[0], cmd.Name())
}
