package land

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ralph/internal/engine/planstore"
	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/secret"
	"ralph/internal/secret/leak"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Committer makes the commit of checked code, and moves the branch to it. The queue
// gives it one landing at a time.
type Committer struct {
	Repo     *git.Repo
	Log      journal.Log
	Store    *planstore.Store
	Branch   *workspace.Branch
	Checkout *workspace.Checkout
	Hooks    *Hooks
	Mask     *secret.Masker
}

// made is a commit that has landed.
type made struct {
	// parent is "" for a branch's first commit.
	commit, parent string
	// altered is set if a hook changed its code.
	altered bool
}

// land commits stacked, which is on the branch's tip. Each effect is recorded before it
// is made, so that recovery can finish the landing or take it back.
func (c *Committer) land(abort context.Context, l Landing, stacked step.Snapshot) (m made, err error) {
	ctx := context.WithoutCancel(abort)
	// A run in place takes the checkout here, before the plan is read from it.
	slot, err := c.Hooks.slot(ctx, l)
	if err != nil {
		return m, err
	}
	entry, err := l.Entry(ctx)
	if err != nil {
		return m, err
	}
	entry.Message, entry.Landed.Subject = c.Mask.Mask(entry.Message), c.Mask.Mask(entry.Landed.Subject)
	change, err := c.Store.Prepare(ctx, l.Task, entry.Draft)
	if err != nil {
		return m, fmt.Errorf("prepare the bookkeeping: %w", err)
	}
	if entry.Optional && stacked.Empty() {
		return m, c.conclude(ctx, l.Task, change, entry.Landed, stacked.Base)
	}
	if err := change.Save(c.Log.Dir()); err != nil {
		return m, err
	}
	if m.commit, err = c.Hooks.commit(abort, slot, l, stacked, change.Records, &entry); err == nil {
		m.altered, err = c.afterHooks(abort, l, stacked, m.commit, change)
	}
	if err == nil {
		err = c.advance(ctx, l, stacked.Base, m.commit, change, entry)
	}
	if !c.Branch.Unborn(stacked.Base) {
		m.parent = stacked.Base
	}
	if err != nil {
		return made{}, errors.Join(err, c.takeBack(ctx, l, m.commit, change, err))
	}
	return m, planstore.ForgetChange(c.Log.Dir())
}

// conclude lands work that has nothing to commit, not even a done mark.
func (c *Committer) conclude(
	ctx context.Context, key string, change *planstore.Change, landed journal.Landed, tip string,
) error {
	landed.Commit, landed.Remarks, change.After = tip, nil, nil
	return c.Store.Apply(ctx, change, func() error { return nil }, func() error { return c.Log.Record(key, landed) })
}

// afterHooks takes in what hooks have changed in a commit: records are as they left
// them, and code is searched for leaks and checked again. It reports whether there is such code.
func (c *Committer) afterHooks(
	abort context.Context, l Landing, stacked step.Snapshot, commit string, change *planstore.Change,
) (bool, error) {
	if !c.Hooks.any() {
		return false, nil
	}
	ctx := context.WithoutCancel(abort)
	changed, err := c.Repo.ChangedFiles(ctx, stacked.Commit, commit)
	if err != nil {
		return false, err
	}
	var code []git.FileDiff
	for _, file := range changed {
		if _, isRecord := change.Records[file.Path]; !isRecord {
			code = append(code, file)
			continue
		}
		if _, written := change.After[file.Path]; !written {
			change.Before[file.Path] = change.Records[file.Path]
		}
		if change.After[file.Path], err = c.Repo.File(ctx, commit, file.Path); err != nil {
			return false, err
		}
	}
	if err := change.Save(c.Log.Dir()); err != nil {
		return false, err
	}
	if len(code) == 0 {
		return false, nil
	}
	const preface = "after a commit hook had changed the code, "
	leaks, err := leak.Find(ctx, c.Repo, c.Mask, stacked.Commit, code)
	if err != nil {
		return true, err
	}
	if len(leaks) > 0 {
		return true, &Refusal{
			journal.Rejected{Cause: journal.CauseSecret, Reason: preface + leaks.Reason(), Feedback: leaks.Feedback()},
		}
	}
	result, err := l.Check(abort, step.At(commit))
	if err != nil || len(result.Red()) == 0 {
		return true, err
	}
	red := journal.Rejected(flow.Red(journal.CauseCheck, result))
	red.Reason = preface + red.Reason
	return true, &Refusal{red}
}

