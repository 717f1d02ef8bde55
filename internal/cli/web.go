package cli

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"ralph/internal/git"
	"ralph/internal/view/web"
)

func webCommand() *cobra.Command {
	var planPath string
	var port uint16
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Watch and steer a run, or look back at one, in the browser",
		Long: `Serve a dashboard until Ctrl-C: the dependency graph, a timeline, and each task's
attempts, diff, checks, review, screenshots and cost. From it you can answer,
retry, skip, revise, undo, tell and stop. It answers only on this machine, at the
address that it prints.`,
		Example: `  ralph web
  ralph web --port 7777`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			s, err := readStanding(cmd, planPath)
			if err != nil {
				return err
			}
			if s.repo == nil {
				return git.ErrNoRepository
			}
			board := web.New(s.dir(), s.loader.Place, s.loader.Follow(s.relative(planPath)), s.sender(cmd.Root()))
			return board.Serve(ctx, int(port), func(address string) {
				fmt.Fprintln(cmd.OutOrStdout(), address)
				fmt.Fprintln(cmd.ErrOrStderr(), "Open this in a browser. Ctrl-C ends the dashboard; a run goes on.")
			})
		},
	}
	addPlanFlag(cmd, &planPath)
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on port `N` of 127.0.0.1; 0 picks a free one")
	return cmd
}
