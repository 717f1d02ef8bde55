package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/engine"
	"ralph/internal/journal"
	"ralph/internal/project"
)

func tellCommand() *cobra.Command {
	var withdraw bool
	cmd := orderCommand(&cobra.Command{
		Use:   "tell TEXT",
		Short: "Put your words into the prompt of every later step",
		Long: `Put your words into the prompt of every later step of the plan, in this run and
in the next ones. A step that is running does not hear them.`,
		Example: "  ralph tell \"Use the logger in internal/log, never fmt.Print\"\n  ralph tell --clear",
	}, func(args []string) control.Order {
		return control.Order{Verb: control.Tell, Text: strings.Join(args, " "), Clear: withdraw}
	})
	cmd.Flags().BoolVar(&withdraw, "clear", false, "withdraw all that you have told before")
	return cmd
}

func addCommand() *cobra.Command {
	var after string
	var criteria []string
	cmd := orderCommand(&cobra.Command{
		Use:     "add TITLE",
		Short:   "Add a task to the plan",
		Long:    "Write a task into the plan, in the format of the others. A live run takes it up.",
		Example: `  ralph add "Export as CSV" --after US-003 --criterion "Commas are quoted"`,
		Args:    cobra.MinimumNArgs(1),
	}, func(args []string) control.Order {
		return control.Order{Verb: control.Add, Text: strings.Join(args, " "), ID: after, Criteria: criteria}
	})
	cmd.Flags().StringVar(&after, "after", "", "the `id` of a task that has to be done first")
	cmd.Flags().StringArrayVar(&criteria, "criterion", nil,
		"a `text` that must hold when it is done; repeat it for more")
	return cmd
}

func reviseCommand() *cobra.Command {
	return orderCommand(&cobra.Command{
		Use:   "revise ID TEXT",
		Short: "Reopen a landed task, to have something changed",
		Long: `Reopen a landed task with your words in its prompt. The change is checked and
reviewed, and lands as a further commit. A live run takes it up.`,
		Example: `  ralph revise US-003 "Sort the list by date, newest first"`,
		Args:    cobra.MinimumNArgs(2),
	}, func(args []string) control.Order {
		return control.Order{Verb: control.Revise, ID: args[0], Text: strings.Join(args[1:], " ")}
	})
}

func undoCommand() *cobra.Command {
	return orderCommand(&cobra.Command{
		Use:   "undo ID",
		Short: "Take a landed task back, with a new commit",
		Long: `Land the reverse of a task's code, with the checks. Its mark is cleared and it
is skipped; 'ralph retry' reopens it. If later work conflicts or a check fails,
nothing changes.

Exit codes: 0 undone, 1 something is in the way, 2 could not start.`,
		Example: `  ralph undo US-003`,
		Args:    cobra.ExactArgs(1),
	}, func(args []string) control.Order { return control.Order{Verb: control.Undo, ID: args[0]} })
}

// undo takes a task back while no run is live. Last is the run to check it as, or nil.
func (h *hold) undo(
	cmd *cobra.Command, p *project.Project, last *journal.Run, o control.Order,
) (said string, err error) {
	if last != nil {
		checkAsIn(last, p.Config)
	}
	ctx, brake := control.NewBrake(cmd.Context())
	defer brake.Abort()
	defer brake.Listen(cmd.ErrOrStderr())()
	said, err = engine.Undo(ctx, engine.Options{Project: p.With(p.Plan), Journal: h.Journal, Brake: brake}, o)
	if err != nil && ctx.Err() != nil {
		return "", &exitError{code: exitInterrupted, err: errors.New("interrupted, so nothing was undone")}
	}
	return said, err
}

// checkAsIn applies those flags of a run that said how work is checked.
func checkAsIn(run *journal.Run, c *config.Config) {
	for _, f := range run.Invocation.Flags {
		switch {
		case f.Name == "check":
			c.Checks = slices.Clone(run.Checks) // the flag's own value is masked
		case f.Name == "on-red":
			c.OnRed = f.Value
		case (f.Name == "no-sandbox" || f.Name == "in-place") && f.Value == "true":
			c.Sandbox = config.Turned(false)
		}
	}
}
