package recovery

import (
	"context"

	"ralph/internal/journal"
	"ralph/internal/workspace"
)

// rebase asks whether the commits of a rebase have taken their place, and makes the
// checkout and the journal agree with the answer.
func (r recovery) rebase(ctx context.Context) error {
	pending := map[string]journal.Rebasing{}
	r.journal.View(func(s *journal.State) {
		for _, p := range s.Plans {
			if p.Rebasing != nil {
				pending[p.ID] = *p.Rebasing
			}
		}
	})
	for plan, moved := range pending {
		done, err := r.settleRebase(ctx, moved)
		if err != nil {
			return err
		}
		if err := r.journal.Append(plan, "", journal.Rebased{Done: done}); err != nil {
			return err
		}
	}
	return nil
}

func (r recovery) settleRebase(ctx context.Context, moved journal.Rebasing) (done bool, err error) {
	branch := workspace.NewBranch(r.repo, moved.Branch)
	if done, err = branch.Holds(ctx, moved.To); err != nil {
		return false, err
	}
	if current, err := r.repo.Branch(ctx); err != nil || current != moved.Branch {
		return done, err
	}
	if done {
		if there, err := r.repo.Contains(ctx, branch.Ref, moved.To); err != nil || there {
			return done, err
		}
	}
	// Git may have written some of the files.
	return done, workspace.Retreat(ctx, r.repo, moved.To, moved.Records, r.alive)
}
