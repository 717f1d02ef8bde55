package rebase

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/project"
	"ralph/internal/workspace"
)

// Request is a rebase that nothing stands in the way of.
type Request struct {
	// Branch is the branch to move, and Tip where it is.
	Branch, Tip string
	// Base is the new base as the user names it, and Commit what that is.
	Base, Commit string
	// Needless is set if the branch has all of the base.
	Needless bool
	// Pushed is the remote-tracking branch that has some of the commits to move, if any.
	Pushed string
}

// Ask returns the request to move a project's branch onto a base, or with "" onto the
// repository's trunk. If that cannot be done it says why. It changes nothing.
func Ask(ctx context.Context, p *project.Project, base string) (r Request, err error) {
	target, err := p.Target(ctx)
	if err != nil {
		return r, err
	}
	branch := workspace.NewBranch(p.Repo, target.Name)
	r = Request{Branch: branch.Name}
	if r.Tip, err = p.Repo.Resolve(ctx, branch.Ref); err != nil {
		return r, err
	}
	switch {
	case r.Tip == "":
		return r, fmt.Errorf("the branch %s has no commit here, so there is nothing to rebase", r.Branch)
	case !target.Current:
		return r, fmt.Errorf("the plan's branch is not checked out; run 'git switch %s' first", r.Branch)
	}
	if ahead, err := p.Repo.Resolve(ctx, branch.AheadRef()); err != nil || ahead != "" {
		return r, errors.Join(err, fmt.Errorf("%s lacks tasks that have landed on %s; '%s' catches it up first",
			r.Branch, branch.AheadRef(), p.Commands(p.Plan).Run()))
	}
	if err := r.find(ctx, p.Repo, base); err != nil {
		return r, err
	}
	fork, err := p.Repo.MergeBase(ctx, r.Tip, r.Commit)
	switch r.Needless = fork == r.Commit; {
	case err != nil || r.Needless:
		return r, err
	case fork == "":
		return r, fmt.Errorf("%s and %s have no commit in common; name the branch that %[1]s started from", r.Branch, r.Base)
	}
	if err := branch.Vet(ctx, r.Tip, fork, r.Commit); err != nil {
		return r, fmt.Errorf("%s cannot move, because %w; commit, stash or move what is yours", r.Branch, err)
	}
	r.Pushed, err = r.pushed(ctx, p.Repo)
	return r, err
}

// find fills in the base.
func (r *Request) find(ctx context.Context, repo *git.Repo, base string) (err error) {
	if r.Base = base; base == "" {
		if r.Base, err = repo.Trunk(ctx); err != nil {
			return fmt.Errorf("find the default branch: %w", err)
		}
	}
	if r.Base == "" || r.Base == r.Branch {
		return fmt.Errorf("name the base to move %s onto, as in 'ralph rebase develop'", r.Branch)
	}
	if r.Commit, err = repo.Resolve(ctx, r.Base+"^{commit}"); err == nil && r.Commit == "" {
		return fmt.Errorf("%q is no branch or commit here; check the name, or run 'git fetch'", r.Base)
	}
	return err
}

// pushed returns a remote-tracking branch that has a commit which would be replaced, or "".
func (r *Request) pushed(ctx context.Context, repo *git.Repo) (string, error) {
	commits, _, err := repo.Series(ctx, r.Tip, r.Commit)
	if err != nil || len(commits) == 0 {
		return "", err
	}
	holders, err := repo.BranchesWith(ctx, commits[0])
	var remote []string
	for _, ref := range holders {
		if name, ok := strings.CutPrefix(ref, "refs/remotes/"); ok && !strings.HasSuffix(name, "/HEAD") {
			remote = append(remote, name)
		}
	}
	if len(remote) == 0 {
		return "", err
	}
	namesake := slices.IndexFunc(remote, func(name string) bool { return strings.HasSuffix(name, "/"+r.Branch) })
	return remote[max(namesake, 0)], err
}
