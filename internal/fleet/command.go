package fleet

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// workerFlags say how a worker is to serve.
type workerFlags struct {
	server             server
	name, remote       string
	jobs               int
	sandbox, noSandbox bool
}

// WorkerCommand returns the command that makes a machine one of the fleet.
func WorkerCommand() *cobra.Command {
	var flags workerFlags
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run the steps that 'ralph-fleet run --remote' sends, in this clone",
		Long: `Run the steps that 'ralph-fleet run --remote NAME' sends, in worktrees of this
clone and with this machine's agents and logins. Whoever can put work on the task
queue and push to the remote can run commands here.

Ctrl-C lets the running steps finish; a second one, or SIGTERM, hands them back.`,
		Example: "  ralph-fleet worker --temporal temporal.example.com:7233 -j 4",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if flags.jobs < 1 {
				return fmt.Errorf("--jobs is %d; a worker needs at least 1", flags.jobs)
			}
			if flags.name == "" {
				flags.name, _ = os.Hostname() // the name is only shown
			}
			return serve(cmd.Context(), flags, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	set := cmd.Flags()
	set.SortFlags = false
	flags.server.addFlags(set)
	set.IntVarP(&flags.jobs, "jobs", "j", 1, "how many steps run side by side")
	set.StringVar(&flags.name, "name", "", "the name that views show (default: the host's)")
	set.StringVar(
		&flags.remote, "remote", "",
		"this clone's `name` for the run's remote (default: the run's name for it, else origin)",
	)
	set.BoolVar(&flags.sandbox, "sandbox", false, "refuse to start unless the sandbox can be enforced")
	set.BoolVar(&flags.noSandbox, "no-sandbox", false, "let agents and checks write wherever you can")
	cmd.MarkFlagsMutuallyExclusive("sandbox", "no-sandbox")
	return cmd
}
