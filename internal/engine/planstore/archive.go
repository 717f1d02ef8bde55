package planstore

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

// Archive puts the previous plan away if this one names another branch. The flow says
// which files do that.
func (s *Store) Archive(ctx context.Context, filesFor func(flow.Previous) (plan.Files, error)) error {
	p := s.project
	if p.Paths.Branch == "" || p.Plan.Branch == "" {
		return nil
	}
	remembered, err := p.Root.File(p.Paths.Branch)
	if err != nil {
		return err
	}
	if last := strings.TrimSpace(textfile.Text(remembered)); last != "" && last != p.Plan.Branch {
		files, err := filesFor(flow.Previous{Branch: last, Plan: s.previousPlan(ctx, last)})
		if err != nil {
			return err
		}
		if err := s.writeArchive(last, files); err != nil {
			return fmt.Errorf("archive the previous plan: %w", err)
		}
	}
	return p.Root.Write(plan.Files{p.Paths.Branch: []byte(p.Plan.Branch + "\n")})
}

// writeArchive writes the copies before the new progress log, and overwrites no archive
// that is there: a crash or a second plan on one day loses nothing.
func (s *Store) writeArchive(branch string, files plan.Files) error {
	root, progress := s.project.Root, s.project.Paths.Progress
	copies := plan.Files{}
	for name, data := range files {
		if name == progress {
			continue
		}
		free, err := freeName(root, name, data)
		if err != nil {
			return err
		}
		copies[free] = data
	}
	if len(copies) == 0 {
		return nil
	}
	if err := root.Write(copies); err != nil {
		return err
	}
	if err := s.log.Record("", journal.Archived{Branch: branch, Files: slices.Sorted(maps.Keys(copies))}); err != nil {
		return err
	}
	log, fresh := files[progress]
	if !fresh {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress = log
	return root.Write(plan.Files{progress: log})
}

// freeName returns name, with a number if need be, so that no other content is there.
func freeName(root workspace.Folder, name string, data []byte) (string, error) {
	for n, free := 2, name; ; n, free = n+1, fmt.Sprintf("%s.%d", name, n) {
		have, err := root.File(free)
		if err != nil || have == nil || workspace.Same(have, data) {
			return free, err
		}
	}
}

// previousPlan returns the plan file that named a branch: as Ralph last read it, else
// as git has it. The user has replaced the one on disk.
func (s *Store) previousPlan(ctx context.Context, branch string) []byte {
	p := s.project
	if kept, _ := LoadKept(s.log.Dir()); kept.Path == p.Plan.Path && kept.Branch == branch {
		return kept.Files[p.Plan.Path]
	}
	for _, rev := range []string{git.BranchRef(branch), "HEAD", "HEAD~1"} {
		data, _ := p.Repo.File(ctx, rev, p.Plan.Path) // the archive does without a plan that git cannot give
		if old, err := p.Plan.Reread(plan.Files{p.Plan.Path: data}); err == nil && old.Branch == branch {
			return data
		}
	}
	return nil
}
