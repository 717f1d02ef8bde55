package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"ralph/internal/command/claudecode"
	"ralph/internal/control"
	"ralph/internal/engine"
	"ralph/internal/engine/manual"
	"ralph/internal/journal"
	"ralph/internal/project"
	"ralph/internal/suggest"
	"ralph/internal/view/board"
	"ralph/internal/view/text"
)

// stepActions are the values of --action, but for status.
var stepActions = map[string]manual.Action{
	"start": manual.Open, "loop": manual.Look, "resume": manual.Look, "next": manual.Pass,
}

// unattended lists the flags of run that mean nothing when a person drives.
var unattended = []string{
	"jobs", "keep-going", "independent", "no-overlap", "worktree", "in-place", "sandbox", "no-sandbox",
	"max-iterations", "budget", "budget-tokens", "until", "plain", "json", "dry-run", "delay",
}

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
	h, err := scratchHold(cmd.Context())
	if err != nil {
		return err
	}
	s, err := h.loadByHand(flags, manual.Look)
	if err != nil {
		return err
	}
	resolved, err := project.Resolve(cmd.Context(), s.Choices)
	if err != nil {
		return err
	}
	at, err := engine.Position(cmd.Context(), resolved, s.Journal)
	if err != nil {
		return err
	}
	s.board(at).Status(cmd.OutOrStdout())
	return nil
}

func stepByHand(cmd *cobra.Command, flags *runFlags, action manual.Action) error {
	h, err := takeHold(cmd.Context())
	if err != nil {
		return err
	}
	defer h.close()
	if err := claudecode.RefuseInside(h.dir()); err != nil {
		return err
	}
	s, err := h.loadByHand(flags, action)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	at, ended, err := s.step(cmd.Context(), manual.Hand{Action: action}, out, cmd.ErrOrStderr(), flags.output.verbose)
	if err != nil {
		return err
	}
	b := s.board(at)
	if action == manual.Open {
		b.Opening(out)
	}
	if ended.Reason != journal.ReasonError && ended.Reason != journal.ReasonRedChecks {
		b.Next(out, ended, action != manual.Perform)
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

// loadByHand is load for the manual loop, with the flags that earlier calls were given.
func (h *hold) loadByHand(flags *runFlags, action manual.Action) (*session, error) {
	flags.byHand, flags.starts = true, action == manual.Open
	s, err := h.loadAgain(flags, func(s *session, state *journal.State) []string {
		if flags.starts {
			return nil
		}
		return s.StillHeld(state, flags.cmd.Flags().Changed)
	})
	if err != nil {
		return nil, err
	}
	s.Choices, err = s.ForHand(action == manual.Perform)
	return s, err
}

// board returns the view of where the manual loop stands.
func (s *session) board(at manual.Position) board.Board {
	b := board.Board{
		Plan: s.Plan.Path, Config: s.Config, StateFile: s.Flow.Profile().StateFile, At: s.At,
		Tasks: at.Tasks, Task: at.Task, History: at.History, Move: at.Move,
		Offered: at.Offered(), Prompts: at.Prompts, Stayed: at.Stayed,
	}
	s.Journal.View(func(state *journal.State) {
		b.Commands = suggest.For(state, state.Plan(state.Instance(journal.Listing(s.Plan, ""))), s.At)
	})
	return b
}

// step makes one call of the manual loop, and prints what happens in it. Only
// the call that opens the loop has a header, and only the last an ending.
func (s *session) step(
	ctx context.Context, hand manual.Hand, out, stderr io.Writer, verbose bool,
) (manual.Position, journal.RunEnded, error) {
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
