package planstore

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/memory"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// MaxAdded bounds the tasks that agents may add, so that a run ends.
const MaxAdded = 20

// Reconcile takes from what step id left of the files that it was given the edits that
// an agent may make. It completes the step's result, and returns notices of the rest.
func (s *Store) Reconcile(
	ctx context.Context, key string, id int, given Version, r *step.Result,
) ([]journal.Payload, error) {
	left, mask := r.Left, s.project.Mask
	if r.Left = nil; left == nil {
		return nil, nil
	}
	if progress := s.project.Paths.Progress; progress != "" {
		notes := memory.Added(given.Progress, []byte(mask.Mask(string(left[progress]))))
		r.Notes = notes.Merge(r.Notes)
		delete(left, progress)
	}
	for name, data := range given.Plan.Files {
		if !filepath.IsLocal(name) && !s.checkout.Taken() {
			left[name] = data // no worktree has a copy of a plan that is kept elsewhere
		}
	}
	if left.Equal(given.Plan.Files) {
		return nil, nil
	}
	if r.PlanGone = len(left) == 0 && s.isLast(given.Plan, key); r.PlanGone {
		return nil, nil // Draft looks for it in the work
	}
	for name, data := range left {
		left[name] = mask.MaskEdit(given.Plan.Files[name], data)
	}
	outcome, err := s.accept(ctx, key, given.Plan, left)
	if err != nil {
		return nil, err
	}
	r.Claimed = r.Claimed || outcome.Claimed && r.Outcome == agent.Finished
	var notices []journal.Payload
	if len(outcome.Added) > 0 {
		notices = append(
			notices,
			journal.Notice{Text: "tasks were added to the plan: " + strings.Join(outcome.Added, ", "), Warning: true},
		)
	}
	if len(outcome.Reverted) == 0 {
		return notices, nil
	}
	restored, err := s.setAside(id, left, strings.Join(outcome.Reverted, "; "))
	return append(notices, restored), err
}

// isLast reports whether a task is the only one of its plan that is open, apart from
// those whose work it started from, which land before it.
func (s *Store) isLast(p *plan.Plan, key string) bool {
	underWay := map[string]bool{key: true}
	for _, earlier := range s.log.Task(key).Work.Ahead {
		underWay[earlier.Key] = true
	}
	return !slices.ContainsFunc(p.Tasks, func(t plan.Task) bool { return t.Status == plan.Open && !underWay[t.Key] })
}

// accept makes an agent's permitted edits part of the true plan.
func (s *Store) accept(ctx context.Context, key string, given *plan.Plan, left plan.Files) (plan.Reconciled, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// In the checkout, the files are the agent's until RestoreAfter sets them right.
	exposed := s.checkout.Taken()
	if !exposed {
		if _, err := s.reread(ctx); err != nil {
			return plan.Reconciled{}, err
		}
	}
	outcome := s.plan.Reconcile(given, left, key, MaxAdded-s.added)
	if outcome.Plan.Files.Equal(s.plan.Files) {
		return outcome, nil
	}
	s.plan, s.added = outcome.Plan, s.added+len(outcome.Added)
	away, err := s.away(ctx)
	if err != nil {
		return outcome, err
	}
	if !away && !exposed {
		if err := s.project.Root.Write(s.plan.Files); err != nil {
			return outcome, fmt.Errorf("write the plan: %w", err)
		}
	}
	return outcome, s.list(ctx)
}

// setAside keeps a copy of an edit to the plan that is undone, since in the checkout
// it may have been the user's, and returns the notice of that.
func (s *Store) setAside(id int, left plan.Files, why string) (journal.Notice, error) {
	copies := workspace.Folder(s.log.Dir().StepFile(id, "plan-as-left"))
	text := fmt.Sprintf("the plan was edited during the step, and is restored: %s (the edit is kept in %s)", why, copies)
	return journal.Notice{Text: text, Warning: true}, copies.Write(workspace.Inside(left))
}

// RestoreAfter sets the checkout's files right if a job has run there. The job's
// product is on base.
func (s *Store) RestoreAfter(ctx context.Context, key string, job step.Job, given Version, base string) error {
	switch {
	case !s.checkout.Taken():
		return nil
	case job.Kind() == step.Agent:
		return s.restore(ctx, key, job.From.Base, base)
	case job.From.Base == base:
		return s.keepTasksOpen(key, job.Calls[0].ID, given.Plan)
	default:
		return nil // the user has committed, and may have meant it
	}
}

// keepTasksOpen restores the plan if checks, which run the agent's code, have closed
// a task. Any other edit is taken for the user's.
func (s *Store) keepTasksOpen(key string, id int, given *plan.Plan) error {
	left, err := planfile.Load(s.project.Repo.Root, given)
	if err != nil {
		return err
	}
	closed := given.ClosedIn(left)
	if closed == "" {
		return nil
	}
	restored, err := s.setAside(id, left, closed+" was no longer open after the checks")
	if err != nil {
		return err
	}
	files := workspace.Absent(left)
	maps.Copy(files, given.Files)
	if err := s.project.Root.Write(files); err != nil {
		return fmt.Errorf("restore the plan: %w", err)
	}
	return s.log.Record(key, restored)
}

// restore puts the true files back after an agent. What the user committed to them
// meanwhile, on the way from one tip to another, is true as well.
func (s *Store) restore(ctx context.Context, key, from, to string) error {
	root, repo, watched := s.project.Root, s.project.Repo, s.Watched()
	found, err := root.Read(watched)
	if err != nil {
		return err
	}
	files := workspace.Absent(found)
	maps.Copy(files, s.Files(s.Now()))
	if from == to {
		return root.Write(files)
	}
	changed, err := repo.Changed(ctx, from, to)
	if err != nil {
		return err
	}
	for _, entry := range changed {
		if !workspace.Matches(watched, entry.Path) {
			continue
		}
		if files[entry.Path], err = repo.File(ctx, to, entry.Path); err != nil {
			return err
		}
		text := "you committed " + entry.Path + " during the step: that edit is yours, not the agent's, and stands"
		if err := s.log.Record(key, journal.Notice{Text: text, Warning: true}); err != nil {
			return err
		}
	}
	return root.Write(files)
}
