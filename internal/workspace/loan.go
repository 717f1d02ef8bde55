package workspace

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/step"
)

// Found is what the user's checkout holds, uncommitted, on top of the branch.
type Found struct {
	step.Snapshot
	// LeftOut lists the changed and untracked files that are the user's own.
	LeftOut []string

	status git.Status
	theirs pathSet
}

// Survey returns what is in the checkout, and changes nothing there. The
// snapshot leaves out theirs, unless the user has added them to git since, and
// if untracked is set every untracked file too.
func (p *Pool) Survey(ctx context.Context, theirs []string, untracked bool) (f Found, err error) {
	if f.Base, err = p.Branch.Tip(ctx); err != nil {
		return f, err
	}
	if f.status, err = p.Repo.Status(ctx, true); err != nil {
		return f, err
	}
	if obstacle := Obstacle(p.Repo, git.Status{Branch: f.status.Branch}, p.Branch.Name, nil); obstacle != "" {
		return f, fmt.Errorf("%s, and this run can work nowhere else; put that right, then start Ralph again", obstacle)
	}
	paths := pathSet{}
	if p.Branch.Private() {
		if paths, _, err = p.Branch.uncommitted(ctx, f.Base); err != nil {
			return f, err
		}
	}
	were := newPathSet(theirs)
	f.theirs = pathSet{}
	for _, c := range f.status.Changes {
		switch added := c.Staged && c.Absent(); {
		case paths[c.Path] || Matches(p.Own, c.Path):
		case c.Ignored:
			f.theirs[c.Path] = true
		case were.has(c.Path) && !added || c.Untracked && untracked || strings.HasSuffix(c.Path, "/"):
			f.theirs[c.Path], f.LeftOut = true, append(f.LeftOut, c.Path)
		default:
			paths[c.Path] = true
		}
	}
	maps.DeleteFunc(paths, func(name string, _ bool) bool { return Matches(p.Own, name) })
	if f.Commit = f.Base; len(paths) == 0 {
		return f, nil
	}
	tree, err := p.Repo.OverlayFiles(ctx, f.Base, slices.Collect(maps.Keys(paths)))
	if err != nil {
		return f, err
	}
	f.Commit, err = commitUnlessSame(ctx, p.Repo, tree, f.Base, AttemptMessage)
	return f, err
}

// Borrow makes the checkout the first slot, with what a survey has just found
// in it. The caller must have saved that.
func (p *Pool) Borrow(ctx context.Context, f Found) error {
	s, err := p.occupy(ctx, f)
	_, err = p.keep(FirstSlot, s, err)
	return err
}

// occupy is take for a checkout that holds uncommitted changes.
func (p *Pool) occupy(ctx context.Context, f Found) (*Slot, error) {
	s := p.checkoutSlot(nil)
	s.theirs, s.holds = f.theirs, f.Commit
	// HEAD does not move, but its reflog now shows where Ralph's time begins.
	if err := s.repo.Attach(ctx, git.BranchRef(p.Branch.Name)); err != nil {
		return nil, err
	}
	if err := p.claim(s, f.status, f.Base); err != nil {
		return nil, err
	}
	if err := s.setHead(ctx, head{commit: f.Base, attached: !p.Branch.Private()}); err != nil {
		return nil, err
	}
	return s, s.repo.ReadTree(ctx, f.Commit)
}

// Lend is Release, but leaves work that is based on the branch's tip in the
// checkout, uncommitted, for the user to go on with.
func (p *Pool) Lend(ctx context.Context, work step.Snapshot, loan journal.Loan) error {
	s := p.slot(FirstSlot)
	if !p.Taken() || s.dirty {
		return p.Release(ctx)
	}
	if err := s.hold(ctx, work.Commit); err != nil {
		return err
	}
	if err := s.rejoin(ctx, work.Base); err != nil {
		return err
	}
	if err := s.repo.ResetIndex(ctx); err != nil {
		return err
	}
	p.Forget(FirstSlot)
	loan.Theirs = slices.Sorted(maps.Keys(s.theirs))
	return p.Journal.Append(p.Plan, "", journal.CheckoutReturned{Loan: &loan})
}
