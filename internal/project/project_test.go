package project_test

import (
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/flow"
	"ralph/internal/flow/classic"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
	"ralph/internal/proc/sandbox"
	"ralph/internal/project"
	"ralph/internal/suggest"
	"ralph/internal/test/gittest"
	"ralph/internal/workspace"
)

const twoTasks = `{"branchName": "work", "userStories": [
	{"id": "A", "title": "One", "passes": false}, {"id": "B", "title": "Two", "passes": false}]}`

// ask returns what is asked for in a repository with the given settings, and its plan.
// No built-in agent is installed there.
func ask(t *testing.T, settings string) (project.Ask, *plan.Plan, *gittest.Repo) {
	t.Helper()
	repo := gittest.New(t, "prd.json", twoTasks, config.FileName, settings, "a.txt", "a")
	c, err := config.Load(repo.Root)
	gittest.Must(t, err)
	if c.Agents == nil {
		c.Agents = map[string]agent.Spec{}
	}
	for _, name := range agent.Names() {
		c.Agents[name] = agent.Spec{Command: []string{filepath.Join(repo.Root, "absent")}}
	}
	p, err := planfile.Open(repo.Root, "prd.json", planfile.Options{})
	gittest.Must(t, err)
	return project.Ask{
		Request: flow.Request{Config: &c}, Repo: repo.Repo, Root: workspace.Folder(repo.Root),
		At: suggest.Place{Root: repo.Root, Folder: repo.Root},
	}, p, repo
}

func choose(t *testing.T, a project.Ask, p *plan.Plan) project.Choices {
	t.Helper()
	c, err := a.Choose(p, project.Flows{classic.Flow{}})
	gittest.Must(t, err)
	return c
}

func resolve(t *testing.T, a project.Ask, p *plan.Plan) *project.Project {
	t.Helper()
	resolved, err := project.Resolve(t.Context(), choose(t, a, p))
	gittest.Must(t, err)
	return resolved
}

// says reports whether an error has the wanted words; "" stands for no error.
func says(err error, want string) bool {
	return err == nil && want == "" || err != nil && want != "" && strings.Contains(err.Error(), want)
}

func TestChooseFillsInWhatIsNotAskedFor(t *testing.T) {
	a, p, _ := ask(t, "attempts = 7")
	a.Task = "b"
	c := choose(t, a, p)
	usual := classic.Flow{}.Profile().MaxIterations
	if c.Config.Attempts != 7 || *c.Config.MaxIterations != usual || c.Only != p.Tasks[1].Key {
		t.Errorf("got %d attempts, a cap of %d and only %q", c.Config.Attempts, *c.Config.MaxIterations, c.Only)
	}
	if a.Config.MaxIterations != nil {
		t.Error("what was asked for has been changed")
	}
}

