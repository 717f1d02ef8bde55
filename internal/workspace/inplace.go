package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ralph/internal/check"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/proc"
	"ralph/internal/step"
)

// inPlace is the user's checkout as a slot. Ralph cannot tell their edits from a
// step's there, so whatever it finds is saved before it is reset. Every Show must be
// followed by a Capture before the next.
type inPlace struct {
	root   Folder
	repo   *git.Repo
	branch *Branch
	log    journal.Log
	// own are globs of Ralph's own files, which enter no snapshot.
	own []string
	// theirs are the user's untracked and ignored paths, which enter no snapshot and
	// are never touched. Aside keeps copies of them.
	theirs pathSet
	aside  *aside
	// stash is what the user had stashed, and staged a commit of what they had staged.
	stash  []git.Stash
	staged string
	// retaken is set after a crash, when theirs also holds the user's edits since,
	// and returned once the checkout is the user's again.
	retaken, returned bool

	// head is where Ralph left HEAD.
	head head
	// holds is the commit that the index and the files agree with, apart from own
	// and theirs. It is stale between Show and Capture.
	holds string
	// job is that of the last Show, made at shownAt. Dirty is set until it is captured.
	job     step.Job
	shownAt time.Time
	dirty   bool
	// afterCheck is the status that Rewind found and left, until anything else runs.
	afterCheck *git.Status
	// ignored is what ignoredSources last found.
	ignored []string
	// edited lists the submodules that had edits at that Show.
	edited []string
}

// head is a position of HEAD: on the branch, or detached.
type head struct {
	commit   string
	attached bool
}

// Folder implements Slot.
func (s *inPlace) Folder() Folder { return s.root }

// FailedSetup implements Slot. Ralph installs nothing in the user's checkout.
func (*inPlace) FailedSetup() *check.Result { return nil }

// MakeRoom implements Slot.
func (s *inPlace) MakeRoom(files plan.Files) error { return s.stager().makeRoom(files) }

// Command implements Slot.
func (s *inPlace) Command(Grant) (proc.Cmd, error) {
	s.afterCheck = nil
	return proc.Cmd{Dir: string(s.root), Hold: s.repo.Hold}, nil
}

func (s *inPlace) stager() stager {
	return stager{folder: s.root, repo: s.repo, aside: s.repo.GitDir, excludes: s.excludes}
}

// excludes reports whether a path enters no snapshot.
func (s *inPlace) excludes(name string) bool { return s.theirs.has(name) || Matches(s.own, name) }

// Show implements Slot.
func (s *inPlace) Show(ctx context.Context, job step.Job) error {
	s.own = job.Own
	if err := s.hold(ctx, job.From.Commit); err != nil {
		return err
	}
	at := head{commit: job.From.Commit}
	if job.Edits() {
		at.commit = job.From.Base
	}
	if at.commit == job.From.Base {
		tip, err := s.branch.Tip(ctx)
		if err != nil {
			return err
		}
		at.attached = tip == at.commit && !s.branch.Private()
	}
	if err := s.setHead(ctx, at); err != nil {
		return err
	}
	s.job, s.shownAt, s.dirty, s.edited = job, time.Now(), true, s.editedSubmodules(ctx)
	if job.Edits() && !job.From.Empty() {
		if err := s.repo.Unstage(ctx); err != nil {
			return err
		}
	}
	return s.supply(job)
}

// supply writes a job's inputs, but for the watched files. Those here are the
// user's own, and newer than any copy.
func (s *inPlace) supply(job step.Job) (err error) {
	inputs := Inside(job.Inputs)
	maps.DeleteFunc(inputs, func(name string, _ []byte) bool { return Matches(job.Watch, name) })
	for _, signal := range job.Signals() {
		inputs[signal] = nil
		err = errors.Join(err, os.MkdirAll(filepath.Dir(s.root.Path(signal)), 0o755))
	}
	return errors.Join(err, s.root.Write(inputs))
}

func (s *inPlace) editedSubmodules(ctx context.Context) []string {
	if _, err := os.Stat(s.root.Path(".gitmodules")); err != nil {
		return nil // most projects have none
	}
	return editedSubmodules(ctx, s.repo)
}

