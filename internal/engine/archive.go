package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/workspace"
)

// archive puts the previous plan away if this one names another branch.
func (e *Engine) archive(ctx context.Context, kept kept) error {
	if e.paths.Branch == "" || e.Plan.Branch == "" {
		return nil
	}
	var files plan.Files
	var last string
	remembered, err := e.root.File(e.paths.Branch)
	if err != nil {
		return err
	}
	if last = strings.TrimSpace(textfile.Text(remembered)); last != "" && last != e.Plan.Branch {
		previous := flow.Previous{Branch: last, Plan: e.previousPlan(ctx, last, kept)}
		err = e.ask("", func(t flow.Turn) error {
			files = e.Flow.Archive(t, previous)
			return nil
		})
	}
	if err != nil {
		return err
	}
	if err := e.writeArchive(last, files); err != nil {
		return err
	}
	return e.root.Write(plan.Files{e.paths.Branch: []byte(e.Plan.Branch + "\n")})
}

// writeArchive writes the copies before the new progress log, and overwrites
// no archive that is there: a crash or a second plan on one day loses nothing.
func (e *Engine) writeArchive(branch string, files plan.Files) error {
	copies := plan.Files{}
	for name, data := range files {
		if name == e.paths.Progress {
			continue
		}
		have, err := e.root.File(name)
		if err != nil {
			return err
		}
		for n := 2; have != nil && !workspace.Same(have, data); n++ {
			name = fmt.Sprintf("%s.%d", strings.TrimSuffix(name, fmt.Sprintf(".%d", n-1)), n)
			if have, err = e.root.File(name); err != nil {
				return err
			}
		}
		copies[name] = data
	}
	if len(copies) == 0 {
		return nil
	}
	if err := e.root.Write(copies); err != nil {
		return err
	}
	if err := e.record("", journal.Archived{Branch: branch, Files: slices.Sorted(maps.Keys(copies))}); err != nil {
		return err
	}
	if log, ok := files[e.paths.Progress]; ok {
		e.ledger.progress = log
		return e.root.Write(plan.Files{e.paths.Progress: log})
	}
	return nil
}

// previousPlan returns the plan file that named a branch: as Ralph last read
// it, else as git has it. The user has replaced the one on disk.
func (e *Engine) previousPlan(ctx context.Context, branch string, kept kept) []byte {
	path := e.Plan.Path
	if kept.Path == path && kept.Branch == branch {
		return kept.Files[path]
	}
	for _, rev := range []string{git.BranchRef(branch), "HEAD", "HEAD~1"} {
		data, _ := e.Repo.File(ctx, rev, path) // the archive does without a plan that git cannot give
		if old, err := e.Plan.Reread(plan.Files{path: data}); err == nil && old.Branch == branch {
			return data
		}
	}
	return nil
}
