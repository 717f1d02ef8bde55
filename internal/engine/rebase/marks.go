package rebase

import (
	"context"
	"errors"
	"fmt"

	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/workspace"
)

// RestoreMarks gives the checkout's plan the marks of the tasks that a diverged branch
// lacks, if the user has committed an edit to the plan without them. Those tasks would
// otherwise be read as reopened.
func RestoreMarks(ctx context.Context, p *project.Project, branch *workspace.Branch) error {
	fork, err := p.Repo.MergeBase(ctx, branch.Ref, branch.AheadRef())
	if err != nil || fork == "" {
		return err
	}
	changed, err := p.Repo.Changed(ctx, fork, branch.AheadRef())
	if err != nil {
		return err
	}
	merger := recordMerger{repo: p.Repo, plan: p.Plan}
	for _, e := range changed {
		if p.Plan.Files[e.Path] == nil {
			continue
		}
		have, haveErr := p.Root.File(e.Path)
		committed, committedErr := p.Repo.File(ctx, branch.Ref, e.Path)
		base, baseErr := p.Repo.File(ctx, fork, e.Path)
		ahead, aheadErr := p.Repo.File(ctx, branch.AheadRef(), e.Path)
		if err := errors.Join(haveErr, committedErr, baseErr, aheadErr); err != nil {
			return fmt.Errorf("read %s: %w", e.Path, err)
		}
		if !workspace.Same(have, committed) {
			continue
		}
		marked, _ := merger.marked(e.Path, git.Texts{Base: base, Ours: have, Theirs: ahead})
		if err := p.Root.Write(plan.Files{e.Path: marked.Ours}); err != nil {
			return fmt.Errorf("write the plan: %w", err)
		}
	}
	return nil
}
