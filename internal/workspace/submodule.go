package workspace

import (
	"context"
	"os"
	"slices"

	"ralph/internal/step"
)

// editedSubmodules returns the submodules whose tracked files have uncommitted
// changes. The list is nil if the project has no submodules.
func (s *Slot) editedSubmodules(ctx context.Context) ([]string, error) {
	if _, err := os.Stat(s.Path(".gitmodules")); err != nil {
		return nil, nil // most projects have none
	}
	return s.repo.EditedSubmodules(ctx)
}

// stashSubmodules takes out what the step has changed within submodules. No
// commit here can hold that, so the checks must not pass because of it.
func (s *Slot) stashSubmodules(ctx context.Context, p *step.Product) error {
	before := s.edited
	if s.edited = nil; before == nil {
		return nil
	}
	edited, err := s.editedSubmodules(ctx)
	if err != nil {
		return err
	}
	for _, name := range edited {
		if slices.Contains(before, name) {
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
