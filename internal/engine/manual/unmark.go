package manual

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"ralph/internal/engine/planstore"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/workspace"
)

// Unmark returns the plan without the done mark that the task in the checkout has been
// given, which is a claim and no more, and whether it had one. A mark that the user has
// committed stands, and so does one on a blocked task. If an agent reports, it had no
// say in other tasks either.
func Unmark(
	ctx context.Context, p *project.Project, j *journal.Journal, branch string, action Action,
) (_ *plan.Plan, marked bool, err error) {
	var key string
	j.View(func(s *journal.State) {
		if c := s.Checkout; c.Handover != nil && c.Branch == branch && s.Plan(c.Plan).Task(c.Handover.Task).Block == nil {
			key = c.Handover.Task
		}
	})
	if key == "" {
		return p.Plan, false, nil
	}
	kept, _ := planstore.LoadKept(j.Dir) // without it, the plan is not known to be the same
	if kept.Path != p.Plan.Path {
		return p.Plan, false, nil
	}
	task, _ := p.Plan.Task(key)
	marked = task.Status == plan.Done
	if given, err := kept.Plan(p.Repo.Root); err == nil && action == Report {
		left := plan.Files{}
		for name, data := range p.Plan.Files {
			left[name] = p.Mask.MaskEdit(given.Files[name], data)
		}
		return given.Reconcile(given, left, key, planstore.MaxAdded).Plan, marked, nil
	}
	if !marked {
		return p.Plan, false, nil
	}
	if committed, err := committed(ctx, p); err != nil || committed {
		return p.Plan, false, err
	}
	files := maps.Clone(p.Plan.Files)
	maps.Copy(files, p.Plan.Unmark(key))
	unmarked, err := p.Plan.Reread(files)
	return unmarked, true, err
}

// committed reports whether the plan is as the last commit has it.
func committed(ctx context.Context, p *project.Project) (bool, error) {
	status, err := p.Repo.Status(ctx, true)
	for _, c := range status.Changes {
		for name := range p.Plan.Files {
			if name == c.Path || strings.HasSuffix(c.Path, "/") && strings.HasPrefix(name, c.Path) {
				return false, err
			}
		}
	}
	return true, err
}

// Restore puts the plan that Unmark returned in the checkout, and keeps a copy of what
// was there.
func Restore(p *project.Project, j *journal.Journal, unmarked *plan.Plan) error {
	left := p.Plan.Files
	if unmarked.Files.Equal(left) {
		return nil
	}
	copies := workspace.Folder(j.Dir.Path("plan-as-left"))
	if err := copies.Write(workspace.Inside(left)); err != nil {
		return fmt.Errorf("keep the edit to the plan: %w", err)
	}
	files := workspace.Absent(left)
	maps.Copy(files, unmarked.Files)
	if err := p.Root.Write(files); err != nil {
		return fmt.Errorf("restore the plan: %w", err)
	}
	text := "a task is marked done only when it lands, so the plan is restored (the edit is kept in " +
		string(copies) + ")"
	return j.Append("", "", journal.Notice{Text: text})
}
