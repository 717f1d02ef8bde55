package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"ralph/internal/control"
	"ralph/internal/engine"
	"ralph/internal/journal"
	"ralph/internal/project"
)

func runCommand(remote Remote) *cobra.Command {
	flags := newRunFlags().with(remote)
	var workdir, action string
	cmd := &cobra.Command{
		Use:   "run [N]",
		Short: "Work through the plan",
		Long: `Work through the plan, for at most N attempts. Each task lands as one commit,
once the agent has claimed it and the checks have passed.

Ctrl-C lets the running step finish; a second one stops at once. However a run
ends, the same command goes on from there.

Exit codes: 0 done, 1 stopped with work left, 2 could not start, 130 interrupted.`,
		Example: `  ralph run --agent claude --check "npm test"
  ralph run -j 4 --keep-going --fallback codex --until 07:00`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if flags.starts = action == "start"; !flags.starts && action != "loop" {
				return fmt.Errorf("--action=%s belongs to 'ralph step'; a run takes start or loop", action)
			}
			if err := os.Chdir(workdir); err != nil {
				return fmt.Errorf("--workdir: %w", err)
			}
			return run(cmd, flags, args)
		},
	}
	flags.core.BoolVar(
		&flags.finalReview, "final-review", false, "end with a review of the whole branch, as 'ralph review' does",
	)
	flags.core.StringVarP(&workdir, "workdir", "C", ".", "run as if started in this `folder`")
	flags.core.StringVar(
		&action, "action", "loop", "start keeps this run's range and agent for later ones, as in 'ralph step'",
	)
	flags.core.Lookup("action").Hidden = true
	flags.addTo(cmd)
	flags.addDetach(cmd)
	return cmd
}

func run(cmd *cobra.Command, flags *runFlags, args []string) error {
	load := func(h *hold) (*session, error) { return h.load(flags, args) }
	return launch(cmd, flags, load, project.Choices.ForRun)
}

// launch runs the session that load returns, once settle has completed its choices. As the
// flags ask, it does that apart from the terminal, or only shows what it would do.
func launch(
	cmd *cobra.Command, flags *runFlags, load func(*hold) (*session, error),
	settle func(project.Choices) (project.Choices, error),
) error {
	take, perform := takeHold, (*session).work
	if flags.dryRun {
		take, settle, perform = scratchHold, project.Choices.ForRehearsal, (*session).rehearse
	} else if flags.detach {
		return detach(cmd, flags)
	}
	h, err := take(cmd.Context())
	if err != nil {
		return err
	}
	defer h.close()
	s, err := load(h)
	if err != nil {
		return err
	}
	if s.Choices, err = settle(s.Choices); err != nil {
		return err
	}
	return perform(s, cmd, flags.output)
}

// work runs the engine, shows what it does, and returns its exit code.
func (s *session) work(cmd *cobra.Command, flags outputFlags) error {
	if err := s.begin(cmd.Context()); err != nil {
		return err
	}
	return s.conduct(cmd, flags, engine.Run)
}

// engineWork is engine.Run, or something that the engine does in its place.
type engineWork func(context.Context, engine.Options) (journal.RunEnded, error)

// conduct is work for a session that has its journal and its Invocation.
func (s *session) conduct(cmd *cobra.Command, flags outputFlags, work engineWork) error {
	disconnect, err := s.connect(cmd)
	if err != nil {
		return err
	}
	defer disconnect()
	ctx, brake := control.NewBrake(cmd.Context())
	defer brake.Abort()
	options, err := s.engine(cmd, brake)
	if err != nil {
		return err
	}
	out := openOutput(cmd, flags, s, brake.Press)
	defer brake.Listen(out.stderr)()
	defer s.notify(out.stderr)()
	defer s.closeBeads(out.stderr)()

	ended, err := work(ctx, options)
	out.close()
	if err != nil {
		if ctx.Err() != nil {
			return &exitError{code: exitInterrupted}
		}
		return err
	}
	var run journal.Run
	s.Journal.View(func(state *journal.State) { run = *state.LastRun() })
	if !flags.ownEnding {
		out.summarize(cmd, s)
	}
	return exitOf(ended, run)
}

// exitOf returns the error that gives a run's end its exit code. A failure goes
// to stderr too, since it may be that the journal could not take it.
func exitOf(ended journal.RunEnded, run journal.Run) error {
	exit := &exitError{code: exitWorkLeft}
	switch ended.Reason {
	case journal.ReasonComplete:
		return nil
	case journal.ReasonInterrupted:
		exit.code = exitInterrupted
	case journal.ReasonError, journal.ReasonRedChecks:
		if exit.err = errors.New(ended.Message); run.Iterations == 0 {
			exit.code = exitCannotStart
		}
	}
	return exit
}
