// Package enginetest gives a test the engine's parts without a run: on a real repository,
// with steps that start no process.
package enginetest

import (
	"testing"

	"ralph/internal/check"
	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/engine/attempt"
	"ralph/internal/engine/baseline"
	"ralph/internal/engine/inspect"
	"ralph/internal/engine/job"
	"ralph/internal/engine/land"
	"ralph/internal/engine/overlap"
	"ralph/internal/engine/planstore"
	"ralph/internal/engine/staff"
	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/flow/classic"
	"ralph/internal/journal"
	"ralph/internal/plan/planfile"
	"ralph/internal/project"
	"ralph/internal/test/gittest"
	"ralph/internal/workspace"
)

const (
	twoTasks = `{"userStories": [
  {"id": "A", "title": "First", "passes": false},
  {"id": "B", "title": "Second", "passes": false}
]}
`
	settings = "agent = 'fake'\nchecks = ['unit']\nagents.fake.command = ['fake']\n"
)

// Parts work on a prd.json of the tasks A and B, on the branch main, in the classic flow.
type Parts struct {
	*attempt.Driver
	Repo     *gittest.Repo
	Project  *project.Project
	Branch   *workspace.Branch
	Checkout *workspace.Checkout
	Runner   *Runner

	t testing.TB
}

// New returns the parts for a repository that also has some files, given as names and
// contents in turn.
func New(t testing.TB, files ...string) *Parts {
	repo := gittest.New(t, append([]string{"prd.json", twoTasks, config.FileName, settings}, files...)...)
	p := &Parts{Repo: repo, Project: resolve(t, repo), Branch: workspace.NewBranch(repo.Repo, "main"), t: t}
	p.Runner = &Runner{repo: repo}
	log := p.Project.Log(repo.Journal)
	p.Checkout = workspace.NewCheckout(repo.Repo, p.Branch, log, p.Project.Paths.Own, nil)
	store, err := planstore.Open(t.Context(), p.Project, log, p.Branch, p.Checkout)
	gittest.Must(t, err)
	gittest.Must(t, log.Record("", journal.RunStarted{Flow: "classic", Branch: "main", Tip: repo.Start}))
	p.Driver = p.driver(log, store)
	return p
}

func resolve(t testing.TB, repo *gittest.Repo) *project.Project {
	c, err := config.Load(repo.Root)
	gittest.Must(t, err)
	read, err := planfile.Open(repo.Root, "prd.json", planfile.Options{})
	gittest.Must(t, err)
	ask := project.Ask{Request: flow.Request{Config: &c}, Repo: repo.Repo, Root: workspace.Folder(repo.Root)}
	choices, err := ask.In(classic.Flow{}, read)
	gittest.Must(t, err)
	p, err := project.Resolve(t.Context(), choices)
	gittest.Must(t, err)
	return p
}

func (p *Parts) driver(log journal.Log, store *planstore.Store) *attempt.Driver {
	o, repo := p.Project, p.Repo.Repo
	ctx, brake := control.NewBrake(p.t.Context())
	settings, lineage, peers := turn.NewSettings(o), land.NewLineage(repo), overlap.NewTracker(1, false)
	turns := turn.NewSource(o, log, store, settings)
	files := turn.NewFiles(o, log, turns)
	slots := workspace.NewWorktrees(ctx, workspace.Options{Repo: repo, Home: workspace.HomeOf(repo), Branch: p.Branch})
	agents, err := staff.New(o.Config, log, brake.Stopping())
	gittest.Must(p.t, err)
	inspector := inspect.New(repo, log, o.Mask, project.Protected(o.Config), func(string) []check.Check { return nil })
	jobs := job.New(job.Options{
		Project: o, Log: log, Store: store, Turns: turns, Files: files, Inspector: inspector, Checkout: p.Checkout,
		Note: agents.Note, Local: p.Runner,
	})
	base := &baseline.Baseline{
		Log: log, Branch: p.Branch, Slots: slots, Jobs: jobs, Settings: settings, OnRed: o.Config.OnRed,
	}
	hooks, err := land.NewHooks(ctx, repo, log, slots, o.Mask, base.OnRedHook)
	gittest.Must(p.t, err)
	committer := &land.Committer{Repo: repo, Log: log, Store: store, Branch: p.Branch, Checkout: p.Checkout, Hooks: hooks}
	lander := land.NewLander(p.Branch, o.Paths.Own, lineage, committer)
	return &attempt.Driver{
		Log: log, Brake: brake, Store: store, Turns: turns, Files: files, Peers: peers, Baseline: base,
		Landings: &attempt.Landings{Project: o, Lander: lander, Settings: settings},
		Bases:    &attempt.Bases{Log: log, Branch: p.Branch, Peers: peers, Lineage: lineage, Inspector: inspector},
		Steps:    &attempt.Steps{Log: log, Staff: agents, Jobs: jobs, Slots: slots, Checkout: p.Checkout},
	}
}

// Drive works on a task until it has landed or is blocked, with an agent that writes files
// in each attempt. It returns the task's history.
func (p *Parts) Drive(key string, attempts ...[]string) journal.Task {
	p.t.Helper()
	p.Runner.Writes = attempts
	gittest.Must(p.t, p.Task(key, workspace.FirstSlot).Drive(p.t.Context()))
	return p.Log.Task(key)
}
