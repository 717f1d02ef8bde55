package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"ralph/internal/config"
	"ralph/internal/engine"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
)

// project is the place where Ralph was started.
type project struct {
	// repo is nil outside a repository; root is then the current folder.
	repo      *git.Repo
	root, cwd string
}

// findProject returns the project around the current folder, which need not be
// in a repository.
func findProject(ctx context.Context) (project, error) {
	cwd, err := os.Getwd()
	if err == nil {
		cwd, err = filepath.EvalSymlinks(cwd) // as git reports its paths
	}
	if err != nil {
		return project{}, fmt.Errorf("find the current folder: %w", err)
	}
	repo, err := git.Open(ctx, cwd)
	switch {
	case errors.Is(err, git.ErrNoRepository):
		return project{root: cwd, cwd: cwd}, nil
	case err != nil:
		return project{}, err
	default:
		return project{repo: repo, root: repo.Root, cwd: cwd}, nil
	}
}

// findRepository is findProject for a command that needs a repository.
func findRepository(ctx context.Context) (project, error) {
	p, err := findProject(ctx)
	if err == nil && p.repo == nil {
		err = git.ErrNoRepository
	}
	return p, err
}

// dir returns the folder of the repository's journal.
func (p project) dir() journal.Dir { return journal.In(p.repo.GitDir) }

// relative turns a path as the user typed it into one from the root.
func (p project) relative(typed string) string {
	if typed == "" {
		return ""
	}
	path := typed
	if !filepath.IsAbs(typed) {
		path = filepath.Join(p.cwd, typed)
	} else if dir, err := filepath.EvalSymlinks(filepath.Dir(typed)); err == nil {
		path = filepath.Join(dir, filepath.Base(typed))
	}
	if rel, err := filepath.Rel(p.root, path); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}

// openPlan reads the plan at a path from the root, or without one looks in the
// usual places.
func (p project) openPlan(path, donePath string) (_ *plan.Plan, err error) {
	if filepath.IsAbs(path) {
		path = p.relative(path)
	}
	if path == "" {
		if path, err = planfile.Find(p.root, p.cwd); err != nil {
			return nil, err
		}
	}
	return planfile.Open(p.root, path, planfile.Options{DonePath: donePath})
}

// addPlanFlag gives a command --plan.
func addPlanFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "plan", "", "the plan's file or folder (default: the one last run, else found in the usual places)")
}

// standing is a plan as it is now, with its history.
type standing struct {
	project
	config config.Config
	plan   *plan.Plan
	state  *journal.State
	// history is the plan's part of state.
	history *journal.Plan
	live    bool
}

// readStanding reads the plan named by a --plan flag, which may be empty, and
// the journal. It writes nothing.
func readStanding(ctx context.Context, planFlag string) (s standing, err error) {
	if s.project, err = findProject(ctx); err != nil {
		return s, err
	}
	if s.config, err = config.Load(s.root); err != nil {
		return s, err
	}
	s.state = &journal.State{}
	if s.repo != nil {
		if s.state, err = journal.Read(s.dir()); err != nil {
			return s, err
		}
		_, s.live = journal.Holder(s.dir())
	}
	if s.plan, err = s.currentPlan(s.relative(planFlag)); err != nil {
		return s, err
	}
	name := s.config.Flow
	if ran := s.state.Plan(s.state.Instance(journal.Listing(s.plan, ""))); ran.Flow != "" {
		name = ran.Flow
	} else {
		usual, err := allFlows().choose(name, s.plan)
		if err != nil {
			return s, err
		}
		name = usual.Profile().Name
	}
	s.history = s.state.Preview(journal.Listing(s.plan, name))
	return s, nil
}

// currentPlan returns the plan at path. Without a path, a command that looks
// back means the plan of the last run, unless that one is gone or finished and
// another is waiting.
func (s standing) currentPlan(path string) (*plan.Plan, error) {
	if s.repo != nil {
		if given := engine.TruePlan(s.repo, s.state); given != nil && (path == "" || path == given.Path) {
			return given, nil
		}
	}
	run := s.state.LastRun()
	if run == nil || path != "" && path != s.state.Plan(run.Plan).Path {
		return s.openPlan(cmp.Or(path, s.config.Plan), "")
	}
	last, lastErr := s.planOf(run)
	if path != "" || lastErr == nil && unfinished(last) {
		return last, lastErr
	}
	usual, err := s.openPlan(s.config.Plan, "")
	if lastErr == nil && (err != nil || usual.Path == last.Path || !unfinished(usual)) {
		return last, nil
	}
	return usual, err
}

// planOf returns, as it is now, the plan that a run worked on.
func (s standing) planOf(run *journal.Run) (*plan.Plan, error) {
	ran := s.state.Plan(run.Plan)
	if !ran.Prompt {
		return s.openPlan(ran.Path, run.DonePath)
	}
	p, err := s.openPrompt(ran.Path)
	if err != nil || ran.Count(journal.PhaseDone) == 0 {
		return p, err
	}
	return p.Mark(p.Tasks[0].Key) // only the journal knows
}

func unfinished(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Tasks, func(t plan.Task) bool { return t.Status == plan.Open })
}
