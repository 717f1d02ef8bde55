package workspace

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"ralph/internal/git"
	"ralph/internal/step"
)

// repair is snapshot for a checkout whose HEAD has moved.
func (s *inPlace) repair(ctx context.Context, status git.Status, p *step.Product) (err error) {
	var moves []git.Move
	if status.Head != "" {
		if moves, err = s.repo.MovesSince(ctx, "HEAD", ""); err != nil {
			return err
		}
	}
	base, err := s.rightBase(ctx, status, moves)
	if err != nil {
		return err
	}
	// The files are the step's changes to the newest commit that HEAD and the
	// old base share. If the agent went back, that is older than the base, and
	// what landed since must not count as removed.
	fork := s.job.From.Base
	if status.Head != "" && status.Head != fork {
		shared, err := s.repo.MergeBase(ctx, status.Head, fork)
		if err != nil {
			return err
		}
		fork = cmp.Or(shared, fork)
	}
	if err := s.repo.Fold(ctx, fork); err != nil {
		return err
	}
	s.head = head{commit: fork}
	if p.Message, err = s.repo.AgentMessage(ctx, fork); err != nil {
		return err
	}
	if status, err = s.repo.Status(ctx, false); err != nil {
		return err
	}
	if err := s.snapshot(ctx, status, fork, p); err != nil || fork == base {
		return err
	}
	if p.Snapshot, err = carry(ctx, s.repo, p.Snapshot, base); err != nil {
		return err
	}
	return s.reset(ctx, p.Commit)
}

// rightBase sets the branch right, and returns the commit on which the step's
// work belongs, which includes what the user committed.
func (s *inPlace) rightBase(ctx context.Context, status git.Status, moves []git.Move) (string, error) {
	if last := lastSwitch(moves); last >= 0 {
		moves = moves[last+1:]
		if status.Branch != s.branch.Name {
			_, err := s.branch.Tip(ctx)
			return "", errors.Join(ErrSwitched, err, s.abandon())
		}
	}
	tip, err := s.branch.settle(ctx, moves)
	if err != nil || tip == s.job.From.Base || s.retaken {
		return tip, err
	}
	committed, err := s.repo.Changed(ctx, s.job.From.Base, tip)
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
