package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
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
	for _, c := range status.Changes {
		if (c.Untracked || c.Ignored) && strings.HasSuffix(c.Path, atomicfile.TempSuffix) {
			err = errors.Join(err, remove(Folder(repo.Root).Path(c.Path)))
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
// user's what has changed since that run was last alive, among books too, which
// git may ignore. It changes no file.
// Salvage comes next, or Withdraw if the user has switched to something else.
func (p *Pool) Retake(ctx context.Context, taken journal.CheckoutTaken, alive time.Time, books []string) (switched bool, err error) {
	s := p.checkoutSlot(taken.Theirs)
	if op := s.repo.HalfDoneSince(alive); op != "" {
		return false, fmt.Errorf("a %s of yours is under way; finish or abort it, then start Ralph again", op)
	}
	status, err := s.repo.Status(ctx, false)
	if err != nil {
		return false, err
	}
	for _, c := range status.Changes {
		if s.changedSince(c.Path, alive) && !Matches(p.Own, c.Path) {
			s.theirs[c.Path] = true
		}
	}
	for _, name := range books {
		if s.changedSince(name, alive) {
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
	if err := s.checkout.aside.recall(alive); err != nil {
		return false, err
	}
	p.Branch.Recall(taken.Tip)
	s.shown, s.dirty, s.checkout.retaken = step.At(taken.Tip), true, true
	taken.Theirs = append([]string{}, slices.Sorted(maps.Keys(s.theirs))...)
	_, err = p.keep(FirstSlot, s, p.Journal.Append(p.Plan, "", taken))
	return switched, err
}

// Theirs reports whether Retake found a file to be the user's.
func (p *Pool) Theirs(name string) bool { return p.slot(FirstSlot).theirs[name] }

// Withdraw takes a killed run's uncommitted work out of a checkout that the user
// has since switched to something else. It is given to save first.
func (p *Pool) Withdraw(ctx context.Context, save func(step.Snapshot) error) error {
	s := p.slot(FirstSlot)
	status, err := s.repo.Status(ctx, false)
	if err != nil {
		return err
	}
	s.head = head{commit: status.Head}
	snap, err := s.snapshot(ctx, status, status.Head)
	if err != nil {
		return err
	}
	if err := save(snap); err != nil {
		return err
	}
	changed, err := s.differences(ctx, status.Head)
	if err != nil {
		return err
	}
	if err := s.switchTo(ctx, status.Head, changed); err != nil {
		return err
	}
	if _, _, err := s.checkout.aside.restore(); err != nil {
		return err
	}
	if err := p.Branch.Mend(ctx); err != nil {
		return err
	}
	return s.checkout.abandon()
}