// advance moves the branch to the commit, and brings the checkout's records up to date.
func (c *Committer) advance(
	ctx context.Context, l Landing, tip, commit string, change *planstore.Change, entry Entry,
) (err error) {
	landed := entry.Landed
	if landed.Commit = commit; entry.Tally {
		if landed.Tally, err = c.tally(ctx, tip, commit); err != nil {
			return err
		}
	}
	if err := c.saveStaged(ctx, l.Task, tip, change.Committed); err != nil {
		return err
	}
	pending := journal.Committed{
		Landed: landed, Branch: c.Branch.Name, Private: c.Branch.PrivateRef(), Undoes: entry.Undoes,
	}
	var inTheWay *workspace.InTheWay
	move := func() (err error) {
		// Recorded before the branch moves, so that a rerun can ask whether it has.
		if err := c.Log.Record(l.Task, pending); err != nil {
			return err
		}
		inTheWay, err = c.Branch.Advance(ctx, tip, commit, change.Committed)
		return err
	}
	err = c.Store.Apply(ctx, change, move, func() error { return c.Log.Record(l.Task, pending.Outcome()) })
	if err != nil || inTheWay == nil {
		return err
	}
	text := fmt.Sprintf("%s cannot move, because %s; nothing of yours is touched, and tasks land on %s meanwhile",
		c.Branch.Name, inTheWay.What, c.Branch.AheadRef())
	return c.Log.Record(l.Task, journal.Notice{Text: text})
}

// saveStaged keeps and names a version of the records that only the user's index has.
func (c *Committer) saveStaged(ctx context.Context, key, tip string, records []string) error {
	ref, err := c.Branch.SaveStaged(ctx, tip, records)
	if err != nil || ref == "" {
		return err
	}
	text := "the plan lands as it is in your files; the other version that you had staged is kept on " + ref
	return c.Log.Record(key, journal.Notice{Text: text, Warning: true})
}

// tally measures a commit.
func (c *Committer) tally(ctx context.Context, parent, commit string) (*journal.Tally, error) {
	diff, err := c.Repo.Diff(ctx, parent, commit)
	tally := &journal.Tally{Files: len(diff.Files)}
	for _, f := range diff.Files {
		tally.Added, tally.Removed = tally.Added+f.Added, tally.Removed+f.Removed
	}
	return tally, err
}

// takeBack undoes the bookkeeping of a landing that has failed. If the branch or its
// files may have moved all the same, the saved change is left for the next run.
func (c *Committer) takeBack(
	ctx context.Context, l Landing, commit string, change *planstore.Change, failure error,
) error {
	if errors.Is(failure, workspace.ErrHalfDone) {
		return nil
	}
	if commit != "" && c.Log.Task(l.Task).Pending != nil && !errors.Is(failure, ErrMoved) {
		if held, err := c.Branch.Holds(ctx, commit); held || err != nil {
			return err
		}
	}
	if !c.Checkout.Taken() { // only hooks that ran there have had the records
		return planstore.ForgetChange(c.Log.Dir())
	}
	edited, err := change.TakeBack(workspace.Folder(c.Repo.Root), func(string) bool { return true })
	if err != nil {
		return err
	}
	if len(edited) > 0 {
		copies := workspace.Folder(c.Log.Dir().StepFile(l.Work.Revision, "plan-as-committed"))
		if err := copies.Write(edited); err != nil {
			return err
		}
		text := fmt.Sprintf(
			"an edit to %s during the commit is undone, and kept in %s",
			strings.Join(slices.Sorted(maps.Keys(edited)), ", "), copies,
		)
		if err := c.Log.Record(l.Task, journal.Notice{Text: text}); err != nil {
			return err
		}
	}
	return planstore.ForgetChange(c.Log.Dir())
}
