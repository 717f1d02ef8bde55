package cli

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"ralph/internal/plan/planfile"
	"ralph/internal/view/text"
)

func statusCommand() *cobra.Command {
	var planPath string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show every task's state, attempts and cost",
		Long:  "Show every task's state, attempts and cost. It runs nothing and writes nothing,\nand it also reads a plan outside any repository.",
		Example: `  ralph status
  ralph status --json --plan docs/specs/001-login`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Most of what is read stays in use until the exit, so collecting it is wasted time.
			defer debug.SetGCPercent(debug.SetGCPercent(400))
			s, err := readStanding(cmd.Context(), planPath)
			if err != nil {
				return err
			}
			if asJSON {
				return text.WriteStatusJSON(cmd.OutOrStdout(), s.status())
			}
			return text.WriteStatus(cmd.OutOrStdout(), s.status(), colored(cmd.OutOrStdout()))
		},
	}
	addPlanFlag(cmd, &planPath)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (s standing) status() text.Status {
	status := text.Status{Plan: s.history, Run: s.state.LastRunOf(s.history.ID), Live: s.live}
	for _, problem := range s.plan.Omissions("") {
		status.Warnings = append(status.Warnings, problem.String())
	}
	return status
}

const welcome = `Ralph works through a plan of coding tasks unattended. There is no plan here yet.

  ralph demo             see it work, with no account or key
  ralph plan "a goal"    have an agent draft a plan for this repository
  ralph --plan PATH      show a plan that you keep somewhere else
  ralph --help           everything else
`

// overview is ralph on its own.
func overview(cmd *cobra.Command, planPath string) error {
	out := cmd.OutOrStdout()
	s, err := readStanding(cmd.Context(), planPath)
	if errors.Is(err, planfile.ErrNone) {
		_, err = fmt.Fprint(out, welcome)
		return err
	}
	if err != nil {
		return err
	}
	return text.WriteOverview(out, s.status(), colored(out))
}
