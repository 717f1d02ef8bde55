package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"ralph/internal/config"
	"ralph/internal/engine/planstore"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
	"ralph/internal/project"
	"ralph/internal/suggest"
	"ralph/internal/view/load"
)

// standing is a plan as it is now, with its history and its project.
type standing struct {
	plans
	load.Snapshot
	loader load.Loader
}

// readStanding reads the plan named by a --plan flag, which may be empty, and
// the journal. It writes nothing.
func readStanding(cmd *cobra.Command, planFlag string) (standing, error) {
	return readWith(cmd, planFlag, load.Loader.Now)
}

// readPast is readStanding for a command that tells what was done.
func readPast(cmd *cobra.Command, planFlag string) (standing, error) {
	return readWith(cmd, planFlag, load.Loader.Past)
}

// readLastRun is readPast for a command that has nothing to show before a
// run. It also returns the plan's last run.
func readLastRun(cmd *cobra.Command, planFlag string) (standing, *journal.Run, error) {
	s, err := readPast(cmd, planFlag)
	if err == nil && s.Run() == nil {
		err = fmt.Errorf("%s has not been run in this checkout; start with: %s", s.Plan.Path, s.Commands.Run())
	}
	return s, s.Run(), err
}

type reading func(load.Loader, context.Context, string) (load.Snapshot, error)

func readWith(cmd *cobra.Command, planFlag string, read reading) (s standing, err error) {
	if s.site, err = findProject(cmd.Context()); err != nil {
		return s, err
	}
	if s.config, err = config.Load(s.root); err != nil {
		return s, err
	}
	s.loader = load.Loader{Repo: s.repo, Plans: s.plans, Place: s.place(cmd, s.config.Plan)}
	s.Snapshot, err = read(s.loader, cmd.Context(), s.relative(planFlag))
	return s, err
}

// place says where the user of a command is, given the configured plan, if any.
func (p site) place(cmd *cobra.Command, configured string) suggest.Place {
	at := suggest.Place{Program: cmd.Root().Name(), Root: p.root, Folder: p.cwd, Usual: configured}
	if cmd.Flags().Changed("workdir") {
		at.Folder = "" // their shell is not where Ralph is
	}
	if at.Usual == "" {
		at.Usual, _ = planfile.Locate(p.root, cmp.Or(at.Folder, p.root)) // without one, every command names its plan
	}
	return at
}

// plans gives views a project's plans. It is a load.Plans.
type plans struct {
	site
	config config.Config
}

func (p plans) Open(path, donePath string) (*plan.Plan, error) {
	return p.openPlan(cmp.Or(path, p.config.Plan), donePath)
}

func (p plans) OpenPrompt(path string) (*plan.Plan, error) { return project.OpenPrompt(p.root, path) }

func (p plans) Given(state *journal.State) *plan.Plan { return planstore.TruePlan(p.repo, state) }

func (p plans) OnBranch(ctx context.Context, read *plan.Plan, history *journal.Plan) (*plan.Plan, error) {
	if p.config.CommitPlan {
		return project.PlanOnBranch(ctx, p.repo, read, cmp.Or(read.Branch, history.Chosen))
	}
	// No branch has its marks.
	branch, err := p.branchOf(ctx, read, history)
	if err != nil {
		return nil, err
	}
	return project.Remark(ctx, p.repo, read, branch, tasksOf(history))
}

func (p plans) Reinstated(ctx context.Context, read *plan.Plan, history *journal.Plan) ([]string, error) {
	branch, err := p.branchOf(ctx, read, history)
	if err != nil {
		return nil, err
	}
	return project.Reinstated(ctx, p.repo, read, branch, tasksOf(history))
}

// branchOf returns the branch that a plan's tasks land on.
func (p plans) branchOf(ctx context.Context, read *plan.Plan, history *journal.Plan) (string, error) {
	current, err := p.repo.Branch(ctx)
	return cmp.Or(read.Branch, history.Chosen, current), err
}

func tasksOf(history *journal.Plan) func(key string) journal.Task {
	return func(key string) journal.Task { return *history.Task(key) }
}

func (p plans) Flow(read *plan.Plan) (string, error) {
	f, err := allFlows().Choose(p.config.Flow, read)
	if err != nil {
		return "", err
	}
	return f.Profile().Name, nil
}
