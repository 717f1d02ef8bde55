package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ralph/internal/file/atomicfile"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/step"
)

// ClearTemps removes the half-written files of a killed run from a checkout.
func ClearTemps(ctx context.Context, repo *git.Repo) error {
	status, err := repo.Status(ctx, true)
	for _, change := range status.Changes {
		if (change.Untracked || change.Ignored) && strings.HasSuffix(change.Path, atomicfile.TempSuffix) {
			err = errors.Join(err, remove(Folder(repo.Root).Path(change.Path)))
		}
	}
	return err
}

// changedSince reports whether a file has been written after a time, or may
// have been removed after it.
func (f Folder) changedSince(name string, since time.Time) bool {
	for path := f.Path(name); path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Lstat(path); err == nil {
			return info.ModTime().After(since)
		}
	}
	return false
}

// Retake takes up the checkout that a killed run had taken, and records as the
// user's what has changed since that run was last alive, among the records too, which
// git may ignore. It changes no file.
// Salvage comes next, or Withdraw if the user has switched to something else.
func (c *Checkout) Retake(
	ctx context.Context, taken journal.CheckoutTaken, alive time.Time, records []string,
) (switched bool, err error) {
	s := c.newSlot(taken.Theirs)
	s.staged = taken.Staged
	if op := s.repo.HalfDoneSince(alive); op != "" {
		return false, fmt.Errorf("a %s of yours is under way; finish or abort it, then start Ralph again", op)
	}
	status, err := s.repo.Status(ctx, false)
	if err != nil {
		return false, err
	}
	for _, change := range status.Changes {
		if s.root.changedSince(change.Path, alive) && !Matches(c.own, change.Path) {
			s.theirs[change.Path] = true
		}
	}
	for _, name := range records {
		if s.root.changedSince(name, alive) {
			s.theirs[name] = true
		}
	}
	if status.Head != "" && status.Branch != taken.Branch && Folder(s.repo.GitDir).changedSince("HEAD", alive) {
		moves, err := s.repo.MovesSince(ctx, "HEAD", "")
		if err != nil {
			return false, err
		}
		switched = lastSwitch(moves) >= 0
	}
	if err := s.aside.recall(alive); err != nil {
		return false, err
	}
	c.branch.Recall(taken.Tip)
	s.job, s.dirty, s.retaken = readOnly(step.At(taken.Tip)), true, true
	taken.Theirs = s.theirs.sorted()
	c.set(s)
	return switched, c.log.Record("", taken)
}

// Salvage returns what the job of a killed run left in the checkout. If that run was
// between jobs, pass one without calls: anything found is then only saved.
func (c *Checkout) Salvage(ctx context.Context, job step.Job) (step.Product, error) {
	s := c.current()
	if len(job.Calls) == 0 {
		tip, err := c.branch.Tip(ctx)
		if err != nil {
			return step.Product{}, err
		}
		job = readOnly(step.At(tip))
		job.Calls[0].Step.Name = "last"
	}
	s.job, s.head = job, head{commit: "unknown"}
	return s.Capture(ctx)
}

// Theirs reports whether Retake found a file to be the user's.
func (c *Checkout) Theirs(name string) bool { return c.current().theirs[name] }

// Withdraw takes a killed run's uncommitted work out of a checkout that the user
// has since switched to something else, and saves it.
func (c *Checkout) Withdraw(ctx context.Context) error {
	s := c.current()
	status, err := s.repo.Status(ctx, false)
	if err != nil {
		return err
	}
	s.head = head{commit: status.Head}
	var left step.Product
	if err := s.snapshot(ctx, status, status.Head, &left); err != nil {
		return err
	}
	if !left.Empty() {
		err := s.save(
			ctx, left.Commit, "a step that was cut off will start again; what it had changed is taken out",
		)
		if err != nil {
			return err
		}
	}
	if err := s.reset(ctx, status.Head); err != nil {
		return err
	}
	if _, _, err := s.aside.restore(); err != nil {
		return err
	}
	if err := c.branch.Mend(ctx); err != nil {
		return err
	}
	return s.abandon()
}
