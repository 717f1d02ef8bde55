package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ralph/internal/control"
	"ralph/internal/engine"
	"ralph/internal/engine/manual"
	"ralph/internal/journal"
	"ralph/internal/project"
	"ralph/internal/view/text"
)

// stepActions are the values of --action, but for status.
var stepActions = map[string]manual.Action{"start": manual.Open, "loop": manual.Look, "resume": manual.Look, "next": manual.Pass}

// handAgent is the manual loop's usual agent, whatever the flow's.
const handAgent = "claude"

// unattended lists the flags of run that mean nothing when a person drives.
var unattended = []string{"jobs", "keep-going", "independent", "no-overlap", "worktree", "in-place", "sandbox", "no-sandbox", "max-iterations", "budget", "budget-tokens", "until", "plain", "json", "dry-run", "delay"}

func stepCommand() *cobra.Command {
	flags := newRunFlags()
	var action string
	var exec bool
	cmd := &cobra.Command{
		Use:   "step",
		Short: "Work through the plan by hand, one step a call",
		Long: `Work through the plan by hand, one step a call, in your checkout. For an agent's
step you may run 'ralph step --exec', give the prompt to an agent of your own, or
do the work yourself. Ralph checks it all the same.

  start    set the loop up; the flags given now hold for later calls
  loop     choose a task, or move on if the step's result is there; also resume
  next     move on at your word; past a review, that is your approval
  status   show where the loop stands, and change nothing

'ralph run' finishes what was begun here, and the reverse.

Exit codes: 0 the step is taken, 1 a check failed or the task is blocked, 2 could
not start, 130 interrupted.`,
		Example: `  ralph step --action=start --spec=docs/specs/001-user-auth --to-task=TASK-003
  ralph step --action=loop --spec=docs/specs/001-user-auth
  ralph step --exec --plan prd.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			asked, known := stepActions[action]
			switch {
			case !known && action != "status":
				return fmt.Errorf("unknown action %q; the actions are start, loop, next, status and resume", action)
			case exec && asked != manual.Look:
				return fmt.Errorf("--exec takes the next step, so it cannot go with --action=%s", action)
			case flags.dryRun || !known:
				return stepStatus(cmd, flags)
			case exec:
				asked = manual.Perform
			}
			return stepByHand(cmd, flags, asked)
		},
	}
	flags.core.StringVar(&action, "action", "loop", "start, loop, next, status or resume")
	flags.core.BoolVar(&exec, "exec", false, "have Ralph run the next step's agent")
	flags.addTo(cmd)
	for _, name := range unattended {
		_ = cmd.Flags().MarkHidden(name) // a flow's flag is there only if the flow is
	}
	return cmd
}

func stepStatus(cmd *cobra.Command, flags *runFlags) error {
	p, err := findRepository(cmd.Context())
	if err != nil {
		return err
	}
	s := newSession(p)
	if s.Journal, err = journal.Scratch(s.dir()); err != nil {
		return err
	}
	if err := s.loadByHand(cmd.Flags(), flags, manual.Look); err != nil {
		return err
	}
	resolved, err := project.Resolve(cmd.Context(), s.Choices)
	if err != nil {
		return err
	}
	at, err := engine.Position(cmd.Context(), resolved, s.Journal)
	if err == nil {
		s.board(cmd.OutOrStdout(), at).status()
	}
	return err
}

func stepByHand(cmd *cobra.Command, flags *runFlags, action manual.Action) error {
	s, err := openSession(cmd.Context())
	if err != nil {
		return err
	}
	defer s.close()
	if err := s.refuseInLoop(); err != nil {
		return err
	}
	if err := s.loadByHand(cmd.Flags(), flags, action); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	at, ended, err := s.step(cmd.Context(), manual.Hand{Action: action}, out, cmd.ErrOrStderr(), flags.output.verbose)
	if err != nil {
		return err
	}
	b := s.board(out, at)
	if action == manual.Open {
		b.opening()
	}
	if ended.Reason != journal.ReasonError && ended.Reason != journal.ReasonRedChecks {
		b.next(ended, action != manual.Perform)
	}
	switch {
	case at.Refused:
		return &exitError{code: exitWorkLeft}
	case ended.Reason == journal.ReasonByHand:
		return nil
	default:
		return exitOf(ended, journal.Run{})
	}
}

// loadByHand is load for the manual loop, with the flags that earlier calls were
// given. An agent has to be installed only if Ralph is to start it.
func (s *session) loadByHand(set *pflag.FlagSet, flags *runFlags, action manual.Action) error {
	flags.byHand, flags.starts, s.Notes = true, action == manual.Open, nil
	if err := s.load(flags, nil); err != nil {
		return err
	}
	if held := s.heldFlags(set); len(held) > 0 && !flags.starts {
		if err := set.Parse(held); err != nil {
			return fmt.Errorf("apply the flags of the loop's start: %w; start it again with --action=start", err)
		}
		if err := s.load(flags, nil); err != nil {
			return err
		}
	}
	s.Held = flagsToHold(set)
	c := s.Config
	c.Jobs, c.KeepGoing, c.MaxIterations = 1, false, new(int)
	if c.Agent == "" && slices.Contains(s.Installed, handAgent) {
		c.Agent = handAgent
	}
	err := s.staff()
	c.Agent = cmp.Or(c.Agent, handAgent)
	if action == manual.Perform {
		return err
	}
	return s.vetNames()
}

// step makes one call of the manual loop, and prints what happens in it. Only
// the call that opens the loop has a header, and only the last an ending.
func (s *session) step(ctx context.Context, hand manual.Hand, out, stderr io.Writer, verbose bool) (manual.Position, journal.RunEnded, error) {
	if err := s.begin(ctx); err != nil {
		return manual.Position{}, journal.RunEnded{}, err
	}
	lines := linesFor(out, verbose)
	lines.Landmarks = s.Flow.Landmarks
	printer := text.New(out, lines)
	s.Journal.Subscribe(func(e journal.Event, state *journal.State) {
		_, opens := e.Data.(journal.RunStarted)
		ended, _ := e.Data.(journal.RunEnded)
		if (!opens || hand.Action == manual.Open) && ended.Reason != journal.ReasonByHand {
			printer.Event(e, state)
		}
	})
	p, err := project.Resolve(ctx, s.Choices)
	if err != nil {
		return manual.Position{}, journal.RunEnded{}, err
	}
	ctx, brake := control.NewBrake(ctx)
	defer brake.Abort()
	defer brake.Listen(stderr)()
	at, ended, err := engine.Step(ctx, engine.Options{Project: p, Journal: s.Journal, Brake: brake}, hand)
	if err != nil && errors.Is(ctx.Err(), context.Canceled) {
		err = &exitError{code: exitInterrupted}
	}
	return at, ended, err
}