func TestChooseRefuses(t *testing.T) {
	a, p, _ := ask(t, `flow = "waterfall"`)
	for task, want := range map[string]string{
		"":  `unknown flow "waterfall"; the flows are classic`,
		"C": `prd.json has no task "C"; 'ralph status --plan prd.json' lists the ids`,
	} {
		a.Task = task
		if _, err := a.Choose(p, project.Flows{classic.Flow{}}); !says(err, want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestStaffing(t *testing.T) {
	const own = "[agents.own]\ncommand = ['git']\n"
	type way func(project.Choices) (project.Choices, error)
	byHand := func(performs bool) way {
		return func(c project.Choices) (project.Choices, error) { return c.ForHand(performs) }
	}
	remotely := func(c project.Choices) (project.Choices, error) {
		c.Remote = true
		return c.Staffed()
	}
	finished := func(c project.Choices) (project.Choices, error) {
		c.Plan.Tasks[0].Status, c.Plan.Tasks[1].Status = plan.Done, plan.Done
		return c.ForRun()
	}
	for name, tt := range map[string]struct {
		settings           string
		staff              way
		agent, note, fault string
	}{
		"the one installed":  {own, project.Choices.ForRun, "own", "Using own, since", ""},
		"none installed":     {"", project.Choices.ForRun, "", "", "no coding agent is installed"},
		"no cost to count":   {own + "[limits]\nbudget_usd = 5", project.Choices.ForRun, "own", "", "reports no cost"},
		"finished":           {"", finished, "", "", ""},
		"finished, mistyped": {"agent = 'clod'", finished, "clod", "", "clod"},
		"a dry run":          {"agent = 'codex'", project.Choices.ForRehearsal, "codex", "would not start", ""},
		"by hand":            {"", byHand(false), "claude", "", ""},
		"by hand, performed": {"", byHand(true), "claude", "", "no coding agent is installed"},
		"remotely":           {"agent = 'far'\n[limits]\nbudget_usd = 5", remotely, "far", "not configured here", ""},
	} {
		t.Run(name, func(t *testing.T) {
			a, p, _ := ask(t, tt.settings)
			c, err := tt.staff(choose(t, a, p))
			if c.Config.Agent != tt.agent || !strings.Contains(strings.Join(c.Notes, " "), tt.note) || !says(err, tt.fault) {
				t.Errorf("got the agent %q, the notes %q and %v", c.Config.Agent, c.Notes, err)
			}
		})
	}
}

func TestLoopNeedsAPrompt(t *testing.T) {
	a, _, repo := ask(t, "jobs = 3")
	gittest.Write(t, repo.Root, "blank.md", "\ufeff \r\n", "big.md", strings.Repeat("x", 4<<20+1))
	for path, want := range map[string]string{
		"a.txt": "", "none.md": "there is no file", "blank.md": "is empty", "big.md": "larger than 4 MB",
	} {
		if c, err := a.Loop(path); !says(err, want) || err == nil && (!c.Plan.IsPrompt() || c.Config.Jobs != 1) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestPlace(t *testing.T) {
	for name, tt := range map[string]struct {
		settings         string
		edited, noCommit bool
		inPlace          bool
		where            string
	}{
		"by default":       {where: "in a worktree, with the checks in a clean room"},
		"several jobs":     {settings: "jobs = 3\nworktree = false", where: "in 3 worktrees"},
		"in place":         {settings: "worktree = false", inPlace: true, where: "--in-place"},
		"an edit is there": {settings: "worktree = false", edited: true, where: "in a worktree, because"},
		"without commits":  {noCommit: true, inPlace: true, where: "--no-commit"},
	} {
		t.Run(name, func(t *testing.T) {
			a, p, repo := ask(t, tt.settings)
			if tt.edited {
				gittest.Write(t, repo.Root, "a.txt", "edited")
			}
			a.NoCommit = tt.noCommit
			got, err := resolve(t, a, p).Place(t.Context(), "work", false)
			if err != nil || got.InPlace != tt.inPlace || !strings.Contains(got.Where, tt.where) ||
				got.InPlace && got.Sandboxed {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func TestSandbox(t *testing.T) {
	available := sandbox.Available() == nil
	on, off := config.Turned(true), config.Turned(false)
	for name, tt := range map[string]struct {
		c           config.Config
		on, refused bool
	}{
		"by default":         {on: available},
		"turned off":         {c: config.Config{Sandbox: off}},
		"in place":           {c: config.Config{Worktree: off}},
		"demanded, in place": {c: config.Config{Sandbox: on, Worktree: off}, on: available, refused: !available},
	} {
		if got, note, err := project.Sandbox(&tt.c); got != tt.on || (err != nil) != tt.refused || err == nil && note == "" {
			t.Errorf("%s: got %v, %q, %v", name, got, note, err)
		}
	}
}

func TestTarget(t *testing.T) {
	a, p, repo := ask(t, "")
	ctx, resolved, tip := t.Context(), resolve(t, a, p), repo.Commit("b.txt", "b")
	expect := func(want project.Target, fault string) {
		t.Helper()
		if got, err := resolved.Target(ctx); !says(err, fault) || err == nil && got != want {
			t.Errorf("got %+v, %v; want %+v, %q", got, err, want, fault)
		}
	}
	expect(project.Target{Name: "work"}, "")

	ref := git.BranchRef("work")
	gittest.Must(t, repo.SetRef(ctx, ref, repo.Child(tip, "prd.json", `{"userStories": [{"id": "Z", "title": "Other"}]}`)))
	expect(project.Target{}, "does not hold this plan")

	gittest.Must(t, repo.SetRef(ctx, ref, tip))
	expect(project.Target{Name: "work", From: ref}, "")

	gittest.Must(t, repo.Switch(ctx, "work"))
	expect(project.Target{Name: "work", Current: true}, "")

	resolved.Plan.Branch = "a..b"
	expect(project.Target{}, "cannot be the name of a branch")
}
