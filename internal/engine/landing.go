package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"ralph/internal/excerpt"
	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/land"
	"ralph/internal/plan"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// landing is the bookkeeping of one commit. It is stored until the commit has
// landed, so that a rerun can finish writing it, or take it back.
type landing struct {
	// Plan and Task are the journal's keys.
	Plan string `json:"plan"`
	Task string `json:"task"`
	// Committed names the files of bookkeeping that go into the commit.
	Committed []string `json:"committed"`
	// Before and After are the files in the checkout that the landing changes.
	Before plan.Files `json:"before"`
	After  plan.Files `json:"after"`

	move flow.Land
	// was and closed are the plan without and with the task done.
	was, closed *plan.Plan
	// books are those of After that go into the commit.
	books plan.Files
	// checks are the results on the task's own work.
	checks []step.Checked
}

// Land implements land.Candidate.
func (c *candidate) Land(abort context.Context) error {
	ctx := context.WithoutCancel(abort)
	slot, err := c.landingSlot(ctx)
	if err != nil {
		return err
	}
	l, err := c.draft(ctx)
	if err != nil {
		return err
	}
	if l.was.IsPrompt() && c.stacked.Empty() {
		return c.conclude(l)
	}
	if err := store(c.Journal.Dir, landingFile, l); err != nil {
		return err
	}
	commit, err := c.commit(abort, slot, l)
	if err == nil {
		err = c.advance(ctx, commit, l)
	}
	if errors.Is(err, land.ErrHalfDone) {
		return err // the next run takes it back
	}
	if c.history(c.key).Pending != nil && !errors.Is(err, land.ErrMoved) && c.holds(ctx, commit) {
		return err // it is on the branch; the next run finishes the bookkeeping
	}
	if err != nil {
		if undoErr := c.takeBack(l); undoErr != nil {
			return errors.Join(err, undoErr) // the next run takes it back
		}
	}
	return errors.Join(err, forgetLanding(c.Journal.Dir))
}

// conclude lands a task that has nothing to commit, not even a done mark.
func (c *candidate) conclude(l *landing) error {
	c.ledger.Lock()
	defer c.ledger.Unlock()
	c.ledger.plan, c.iterating = l.closed, false
	return c.record(c.key, journal.Landed{Commit: c.stacked.Base, Subject: l.move.Subject, Partial: l.move.Partial})
}

// takeBack undoes the bookkeeping of a commit that has not landed. In place the
// hooks had the books, and one that they changed still holds the done mark.
func (c *candidate) takeBack(l *landing) error {
	edited := plan.Files{}
	for name := range l.books {
		have, err := c.root.File(name)
		if err != nil {
			return err
		}
		want, written := l.After[name]
		neither := !workspace.Same(have, want) && !workspace.Same(have, l.Before[name])
		if c.pool.Taken() && written && neither {
			edited[name], l.After[name] = have, have
		}
	}
	if len(edited) == 0 {
		return l.settle(c.root, false)
	}
	copies := workspace.Folder(c.Journal.Dir.StepFile(c.work.Revision, "plan-as-committed"))
	if err := errors.Join(copies.Write(edited), l.settle(c.root, false)); err != nil {
		return err
	}
	names := strings.Join(slices.Sorted(maps.Keys(edited)), ", ")
	return c.record(c.key, journal.Notice{Text: fmt.Sprintf("an edit to %s during the commit is undone, and kept in %s", names, copies)})
}

// holds reports whether the branch holds a commit, or may.
func (c *candidate) holds(ctx context.Context, commit string) bool {
	if commit == "" {
		return false
	}
	held, err := holds(ctx, c.Repo, c.branch.Ref, commit)
	return held || err != nil
}

// landingSlot returns the slot in which the commit is made: the task's own,
// which has what hooks need, or for work done elsewhere the only local one.
func (c *candidate) landingSlot(ctx context.Context) (*workspace.Slot, error) {
	n := c.slot
	if c.Remote != nil {
		n = workspace.FirstSlot
	}
	return c.pool.Slot(ctx, n, c.stacked.Commit)
}

