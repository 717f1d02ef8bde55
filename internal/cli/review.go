package cli

import (
	"github.com/spf13/cobra"

	"ralph/internal/engine"
	"ralph/internal/engine/branchreview"
	"ralph/internal/journal"
	"ralph/internal/plan"
)

func reviewCommand() *cobra.Command {
	flags := newRunFlags()
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Review the whole branch against the whole plan, and mend what is found",
		Long: `Have a fresh agent read the whole branch against the finished plan, for what no
single task shows: missing wiring, duplicated work, a later task undoing an
earlier one. A second agent confirms each finding, which is then added to the
plan and done like any task. The branch is read again, for up to three rounds.

Exit codes: 0 nothing is left to mend, 1 stopped with findings or work left,
2 could not start, 130 interrupted.`,
		Example: `  ralph review
  ralph review --reviewer codex --budget 5`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return reviewBranch(cmd, flags) },
	}
	ofTasks := []string{"jobs", "keep-going", "attempts", "max-iterations", "no-browser", "in-place", "no-commit"}
	flags.addSome(cmd, append(ofTasks, stepFlags...)...)
	return cmd
}

func reviewBranch(cmd *cobra.Command, flags *runFlags) error {
	h, err := takeHold(cmd.Context())
	if err != nil {
		return err
	}
	defer h.close()
	s, err := h.loadToFinish(flags)
	if err != nil {
		return err
	}
	s.view(func(state *journal.State) {
		history := s.history(state)
		var onBranch *plan.Plan
		if onBranch, err = (plans{s.site, *s.Config}).OnBranch(cmd.Context(), s.Plan, history); err == nil {
			err = branchreview.Vet(onBranch, history)
		}
	})
	if err != nil {
		return err
	}
	s.FinalReview = true
	return s.finish(cmd, flags.output, engine.Run)
}
