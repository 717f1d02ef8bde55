package cli

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"ralph/internal/view"
	"ralph/internal/view/text"
)

func showCommand() *cobra.Command {
	var planPath string
	var attempt int
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show a task's evidence, review, attempts and diff",
		Long: `Show one task, landed or not: its attempts, each criterion with what proves it,
the review, and the diff. It runs nothing and writes nothing.`,
		Example: `  ralph show US-003
  ralph show US-003 --attempt 1`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return show(cmd, planPath, args[0], attempt) },
	}
	addPlanFlag(cmd, &planPath)
	cmd.Flags().IntVar(&attempt, "attempt", 0, "show attempt `N`, counted from the task's first (default: the last)")
	return cmd
}

func show(cmd *cobra.Command, planPath, id string, attempt int) error {
	defer debug.SetGCPercent(debug.SetGCPercent(readingGC))
	s, err := readPast(cmd, planPath)
	if err != nil {
		return err
	}
	shown := text.Task{Standing: s.Standing}
	if shown.Task, err = s.Task(id); err != nil {
		return err
	}
	attempts := view.Attempts(shown.Task)
	if !cmd.Flags().Changed("attempt") {
		attempt = len(attempts)
	} else if attempt < 1 || attempt > len(attempts) {
		return fmt.Errorf("%s has no attempt %d; it has had %s", id, attempt, view.Count(len(attempts), "attempt"))
	}
	if attempt > 0 {
		shown.Attempt = attempts[attempt-1]
		if shown.Diff, err = s.loader.Diff(cmd.Context(), s.Standing, shown.Task, shown.Attempt); err != nil {
			return err
		}
	}
	return text.WriteTask(cmd.OutOrStdout(), shown, terminalOf(cmd.OutOrStdout()))
}
