package engine

import (
	"context"
	"errors"
	"fmt"

	"ralph/internal/engine/attempt"
	"ralph/internal/engine/manual"
	"ralph/internal/engine/rebase"
	"ralph/internal/engine/recovery"
	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/suggest"
	"ralph/internal/workspace"
)

// run is a run that has started.
type run struct {
	records
	driver *attempt.Driver
	loop   *manual.Loop
	// inPlace is set if steps may run in the checkout.
	inPlace bool
	// unlock lets other runs land on the branch.
	unlock func()
}

// start does everything that comes before the first step. It finds what would stop the
// run before it changes anything. It notes in hand what the user has done to the plan.
func start(ctx context.Context, o Options, hand *manual.Hand) (_ *run, err error) {
	p := o.Project
	p.Repo.Patience = git.Patience{Limit: p.Config.Limits.Step, Abort: ctx.Done()}
	if err := p.Preflight(ctx, o.Remote != nil); err != nil {
		return nil, err
	}
	target, err := p.Target(ctx)
	if err != nil {
		return nil, err
	}
	branch := workspace.NewBranch(p.Repo, target.Name)
	r := &run{}
	if r.unlock, err = branch.Lock(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			r.unlock()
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
	if r.records, err = openRecords(p, o.Journal, branch); err != nil {
		return nil, err
	}
	return r, r.open(ctx, o)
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
func landingBranch(ctx context.Context, p *project.Project, j *journal.Journal, branch *workspace.Branch) (*workspace.Branch, error) {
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

// open makes the run's parts, and records its start.
func (r *run) open(ctx context.Context, o Options) error {
	p := r.project
	if err := r.vetOnly(); err != nil {
		return err
	}
	if !p.ByHand && manual.Pending(r.log, r.branch.Name) != nil {
		d, err := r.records.driver(ctx, o, project.Place{InPlace: true})
		if err != nil {
			return err
		}
		if err := r.manual(d).Reclaim(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	place, err := p.Place(ctx, r.branch.Name, o.Remote != nil)
	if err != nil {
		return err
	}
	if place.InPlace && (o.rebases || r.branch.Behind()) {
		place.InPlace, place.Where = false, "in a worktree, because commits have to be moved"
	}
	r.inPlace = place.InPlace
	if r.driver, err = r.records.driver(ctx, o, place); err != nil {
		return err
	}
	r.loop = r.manual(r.driver)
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
	if err := errors.Join(r.restart(reset), r.unskipRewritten(), r.files.Mirror("")); err != nil {
		return err
	}
	err = r.store.Archive(ctx, func(previous flow.Previous) (plan.Files, error) {
		return turn.Get(r.turns, "", func(t flow.Turn) plan.Files { return p.Flow.Archive(t, previous) })
	})
	if err != nil {
		return err
	}
	return r.store.Keep()
}

// resume saves what a killed run left in the worktrees, and closes its jobs.
func (r *run) resume(ctx context.Context, j *journal.Journal) error {
	steps := r.driver.Steps
	if err := recovery.Vacate(context.WithoutCancel(ctx), r.project.Repo, j, r.log, steps.Slots, r.project.Paths.Own); err != nil {
		return err
	}
	return steps.Jobs.Resume(ctx)
}

// commands returns those to suggest about the plan, to a user at the given place.
func (r records) commands(at suggest.Place) (c suggest.Commands) {
	r.log.View(func(s *journal.State, p *journal.Plan) { c = suggest.For(s, p, at) })
	return c
}

// vetOnly refuses to do a single task ahead of one that it declares it needs.
func (r records) vetOnly() error {
	p := r.project.Plan
	task, ok := p.Task(r.project.Only)
	if !ok || !p.Declared || !task.Status.Runnable() {
		return nil
	}
	for _, key := range p.Needs(task.Key, false) {
		if need, _ := p.Task(key); need.Status == plan.Open && !r.log.Task(key).Skipped {
			return fmt.Errorf("task %s depends on %s, which is not done; do that first, or pass over it with '%s'",
				flow.Line(task.ID), flow.Line(need.ID), r.commands(r.project.At).Task("skip", need.ID))
		}
	}
	return nil
}

// wasReset returns the keys of the tasks that start afresh, because the user has removed
// the file in which the flow showed how far they had come.
func (r records) wasReset() (keys []string) {
	r.log.View(func(s *journal.State, p *journal.Plan) {
		if last := s.LastRunOf(p.ID); !r.project.Reset || last == nil || last.Flow != r.project.Flow.Profile().Name {
			return
		}
		for _, t := range p.Tasks {
			if t.Phase() != journal.PhaseDone && len(t.Running) == 0 && (t.Work.Base != "" || t.Block != nil) {
				keys = append(keys, t.Key)
			}
		}
	})
	return keys
}

// restart puts the history of some tasks aside. Their work stays on its refs.
func (r records) restart(keys []string) error {
	for _, key := range keys {
		h := r.log.Task(key)
		text := "the loop was reset, so " + h.ID + " starts afresh"
		if !h.Work.Empty() {
			text += "; its work is kept on " + h.Ref
		}
		if err := r.files.Unblock(key, journal.Reset{}); err != nil {
			return err
		}
		if err := r.log.Record(key, journal.Notice{Text: text}); err != nil {
			return err
		}
	}
	return nil
}

// unskipRewritten brings back the skipped tasks in whose place the plan now has others.
func (r records) unskipRewritten() error {
	var keys []string
	r.log.View(func(_ *journal.State, p *journal.Plan) {
		for _, task := range r.project.Plan.Tasks {
			if h := p.Task(task.Key); h.Skipped && h.SkippedAs != "" && h.SkippedAs != task.Fingerprint() {
				keys = append(keys, task.Key)
			}
		}
	})
	for _, key := range keys {
		notice := journal.Notice{Text: "the task was rewritten since it was skipped, so it is open again"}
		if err := r.log.Record(key, journal.Reopened{}, notice); err != nil {
			return err
		}
	}
	return nil
}
