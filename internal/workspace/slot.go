// Package workspace provides the places where steps run: the user's own
// checkout, or a pool of worktrees. A slot shows a snapshot of the code, and
// turns whatever a step left there into the next one.
package workspace

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"ralph/internal/git"
	"ralph/internal/step"
)

// Slot is a working tree in which one job runs at a time. Every Show must be
// followed by a Capture before the next.
type Slot struct {
	Folder
	// Own are globs of Ralph's own files, which enter no snapshot.
	Own []string

	repo   *git.Repo
	branch *Branch
	// checkout is set in the user's checkout, and tree in a worktree.
	checkout *checkout
	tree     *worktree

	// theirs are the paths that enter no snapshot and are never touched: the
	// user's untracked and ignored files, or what a worktree's setup made.
	theirs pathSet
	// head is where Ralph left HEAD.
	head head
	// holds is the commit that the index and the files agree with, apart from
	// Own and theirs. It is stale between Show and Capture.
	holds string
	// shown is the snapshot of the last Show, and dirty is set until it is captured.
	shown step.Snapshot
	dirty bool
	// shownAt is the time of that Show, and editing its argument.
	shownAt time.Time
	editing bool
	// ignored is what ignoredSources last found.
	ignored []string
	// edited lists the submodules that had edits at that Show, if it looked.
	edited []string
	// warnings and rewound are for the next Capture to report.
	warnings, rewound []string
}

// head is a position of HEAD: on the branch, or detached.
type head struct {
	commit   string
	attached bool
}

// InPlace reports whether the slot is the user's checkout.
func (s *Slot) InPlace() bool { return s.checkout != nil }

// Show makes the slot hold a snapshot. For editing, HEAD is its base and its
// changes are uncommitted, as an agent expects to find its own work. Otherwise
// HEAD is the snapshot itself, so that checks and reviewers see a clean commit.
func (s *Slot) Show(ctx context.Context, snap step.Snapshot, editing bool) error {
	if !s.InPlace() {
		s.tree.base = snap.Base
	}
	if err := s.hold(ctx, snap.Commit); err != nil {
		return err
	}
	at := head{commit: snap.Commit}
	if editing {
		at.commit = snap.Base
	}
	if s.InPlace() && at.commit == snap.Base {
		tip, err := s.branch.Tip(ctx)
		if err != nil {
			return err
		}
		at.attached = tip == at.commit && !s.branch.Private()
	}
	if err := s.setHead(ctx, at); err != nil {
		return err
	}
	edited, _, err := s.changedSubmodules(ctx)
	if err != nil {
		return err
	}
	s.shown, s.dirty, s.edited = snap, true, edited
	s.shownAt, s.editing = time.Now(), editing
	if editing && !snap.Empty() {
		return s.repo.Unstage(ctx)
	}
	return nil
}

func (s *Slot) setHead(ctx context.Context, at head) (err error) {
	switch {
	case at == s.head:
	case at.attached:
		err = s.repo.Attach(ctx, s.branch.Ref)
	default:
		err = s.repo.Detach(ctx, at.commit)
	}
	if err == nil {
		s.head = at
	}
	return err
}

// hold makes the index and the files agree with a commit, ready for a step.
func (s *Slot) hold(ctx context.Context, commit string) error {
	if !s.InPlace() {
		if err := s.holdInWorktree(ctx, commit); err != nil {
			return err
		}
		return s.install(ctx)
	}
	changed, err := s.differences(ctx, commit)
	if err != nil {
		return err
	}
	for _, e := range changed {
		if s.theirs.has(e.Path) && !Matches(s.Own, e.Path) {
			return fmt.Errorf("your file %s is in the way of the saved attempt; move it, or run with --worktree", e.Path)
		}
	}
	return s.switchTo(ctx, commit, changed)
}

// holdInWorktree has no file to spare, so it need not know beforehand which differ.
func (s *Slot) holdInWorktree(ctx context.Context, commit string) error {
	var changed []git.Entry
	if commit != s.holds {
		err := together(
			func() (err error) { changed, err = s.differences(ctx, commit); return err },
			func() error { return s.repo.SwitchTree(ctx, s.holds, commit) },
		)
		if err := s.switched(ctx, commit, changed, err); err != nil {
			return err
		}
	}
	return s.equip(ctx, slices.ContainsFunc(changed, git.Entry.Submodule))
}

func (s *Slot) differences(ctx context.Context, commit string) ([]git.Entry, error) {
	if commit == s.holds {
		return nil, nil
	}
	return s.repo.Changed(ctx, s.holds, commit)
}

// switchTo changes the files in which commit differs from what the slot holds.
// In the user's checkout it spares theirs, and the plan and progress log there,
// which are the true ones.
func (s *Slot) switchTo(ctx context.Context, commit string, changed []git.Entry) error {
	if len(changed) == 0 {
		s.holds = commit
		return nil
	}
	spared := slices.DeleteFunc(slices.Clone(changed), func(e git.Entry) bool { return !s.InPlace() || !s.excludes(e.Path) })
	err := s.repo.SetIndex(ctx, spared)
	if err == nil {
		err = s.repo.SwitchTree(ctx, s.holds, commit)
	}
	return s.switched(ctx, commit, changed, err)
}

// switched takes note of a switch to commit that ended with err.
func (s *Slot) switched(ctx context.Context, commit string, changed []git.Entry, err error) error {
	if err != nil {
		s.dirty = true // some files may have been written
		return err
	}
	s.holds = commit
	for _, e := range changed {
		if !s.InPlace() {
			delete(s.theirs, e.Path) // it is tracked now
		}
	}
	if slices.ContainsFunc(changed, func(e git.Entry) bool { return path.Base(e.Path) == ".gitignore" }) {
		return s.disown(ctx) // files that were ignored may have come to light
	}
	return nil
}

// disown keeps every file that is untracked now out of later snapshots.
func (s *Slot) disown(ctx context.Context) error {
	status, err := s.repo.Status(ctx, false)
	for _, c := range status.Changes {
		if c.Untracked && !s.excludes(c.Path) {
			s.theirs[c.Path] = true
		}
	}
	return err
}

// together runs two git commands at once, which must take no lock in common.
// Starting git is most of what a task costs Ralph.
func together(a, b func() error) error {
	var both errgroup.Group
	both.Go(a)
	both.Go(b)
	return both.Wait()
}

// Holds reports whether the slot's files are those of a commit already.
func (s *Slot) Holds(commit string) bool { return !s.dirty && s.holds == commit }

// excludes reports whether a path enters no snapshot.
func (s *Slot) excludes(name string) bool { return s.theirs.has(name) || Matches(s.Own, name) }
