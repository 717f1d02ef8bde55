package cli

import (
	"errors"
	"fmt"

	"ralph/internal/project"

	"github.com/spf13/cobra"
)

// needPlan lists the flags of run that mean nothing without a plan.
var needPlan = []string{"plan", "flow", "task", "jobs", "independent", "keep-going"}

func loopCommand() *cobra.Command {
	flags := newRunFlags()
	flags.groups = nil
	cmd := &cobra.Command{
		Use:   "loop PROMPT.md [N]",
		Short: "Run one prompt again and again, with no plan",
		Long: `Give the same prompt to a fresh agent, for at most N rounds (default 20). Each
round that passes the checks is committed on the current branch. The loop ends
when the agent claims that all is done, or when three rounds in a row commit
nothing. The file is read anew for every round.

Exit codes: 0 done, 1 stopped with work left, 2 could not start, 130 interrupted.`,
		Example: `  ralph loop PROMPT.md
  ralph loop PROMPT.md 50 --agent codex --check "make test"`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the file that holds the prompt, as in 'ralph loop PROMPT.md'")
			}
			return cobra.MaximumNArgs(2)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error { return runLoop(cmd, flags, args) },
	}
	flags.addTo(cmd)
	flags.addDetach(cmd)
	for _, name := range needPlan {
		flags.core.Lookup(name).Hidden = true
	}
	return cmd
}

func runLoop(cmd *cobra.Command, flags *runFlags, args []string) error {
	for _, name := range needPlan {
		if flags.core.Changed(name) {
			return fmt.Errorf("--%s is for a plan, and a loop has none; leave it out, or use 'ralph run'", name)
		}
	}
	load := func(h *hold) (*session, error) {
		ask, err := flags.ask(h.site, args[1:])
		if err != nil {
			return nil, err
		}
		choices, err := ask.Loop(h.relative(args[0]))
		return &session{hold: h, Choices: choices}, err
	}
	return launch(cmd, flags, load, project.Choices.Staffed)
}
