package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
	"ralph/internal/workspace"
)

// target returns the branch that the plan runs on, and the one checked out.
func (e *Engine) target(ctx context.Context) (name, current string, err error) {
	if current, err = e.Repo.Branch(ctx); err != nil {
		return "", "", err
	}
	switch name = e.Plan.Branch; {
	case name == "" && current == "":
		return "", "", errors.New("no branch is checked out, and the plan names none; run 'git switch -c NAME' first")
	case name == "" || name == current:
		return current, current, nil
	case !e.Repo.ValidBranch(ctx, name):
		return "", "", fmt.Errorf("%s: %q cannot be the name of a branch; change it in the plan", e.Plan.Path, name)
	default:
		return name, current, nil
	}
}

// checkOut switches to the plan's branch, creating it from HEAD if need be.
func (e *Engine) checkOut(ctx context.Context) error {
	name, current, err := e.target(ctx)
	if err != nil {
		return err
	}
	if e.branch = workspace.NewBranch(e.Repo, name); name == current {
		return nil
	}
	exists, err := e.vetBranch(ctx, name)
	if err != nil {
		return err
	}
	if err := e.Repo.Switch(ctx, name, !exists); err != nil {
		return fmt.Errorf("cannot switch to the plan's branch %s, so nothing was changed; commit or stash what is in the way\n%w", name, err)
	}
	if exists {
		e.Plan, err = planfile.Open(e.Repo.Root, e.Plan.Path, planfile.Options{DonePath: e.DonePath})
	}
	return err
}

// vetBranch reports whether the plan's branch exists. If so, it must hold the plan.
func (e *Engine) vetBranch(ctx context.Context, name string) (exists bool, err error) {
	tip, err := e.Repo.Resolve(ctx, git.BranchRef(name))
	if err != nil || tip == "" {
		return false, err
	}
	trees, err := e.Repo.Worktrees(ctx)
	if err != nil {
		return true, err
	}
	if i := slices.IndexFunc(trees, func(t git.Worktree) bool { return t.Ref == git.BranchRef(name) }); i >= 0 {
		return true, fmt.Errorf("the plan's branch %s is checked out in %s; start Ralph there, or switch that worktree to another branch", name, trees[i].Path)
	}
	return true, e.samePlanOn(ctx, name, tip)
}

// samePlanOn refuses a branch on which the plan would be another, or would be gone.
func (e *Engine) samePlanOn(ctx context.Context, name, tip string) error {
	there, err := filesAt(ctx, e.Repo, e.Plan, tip)
	if err != nil {
		return err
	}
	if len(there) == 0 {
		tracked, err := e.Repo.Resolve(ctx, "HEAD:"+e.Plan.Path)
		if err != nil || tracked == "" || !filepath.IsLocal(e.Plan.Path) {
			return nil // an untracked plan stays where it is
		}
	} else if other, err := e.Plan.Reread(there); err == nil && plan.SameTasks(e.Plan, other) {
		return nil
	}
	return fmt.Errorf("the branch %s exists and does not hold this plan; run 'git switch %[1]s' to go on with what it holds, or name a new branch in %s", name, e.Plan.Path)
}

// filesAt returns a plan's files as a commit has them; none, if it has none of them.
func filesAt(ctx context.Context, repo *git.Repo, p *plan.Plan, commit string) (plan.Files, error) {
	there, found := plan.Files{}, false
	for file := range workspace.Inside(p.Files) {
		data, err := repo.File(ctx, commit, file)
		if err != nil {
			return nil, err
		}
		there[file], found = data, found || data != nil
	}
	if !found {
		return nil, nil
	}
	return there, nil
}

// PlanOnBranch returns the plan as its own branch has it, with the done marks
// there, if that branch is neither checked out nor merged.
func PlanOnBranch(ctx context.Context, repo *git.Repo, p *plan.Plan) (*plan.Plan, error) {
	if current, err := repo.Branch(ctx); err != nil || p.Branch == "" || p.Branch == current {
		return p, err
	}
	tip, err := repo.Resolve(ctx, git.BranchRef(p.Branch))
	if err != nil || tip == "" {
		return p, err
	}
	if merged, _ := repo.Contains(ctx, "HEAD", tip); merged { // an unborn HEAD holds nothing
		return p, nil
	}
	there, err := filesAt(ctx, repo, p, tip)
	if err != nil || len(there) == 0 {
		return p, err
	}
	if other, err := p.Reread(there); err == nil && plan.SameTasks(p, other) {
		return other, nil
	}
	return p, nil
}
