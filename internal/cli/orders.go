package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/command/claudecode"
	"ralph/internal/engine"
	"ralph/internal/view"
)

func retryCommand() *cobra.Command {
	var hint string
	cmd := orderCommand(&cobra.Command{
		Use:     "retry ID",
		Short:   "Give a blocked or skipped task fresh attempts",
		Long:    "Give a blocked or skipped task fresh attempts, which build on its saved work.\nA live run takes it up at once.",
		Example: `  ralph retry US-003 --hint "the fixture is in testdata/users.json"`,
		Args:    cobra.ExactArgs(1),
	}, "has fresh attempts", func(args []string) engine.Order { return engine.Order{Verb: engine.Retry, ID: args[0], Text: hint} })
	cmd.Flags().StringVar(&hint, "hint", "", "advice for the agent's prompt")
	return cmd
}

func skipCommand() *cobra.Command {
	return orderCommand(&cobra.Command{
		Use:     "skip ID",
		Short:   "Pass over a task",
		Long:    "Pass over a task, ending its step if it is running. It is not marked done, and\ntasks that depend on it go ahead. 'ralph retry' brings it back.",
		Example: `  ralph skip US-003`,
		Args:    cobra.ExactArgs(1),
	}, "is skipped", func(args []string) engine.Order { return engine.Order{Verb: engine.Skip, ID: args[0]} })
}

func answerCommand() *cobra.Command {
	return orderCommand(&cobra.Command{
		Use:     "answer ID TEXT",
		Short:   "Answer an agent's question, and put its task back",
		Example: `  ralph answer US-003 "Use PostgreSQL; we run it already"`,
		Args: cobra.MatchAll(cobra.MinimumNArgs(2), func(_ *cobra.Command, args []string) error {
			if strings.TrimSpace(strings.Join(args[1:], "")) == "" {
				return errors.New("the answer is empty; write it after the id, or pass over the task with 'ralph skip'")
			}
			return nil
		}),
	}, "has your answer", func(args []string) engine.Order {
		return engine.Order{Verb: engine.Answer, ID: args[0], Text: strings.Join(args[1:], " ")}
	})
}

// orderCommand completes a command that gives an order about a task: to the
// live run if there is one, and otherwise for the next.
func orderCommand(cmd *cobra.Command, outcome string, order func(args []string) engine.Order) *cobra.Command {
	var planPath string
	addPlanFlag(cmd, &planPath)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := findRepository(cmd.Context())
		if err != nil {
			return err
		}
		o, next := order(args), ""
		if err = engine.Send(cmd.Context(), p.dir(), o); errors.Is(err, engine.ErrNotLive) {
			next, err = obey(cmd, planPath, o)
		}
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s %s.%s\n", view.Line(o.ID), outcome, next)
		return err
	}
	return cmd
}

// obey carries out an order while no run is live, and says what to run next.
func obey(cmd *cobra.Command, planPath string, o engine.Order) (next string, err error) {
	ctx := cmd.Context()
	s, err := openSession(ctx)
	if err != nil {
		return "", err
	}
	defer s.close()
	now, err := readStanding(cmd, planPath)
	if err != nil {
		return "", err
	}
	s.Config, s.Plan = &now.config, now.Wording
	f, err := allFlows().choose(now.Plan.Flow, s.Plan)
	if err != nil {
		return "", err
	}
	if err := errors.Join(s.use(f), s.begin(ctx)); err != nil {
		return "", err
	}
	return " To go on: " + now.Commands.Run(), engine.New(s.Options).Obey(ctx, o)
}

func stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "stop",
		Short:   "End the live run once its steps have finished",
		Long:    "End the live run once its running steps have finished, as Ctrl-C in its own\nterminal would. Its work is saved.",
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
			if err = engine.Send(cmd.Context(), p.dir(), engine.Order{Verb: engine.Stop}); errors.Is(err, engine.ErrNotLive) {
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
