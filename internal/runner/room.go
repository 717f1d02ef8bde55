package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"ralph/internal/check"
	"ralph/internal/check/results"
	"ralph/internal/git"
	"ralph/internal/proc"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// errMended ends a check step whose check has rewritten the work.
var errMended = errors.New("a check rewrote the work")

// room is the proof.Room of a check step.
type room struct {
	local *Local
	run
	log io.Writer
	// mended lists the work's files that a check rewrote.
	mended []string
}

// Show implements proof.Room.
func (r *room) Show(ctx context.Context, commit, why string) error {
	fmt.Fprintf(r.log, "\n[ralph: %s]\n", why)
	return r.slot.visit(context.WithoutCancel(ctx), commit)
}

// Run implements proof.Room. Where the tree on show could not be set up, every check fails as that did.
func (r *room) Run(ctx context.Context, c check.Check, only []results.Test) (check.Outcome, error) {
	l := r.local
	if failed := r.slot.FailedSetup(); failed != nil {
		fmt.Fprintf(r.log, "$ %s\n%s\n", failed.Run, failed.Output)
		result := *failed
		result.Name, result.Run, result.Dir = c.Label(), c.Command(), c.Dir
		return check.Outcome{Result: result, Tests: &results.Set{}}, nil
	}
	base, err := r.command()
	if err != nil {
		return check.Outcome{}, err
	}
	if c.Serial {
		l.machine.serial.Lock()
		defer l.machine.serial.Unlock()
	}
	fmt.Fprintf(r.log, "$ %s\n", c.Command())
	scratch := l.machine.state.Path("results", strconv.Itoa(r.job.Slot))
	outcome, err := c.Observe(ctx, base, l.config.Limits.Step, scratch, only)
	if err != nil {
		return check.Outcome{}, err
	}
	return outcome.Masked(l.mask.Mask), r.rewind(ctx)
}

// Overlay implements proof.Room.
func (r *room) Overlay(ctx context.Context, onto, from string, paths []string) (string, error) {
	repo := r.local.machine.repo
	tree, err := repo.TakeFiles(ctx, onto, from, paths)
	if err != nil {
		return "", err
	}
	return repo.CommitTree(ctx, tree, r.job.From.Base, workspace.AttemptMessage)
}

func (r *room) command() (proc.Cmd, error) {
	base, err := r.local.command(r.run, nil)
	base.Env, base.Stdout = append(git.Environ(), base.Env...), r.log
	return base, err
}

func (r *room) rewind(ctx context.Context) (err error) {
	if r.mended, err = r.slot.Rewind(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("undo what a check changed: %w", err)
	}
	if len(r.mended) > 0 {
		return errMended
	}
	return nil
}

// jobSlot is the slot of one job, which may look at other trees than its own on the way.
type jobSlot struct {
	workspace.Slot
	job step.Job
	// own is what the job left of its own tree, once it has gone to another.
	own *step.Product
}

// visit shows a commit on the job's base, afresh. Nothing that happens to it joins the work.
func (s *jobSlot) visit(ctx context.Context, commit string) error {
	left, err := s.Capture(ctx)
	if err != nil {
		return err
	}
	s.own = &left
	other := s.job
	other.From.Commit, other.Mendable = commit, nil
	return s.Show(ctx, other)
}

// Capture implements workspace.Slot.
func (s *jobSlot) Capture(ctx context.Context) (step.Product, error) {
	p, err := s.Slot.Capture(ctx)
	if err != nil || s.own == nil {
		return p, err
	}
	own := *s.own
	own.Tampered, own.Warnings = append(own.Tampered, p.Tampered...), append(own.Warnings, p.Warnings...)
	return own, nil
}
