package workspace

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"

	"ralph/internal/step"
)

// changedSubmodules is git.Repo.ChangedSubmodules, but edited is nil if the
// project has no submodules.
func (s *Slot) changedSubmodules(ctx context.Context) (edited, moved []string, err error) {
	if _, err := os.Stat(s.Path(".gitmodules")); err != nil {
		return nil, nil, nil // most projects have none
	}
	return s.repo.ChangedSubmodules(ctx)
}

// saveSubmodules keeps what the step has committed within submodules, and takes
// out what it has only edited there. No commit here can hold those edits, so the
// checks must not pass because of them.
func (s *Slot) saveSubmodules(ctx context.Context, p *step.Product) error {
	before := s.edited
	if s.edited = nil; before == nil && s.InPlace() {
		return nil
	}
	edited, moved, err := s.changedSubmodules(ctx)
	if err != nil {
		return err
	}
	for _, name := range moved {
		if err := s.keepSubmodule(ctx, name, p); err != nil {
			return fmt.Errorf("keep the commit of the submodule %s: %w", name, err)
		}
	}
	for _, name := range edited {
		if before == nil || slices.Contains(before, name) {
			continue
		}
		if err := s.repo.StashIn(ctx, name); err != nil {
			return err
		}
		p.Tampered = append(p.Tampered, name)
		p.Warnings = append(p.Warnings, "edits within the submodule "+name+" cannot land, and are kept in its stash")
	}
	return nil
}

// keepSubmodule copies the commit of a worktree's submodule, and of those within
// it, to the user's checkout, from which other worktrees are filled too.
func (s *Slot) keepSubmodule(ctx context.Context, name string, p *step.Product) error {
	inner := s.repo.Submodule(name)
	if s.InPlace() || inner == nil {
		return nil
	}
	unpushed, err := inner.Unpushed(ctx)
	if err != nil {
		return err
	}
	keeper, place := s.tree.pool.Repo.Submodule(name), "your copy of it"
	if keeper == nil {
		if !unpushed {
			return nil
		}
		keeper, place = s.tree.pool.Repo, "this repository"
	}
	switch ref, err := keeper.KeepHead(ctx, inner); {
	case !unpushed: // the origin has it, so the copy only spares a fetch
	case err != nil:
		p.Warnings = append(p.Warnings, fmt.Sprintf("a commit in the submodule %s is not pushed, and only %s has it; push it from there before 'ralph clean' (copy it: %v)", name, inner.Root, err))
	case ref != "":
		p.Warnings = append(p.Warnings, "a commit in the submodule "+name+" is not pushed, so other clones cannot check it out; push it from "+ref+" in "+place)
	}
	nested, err := inner.Submodules(ctx)
	if err != nil {
		return err
	}
	for _, below := range nested {
		if err := s.keepSubmodule(ctx, path.Join(name, below), p); err != nil {
			return err
		}
	}
	return nil
}