func (s *inPlace) setHead(ctx context.Context, at head) (err error) {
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
func (s *inPlace) hold(ctx context.Context, commit string) error {
	changed, err := s.differences(ctx, commit)
	if err != nil {
		return err
	}
	for _, e := range changed {
		if s.theirs.has(e.Path) && !Matches(s.own, e.Path) {
			return fmt.Errorf("your file %s is in the way of the saved attempt; move it, or run without --in-place", e.Path)
		}
	}
	return s.switchTo(ctx, commit, changed)
}

func (s *inPlace) differences(ctx context.Context, commit string) ([]git.Entry, error) {
	if commit == s.holds {
		return nil, nil
	}
	return s.repo.Changed(ctx, s.holds, commit)
}

// reset is switchTo for a caller that does not know which files differ.
func (s *inPlace) reset(ctx context.Context, commit string) error {
	changed, err := s.differences(ctx, commit)
	if err != nil {
		return err
	}
	return s.switchTo(ctx, commit, changed)
}

// switchTo changes the files in which commit differs from what the slot holds. It
// spares theirs, and the plan and progress log, which are the true ones.
func (s *inPlace) switchTo(ctx context.Context, commit string, changed []git.Entry) error {
	if len(changed) == 0 {
		s.holds = commit
		return nil
	}
	if err := s.saveTyped(ctx, changed); err != nil {
		return err
	}
	err := s.repo.SetIndex(
		ctx, slices.DeleteFunc(slices.Clone(changed), func(e git.Entry) bool { return !s.excludes(e.Path) }),
	)
	if err == nil {
		err = s.repo.SwitchTree(ctx, s.holds, commit)
	}
	if err != nil {
		s.dirty = true // some files may have been written
		return err
	}
	s.holds = commit
	if slices.ContainsFunc(changed, func(e git.Entry) bool { return git.IsIgnoreFile(e.Path) }) {
		return s.disown(ctx) // files that were ignored may have come to light
	}
	return nil
}

// saveTyped saves the edits made since the last Capture to files that are about to
// be overwritten.
func (s *inPlace) saveTyped(ctx context.Context, doomed []git.Entry) error {
	status, err := s.repo.Status(ctx, false)
	if err != nil {
		return err
	}
	var typed []string
	for _, c := range status.Changes {
		overwritten := slices.ContainsFunc(doomed, func(e git.Entry) bool { return e.Path == c.Path })
		if (c.Edited || c.Untracked) && !c.Submodule() && overwritten && !s.excludes(c.Path) {
			typed = append(typed, c.Path)
		}
	}
	return s.saveFiles(ctx, typed, "between two steps")
}

// saveFiles keeps files that are about to be reset, and tells the user where.
func (s *inPlace) saveFiles(ctx context.Context, paths []string, when string) error {
	if len(paths) == 0 {
		return nil
	}
	tree, err := s.repo.OverlayFiles(ctx, s.holds, paths)
	if err != nil {
		return err
	}
	commit, err := commitUnlessSame(ctx, s.repo, tree, s.holds, savedMessage)
	if err != nil || commit == s.holds {
		return err
	}
	return s.save(ctx, commit, fmt.Sprintf("%s changed %s; that is undone", paths[0], when))
}

// save keeps a commit where 'ralph clean' leaves it, and says what it holds.
func (s *inPlace) save(ctx context.Context, commit, what string) error {
	ref := savedRef(commit)
	if err := s.repo.SetRef(ctx, ref, commit); err != nil {
		return err
	}
	return s.log.Record("", journal.Notice{Text: what + ", and kept on " + ref, Warning: true})
}

// disown keeps every file that is untracked now out of later snapshots.
func (s *inPlace) disown(ctx context.Context) error {
	status, err := s.repo.Status(ctx, false)
	for _, c := range status.Changes {
		if c.Untracked && !s.excludes(c.Path) {
			s.theirs[c.Path] = true
		}
	}
	return err
}

// Rewind implements Slot.
func (s *inPlace) Rewind(ctx context.Context) (mended []string, err error) {
	status, err := s.repo.Status(ctx, false)
	if err != nil || !s.isAt(status) {
		return nil, err
	}
	var was []git.Entry
	var paths []string
	for _, c := range status.Changes {
		if !c.Absent() && !c.Submodule() && !s.excludes(c.Path) {
			was, paths = append(was, c.Entry), append(paths, c.Path)
		}
	}
	if len(paths) == 0 {
		s.afterCheck = &status
		return nil, nil
	}
	mended = s.root.mendable(s.job, paths)
	was = slices.DeleteFunc(was, func(e git.Entry) bool { return slices.Contains(mended, e.Path) })
	paths = slices.DeleteFunc(paths, func(name string) bool { return slices.Contains(mended, name) })
	if err := s.saveFiles(ctx, paths, "during a check"); err != nil {
		return nil, err
	}
	if err := s.repo.SetIndex(ctx, was); err != nil {
		return nil, err
	}
	return mended, s.repo.RestoreFiles(ctx, was)
}
