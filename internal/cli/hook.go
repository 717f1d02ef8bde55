package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"ralph/internal/command/claudecode"
	"ralph/internal/config"
	"ralph/internal/engine/manual"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/view"
	"ralph/internal/workspace"
)

func hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "hook",
		Short:   "Drive the manual loop from inside Claude Code",
		Long:    "Drive the manual loop from inside Claude Code. 'ralph init --claude' sets these\ncommands up, and Claude Code runs them.",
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
			s := newSession(p)
			if err := s.load(flags, args); err != nil {
				return err
			}
			if err := s.refuseBlocked(); err != nil {
				return err
			}
			if err := s.fitForClaude(cmd.Context()); err != nil {
				return err
			}
			loop.MaxIterations = *s.Config.MaxIterations
			loop.Args = append(flagsToHold(cmd.Flags()),
				"--plan="+filepath.Join(p.root, s.Plan.Path), "--flow="+s.Flow.Profile().Name, "--task="+flags.task)
			if err := loop.Arm(p.dir()); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Ralph now works through %s in this conversation; 'ralph stop' ends that.\n", view.Line(s.Plan.Path))
			return err
		},
	}
	flags.core.StringVar(&loop.Session, "session", "", "the conversation's `id`")
	flags.addTo(cmd)
	return cmd
}

// refuseBlocked refuses a loop that would end at the blocker file before its first step.
func (s *session) refuseBlocked() error {
	file, err := workspace.Folder(s.root).File(flow.BlockerFile)
	if err != nil || file == nil {
		return err
	}
	state, err := journal.Read(s.dir())
	if err != nil {
		return err
	}
	history := state.Preview(journal.Listing(s.Plan, s.Flow.Profile().Name))
	if task, ok := flow.BlockedTask(file, s.Plan); ok && !history.Task(task.Key).Unfinished() {
		return nil
	}
	return &exitError{code: exitWorkLeft, err: fmt.Errorf("the loop does not start while a task is blocked; %s says why, and how to go on", flow.BlockerFile)}
}

// fitForClaude refuses a checkout with changes of the user's own, which could not
// be told from Claude's.
func (s *session) fitForClaude(ctx context.Context) error {
	state, err := journal.Read(s.dir())
	if err != nil || s.NoCommit || state.Checkout.Handover != nil || state.Checkout.Taken {
		return err
	}
	status, err := s.repo.Status(ctx, false)
	own := append([]string{config.FileName}, s.Flow.Paths(s.Plan).Own...)
	if obstacle := workspace.Obstacle(s.repo, status, status.Branch, own); obstacle != "" {
		return fmt.Errorf("%s, and that would enter the first task's commit; commit or stash it, or use /ralph-agent", obstacle)
	}
	return err
}

// refuseInLoop keeps Claude from taking, or approving, steps of its own loop.
func (p site) refuseInLoop() error {
	if loop, _ := claudecode.Armed(p.dir(), os.Getenv("CLAUDE_CODE_SESSION_ID")); loop != nil { // the hook reports a file that cannot be read
		return errors.New("/ralph-loop takes the steps in this conversation; end your turn, or end the loop with 'ralph stop'")
	}
	return nil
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
	loop, err := claudecode.Armed(p.dir(), stop.Session)
	if err != nil || loop == nil {
		return err
	}
	reply, err := converse(cmd.Context(), loop, stop.Message, cmd.ErrOrStderr())
	if err != nil {
		reply.Notice = "Ralph has stopped: " + view.Clean(err.Error())
	}
	if reply.Prompt == "" {
		_, err = claudecode.Disarm(p.dir())
	} else if still, _ := claudecode.Armed(p.dir(), stop.Session); still == nil {
		reply, err = claudecode.Reply{}, nil // 'ralph stop' came meanwhile
	} else {
		err = loop.Arm(p.dir())
	}
	return errors.Join(err, reply.Write(cmd.OutOrStdout()))
}

// converse takes Claude's turn as the step it was given, and goes on until there
// is another that edits code. Steps that judge get a fresh agent, as in any run.
func converse(ctx context.Context, loop *claudecode.Loop, message string, stderr io.Writer) (claudecode.Reply, error) {
	s, err := openSession(ctx)
	if err != nil {
		return claudecode.Reply{}, err
	}
	defer s.close()
	hand := manual.Hand{Action: manual.Look}
	if loop.Prompted {
		hand = manual.Hand{Action: manual.Report, Message: message}
	}
	for {
		flags, carrier := newRunFlags(), &cobra.Command{}
		flags.addTo(carrier)
		if err := carrier.ParseFlags(loop.Args); err != nil {
			return claudecode.Reply{}, err
		}
		if err := s.loadByHand(carrier.Flags(), flags, hand.Action); err != nil {
			return claudecode.Reply{}, err
		}
		at, ended, err := s.step(ctx, hand, io.Discard, stderr, false)
		if err != nil {
			return claudecode.Reply{}, err
		}
		switch calls := at.Offered(); {
		case ended.Reason != journal.ReasonByHand:
			return claudecode.Reply{Notice: s.board(io.Discard, at).ending(ended)}, nil
		case calls == nil:
			hand = manual.Hand{Action: manual.Look}
		case calls[0].Effect == step.ReadOnly:
			hand = manual.Hand{Action: manual.Perform}
		default:
			return s.prompt(loop, at)
		}
	}
}

// prompt returns the reply that gives Claude the step on offer, or ends the loop
// at its cap.
func (s *session) prompt(loop *claudecode.Loop, at manual.Position) (claudecode.Reply, error) {
	call := at.Offered()[0]
	if call.Effect == step.Builds {
		if loop.Iterations++; loop.MaxIterations > 0 && loop.Iterations > loop.MaxIterations {
			return claudecode.Reply{Notice: fmt.Sprintf("Ralph has stopped at the iteration cap of %d. /ralph-loop goes on from here; /ralph-loop 0 lifts the cap.", loop.MaxIterations)}, nil
		}
	}
	prompt, err := os.ReadFile(at.Prompts[0])
	loop.Prompted = true
	return claudecode.Reply{
		Prompt: string(prompt),
		Notice: fmt.Sprintf("Ralph: %s, %s (attempt %d of %d)", flow.Line(at.Task.ID), flow.Line(call.Label()), at.History.Attempt(), s.Config.Attempts),
	}, err
}
