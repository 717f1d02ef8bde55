package claudecode

import (
	"context"
	"errors"
	"fmt"
	"os"

	"ralph/internal/config"
	"ralph/internal/engine/manual"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/project"
	"ralph/internal/step"
	"ralph/internal/view"
	"ralph/internal/view/board"
	"ralph/internal/workspace"
)

// ErrBlocked refuses a loop that would end at the blocker file before its first step.
var ErrBlocked = errors.New("the loop does not start while a task is blocked; " +
	flow.BlockerFile + " says why, and how to go on")

// Vet returns why a conversation cannot begin to work through the plan, if it cannot.
func Vet(ctx context.Context, c project.Choices) error {
	state, err := journal.Read(journal.In(c.Repo.GitDir))
	if err != nil {
		return err
	}
	file, err := c.Root.File(flow.BlockerFile)
	if err != nil {
		return err
	}
	if file != nil {
		history := state.Preview(journal.Listing(c.Plan, c.Flow.Profile().Name))
		if task, ok := flow.BlockedTask(file, c.Plan); !ok || history.Task(task.Key).Unfinished() {
			return ErrBlocked
		}
	}
	if c.NoCommit || state.Checkout.Handover != nil || state.Checkout.Taken {
		return nil
	}
	// Changes of the user's own could not be told from Claude's.
	status, err := c.Repo.Status(ctx, false)
	if err != nil {
		return err
	}
	own := append([]string{config.FileName}, c.Flow.Paths(c.Plan).Own...)
	if obstacle := workspace.Obstacle(c.Repo, status, status.Branch, own); obstacle != "" {
		return fmt.Errorf("%s, and that would enter the first task's commit; commit or stash it, or use /ralph-agent",
			obstacle)
	}
	return nil
}

// RefuseInside keeps Claude from taking, or approving, steps of its own loop.
func RefuseInside(dir journal.Dir) error {
	loop, _ := Armed(dir, os.Getenv("CLAUDE_CODE_SESSION_ID")) // the hook reports a file that cannot be read
	if loop == nil {
		return nil
	}
	return errors.New("/ralph-loop takes the steps in this conversation; " +
		"end your turn, or end the loop with 'ralph stop'")
}

// Answer returns the hook's reply. In the conversation that armed the loop, that is what
// converse makes of it, and the loop stays armed only if Claude gets another turn.
func Answer(dir journal.Dir, stop Stop, converse func(*Loop) (Reply, error)) (Reply, error) {
	loop, err := Armed(dir, stop.Session)
	if err != nil || loop == nil {
		return Reply{}, err
	}
	reply, err := converse(loop)
	if err != nil {
		reply = Reply{Notice: "Ralph has stopped: " + view.Clean(err.Error())}
	}
	if reply.Prompt == "" {
		_, err = Disarm(dir)
		return reply, err
	}
	if still, _ := Armed(dir, stop.Session); still == nil { // 'ralph stop' came meanwhile
		return Reply{}, nil
	}
	return reply, loop.Arm(dir)
}

// Call makes one call of the manual loop.
type Call func(manual.Hand) (board.Board, journal.RunEnded, error)

// Converse takes Claude's turn as the step it was given, and goes on until there is
// another that edits code. Steps that judge get a fresh agent, as in any run.
func (l *Loop) Converse(message string, call Call) (Reply, error) {
	hand := manual.Hand{Action: manual.Look}
	if l.Prompted {
		hand = manual.Hand{Action: manual.Report, Message: message}
	}
	for {
		switch at, ended, err := call(hand); {
		case err != nil:
			return Reply{}, err
		case ended.Reason != journal.ReasonByHand:
			return Reply{Notice: at.Ending(ended)}, nil
		case at.Offered == nil:
			hand = manual.Hand{Action: manual.Look}
		case at.Offered[0].Effect == step.ReadOnly:
			hand = manual.Hand{Action: manual.Perform}
		default:
			return l.prompt(at)
		}
	}
}

// prompt returns the reply that gives Claude the step on offer, or ends the loop at its cap.
func (l *Loop) prompt(at board.Board) (Reply, error) {
	call := at.Offered[0]
	if call.Effect == step.Builds {
		l.Iterations++
		if l.MaxIterations > 0 && l.Iterations > l.MaxIterations {
			return Reply{Notice: fmt.Sprintf("Ralph has stopped at the iteration cap of %d. "+
				"/ralph-loop goes on from here; /ralph-loop 0 lifts the cap.", l.MaxIterations)}, nil
		}
	}
	prompt, err := os.ReadFile(at.Prompts[0])
	if err != nil {
		return Reply{}, fmt.Errorf("read the prompt: %w", err)
	}
	l.Prompted = true
	notice := fmt.Sprintf("Ralph: %s, %s (attempt %d of %d)",
		flow.Line(at.Task.ID), flow.Line(call.Label()), at.History.Attempt(), at.Config.Attempts)
	return Reply{Prompt: string(prompt), Notice: notice}, nil
}
