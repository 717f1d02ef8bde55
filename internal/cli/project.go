package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"ralph/internal/config"
	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
	"ralph/internal/project"
	"ralph/internal/workspace"
)

// site is the place where Ralph was started.
type site struct {
	// repo is nil outside a repository; root is then the current folder.
	repo      *git.Repo
	root, cwd string
}

// findProject returns the project around the current folder, which need not be
// in a repository.
func findProject(ctx context.Context) (site, error) {
	cwd, err := os.Getwd()
	if err == nil {
		cwd, err = filepath.EvalSymlinks(cwd) // as git reports its paths
	}
	if err != nil {
		return site{}, fmt.Errorf("find the current folder: %w", err)
	}
	repo, err := git.Open(ctx, cwd)
	switch {
	case errors.Is(err, git.ErrNoRepository):
		return site{root: cwd, cwd: cwd}, nil
	case err != nil:
		return site{}, err
	default:
		return site{repo: repo, root: repo.Root, cwd: cwd}, nil
	}
}

// findRepository is findProject for a command that needs a repository.
func findRepository(ctx context.Context) (site, error) {
	p, err := findProject(ctx)
	if err == nil && p.repo == nil {
		err = git.ErrNoRepository
	}
	return p, err
}

// dir returns the folder of the repository's journal.
func (p site) dir() journal.Dir { return journal.In(p.repo.GitDir) }

// relative turns a path as the user typed it into one from the root.
func (p site) relative(typed string) string {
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
func (p site) openPlan(path, donePath string) (*plan.Plan, error) {
	options := planfile.Options{DonePath: donePath}
	if path == "" {
		return planfile.Find(p.root, p.cwd, options)
	}
	if filepath.IsAbs(path) {
		path = p.relative(path)
	}
	return planfile.Open(p.root, path, options)
}

// ask returns what a command asks for that has no flags of a run.
func (p site) ask(cmd *cobra.Command, c *config.Config) project.Ask {
	return project.Ask{
		Request: flow.Request{Config: c}, Repo: p.repo, Root: workspace.Folder(p.root), At: p.place(cmd, c.Plan),
	}
}

// addPlanFlag gives a command --plan.
func addPlanFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().
		StringVar(path, "plan", "", "the plan's file or folder (default: the one last run, else found in the usual places)")
}
