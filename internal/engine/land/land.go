package land

import (
	"context"
	"errors"
	"strings"

	"ralph/internal/engine/planstore"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Landing is code that is to go on the branch, for whatever reason.
type Landing struct {
	// Task is the journal's key for what lands, and Slot the job whose worktrees
	// make the commit.
	Task string
	Slot int
	// Work is the code, on any base.
	Work step.Work
	// Checked holds results by Top.Code. Land uses it, and adds to it.
	Checked map[string]step.Result
	// Check runs the checks on code that would land.
	Check func(ctx context.Context, on step.Snapshot) (step.Result, error)
	// Entry returns the rest of the commit. It depends on the plan, so it is asked for
	// only once the landing is next.
	Entry func(ctx context.Context) (Entry, error)
}

// Entry is a commit's reason and bookkeeping.
type Entry struct {
	Message string
	// Proposed is set when the message is an agent's, who can be asked for another.
	Proposed bool
	Author   git.Author
	Draft    planstore.Draft
	// Landed is recorded once the branch holds the commit, with the commit filled in,
	// and its size if Tally is set.
	Landed journal.Landed
	Tally  bool
	// Undoes says that the commit takes the task back. That is recorded in its place.
	Undoes bool
	// Optional makes no commit if the work changes nothing.
	Optional bool
}

// Misfit is the error for work that conflicts with the branch, or fails the checks there.
type Misfit struct {
	Stacked
	// Result is that of the checks, if there is no conflict.
	Result step.Result
}

func (m *Misfit) Error() string {
	if len(m.Conflicts) > 0 {
		return "it conflicts with what landed meanwhile, in " + strings.Join(m.Conflicts, ", ")
	}
	return "it fails the checks together with what landed meanwhile"
}

func (*Misfit) Unwrap() error { return ErrUnfit }

// Refusal is the error for work that the commit hooks do not let through.
type Refusal struct{ journal.Rejected }

func (r *Refusal) Error() string { return r.Reason }

func (*Refusal) Unwrap() error { return ErrUnfit }

// Lander takes landings through the queue.
type Lander struct {
	queue     Queue
	branch    *workspace.Branch
	own       []string
	lineage   *Lineage
	committer *Committer
}

// NewLander returns the lander of a branch. Own are globs of Ralph's own files.
func NewLander(branch *workspace.Branch, own []string, lineage *Lineage, committer *Committer) *Lander {
	l := &Lander{branch: branch, own: own, lineage: lineage, committer: committer}
	l.queue.Tip = l.top
	return l
}

// Land returns nil once the branch holds the landing. Where the work is at fault, the
// error is a *Misfit or a *Refusal.
func (l *Lander) Land(ctx context.Context, landing Landing) error {
	return l.queue.Submit(ctx, &candidate{landing: landing, lineage: l.lineage, committer: l.committer})
}

// top returns the branch as it is. If the user's file is no longer in its way, it
// catches up first.
func (l *Lander) top(ctx context.Context) (Top, error) {
	ctx = context.WithoutCancel(ctx)
	if l.branch.Behind() {
		err := l.branch.CatchUp(ctx, l.own)
		if _, still := errors.AsType[*workspace.InTheWay](err); err != nil && !still {
			return Top{}, err
		}
	}
	tip, err := l.branch.Tip(ctx)
	return Top{Commit: tip, Code: l.lineage.Code(tip)}, err
}

// candidate is a landing in the queue.
type candidate struct {
	landing   Landing
	lineage   *Lineage
	committer *Committer
	// stacked is the work as Stack last placed it, and code its code there.
	stacked Stacked
	code    string
}

// Stack implements Candidate.
func (c *candidate) Stack(ctx context.Context, onto Top) (_ Top, err error) {
	work := c.landing.Work.Snapshot
	if c.stacked, err = c.lineage.Stack(context.WithoutCancel(ctx), work, onto.Commit); err != nil {
		return Top{}, err
	}
	if len(c.stacked.Conflicts) > 0 {
		return Top{}, &Misfit{Stacked: c.stacked}
	}
	c.code = c.lineage.CodeOf(work, onto.Commit)
	return Top{Commit: c.stacked.Commit, Code: c.code}, nil
}

// Check implements Candidate.
func (c *candidate) Check(ctx context.Context) (err error) {
	result, known := c.landing.Checked[c.code]
	if !known {
		if result, err = c.landing.Check(ctx, c.stacked.Snapshot); err != nil {
			return err
		}
	}
	if len(result.Checks) > 0 { // while there are none, one may yet be found
		c.landing.Checked[c.code] = result
	}
	if len(result.Red()) > 0 {
		return &Misfit{Stacked: c.stacked, Result: result}
	}
	return nil
}

// Land implements Candidate.
func (c *candidate) Land(ctx context.Context) error {
	made, err := c.committer.land(ctx, c.landing, c.stacked.Snapshot)
	if err != nil || made.commit == "" {
		return err
	}
	code := c.code
	if made.altered {
		code = made.commit
	}
	c.lineage.note(made.commit, made.parent, code)
	return nil
}
