package planstore

import (
	"context"
	"fmt"

	"ralph/internal/plan"
)

// Edit changes the plan in the checkout for its user, who may have edited it too. Change
// returns the next version, and may record events: nothing lands meanwhile. It must not
// be called while an agent is at work in the checkout.
func (s *Store) Edit(ctx context.Context, change func(*plan.Plan) (*plan.Plan, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.reread(ctx); err != nil {
		return err
	}
	next, err := change(s.plan)
	if err != nil {
		return err
	}
	if err := s.project.Root.Write(next.Files.Since(s.plan.Files)); err != nil {
		_ = s.list(ctx) // takes back what change has recorded; so does the next reading
		return fmt.Errorf("write the plan: %w", err)
	}
	s.plan = next
	return s.list(ctx)
}
