package planstore

import (
	"errors"
	"strings"
	"testing"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/flow"
	"ralph/internal/flow/classic"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
	"ralph/internal/project"
	"ralph/internal/step"
	"ralph/internal/test/gittest"
	"ralph/internal/workspace"
)

const twoTasks = `{"userStories": [{"id": "A", "title": "First", "passes": false}, {"id": "B", "title": "Second", "passes": false}]}`

func open(t *testing.T) (*gittest.Repo, *Store) {
	repo := gittest.New(t, "prd.json", twoTasks)
	read, err := planfile.Open(repo.Root, "prd.json", planfile.Options{})
	gittest.Must(t, err)
	driver, err := flow.NewDriver(classic.Flow{}, nil)
	gittest.Must(t, err)
	ask := project.Ask{Request: flow.Request{Config: &config.Config{}}, Repo: repo.Repo, Root: workspace.Folder(repo.Root)}
	p, err := project.Resolve(t.Context(), project.Choices{Ask: ask, Plan: read, Flow: driver})
	gittest.Must(t, err)
	log, branch := p.Log(repo.Journal), workspace.NewBranch(repo.Repo, "main")
	s, err := Open(t.Context(), p, log, branch, workspace.NewCheckout(repo.Repo, branch, log, nil, nil))
	gittest.Must(t, err)
	return repo, s
}

func TestAnAgentsMarksAreAClaimAndNoMore(t *testing.T) {
	repo, s := open(t)
	r := step.Result{
		Result: agent.Result{Outcome: agent.Finished},
		Left:   plan.Files{"prd.json": []byte(strings.ReplaceAll(twoTasks, "false", "true"))},
	}
	notices, err := s.Reconcile(t.Context(), "A", 1, s.Now(), &r)
	gittest.Must(t, err)
	if !r.Claimed || len(notices) != 1 || string(s.Plan().Files["prd.json"]) != twoTasks ||
		gittest.Read(repo.Root, "prd.json") != twoTasks {
		t.Errorf("claimed: %t; notices %v; plan %s", r.Claimed, notices, s.Plan().Files["prd.json"])
	}
}

// markA returns the change that marks task A done.
func markA(t *testing.T, s *Store) *Change {
	next, err := s.Plan().Mark("A")
	gittest.Must(t, err)
	c, err := s.Prepare(t.Context(), "A", Draft{Was: s.Plan(), Next: next, Records: next.Files})
	gittest.Must(t, err)
	return c
}

func TestALandingNeverOverwritesAnEditOfThePlan(t *testing.T) {
	repo, s := open(t)
	stale, moves := markA(t, s), 0
	move, record := func() error { moves++; return nil }, func() error { return nil }
	gittest.Write(t, repo.Root, "prd.json", strings.Replace(twoTasks, "Second", "Better", 1))
	if err := s.Apply(t.Context(), stale, move, record); !errors.Is(err, workspace.ErrMoved) || moves > 0 {
		t.Fatalf("a stale change gives %v, after %d moves", err, moves)
	}
	gittest.Must(t, s.Apply(t.Context(), markA(t, s), move, record))
	if got := gittest.Read(repo.Root, "prd.json"); !strings.Contains(got, "Better") || strings.Count(got, "true") != 1 {
		t.Errorf("the plan is %s", got)
	}
}

func TestThePlanFollowsOnlyAFileWithItsTasks(t *testing.T) {
	repo, s := open(t)
	next, err := s.Plan().Mark("A")
	gittest.Must(t, err)
	for content, want := range map[string]plan.Files{
		twoTasks: {"prd.json": nil, "old/done.json": next.Files["prd.json"]},
		"{}":     next.Files,
	} {
		work := step.Work{
			Snapshot: step.Snapshot{
				Base: repo.Start, Commit: repo.Child(repo.Start, "new/prd.json", "[]", "old/done.json", content),
			},
			Changes: []step.Change{{Path: "new/prd.json", New: true}, {Path: "old/done.json", New: true}},
		}
		c, err := s.Prepare(t.Context(), "A", Draft{Was: s.Plan(), Next: next, Records: next.Files, MovedBy: &work})
		gittest.Must(t, err)
		if !c.After.Equal(want) {
			t.Errorf("with %s, the checkout gets %q", content, c.After)
		}
	}
}
