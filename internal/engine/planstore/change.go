package planstore

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

const changeFile = "landing.json"

// Change is the bookkeeping of one commit. It is stored until the commit has landed,
// so that a rerun can finish writing it, or take it back.
type Change struct {
	// Plan and Task are the journal's keys.
	Plan string `json:"plan"`
	Task string `json:"task"`
	// Committed names the Records.
	Committed []string `json:"committed"`
	// Before and After are the files in the checkout that the landing changes.
	Before plan.Files `json:"before"`
	After  plan.Files `json:"after"`
	// Records are the files that go into the commit.
	Records plan.Files `json:"-"`

	// was and next are the plan before and after the landing.
	was, next *plan.Plan
	// movesTo is the plan's new path, if the landing gives it one.
	movesTo string
}

// Draft is what a landing is to do to Ralph's own files.
type Draft struct {
	// Was is the plan that the draft was made from, and Next the plan afterwards.
	Was, Next *plan.Plan
	// Records are written and committed, and Removed only leave the checkout.
	Records plan.Files
	Removed plan.Files
	// MovedBy is the work of a task that took the plan's files from their place, if it did.
	MovedBy *step.Work
}

// Prepare returns the change that a task's draft makes to the checkout as it is.
func (s *Store) Prepare(ctx context.Context, key string, d Draft) (c *Change, err error) {
	root := s.project.Root
	c = &Change{
		Plan: s.log.Plan(), Task: key, Before: plan.Files{}, After: workspace.Absent(d.Removed), was: d.Was, next: d.Next,
	}
	records := plan.Files{}
	maps.Copy(records, d.Records)
	var archived []string
	s.log.View(func(_ *journal.State, p *journal.Plan) { archived = slices.Clone(p.Archived) })
	for _, name := range archived {
		if records[name], err = root.File(name); err != nil {
			return nil, err
		}
	}
	if d.MovedBy != nil {
		if c.movesTo, err = s.follow(ctx, key, records, d.Next, *d.MovedBy); err != nil {
			return nil, err
		}
	}
	maps.Copy(c.After, records)
	for name, data := range c.After {
		have, err := root.File(name)
		if err != nil {
			return nil, err
		}
		if workspace.Same(have, data) {
			delete(c.After, name)
		} else {
			c.Before[name] = have
		}
	}
	c.Records, err = s.committable(ctx, records)
	c.Committed = slices.Sorted(maps.Keys(c.Records))
	return c, err
}

// committable returns records without the files that git ignores, or that lie outside
// the repository; none, if the user keeps them out of commits.
func (s *Store) committable(ctx context.Context, records plan.Files) (plan.Files, error) {
	if !s.project.Config.CommitPlan {
		return plan.Files{}, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	records = workspace.Inside(records)
	var unknown []string
	for name := range records {
		if _, known := s.ignored[name]; !known {
			unknown = append(unknown, name)
		}
	}
	ignored, err := s.project.Repo.Ignored(ctx, unknown)
	if err != nil {
		return nil, err
	}
	for _, name := range unknown {
		s.ignored[name] = slices.Contains(ignored, name)
	}
	maps.DeleteFunc(records, func(name string, _ []byte) bool { return s.ignored[name] })
	return records, nil
}

// Apply calls advance, which moves the branch, then makes the change, then calls record.
// Nothing else reads or writes the plan meanwhile. If the plan is no longer the one that the
// change was drafted from, Apply returns workspace.ErrMoved instead.
func (s *Store) Apply(ctx context.Context, c *Change, advance, record func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.checkout.Taken() { // else the files hold the change already
		changed, err := s.reread(ctx)
		if err != nil || changed || s.plan != c.was {
			return workspace.ErrMoved // drafting anew reports a plan that stays unreadable
		}
	}
	if err := advance(); err != nil {
		return err
	}
	s.plan, s.movedTo = c.next, c.movesTo
	if log, written := c.After[s.project.Paths.Progress]; written {
		s.progress = log
	}
	away, err := s.away(ctx)
	if err != nil {
		return err
	}
	if err := c.Finish(s.project.Root, !away); err != nil {
		return err
	}
	if err := record(); err != nil {
		return err
	}
	if s.movedTo == "" {
		return nil
	}
	return s.list(ctx)
}

// Save stores the change beside the journal.
func (c *Change) Save(dir journal.Dir) error {
	if err := dir.Store(changeFile, c); err != nil {
		return fmt.Errorf("record the landing: %w", err)
	}
	return nil
}

// LoadChange returns the change that a killed run had saved, or nil.
func LoadChange(dir journal.Dir) (*Change, error) {
	var c Change
	if found, err := dir.Load(changeFile, &c); err != nil || !found {
		return nil, err
	}
	return &c, nil
}

// ForgetChange removes the saved change, once the journal has its outcome.
func ForgetChange(dir journal.Dir) error { return dir.Discard(changeFile) }

// Finish takes the checkout's files to how they are after the landing. If the checkout
// is on another branch, only the uncommitted ones belong in it.
func (c *Change) Finish(root workspace.Folder, onBranch bool) error {
	after := maps.Clone(c.After)
	if !onBranch {
		maps.DeleteFunc(after, func(name string, _ []byte) bool { return slices.Contains(c.Committed, name) })
	}
	return rewrite(root, c.Before, after)
}

// TakeBack takes the checkout's files to how they were before the landing. Hooks that
// ran in the checkout may have changed the records, which then still hold the done
// mark: those that were exposed to that go back too, and TakeBack returns their content.
func (c *Change) TakeBack(root workspace.Folder, exposed func(name string) bool) (edited plan.Files, err error) {
	edited, after := plan.Files{}, maps.Clone(c.After)
	for _, name := range c.Committed {
		have, err := root.File(name)
		if err != nil {
			return nil, err
		}
		want, written := after[name]
		if written && have != nil && exposed(name) && !workspace.Same(have, want) && !workspace.Same(have, c.Before[name]) {
			edited[name], after[name] = have, have
		}
	}
	return edited, rewrite(root, after, c.Before)
}

// rewrite takes files from one content to another. One that has neither has been
// edited since, and stays.
func rewrite(root workspace.Folder, from, to plan.Files) error {
	for name, want := range to {
		have, err := root.File(name)
		if err == nil && workspace.Same(have, from[name]) {
			err = root.Write(plan.Files{name: want})
		}
		if err != nil {
			return fmt.Errorf("write %s: %w", name, err)
		}
	}
	return nil
}
