package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"ralph/internal/command/claudecode"
	"ralph/internal/engine/manual"
	"ralph/internal/journal"
	"ralph/internal/view"
	"ralph/internal/view/board"
)

func hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Drive the manual loop from inside Claude Code",
		Long: "Drive the manual loop from inside Claude Code. 'ralph init --claude' sets these\n" +
			"commands up, and Claude Code runs them.",
		Example: `  ralph init --claude    # adds 'ralph hook stop' as Claude Code's Stop hook`,
	}
	cmd.AddCommand(armCommand(), &cobra.Command{
		Use:     "stop",
		Short:   "Check what Claude did in its turn, and give it the next step",
		Example: `  ralph hook stop < event.json`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := hookStop(cmd); err != nil {
				return &exitError{code: exitWorkLeft, err: err} // with 2, Claude Code would not let the turn end
			}
			return nil
		},
	})
	return cmd
}

func armCommand() *cobra.Command {
	flags := newRunFlags()
	var loop claudecode.Loop
	cmd := &cobra.Command{
		Use:     "arm [N]",
		Short:   "Have the Stop hook act in one conversation, for at most N attempts",
		Example: `  ralph hook arm --session ID --spec docs/specs/001-user-auth`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := findRepository(cmd.Context())
			if err != nil {
				return err
			}
			if loop.Session == "" || flags.dryRun {
				return errors.New("this command needs --session and has no dry run; in Claude Code, type /ralph-loop")
			}
			s, err := p.choose(flags, args)
			if err != nil {
				return err
			}
			if err := claudecode.Vet(cmd.Context(), s); errors.Is(err, claudecode.ErrBlocked) {
				return &exitError{code: exitWorkLeft, err: err}
			} else if err != nil {
				return err
			}
			loop.MaxIterations = *s.Config.MaxIterations
			loop.Args = append(flagsToHold(cmd.Flags()),
				"--plan="+filepath.Join(p.root, s.Plan.Path), "--flow="+s.Flow.Profile().Name)
			if flags.task != "" {
				loop.Args = append(loop.Args, "--task="+flags.task)
			}
			if err := loop.Arm(p.dir()); err != nil {
				return err
			}
			_, err = fmt.Fprintf(
				cmd.OutOrStdout(), "Ralph now works through %s in this conversation; 'ralph stop' ends that.\n",
				view.Line(s.Plan.Path),
			)
			return err
		},
	}
	flags.core.StringVar(&loop.Session, "session", "", "the conversation's `id`")
	flags.addTo(cmd)
	return cmd
}

// hookStop answers Claude Code, in the conversation that armed the loop.
func hookStop(cmd *cobra.Command) error {
	stop, err := claudecode.ReadStop(cmd.InOrStdin())
	if err != nil || os.Getenv("RALPH_STEP") != "" { // one of Ralph's own agents
		return err
	}
	if err := os.Chdir(cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), ".")); err != nil {
		return err
	}
	p, err := findProject(cmd.Context())
	if err != nil || p.repo == nil {
		return err
	}
	reply, err := claudecode.Answer(p.dir(), stop, func(loop *claudecode.Loop) (claudecode.Reply, error) {
		h, err := takeHold(cmd.Context())
		if err != nil {
			return claudecode.Reply{}, err
		}
		defer h.close()
		return loop.Converse(stop.Message, func(hand manual.Hand) (board.Board, journal.RunEnded, error) {
			return h.stepWith(cmd, loop.Args, hand)
		})
	})
	return errors.Join(err, reply.Write(cmd.OutOrStdout()))
}

// stepWith makes one silent call of the manual loop, with the given flags.
func (h *hold) stepWith(cmd *cobra.Command, args []string, hand manual.Hand) (board.Board, journal.RunEnded, error) {
	flags, carrier := newRunFlags(), &cobra.Command{Use: cmd.Root().Name()}
	flags.addTo(carrier)
	if err := carrier.ParseFlags(args); err != nil {
		return board.Board{}, journal.RunEnded{}, err
	}
	s, err := h.loadByHand(flags, hand.Action)
	if err != nil {
		return board.Board{}, journal.RunEnded{}, err
	}
	at, ended, err := s.step(cmd.Context(), hand, io.Discard, cmd.ErrOrStderr(), false)
	if err != nil {
		return board.Board{}, ended, err
	}
	return s.board(at), ended, nil
}
