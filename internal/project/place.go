package project

import (
	"context"
	"fmt"

	"ralph/internal/config"
	"ralph/internal/proc/sandbox"
	"ralph/internal/workspace"
)

// Place says where the steps of a run are performed.
type Place struct {
	InPlace, Sandboxed bool
	// Where says so for the run's header, and Note says what the sandbox does there.
	Where, Note string
}

// Place returns where the steps run, given the branch, and whether they go to other
// machines.
func (p *Project) Place(ctx context.Context, branch string, remote bool) (Place, error) {
	c := p.Config
	switch {
	case p.NoCommit:
		return Place{InPlace: true, Where: "in your checkout, where finished tasks stay uncommitted (--no-commit)"}, nil
	case p.ByHand:
		return Place{InPlace: true, Where: "in your checkout, one step a call"}, nil
	}
	var place Place
	place.Sandboxed, place.Note, _ = Sandbox(c) // Preflight reports one that cannot be had
	switch {
	case remote:
		place.Where, place.Note = "on the fleet's workers", ""
	case c.Jobs > 1:
		place.Where = fmt.Sprintf("in %d worktrees, with the checks in clean rooms; your checkout stays yours", c.Jobs)
	case !c.Worktree.Off():
		place.Where = "in a worktree, with the checks in a clean room; your checkout stays yours"
	case c.Sandbox.On():
		place.Where = "in a worktree, because the sandbox needs one"
	default:
		status, err := p.Repo.Status(ctx, false)
		if err != nil {
			return place, err
		}
		status.Branch = branch // a dry run has not switched to it
		obstacle := workspace.Obstacle(p.Repo, status, branch, p.Paths.Own)
		place.InPlace, place.Where = obstacle == "", "in a worktree, because "+obstacle
	}
	if place.InPlace {
		place.Where = "in your checkout, which is Ralph's during a step (--in-place)"
	}
	return place, nil
}

// Sandbox reports whether steps are confined, with a sentence that says so. The error
// is for a sandbox that the user demands, and that cannot be enforced.
func Sandbox(c *config.Config) (on bool, note string, err error) {
	if c.Sandbox.Off() || c.Worktree.Off() && !c.Sandbox.On() {
		return false, "The sandbox is off, as you asked: agents, checks and hooks can write wherever you can.", nil
	}
	switch err := sandbox.Available(); {
	case err == nil:
		return true, "The sandbox is on: agents, checks and hooks write only to their worktree, temporary folders, caches " +
			"and workspace.writable. They can still read your files and use the network.", nil
	case c.Sandbox.On():
		return false, "", fmt.Errorf("--sandbox cannot be enforced here, so nothing was started: %w", err)
	default:
		return false, fmt.Sprintf("The sandbox is off, because it cannot be enforced here: %v.", err), nil
	}
}
