package ready

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ralph/internal/engine/halt"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
)

// stateOf returns the state of a fresh plan. Each task is an id, with the ids that it
// depends on after a colon; without any colon, order is the dependency.
func stateOf(t rapid.TB, tasks ...string) (State, *journal.State) {
	type story struct {
		ID        string    `json:"id"`
		Title     string    `json:"title"`
		Passes    bool      `json:"passes"`
		DependsOn *[]string `json:"dependsOn,omitempty"`
	}
	var stories []story
	for _, task := range tasks {
		id, needs, declared := strings.Cut(task, ":")
		s := story{ID: id, Title: id}
		if declared {
			s.DependsOn = new(append([]string{}, strings.Fields(needs)...))
		}
		stories = append(stories, s)
	}
	data, _ := json.Marshal(map[string][]story{"userStories": stories})
	p, err := planfile.Parse(".", "prd.json", plan.Files{"prd.json": data})
	if err != nil {
		t.Fatal(err)
	}
	history := &journal.State{}
	return State{Plan: p, History: history.Preview(journal.Listing(p, "")), Open: p.Order(), Parallel: true}, history
}

func TestNext(t *testing.T) {
	claimed := Running{Claimed: true}
	for name, c := range map[string]struct {
		tasks       string
		running     map[string]Running
		free, reach int
		want        string
	}{
		"the longest chain first":        {"A:,B:,C:B", nil, 1, 0, "[{B []}]"},
		"not from work being written":    {"A:,B:A", map[string]Running{"A": {}}, 1, 2, "[]"},
		"from claimed work":              {"A:,B:A", map[string]Running{"A": claimed}, 1, 2, "[{B [A]}]"},
		"where order is the dependency":  {"A,B,C", map[string]Running{"A": claimed}, 2, 2, "[{B [A]}]"},
		"not without overlap":            {"A:,B:A", map[string]Running{"A": claimed}, 1, 0, "[]"},
		"a sure task before a guess":     {"A:,B:A,C:", map[string]Running{"A": claimed}, 1, 2, "[{C []}]"},
		"through a chain":                {"A:,B:A,C:B", map[string]Running{"A": claimed, "B": {true, []string{"A"}}}, 1, 2, "[{C [A B]}]"},
		"no further than its reach":      {"A:,B:A,C:B", map[string]Running{"A": claimed, "B": {true, []string{"A"}}}, 1, 1, "[]"},
		"not while the first is retried": {"A:,B:A,C:B", map[string]Running{"A": {}, "B": {true, []string{"A"}}}, 1, 2, "[]"},
	} {
		s, _ := stateOf(t, strings.Split(c.tasks, ",")...)
		s.Running, s.Free, s.FreeEarly, s.Reach = c.running, c.free, c.free, c.reach
		if got := fmt.Sprint(s.Next()); got != c.want {
			t.Errorf("%s: starts %s, want %s", name, got, c.want)
		}
	}
}

func TestVerdict(t *testing.T) {
	s, history := stateOf(t, "A:", "B:")
	history.Apply(journal.Event{Plan: s.History.ID, Task: "A", Data: journal.Blocked{Reason: "red"}})
	capped, failure := halt.For(journal.ReasonIterationCap, "cap"), errors.New("disk")
	for halted, want := range map[error]journal.Reason{nil: journal.ReasonBlocked, capped: journal.ReasonBlocked, failure: journal.ReasonError} {
		if got := halt.ReasonOf(s.Verdict(halted, flow.Profile{})); got != want {
			t.Errorf("halted by %v, the run ends as %s, want %s", halted, got, want)
		}
	}
	if s.Open = nil; s.Verdict(capped, flow.Profile{}) != nil {
		t.Error("the cap is given as the reason though all is done")
	}
}

// Whatever is claimed, rejected and landed in whatever order, every task starts once, from
// exactly the unlanded tasks that it needs, and the run never stalls or exceeds its jobs.
func TestEveryScheduleKeepsDependencies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var tasks []string
		needs := map[string][]string{}
		declared := rapid.Bool().Draw(t, "declared")
		for i := range rapid.IntRange(1, 8).Draw(t, "tasks") {
			id := fmt.Sprint("T", i)
			for j := range i {
				if !declared || rapid.Bool().Draw(t, "needs") {
					needs[id] = append(needs[id], fmt.Sprint("T", j))
				}
			}
			if tasks = append(tasks, id); declared {
				tasks[i] += ":" + strings.Join(needs[id], " ")
			}
		}
		s, _ := stateOf(t, tasks...)
		jobs := rapid.IntRange(1, 4).Draw(t, "jobs")
		s.Running, s.Reach = map[string]Running{}, rapid.IntRange(0, 3).Draw(t, "reach")
		started := map[string]bool{}
		for rejections := 5; len(s.Open) > 0; {
			s.Free, s.FreeEarly = jobs-len(s.Running), jobs-len(s.Running)
			for _, start := range s.Next() {
				if want := unlanded(s, needs, start.Key); started[start.Key] || !slices.Equal(start.Ahead, want) ||
					len(want) > s.Reach {
					t.Fatalf("%+v starts; it needs %v, and started before: %t", start, want, started[start.Key])
				}
				started[start.Key], s.Running[start.Key] = true, Running{Ahead: start.Ahead}
			}
			if len(s.Running) == 0 || len(s.Running) > jobs {
				t.Fatalf("%d tasks run in %d jobs, with %d open", len(s.Running), jobs, len(s.Open))
			}
			movable := slices.DeleteFunc(slices.Clone(s.Open), func(task plan.Task) bool {
				r, running := s.Running[task.Key]
				return !running || r.Claimed && len(r.Ahead) > 0
			})
			key := rapid.SampledFrom(movable).Draw(t, "moves").Key
			if r := s.Running[key]; !r.Claimed || rejections > 0 && rapid.Bool().Draw(t, "rejected") {
				rejections--
				s.Running[key] = Running{Claimed: !r.Claimed, Ahead: r.Ahead}
			} else {
				land(&s, key)
			}
		}
	})
}

// unlanded returns the open tasks that one needs, directly or not, in order.
func unlanded(s State, needs map[string][]string, key string) (keys []string) {
	needed := map[string]bool{key: true}
	for _, t := range slices.Backward(s.Open) {
		for _, need := range needs[t.Key] {
			needed[need] = needed[need] || needed[t.Key]
		}
	}
	for _, t := range s.Open {
		if needed[t.Key] && t.Key != key {
			keys = append(keys, t.Key)
		}
	}
	return keys
}

func land(s *State, key string) {
	delete(s.Running, key)
	s.Open = slices.DeleteFunc(s.Open, func(t plan.Task) bool { return t.Key == key })
	for other, r := range s.Running {
		r.Ahead = slices.DeleteFunc(slices.Clone(r.Ahead), func(k string) bool { return k == key })
		s.Running[other] = r
	}
}
