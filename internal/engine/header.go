package engine

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/workspace"
)

// header returns the event that says how the run is set up.
func (e *Engine) header(ctx context.Context) (journal.RunStarted, error) {
	c := e.Config
	started := journal.RunStarted{
		PID: os.Getpid(), Flow: e.Flow.Profile().Name, Branch: e.branch.Name,
		Agent: c.Agent, Model: c.Model, Fallback: c.Fallback, Jobs: c.Jobs, Independent: c.Independent,
		Checks: e.settings.Checks, Attempts: c.Attempts, MaxIterations: *c.MaxIterations, DonePath: e.DonePath, Only: e.Only,
		NoCommit: e.NoCommit, ByHand: e.ByHand, Held: e.Held, Invocation: e.Invocation,
	}
	started.Invocation.Flags = slices.Clone(e.Invocation.Flags)
	for i, f := range started.Invocation.Flags {
		started.Invocation.Flags[i].Value = e.mask.Mask(f.Value)
	}
	why, err := e.whyWorktrees(ctx)
	if err != nil {
		return started, err
	}
	switch started.InPlace = why == ""; {
	case e.NoCommit:
		started.Where = "in your checkout, where finished tasks stay uncommitted (--no-commit)"
	case e.ByHand:
		started.Where = "in your checkout, one step a call"
	case started.InPlace:
		started.Where = "in your checkout, which is Ralph's during a step (--worktree leaves it to you)"
	case e.Remote != nil:
		started.Where = "on the fleet's workers"
	case c.Jobs > 1:
		started.Where = fmt.Sprintf("in %d worktrees, because %s", c.Jobs, why)
	default:
		started.Where = "in a worktree, because " + why
	}
	started.Notes, err = e.notes()
	return started, err
}

// withOmissions follows the header with warnings of work that the plan holds
// outside its tasks. As notices they are repeated when the run ends.
func (e *Engine) withOmissions(started journal.RunStarted) []journal.Payload {
	events := []journal.Payload{started}
	for _, p := range e.Plan.Omissions(e.Only) {
		events = append(events, journal.Notice{Text: p.Place() + ": " + p.Message, Warning: true})
	}
	return events
}

// whyWorktrees returns why steps do not run in the user's checkout, or "".
func (e *Engine) whyWorktrees(ctx context.Context) (string, error) {
	switch {
	case e.NoCommit || e.ByHand:
		return "", nil
	case e.Config.Jobs > 1 || e.Remote != nil:
		return "tasks run side by side", nil
	case e.Config.Sandbox:
		return "the sandbox needs one", nil
	case e.Config.Worktree:
		return "you asked for one", nil
	}
	status, err := e.Repo.Status(ctx, false)
	status.Branch = e.branch.Name // a dry run has not switched to it
	return workspace.Obstacle(e.Repo, status, e.branch.Name, e.paths.Own), err
}

// notes returns what the user should know before anything is spent.
func (e *Engine) notes() ([]string, error) {
	notes := slices.Clone(e.Notes)
	var open []plan.Task
	err := e.ask("", func(t flow.Turn) error {
		notes = slices.Concat(notes, e.Flow.Notes(t), afterKill(t.Run))
		open = e.selected(t)
		return nil
	})
	c := e.Config
	if c.Sandbox {
		notes = append(notes, "The sandbox is on: agents, checks and hooks write only to their worktree, temporary folders, caches and workspace.writable. They can still read your files and use the network.")
	}
	if limit := *c.MaxIterations; limit > 0 && limit < len(open) {
		notes = append(notes, fmt.Sprintf("The iteration cap of %d is below the %d open tasks; --max-iterations 0 lifts it.", limit, len(open)))
	}
	if (c.Jobs > 1 || c.KeepGoing) && !e.Plan.Declared && !c.Independent && len(open) > 1 {
		notes = append(notes, "The plan declares no dependencies, so its order is taken as one: tasks run in order. --independent lets them pass each other.")
	}
	return append(notes, e.outsideNeeds(open)...), err
}

// afterKill says that the last run was killed, if it was, with the warnings that
// it had no chance to sum up and those of its recovery.
func afterKill(last *journal.Run) []string {
	if last == nil || !last.Ended.IsZero() {
		return nil
	}
	notes := []string{"The last run was cut off; this one goes on from there."}
	for _, w := range last.Warnings[max(0, len(last.Warnings)-5):] {
		notes = append(notes, "From the last run: "+w.Text)
	}
	return notes
}

// outsideNeeds warns of open tasks that the selected ones depend on, but that
// the run leaves out.
func (e *Engine) outsideNeeds(selected []plan.Task) []string {
	if !e.Plan.Declared {
		return nil
	}
	in := map[string]bool{}
	for _, t := range selected {
		in[t.Key] = true
	}
	var notes []string
	for _, t := range selected {
		var ids []string
		for _, key := range e.Plan.Needs(t.Key, false) {
			if need, _ := e.Plan.Task(key); !in[key] && need.Status == plan.Open {
				ids = append(ids, need.ID)
			}
		}
		if len(ids) > 0 {
			notes = append(notes, fmt.Sprintf("Warning: %s depends on %s, which is not done and is not part of this run.", t.ID, strings.Join(ids, ", ")))
		}
	}
	return notes
}
