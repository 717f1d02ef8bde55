package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/command/clean"
	"ralph/internal/journal"
	"ralph/internal/view"
)

func cleanCommand() *cobra.Command {
	var dry bool
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove worktrees, and the logs and saved attempts of landed tasks",
		Long: `Remove this checkout's worktrees, and the logs, screenshots and saved attempts
(under refs/ralph) of the tasks that have landed. Everything about any other task
stays, and so does the history that 'ralph status' shows. It refuses while a run
is live.`,
		Example: `  ralph clean --dry-run
  ralph clean`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if dry {
				return previewClean(cmd.Context(), cmd.OutOrStdout())
			}
			return cleanUp(cmd.Context(), cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVar(&dry, "dry-run", false, "show what would be removed, and remove nothing")
	return cmd
}

func cleanUp(ctx context.Context, w io.Writer) error {
	h, err := takeHold(ctx)
	if err != nil {
		return err
	}
	defer h.close()
	sweep, err := h.sweep(ctx)
	if err != nil {
		return err
	}
	said := describeSweep(sweep, "Removed") // while there is something to measure
	if err := sweep.Remove(ctx); err != nil {
		return &exitError{exitWorkLeft, err}
	}
	_, err = io.WriteString(w, said)
	return err
}

func previewClean(ctx context.Context, w io.Writer) error {
	p, err := findRepository(ctx)
	if err != nil {
		return err
	}
	if pid, live := journal.Holder(p.dir()); live {
		return &journal.BusyError{PID: pid}
	}
	sweep, err := p.sweep(ctx)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, describeSweep(sweep, "Would remove"))
	return err
}

// sweep finds what can go. It reads the plans again, since a task whose mark the
// user has cleared is unfinished.
func (p site) sweep(ctx context.Context) (*clean.Sweep, error) {
	state, err := journal.Read(p.dir())
	if err != nil {
		return nil, err
	}
	for _, known := range state.Plans {
		if run := state.LastRunOf(known.ID); run != nil {
			if now, err := p.openPlan(known.Path, run.DonePath); err == nil {
				state.Preview(journal.Listing(now, known.Flow))
			}
		}
	}
	return clean.Find(ctx, p.repo, state)
}

func describeSweep(s *clean.Sweep, verb string) string {
	var out strings.Builder
	if n := len(s.Worktrees); n > 0 {
		fmt.Fprintf(&out, "%s %s (%s):\n", verb, view.Count(n, "worktree"), size(clean.Size(s.Worktrees)))
		for _, dir := range s.Worktrees {
			fmt.Fprintln(&out, " ", view.Line(dir))
		}
	}
	if n := len(s.Logs); n > 0 {
		fmt.Fprintf(&out, "%s %s of old logs (%s).\n", verb, view.Count(n, "folder"), size(clean.Size(s.Logs)))
	}
	if n := len(s.Refs); n > 0 {
		fmt.Fprintf(&out, "%s %s to attempts at tasks that have landed.\n", verb, view.Count(n, "ref"))
	}
	if out.Len() == 0 {
		out.WriteString("Nothing to remove.\n")
	}
	if len(s.Kept) > 0 {
		fmt.Fprintf(
			&out, "Keeping the work and logs of what has not landed: %s\n",
			view.Clip(view.Line(strings.Join(s.Kept, ", ")), 200),
		)
	}
	return out.String()
}

func size(bytes int64) string {
	if bytes < 1e6 {
		return fmt.Sprintf("%d KB", (bytes+999)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}
