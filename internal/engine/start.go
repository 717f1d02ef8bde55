package engine

import (
	"context"
	"errors"
	"fmt"

	"ralph/internal/engine/attempt"
	"ralph/internal/engine/manual"
	"ralph/internal/engine/rebase"
	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/workspace"
)

// run is a run that has started.
type run struct {
	records records
	driver  *attempt.Driver
	// inPlace is set if steps may run in the checkout.
	inPlace bool
	// unlock lets other runs land on the branch.
	unlock func()
}

// start does everything that comes before the first step. It finds what would stop the
// run before it changes anything. It notes in hand what the user has done to the plan.
func start(ctx context.Context, o Options, hand *manual.Hand) (_ *run, err error) {
	p := o.Project
	boundGit(ctx, p)
	if err := p.Preflight(ctx, o.Remote != nil); err != nil {
		return nil, err
	}
	target, err := p.Target(ctx)
	if err != nil {
		return nil, err
	}
	branch := workspace.NewBranch(p.Repo, target.Name)
	unlock, err := branch.Lock()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			unlock()
		}
	}()
	if p, err = p.CheckOut(ctx, target); err != nil {
		return nil, err
	}
	if p, err = caughtUp(ctx, p, branch); err != nil {
		return nil, err
	}
	var unmarked *plan.Plan
	if unmarked, hand.Marked, err = manual.Unmark(ctx, p, o.Journal, branch.Name, hand.Action); err != nil {
		return nil, err
	}
	if err := manual.Restore(p, o.Journal, unmarked); err != nil {
		return nil, err
	}
	if unmarked != p.Plan {
		p = p.With(unmarked)
	}
	if p, err = remarked(ctx, p, o.Journal, branch.Name); err != nil {
		return nil, err
	}
	if branch, err = landingBranch(ctx, p, o.Journal, branch); err != nil {
		return nil, err
	}
	r, err := openRecords(ctx, p, o.Journal, branch)
	if err != nil {
		return nil, err
	}
	place, err := r.place(ctx, o)
	if err != nil {
		return nil, err
	}
	driver, err := r.driver(ctx, o, place)
	if err != nil {
		return nil, err
	}
	if err := r.begin(ctx, place); err != nil {
		return nil, err
	}
	if !o.rebases { // a file that it writes could be in the way of the new base
		err = r.archive(ctx)
	}
	return &run{records: r, driver: driver, inPlace: place.InPlace, unlock: unlock}, err
}

// boundGit gives each git command the time of a step, and only a moment once ctx has ended.
func boundGit(ctx context.Context, p *project.Project) {
	p.Repo.Patience = git.Patience{Limit: p.Config.Limits.Step, Abort: ctx.Done()}
}

// caughtUp brings the branch up to the tasks that an earlier run landed while a file of
// the user's was in the way, and returns the project as it is then.
func caughtUp(ctx context.Context, p *project.Project, branch *workspace.Branch) (*project.Project, error) {
	if _, err := branch.Tip(ctx); err != nil || !branch.Behind() {
		return p, err
	}
	err := branch.CatchUp(ctx, p.Paths.Own)
	inTheWay, still := errors.AsType[*workspace.InTheWay](err)
	switch {
	case still && (p.ByHand || p.NoCommit):
		return nil, fmt.Errorf("%s lacks tasks that have landed, because %w; '%s' catches it up",
			branch.Name, inTheWay, p.Commands(p.Plan).Run())
	case err != nil && !still:
		return nil, err
	case still && inTheWay.Diverged:
		if err := rebase.RestoreMarks(ctx, p, branch); err != nil {
			return nil, err
		}
	}
	return p.Reopen()
}

// remarked returns the project with the marks that its plan has lost. The store writes them.
func remarked(ctx context.Context, p *project.Project, j *journal.Journal, branch string) (*project.Project, error) {
	marked, err := p.Remark(ctx, p.Plan, p.Log(j), branch)
	if err != nil || marked == p.Plan {
		return p, err
	}
	return p.With(marked), nil
}

// landingBranch returns what tasks land on: the branch, or under --no-commit a ref that
// stands in for it. For any other run it makes sure that no work is left on that ref.
func landingBranch(
	ctx context.Context, p *project.Project, j *journal.Journal, branch *workspace.Branch,
) (*workspace.Branch, error) {
	standIn := workspace.BranchOf(p.Repo, branch.Name, project.UncommittedRef(p.Repo, branch.Name))
	if !p.NoCommit {
		return branch, standIn.Retire(ctx, p.Paths.Own)
	}
	tip, err := p.Repo.Resolve(ctx, standIn.Ref)
	if err != nil {
		return nil, err
	}
	if tip != "" && manual.Pending(p.Log(j), branch.Name) != nil {
		return standIn, nil // beyond that tip, the checkout holds the work of a task
	}
	return standIn, standIn.Mirror(ctx, p.Paths.Own)
}

// place says where the run's steps go. It first takes back a task that the manual loop
// has left in the checkout.
func (r records) place(ctx context.Context, o Options) (place project.Place, err error) {
	p := r.project
	if err := r.vetOnly(); err != nil {
		return place, err
	}
	if !p.ByHand && manual.Pending(r.log, r.branch.Name) != nil {
		d, err := r.driver(ctx, o, project.Place{InPlace: true})
		if err != nil {
			return place, err
		}
		if err := r.manual(d).Reclaim(context.WithoutCancel(ctx)); err != nil {
			return place, err
		}
	}
	if place, err = p.Place(ctx, r.branch.Name, o.Remote != nil); err != nil {
		return place, err
	}
	if place.InPlace && (o.rebases || r.branch.Behind()) {
		place.InPlace, place.Where = false, "in a worktree, because commits have to be moved"
	}
	return place, nil
}

// begin records the run's start, and brings what is known of the plan up to date.
func (r records) begin(ctx context.Context, place project.Place) error {
	started, err := r.header(place)
	if err != nil {
		return err
	}
	if started.Tip, err = r.branch.Own(ctx); err != nil {
		return err
	}
	reset := r.wasReset()
	if err := r.log.Record("", r.withOmissions(started)...); err != nil {
		return err
	}
	return errors.Join(r.restart(reset), r.unskipRewritten(), r.files.Mirror(""))
}

// archive puts the previous plan away, and keeps this one for when its turn comes.
func (r records) archive(ctx context.Context) error {
	err := r.store.Archive(ctx, func(previous flow.Previous) (plan.Files, error) {
		return turn.Get(r.turns, "", func(t flow.Turn) plan.Files { return r.project.Flow.Archive(t, previous) })
	})
	if err != nil {
		return err
	}
	return r.store.Keep()
}
