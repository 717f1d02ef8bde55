package workspace

import (
	"context"
	"errors"
	"slices"

	"ralph/internal/git"
	"ralph/internal/step"
)

// repair is snapshot for a slot whose HEAD has moved. It also returns the
// message of the agent's last commit.
func (s *Slot) repair(ctx context.Context, status git.Status) (snap step.Snapshot, message string, err error) {
	var moves []git.Move
	if status.Head != "" {
		if moves, err = s.repo.MovesSince(ctx, "HEAD", ""); err != nil {
			return snap, "", err
		}
	}
	base, err := s.rightBase(ctx, status, moves)
	if err != nil {
		return snap, "", err
	}
	// The files are the step's changes to the newest commit that HEAD and the
	// old base share. If the agent went back, that is older than the base, and
	// what landed since must not count as removed.
	fork := s.shown.Base
	if status.Head != "" && status.Head != fork {
		shared, err := s.repo.MergeBase(ctx, status.Head, fork)
		if err != nil {
			return snap, "", err
		}
		if shared != "" {
			fork = shared
		}
	}
	if err := s.repo.Fold(ctx, fork); err != nil {
		return snap, "", err
	}
	s.head = head{commit: fork}
	if message, err = s.repo.AgentMessage(ctx, fork); err != nil {
		return snap, "", err
	}
	if status, err = s.repo.Status(ctx, false); err != nil {
		return snap, "", err
	}
	if snap, err = s.snapshot(ctx, status, fork); err != nil || fork == base {
		return snap, message, err
	}
	snap, err = s.carry(ctx, snap, base)
	return snap, message, err
}

// rightBase sets the branch right, and returns the commit on which the step's
// work belongs: in the user's checkout, that includes what they committed.
func (s *Slot) rightBase(ctx context.Context, status git.Status, moves []git.Move) (string, error) {
	if !s.InPlace() {
		if s.branch == nil {
			return s.shown.Base, nil
		}
		_, err := s.branch.settle(ctx, slices.DeleteFunc(slices.Clone(moves), git.Move.Commits))
		return s.shown.Base, err
	}
	if last := lastSwitch(moves); last >= 0 {
		moves = moves[last+1:]
		if status.Branch != s.branch.Name {
			_, err := s.branch.Tip(ctx)
			return "", errors.Join(ErrSwitched, err, s.checkout.abandon())
		}
	}
	tip, err := s.branch.settle(ctx, moves)
	if err != nil || tip == s.shown.Base || s.checkout.retaken {
		return tip, err
	}
	committed, err := s.repo.Changed(ctx, s.shown.Base, tip)
	for _, e := range committed {
		if !e.Absent() {
			delete(s.theirs, e.Path)
		}
	}
	return tip, err
}

func lastSwitch(moves []git.Move) int {
	for i, m := range slices.Backward(moves) {
		if m.Switches() {
			return i
		}
	}
	return -1
}

// carry moves the snapshot that the slot holds onto another base. Where both
// changed the same lines, the files as the step left them win.
func (s *Slot) carry(ctx context.Context, snap step.Snapshot, base string) (step.Snapshot, error) {
	tree, conflicts, err := s.repo.Replay(ctx, snap.Base, snap.Commit, base)
	if err != nil {
		return snap, err
	}
	if len(conflicts) > 0 {
		left, err := s.repo.Changed(ctx, tree, snap.Commit)
		if err != nil {
			return snap, err
		}
		left = slices.DeleteFunc(left, func(e git.Entry) bool { return !slices.Contains(conflicts, e.Path) })
		if tree, err = s.repo.Overlay(ctx, tree, left); err != nil {
			return snap, err
		}
	}
	snap.Base = base
	if snap.Commit, err = s.repo.CommitTree(ctx, tree, base, AttemptMessage); err != nil {
		return snap, err
	}
	changed, err := s.differences(ctx, snap.Commit)
	if err != nil {
		return snap, err
	}
	return snap, s.switchTo(ctx, snap.Commit, changed)
}
