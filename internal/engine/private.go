package engine

import (
	"context"
	"path"

	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/workspace"
)

// branchOf returns the branch that tasks land on: the real one, or if a private
// ref is given its stand-in.
func branchOf(repo *git.Repo, name, private string) *workspace.Branch {
	if private == "" {
		return workspace.NewBranch(repo, name)
	}
	return workspace.NewPrivateBranch(repo, name, private)
}

// privatize has the tasks of a run with --no-commit land on a private ref. For
// any other run it makes sure that none is left there.
func (e *Engine) privatize(ctx context.Context) error {
	private := branchOf(e.Repo, e.branch.Name, path.Join(Refs(e.Repo), "uncommitted", flow.FileName(e.branch.Name)))
	if !e.NoCommit {
		return private.Retire(ctx, e.paths.Own)
	}
	e.branch = private
	if tip, err := e.Repo.Resolve(ctx, private.Ref); err != nil || tip != "" && e.loan() != nil {
		return err // beyond that tip, the checkout holds the work of a task
	}
	return private.Mirror(ctx, e.paths.Own)
}
