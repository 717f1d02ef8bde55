package workspace

import (
	"cmp"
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
func (c *Checkout) Survey(ctx context.Context, theirs []string, untracked bool) (f Found, err error) {
	if f.Base, err = c.branch.Tip(ctx); err != nil {
		return f, err
	}
	if f.status, err = c.repo.Status(ctx, true); err != nil {
		return f, err
	}
	if obstacle := Obstacle(c.repo, git.Status{Branch: f.status.Branch}, c.branch.Name, nil); obstacle != "" {
		return f, fmt.Errorf("%s, and this run can work nowhere else; put that right, then start Ralph again", obstacle)
	}
	paths := pathSet{}
	if c.branch.Private() {
		if paths, _, err = c.branch.uncommitted(ctx, f.Base); err != nil {
			return f, err
		}
	}
	were := newPathSet(theirs)
	f.theirs = pathSet{}
	for _, change := range f.status.Changes {
		switch added := change.Staged && change.Absent(); {
		case paths[change.Path] || Matches(c.own, change.Path):
		case change.Ignored:
			f.theirs[change.Path] = true
		case were.has(change.Path) && !added || change.Untracked && untracked || strings.HasSuffix(change.Path, "/"):
			f.theirs[change.Path], f.LeftOut = true, append(f.LeftOut, change.Path)
		default:
			paths[change.Path] = true
		}
	}
	maps.DeleteFunc(paths, func(name string, _ bool) bool { return Matches(c.own, name) })
	if f.Commit = f.Base; len(paths) == 0 {
		return f, nil
	}
	tree, err := c.repo.OverlayFiles(ctx, f.Base, slices.Collect(maps.Keys(paths)))
	if err != nil {
		return f, err
	}
	f.Commit, err = commitUnlessSame(ctx, c.repo, tree, f.Base, AttemptMessage)
	return f, err
}

// Occupy makes the checkout a slot, with what a survey has just found in it. The
// caller must have saved that.
func (c *Checkout) Occupy(ctx context.Context, f Found) error {
	s := c.newSlot(nil)
	s.theirs, s.holds = f.theirs, f.Commit
	if err := s.saveIndex(ctx, f.status, f.Base); err != nil {
		return err
	}
	// HEAD does not move, but its reflog now shows where Ralph's time begins.
	if err := s.repo.Attach(ctx, git.BranchRef(c.branch.Name)); err != nil {
		return err
	}
	if err := c.claim(ctx, s, f.status, f.Base); err != nil {
		return err
	}
	if err := s.setHead(ctx, head{commit: f.Base, attached: !c.branch.Private()}); err != nil {
		return err
	}
	if err := s.repo.ReadTree(ctx, f.Commit); err != nil {
		return err
	}
	c.set(s)
	return nil
}

// saveIndex notes what the user has staged, since the index is about to be replaced.
// A version that is in no file is saved too.
func (s *inPlace) saveIndex(ctx context.Context, status git.Status, base string) error {
	if !slices.ContainsFunc(status.Changes, func(c git.Change) bool { return c.Staged }) {
		return nil
	}
	tip := cmp.Or(status.Head, base)
	index, err := s.repo.IndexCommit(ctx, tip, savedMessage)
	if err != nil {
		return fmt.Errorf("save what you have staged: %w", err)
	}
	s.staged = index
	entries, err := s.repo.Changed(ctx, tip, index)
	if err != nil {
		return err
	}
	for _, c := range status.Changes {
		if c.Edited && slices.ContainsFunc(entries, func(e git.Entry) bool { return e.Path == c.Path }) {
			return s.save(ctx, index, "the version of "+c.Path+" that you staged differs from the file")
		}
	}
	return nil
}

// takeUncommitted is take for a run whose tasks stay uncommitted.
func (c *Checkout) takeUncommitted(ctx context.Context) error {
	if err := c.branch.Mirror(ctx, c.own); err != nil {
		return err
	}
	found, err := c.Survey(ctx, nil, true)
	if err != nil {
		return err
	}
	return c.Occupy(ctx, found)
}

// HandOver is Release, but leaves work that is based on the branch's tip in the
// checkout, uncommitted, for the user to go on with.
func (c *Checkout) HandOver(ctx context.Context, work step.Snapshot, handover journal.Handover) error {
	s := c.current()
	if !c.Taken() || s.dirty {
		return c.Release(ctx)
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
	c.set(nil)
	handover.Theirs = s.theirs.sorted()
	return c.log.Record("", journal.CheckoutReturned{Handover: &handover})
}
