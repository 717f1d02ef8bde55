package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/command/claudecode"
	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/engine"
	"ralph/internal/project"
	"ralph/internal/view"
)

func retryCommand() *cobra.Command {
	var hint string
	cmd := orderCommand(&cobra.Command{
		Use:   "retry ID",
		Short: "Give a blocked or skipped task fresh attempts",
		Long: "Give a blocked or skipped task fresh attempts, which build on its saved work.\n" +
			"A live run takes it up at once.",
		Example: `  ralph retry US-003 --hint "the fixture is in testdata/users.json"`,
		Args:    cobra.ExactArgs(1),
	}, func(args []string) control.Order { return control.Order{Verb: control.Retry, ID: args[0], Text: hint} })
	cmd.Flags().StringVar(&hint, "hint", "", "advice for the agent's prompt")
	return cmd
}

func skipCommand() *cobra.Command {
	return orderCommand(&cobra.Command{
		Use:   "skip ID",
		Short: "Pass over a task",
		Long: "Pass over a task, ending its step if it is running. It is not marked done, and\n" +
			"tasks that depend on it go ahead. 'ralph retry' brings it back.",
		Example: `  ralph skip US-003`,
		Args:    cobra.ExactArgs(1),
	}, func(args []string) control.Order { return control.Order{Verb: control.Skip, ID: args[0]} })
}

func answerCommand() *cobra.Command {
	return orderCommand(&cobra.Command{
		Use:     "answer ID TEXT",
		Short:   "Answer an agent's question, and put its task back",
		Example: `  ralph answer US-003 "Use PostgreSQL; we run it already"`,
		Args:    cobra.MinimumNArgs(2),
	}, func(args []string) control.Order {
		return control.Order{Verb: control.Answer, ID: args[0], Text: strings.Join(args[1:], " ")}
	})
}

// orderCommand completes a command that gives an order about a plan: to the
// live run if there is one, and otherwise for the next.
func orderCommand(cmd *cobra.Command, order func(args []string) control.Order) *cobra.Command {
	var planPath string
	addPlanFlag(cmd, &planPath)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := findRepository(cmd.Context())
		if err != nil {
			return err
		}
		o := order(args)
		c, _ := config.Load(p.root) // a live run takes orders whatever has become of the file
		o.Plan, o.From = p.relative(planPath), p.place(cmd, c.Plan)
		said, err := control.Send(cmd.Context(), p.dir(), o)
		if errors.Is(err, control.ErrNotLive) {
			said, err = obey(cmd, planPath, o)
		}
		if _, failed := errors.AsType[control.Failure](err); failed {
			return &exitError{code: exitWorkLeft, err: err}
		}
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), view.Line(said))
		return err
	}
	return cmd
}

// obey carries out an order while no run is live, and returns what to tell the user.
func obey(cmd *cobra.Command, planPath string, o control.Order) (said string, err error) {
	ctx := cmd.Context()
	h, err := takeHold(ctx)
	if err != nil {
		return "", err
	}
	defer h.close()
	p, now, err := h.orderedAbout(cmd, planPath)
	if err != nil {
		return "", err
	}
	if err := h.begin(ctx); err != nil {
		return "", err
	}
	if o.Verb == control.Undo {
		return h.undo(cmd, p, now.State.LastAtWorkOn(now.Plan.ID), o)
	}
	said, err = engine.Obey(ctx, p, h.Journal, o)
	return said + " To go on: " + now.Commands.Run(), err
}

// orderedAbout returns the project of the plan that an order names, with the flow that
// it was last run in.
func (p site) orderedAbout(cmd *cobra.Command, planPath string) (*project.Project, standing, error) {
	now, err := readStanding(cmd, planPath)
	if err != nil {
		return nil, now, err
	}
	f, err := allFlows().Choose(now.Plan.Flow, now.Wording)
	if err != nil {
		return nil, now, err
	}
	choices, err := p.ask(cmd, &now.config).In(f, now.Wording)
	if err != nil {
		return nil, now, err
	}
	resolved, err := project.Resolve(cmd.Context(), choices)
	return resolved, now, err
}

func stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stop",
		Short: "End the live run once its steps have finished",
		Long: "End the live run once its running steps have finished, as Ctrl-C in its own\nterminal would. " +
			"Its work is saved.",
		Example: `  ralph stop`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := findRepository(cmd.Context())
			if err != nil {
				return err
			}
			disarmed, err := claudecode.Disarm(p.dir())
			if err != nil {
				return err
			}
			said := "The run stops once its running steps have finished."
			_, err = control.Send(cmd.Context(), p.dir(), control.Order{Verb: control.Stop})
			if errors.Is(err, control.ErrNotLive) {
				said = "No run is live in this checkout."
			} else if err != nil {
				return err
			}
			if disarmed {
				said = "/ralph-loop is ended. Its work so far stays in the checkout."
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), said)
			return err
		},
	}
}