// draft works out the bookkeeping from the plan as it is now.
func (c *candidate) draft(ctx context.Context) (*landing, error) {
	if err := c.refresh(ctx); err != nil {
		return nil, err
	}
	l := &landing{Plan: c.planID, Task: c.key, Before: plan.Files{}, After: plan.Files{}}
	var archived []string
	err := c.ask(c.key, func(t flow.Turn) error {
		move, err := c.Flow.Decide(t)
		if err != nil {
			return err
		}
		var lands bool
		l.move, lands = move.(flow.Land)
		rewritten := t.Task.Fingerprint() != t.History.Fingerprint
		if !lands || rewritten || t.Task.Status != plan.Open || t.History.Skipped {
			return errWithdrawn
		}
		l.was, l.After, archived = t.Plan, absent(c.Flow.Working(t)), t.State.Archived
		l.checks = lessons(t)
		l.closed, l.books, err = c.Flow.Close(t, l.move)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, name := range archived {
		if l.books[name], err = c.root.File(name); err != nil {
			return nil, err
		}
	}
	maps.Copy(l.After, l.books)
	for name, data := range l.After {
		have, err := c.root.File(name)
		if err != nil {
			return nil, err
		}
		if l.Before[name] = have; workspace.Same(have, data) {
			delete(l.Before, name)
			delete(l.After, name)
		}
	}
	l.books, err = c.committable(ctx, l.books)
	l.Committed = slices.Sorted(maps.Keys(l.books))
	return l, err
}

// errWithdrawn ends a landing whose task the user has changed meanwhile.
var errWithdrawn = errors.New("the task has changed")

// committable returns books without the files that git ignores, or that lie
// outside the repository. Only one landing at a time calls it.
func (e *Engine) committable(ctx context.Context, books plan.Files) (plan.Files, error) {
	books = workspace.Inside(books)
	var unknown []string
	for name := range books {
		if _, known := e.ignored[name]; !known {
			unknown, e.ignored[name] = append(unknown, name), false
		}
	}
	ignored, err := e.Repo.Ignored(ctx, unknown)
	for _, name := range ignored {
		e.ignored[name] = true
	}
	maps.DeleteFunc(books, func(name string, _ []byte) bool { return e.ignored[name] })
	return books, err
}

// commit makes the task's commit, with the user's hooks and signing.
func (c *candidate) commit(abort context.Context, slot *workspace.Slot, l *landing) (string, error) {
	ctx := context.WithoutCancel(abort)
	hooks, cancel := withLimit(abort, c.Config.Limits.Step)
	defer cancel()
	commit, err := slot.Commit(ctx, hooks, c.stacked, l.books, c.mask.Mask(l.move.Subject))
	if hook, refused := errors.AsType[*git.HookError](err); refused {
		output := excerpt.Of(c.mask.Mask(hook.Output), 8<<10)
		if hook.Hook != "pre-commit" && !l.move.Proposed {
			return "", fmt.Errorf("the %s hook refuses Ralph's subject %q. No attempt was used: set commit_subject in ralph.toml to one that it accepts, such as \"chore: {title}\", and start Ralph again\n%s", hook.Hook, l.move.Subject, output)
		}
		return "", c.fault(journal.Rejected{Cause: journal.CauseHook, Reason: hook.Error(), Feedback: output})
	}
	if err != nil {
		return "", fmt.Errorf("commit the task: %w", err)
	}
	if len(slot.Repo().CommitHooks()) > 0 {
		if err := c.afterHooks(abort, slot, commit, l); err != nil {
			return "", err
		}
	}
	if slot.InPlace() {
		return commit, nil
	}
	return commit, slot.Write(absent(workspace.Inside(l.removed())))
}

func withLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("a hook or the signing of the commit took longer than limits.step (%s)", limit))
}

// fault returns the refusal for a rejection, which uses no attempt in a round
// that resolves.
func (c *candidate) fault(r journal.Rejected) error {
	err := c.ask(c.key, func(t flow.Turn) error {
		r.Free, r.Resolve = t.Resolving(), t.Resolving()
		return nil
	})
	if err != nil {
		return err
	}
	return &refusal{r}
}

