package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
	"ralph/internal/workspace"
)

// Target is the branch that a plan runs on.
type Target struct {
	Name string
	// Current is set if it is checked out. If not, From is the ref that it has its
	// commits on: its own, a remote's, or "" if it is new.
	Current bool
	From    string
}

// chosenBranch returns what Choices.Branch is once earlier runs are taken into account.
func chosenBranch(c Choices) (string, error) {
	switch own := c.Plan.Branch; {
	case own != "" && c.Branch != "" && c.Branch != own:
		return "", fmt.Errorf("%s names the branch %s; change it there, or leave out --branch", c.Plan.Path, own)
	case own != "":
		return "", nil
	case c.Branch != "":
		return c.Branch, nil
	}
	state, err := journal.Read(journal.In(c.Repo.GitDir))
	if err != nil {
		return "", err
	}
	return state.Plan(state.Instance(journal.Listing(c.Plan, ""))).Chosen, nil
}

// BranchName returns the name of the plan's branch, whether or not a run could go there.
func (p *Project) BranchName(ctx context.Context) (string, error) {
	current, err := p.Repo.Branch(ctx)
	return cmp.Or(p.Plan.Branch, p.Branch, current), err
}

// Elsewhere returns the plan's files as a branch has them; none, if that is checked out.
func (p *Project) Elsewhere(ctx context.Context, branch string) (plan.Files, error) {
	if current, err := p.Repo.Branch(ctx); err != nil || current == branch {
		return nil, err
	}
	tip, err := tipOf(ctx, p.Repo, branch)
	if err != nil || tip == "" {
		return nil, err
	}
	return filesAt(ctx, p.Repo, p.Plan, tip)
}

// Target returns the plan's branch, or why the run cannot go there. It changes nothing.
func (p *Project) Target(ctx context.Context) (Target, error) {
	current, err := p.Repo.Branch(ctx)
	if err != nil {
		return Target{}, err
	}
	t := Target{Name: cmp.Or(p.Plan.Branch, p.Branch)}
	switch {
	case t.Name == "" && current == "":
		return t, errors.New("no branch is checked out, and the plan names none; " +
			"name one with --branch, or run 'git switch -c NAME' first")
	case t.Name == "" || t.Name == current:
		return Target{Name: current, Current: true}, nil
	case p.Repo.ValidBranch(ctx, t.Name):
	case p.Plan.Branch == "":
		return t, fmt.Errorf("--branch: %q cannot be the name of a branch; choose another", t.Name)
	default:
		return t, fmt.Errorf("%s: %q cannot be the name of a branch; change it in the plan", p.Plan.Path, t.Name)
	}
	if t.From, err = refOf(ctx, p.Repo, t.Name); err != nil || t.From == "" {
		return t, err
	}
	elsewhere, err := workspace.NewBranch(p.Repo, t.Name).Elsewhere(ctx)
	if err != nil {
		return t, err
	}
	if len(elsewhere) > 0 {
		return t, fmt.Errorf(
			"the plan's branch %s is checked out in %s; start Ralph there, or switch that worktree to another branch",
			t.Name, elsewhere[0].Path,
		)
	}
	return t, p.samePlanOn(ctx, t)
}

// refOf returns the ref of a branch, else that of a remote's branch of its name, else "".
func refOf(ctx context.Context, repo *git.Repo, name string) (string, error) {
	tip, err := repo.Resolve(ctx, git.BranchRef(name))
	if err != nil || tip != "" {
		return git.BranchRef(name), err
	}
	return repo.RemoteBranch(ctx, name)
}

// tipOf returns the commit of that ref, or "".
func tipOf(ctx context.Context, repo *git.Repo, name string) (string, error) {
	ref, err := refOf(ctx, repo, name)
	if err != nil || ref == "" {
		return "", err
	}
	return repo.ReadRef(ctx, ref)
}

// CheckOut switches to the target, and returns the project as it is there.
func (p *Project) CheckOut(ctx context.Context, t Target) (_ *Project, err error) {
	switch {
	case t.Current:
		return p, p.vetShared(ctx, t.Name)
	case t.From == git.BranchRef(t.Name):
		err = p.Repo.Switch(ctx, t.Name)
	default:
		err = p.Repo.SwitchNew(ctx, t.Name, t.From)
	}
	if err != nil {
		return nil, fmt.Errorf(
			"cannot switch to the plan's branch %s, so nothing was changed; commit or stash what is in the way\n%w", t.Name,
			err,
		)
	}
	if t.From == "" {
		return p, nil
	}
	return p.Reopen()
}

// Reopen returns the project with its plan as the checkout has it now.
func (p *Project) Reopen() (*Project, error) {
	if p.Plan.IsPrompt() {
		return p.With(p.Plan), nil
	}
	version, err := planfile.Open(p.Repo.Root, p.Plan.Path, planfile.Options{DonePath: p.DonePath})
	if err != nil {
		return nil, err
	}
	return p.With(version), nil
}

// vetShared refuses a checkout whose files have fallen behind its branch, because
// another checkout is on the same one. Its plan would show landed tasks as open.
func (p *Project) vetShared(ctx context.Context, name string) error {
	elsewhere, err := workspace.NewBranch(p.Repo, name).Elsewhere(ctx)
	if err != nil || len(elsewhere) == 0 {
		return err
	}
	status, err := p.Repo.Status(ctx, false)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(status.Changes, func(c git.Change) bool { return c.Staged }) {
		return fmt.Errorf(
			"the branch %s is also checked out in %s, and the files here differ from it; "+
				"start Ralph there, or bring this checkout up to date",
			name,
			elsewhere[0].Path,
		)
	}
	return nil
}

// samePlanOn refuses a branch on which the plan would be another, or would be gone.
func (p *Project) samePlanOn(ctx context.Context, t Target) error {
	if p.Plan.IsPrompt() {
		return nil
	}
	there, err := filesAt(ctx, p.Repo, p.Plan, t.From)
	if err != nil {
		return err
	}
	if len(there) == 0 {
		tracked, err := p.Repo.Resolve(ctx, "HEAD:"+p.Plan.Path)
		if err != nil || tracked == "" || !filepath.IsLocal(p.Plan.Path) {
			return nil // an untracked plan stays where it is
		}
	} else if other, err := p.Plan.Reread(there); err == nil && plan.SameTasks(p.Plan, other) {
		return nil
	}
	where := "in " + p.Plan.Path
	if p.Plan.Branch == "" {
		where = "with --branch"
	}
	return fmt.Errorf("the branch %s exists and does not hold this plan; "+
		"run 'git switch %[1]s' to go on with what it holds, or name a new branch %s",
		t.Name, where)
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
func PlanOnBranch(ctx context.Context, repo *git.Repo, p *plan.Plan, branch string) (*plan.Plan, error) {
	if current, err := repo.Branch(ctx); err != nil || branch == "" || branch == current {
		return p, err
	}
	tip, err := tipOf(ctx, repo, branch)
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
	if other, err := p.Reread(there); err == nil && other.Includes(p) { // tasks may have been added there
		return other, nil
	}
	return p, nil
}
