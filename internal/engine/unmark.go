package engine

import (
	"context"
	"errors"
	"maps"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/workspace"
)

// unmark reads the plan without the done mark that the task on loan has been
// given, which is a claim and no more. It returns the files to restore, and nil
// if there is no such mark. A mark that the user has committed stands, and so
// does one on a blocked task. If an agent reports, it had no say in other tasks.
func (e *Engine) unmark(ctx context.Context) (restored plan.Files, err error) {
	var key string
	e.Journal.View(func(s *journal.State) {
		if c := s.Checkout; c.Loan != nil && c.Branch == e.branch.Name && s.Plan(c.Plan).Task(c.Loan.Task).Block == nil {
			key = c.Loan.Task
		}
	})
	k := readKept(e.Journal.Dir)
	if key == "" || k.Path != e.Plan.Path {
		return nil, nil
	}
	task, _ := e.Plan.Task(key)
	marked := task.Status == plan.Done
	if was, err := k.plan(e.Repo.Root); err == nil && e.manual != nil && e.manual.Action == Report {
		e.Plan, e.manual.marked = was.Reconcile(was, e.Plan.Files, key, maxAdded).Plan, marked
		return e.Plan.Files, nil
	}
	if !marked {
		return nil, nil
	}
	if committed, err := e.committed(ctx); err != nil || committed {
		return nil, err
	}
	if e.manual != nil {
		e.manual.marked = true
	}
	restored = maps.Clone(e.Plan.Files)
	maps.Copy(restored, e.Plan.Unmark(key))
	e.Plan, err = e.Plan.Reread(restored)
	return restored, err
}

// committed reports whether the plan is as the last commit has it.
func (e *Engine) committed(ctx context.Context) (bool, error) {
	status, err := e.Repo.Status(ctx, true)
	for _, c := range status.Changes {
		for name := range e.Plan.Files {
			if name == c.Path || strings.HasSuffix(c.Path, "/") && strings.HasPrefix(name, c.Path) {
				return false, err
			}
		}
	}
	return true, err
}

// restorePlan is unmark, and puts the files right too.
func (e *Engine) restorePlan(ctx context.Context) error {
	left := e.Plan.Files
	restored, err := e.unmark(ctx)
	if err != nil || restored == nil || restored.Equal(left) {
		return err
	}
	copies := workspace.Folder(e.Journal.Dir.Path("plan-as-left"))
	files := absent(left)
	maps.Copy(files, restored)
	if err := errors.Join(copies.Write(workspace.Inside(left)), e.root.Write(files)); err != nil {
		return err
	}
	return e.record("", journal.Notice{Text: "a task is marked done only when it lands, so the plan is restored (the edit is kept in " + string(copies) + ")"})
}