// afterHooks takes in what hooks have changed in a commit: books are as they
// left them, and code is checked again.
func (c *candidate) afterHooks(abort context.Context, slot *workspace.Slot, commit string, l *landing) error {
	ctx := context.WithoutCancel(abort)
	changed, err := c.Repo.Changed(ctx, c.stacked.Commit, commit)
	if err != nil {
		return err
	}
	altered := false
	for _, entry := range changed {
		_, book := l.books[entry.Path]
		if _, written := l.After[entry.Path]; book && written {
			if l.After[entry.Path], err = slot.File(entry.Path); err != nil {
				return err
			}
		}
		altered = altered || !book
	}
	if err := store(c.Journal.Dir, landingFile, l); err != nil || !altered {
		return err
	}
	c.code = commit
	result, err := c.recheck(abort, step.At(commit))
	if err != nil || len(result.Red()) == 0 {
		return err
	}
	r := journal.Rejected(flow.Red(journal.CauseCheck, result))
	r.Reason = "after a commit hook had changed the code, " + r.Reason
	return c.fault(r)
}

// advance moves the branch to the task's commit, and brings the checkout's
// books up to date.
func (c *candidate) advance(ctx context.Context, commit string, l *landing) (err error) {
	c.ledger.Lock()
	defer c.ledger.Unlock()
	here := c.pool.Taken()
	if !here {
		if changed, err := c.reread(ctx); err != nil || changed || c.ledger.plan != l.was {
			return land.ErrMoved // drafting anew reports a plan that stays unreadable
		}
	}
	landed := journal.Landed{Commit: commit, Subject: c.mask.Mask(l.move.Subject), Partial: l.move.Partial, Remarks: l.move.Remarks}
	if l.move.Tally {
		if landed.Tally, err = c.tally(ctx, commit); err != nil {
			return err
		}
	}
	if err := c.record(c.key, journal.Committed{Landed: landed, Branch: c.branch.Name, Private: c.branch.PrivateRef()}); err != nil {
		return err
	}
	checkedOut, err := land.Advance(ctx, c.Repo, c.branch, c.stacked.Base, commit, l.Committed)
	if err != nil {
		_, pinErr := c.pin(ctx, c.key, c.work.Revision, commit)
		return errors.Join(err, pinErr)
	}
	c.codes.Store(commit, c.code)
	if !c.branch.Unborn(c.stacked.Base) {
		c.parents.Store(commit, c.stacked.Base)
	}
	c.ledger.plan = l.closed
	if log, ok := l.After[c.paths.Progress]; ok {
		c.ledger.progress = log
	}
	if !here && !checkedOut {
		// The user is on another branch, which only uncommitted files belong to.
		maps.DeleteFunc(l.After, func(name string, _ []byte) bool { _, committed := l.books[name]; return committed })
	}
	if err := l.settle(c.root, true); err != nil {
		return err
	}
	c.learn(l.checks)
	c.iterating = false
	return c.record(c.key, landed)
}

// tally measures the task's commit.
func (c *candidate) tally(ctx context.Context, commit string) (*journal.Tally, error) {
	diff, err := c.Repo.Diff(ctx, c.stacked.Base, commit)
	tally := &journal.Tally{Files: len(diff.Files)}
	for _, f := range diff.Files {
		tally.Added, tally.Removed = tally.Added+f.Added, tally.Removed+f.Removed
	}
	return tally, err
}

// removed returns the files that the landing removes.
func (l *landing) removed() plan.Files {
	files := maps.Clone(l.After)
	maps.DeleteFunc(files, func(_ string, data []byte) bool { return data != nil })
	return files
}

// settle takes the checkout's files to how they are after the landing, or back
// to before it. A file that is neither way has been edited since, and stays.
func (l *landing) settle(root workspace.Folder, landed bool) error {
	from, to := l.After, l.Before
	if landed {
		from, to = l.Before, l.After
	}
	for name, want := range to {
		have, err := root.File(name)
		if err == nil && workspace.Same(have, from[name]) {
			err = root.Write(plan.Files{name: want})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// forgetLanding removes the stored landing, once the journal has its outcome.
func forgetLanding(dir journal.Dir) error {
	if err := os.Remove(dir.Path(landingFile)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// lessons returns the results that the run learns from if a task lands: the
// newest on its work, and those of every check that was found on the way.
func lessons(t flow.Turn) (checks []step.Checked) {
	newest := t.Checked()
	for _, s := range t.Live() {
		for _, c := range s.Result.Checks {
			if s == newest || c.Detected {
				checks = append(checks, c)
			}
		}
	}
	return checks
}
