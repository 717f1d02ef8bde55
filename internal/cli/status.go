package cli

import (
	"errors"
	"runtime/debug"

	"github.com/spf13/cobra"

	"ralph/internal/plan/planfile"
	"ralph/internal/view/text"
)

// readingGC is the collector's target for a command that reads and exits. Most
// of what it reads stays in use, so collecting is wasted time.
const readingGC = 400

func statusCommand() *cobra.Command {
	var planPath string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show every task's state, attempts and cost",
		Long: `Show every task's state, attempts and cost. It runs nothing and writes nothing,
and it also reads a plan outside any repository.`,
		Example: `  ralph status
  ralph status --json --plan docs/specs/001-login`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			defer debug.SetGCPercent(debug.SetGCPercent(readingGC))
			s, err := readStanding(cmd, planPath)
			if err != nil {
				return err
			}
			if asJSON {
				return text.WriteStatusJSON(cmd.OutOrStdout(), s.Standing)
			}
			return text.WriteStatus(cmd.OutOrStdout(), s.Standing, terminalOf(cmd.OutOrStdout()))
		},
	}
	addPlanFlag(cmd, &planPath)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

const welcome = `Ralph works through a plan of coding tasks unattended.
There is no plan here yet.

  ralph demo             see it work, with no account or key
  ralph plan "a goal"    have an agent draft a plan for this repository
  ralph --plan PATH      show a plan that you keep somewhere else
  ralph --help           everything else
`

// overview is ralph on its own.
func overview(cmd *cobra.Command, planPath string) error {
	out := cmd.OutOrStdout()
	s, err := readStanding(cmd, planPath)
	if errors.Is(err, planfile.ErrNone) {
		return writeWrapped(out, welcome)
	}
	if err != nil {
		return err
	}
	return text.WriteOverview(out, s.Standing, terminalOf(out))
}
