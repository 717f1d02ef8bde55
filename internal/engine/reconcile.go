package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/memory"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// maxAdded bounds the tasks that agents may add, so that a run ends.
const maxAdded = 20

// given is the ledger as a job was given it.
type given struct {
	plan     *plan.Plan
	progress []byte
}

// reconcile takes from what an agent left of the ledger's files the edits that
// it may make. It completes the step's result, and returns notices of the rest.
func (e *Engine) reconcile(ctx context.Context, key string, was given, call step.Call, r *step.Result) ([]journal.Payload, error) {
	left := r.Left
	if r.Left = nil; left == nil {
		return nil, nil
	}
	if e.paths.Progress != "" {
		notes := memory.Added(was.progress, []byte(e.mask.Mask(string(left[e.paths.Progress]))))
		r.Notes = notes.Merge(r.Notes)
		delete(left, e.paths.Progress)
	}
	for name, data := range was.plan.Files {
		if !filepath.IsLocal(name) && !e.pool.Taken() {
			left[name] = data // no slot has a copy of a plan that is kept elsewhere
		}
	}
	if left.Equal(was.plan.Files) {
		return nil, nil
	}
	for name, data := range left {
		left[name] = e.mask.MaskEdit(was.plan.Files[name], data)
	}
	outcome, err := e.accept(ctx, key, was.plan, left)
	if err != nil {
		return nil, err
	}
	r.Claimed = r.Claimed || outcome.Claimed && r.Outcome == agent.Finished
	return e.planNotices(call.ID, outcome, left)
}

// accept makes an agent's permitted edits part of the true plan.
func (e *Engine) accept(ctx context.Context, key string, was *plan.Plan, left plan.Files) (plan.Reconciled, error) {
	l := e.ledger
	l.Lock()
	defer l.Unlock()
	if !e.pool.Taken() {
		if _, err := e.reread(ctx); err != nil {
			return plan.Reconciled{}, err
		}
	}
	outcome := l.plan.Reconcile(was, left, key, maxAdded-l.added)
	if outcome.Plan.Files.Equal(l.plan.Files) {
		return outcome, nil
	}
	l.plan, l.added = outcome.Plan, l.added+len(outcome.Added)
	// In place, the files are set right once the job is over.
	if away, err := e.away(ctx); err != nil {
		return outcome, err
	} else if !away && !e.pool.Taken() {
		if err := e.root.Write(l.plan.Files); err != nil {
			return outcome, err
		}
	}
	return outcome, e.list()
}

func (e *Engine) planNotices(id int, outcome plan.Reconciled, left plan.Files) ([]journal.Payload, error) {
	var notices []journal.Payload
	if len(outcome.Added) > 0 {
		notices = append(notices, journal.Notice{Text: "tasks were added to the plan: " + strings.Join(outcome.Added, ", "), Warning: true})
	}
	if len(outcome.Reverted) == 0 {
		return notices, nil
	}
	restored, err := e.setAside(id, left, strings.Join(outcome.Reverted, "; "))
	return append(notices, restored), err
}

// setAside keeps a copy of an edit to the plan that is undone, since in the
// checkout it may have been the user's, and returns the notice of that.
func (e *Engine) setAside(id int, left plan.Files, why string) (journal.Notice, error) {
	copies := workspace.Folder(e.Journal.Dir.StepFile(id, "plan-as-left"))
	text := fmt.Sprintf("the plan was edited during the step, and is restored: %s (the edit is kept in %s)", why, copies)
	return journal.Notice{Text: text, Warning: true}, copies.Write(workspace.Inside(left))
}

// keepTasksOpen restores the plan if checks in the checkout, which run the
// agent's code, have closed a task. Any other edit is taken for the user's.
func (e *Engine) keepTasksOpen(key string, id int, was *plan.Plan) error {
	left, err := planfile.Load(e.Repo.Root, was)
	if err != nil {
		return err
	}
	closed := was.ClosedIn(left)
	if closed == "" {
		return nil
	}
	restored, err := e.setAside(id, left, closed+" was no longer open after the checks")
	if err != nil {
		return err
	}
	files := absent(left)
	maps.Copy(files, was.Files)
	return errors.Join(e.root.Write(files), e.record(key, restored))
}

// restoreBooks puts the true plan and progress log back in the checkout after
// an agent has worked there. What the user committed to them meanwhile, on the
// way from one tip to another, is true as well.
func (e *Engine) restoreBooks(ctx context.Context, key, from, to string) error {
	e.ledger.Lock()
	defer e.ledger.Unlock()
	files := plan.Files{}
	found, err := e.root.Glob(e.watched())
	if err != nil {
		return err
	}
	for _, name := range found {
		files[name] = nil
	}
	maps.Copy(files, e.trueFiles())
	if from != to {
		changed, err := e.Repo.Changed(ctx, from, to)
		if err != nil {
			return err
		}
		for _, entry := range changed {
			if !workspace.Matches(e.watched(), entry.Path) {
				continue
			}
			if files[entry.Path], err = e.Repo.File(ctx, to, entry.Path); err != nil {
				return err
			}
			kept := journal.Notice{Text: "you committed " + entry.Path + " during the step: that edit is yours, not the agent's, and stands", Warning: true}
			if err := e.record(key, kept); err != nil {
				return err
			}
		}
	}
	return e.root.Write(files)
}
