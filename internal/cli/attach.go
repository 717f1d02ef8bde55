package cli

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"ralph/internal/journal"
	"ralph/internal/view/tui"
)

func attachCommand() *cobra.Command {
	var planPath string
	var flags outputFlags
	cmd := &cobra.Command{
		Use:   "attach",
		Short: "Show the live run as its own terminal would",
		Long: `Show the live run, and steer it, as its own terminal would. Leaving, with q or
Ctrl-C, does not stop it. If the run is over, its closing report is shown.

Exit codes: 0 when you leave, and otherwise the run's own.`,
		Example: "  ralph run --detach\n  ralph attach",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return attach(cmd, planPath, flags) },
	}
	addPlanFlag(cmd, &planPath)
	cmd.Flags().BoolVar(&flags.plain, "plain", false, "print plain lines, even on a terminal")
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "show tool calls and output uncut")
	return cmd
}

func attach(cmd *cobra.Command, planPath string, flags outputFlags) error {
	s, _, err := readLastRun(cmd, planPath)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if s.Live {
		left, err := s.showLive(cmd, flags)
		if err != nil {
			return err
		}
		if left {
			return writeWrapped(out, "\nThe run goes on. To end it: "+s.Commands.Plain("stop")+"\n")
		}
	} else {
		fmt.Fprintln(out, "No run is live for this plan.")
	}
	run, err := summarizeLastRun(cmd, planPath)
	if err != nil {
		return err
	}
	return exitOf(run.End, *run)
}

// showLive shows the live run until it is over, or the user has left.
func (s standing) showLive(cmd *cobra.Command, flags outputFlags) (left bool, err error) {
	ctx, leave := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer leave()
	live, stdout := s.Run(), cmd.OutOrStdout()
	w := newWatch(s.dir(), func(run *journal.Run) bool { return run.Started.Equal(live.Started) })
	w.each = flags.printer(stdout).Event
	if flags.takesScreen(cmd) {
		screen := tui.New(s.dir(), w, tui.Options{
			Options: linesFor(stdout, flags.verbose), In: cmd.InOrStdin(), Out: stdout,
			Leave: leave, Send: s.sender(cmd.Root()),
		})
		defer screen.Close()
		w.each = screen.Event
	}
	for poll := time.Tick(followInterval); ; {
		pid, held := journal.Holder(s.dir())
		if err := w.poll(); err != nil || !held || pid != live.PID {
			return false, err
		}
		select {
		case <-poll:
		case <-ctx.Done():
			return true, nil
		}
	}
}

// summarizeLastRun prints the short report that closed a plan's last run.
func summarizeLastRun(cmd *cobra.Command, planPath string) (*journal.Run, error) {
	s, run, err := readLastRun(cmd, planPath)
	if err != nil {
		return nil, err
	}
	out := cmd.OutOrStdout()
	return run, s.report().Short(out, terminalOf(out))
}
