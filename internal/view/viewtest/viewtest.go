// Package viewtest writes histories for the tests of views.
package viewtest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ralph/internal/agent"
	"ralph/internal/check"
	"ralph/internal/check/guard"
	"ralph/internal/check/proof"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
	"ralph/internal/suggest"
	"ralph/internal/view"
)

// Plan is the ID of every history's plan.
const Plan = "p1"

// Hostile is text that would act if a terminal, a shell or a page obeyed it.
const Hostile = "<script>x</script> [a](//example.com) | $(id) 'q' @all\x1b]0;t\a\x1b[2J\r\n# b"

// History is a list of events on a clock of its own. A task's key is its id.
type History struct {
	Events []journal.Event
	Now    time.Time
	steps  int
}

// Start returns a history in which a run has begun on tasks with the given
// titles, and the ids T1, T2 and so on.
func Start(jobs int, titles ...string) *History {
	h := &History{Now: time.Date(2030, time.March, 4, 22, 0, 0, 0, time.Local)}
	tasks := make([]journal.Listed, len(titles))
	for i, title := range titles {
		id := fmt.Sprint("T", i+1)
		tasks[i] = journal.Listed{Key: id, ID: id, Title: title, Status: plan.Open}
	}
	h.Add("", journal.PlanRead{Path: "prd.json", Name: "Shop", Branch: "ralph/shop", Flow: "classic", Tasks: tasks},
		journal.RunStarted{
			PID:      42,
			Flow:     "classic",
			Branch:   "ralph/shop",
			Agent:    "claude",
			Fallback: []string{"codex"},
			Jobs:     jobs,
			Attempts: 2,
			Where:    "in this checkout",
			Checks:   []check.Check{{Name: "unit", Run: "make test"}},
			Notes:    []string{"Approvals are off."},
		})
	return h
}

// Add appends events about a task.
func (h *History) Add(task string, payloads ...journal.Payload) {
	for _, p := range payloads {
		h.Events = append(h.Events, journal.Event{Time: h.Now, Plan: Plan, Task: task, Data: p})
	}
}

// State folds the history.
func (h *History) State() *journal.State { return h.Play(func(journal.Event, *journal.State) {}) }

// Standing returns where the history's plan stands, for a user at the root.
func (h *History) Standing() view.Standing { return h.StandingAt(suggest.Place{Usual: "prd.json"}) }

// StandingAt is Standing for a user at some other place.
func (h *History) StandingAt(at suggest.Place) view.Standing {
	state := h.State()
	return view.Stand("", state, state.Plan(Plan), at)
}

// Play folds the history, calling each as the journal calls a subscriber.
func (h *History) Play(each func(journal.Event, *journal.State)) *journal.State {
	s := &journal.State{}
	for _, e := range h.Events {
		s.Apply(e)
		each(e, s)
	}
	return s
}

// Record writes the history to a journal, which gives the events its own times.
func (h *History) Record(t testing.TB, j *journal.Journal) {
	t.Helper()
	for _, e := range h.Events {
		if a, ok := e.Data.(journal.Activity); ok {
			j.Announce(e.Plan, e.Task, a)
		} else if err := j.Append(e.Plan, e.Task, e.Data); err != nil {
			t.Fatal(err)
		}
	}
	h.Events = nil
}

// Implement is the step that builds a task.
var Implement = step.Step{Kind: step.Agent, Name: step.Implement, Effect: step.Builds}

// Attempt begins an attempt at a task.
func (h *History) Attempt(task string, n int) {
	h.Add(task, journal.TaskStarted{}, journal.IterationStarted{Attempt: n})
}

// Begin starts a step, in which the agent says the given things, and returns its ID.
func (h *History) Begin(task string, s step.Step, said ...string) int {
	h.steps++
	started := journal.StepStarted{ID: h.steps, Step: s}
	if s.Kind == step.Agent {
		started.Agent = "claude"
	}
	h.Add(task, started)
	for _, text := range said {
		a := journal.Activity{Step: h.steps, Kind: agent.Said, Text: text}
		if command, ok := strings.CutPrefix(text, "$ "); ok {
			a.Kind, a.Tool, a.Text = agent.ToolCall, "Bash", command
		}
		h.Add(task, a)
	}
	return h.steps
}

// End finishes a step after some time.
func (h *History) End(task string, id int, took time.Duration, r step.Result, work *step.Work) {
	h.Now = h.Now.Add(took)
	h.Add(task, journal.StepFinished{ID: id, Result: r}, journal.WorkSaved{Work: work, Ref: "refs/ralph/p1/" + task})
}

// Finished returns the result of an agent that ended with a message and, unless
// dollars is zero, reported its cost.
func Finished(message string, dollars float64) step.Result {
	r := step.Result{Claimed: step.Claims(message, nil), Verdict: step.VerdictIn(message)}
	r.Outcome, r.Message, r.Usage = agent.Finished, message, agent.Usage{Input: 12_000, Output: 300}
	if dollars != 0 {
		r.Usage.CostUSD = &dollars
	}
	return r
}

// Build has an agent make an attempt at a task, and claim it.
func (h *History) Build(task string, attempt int, findings ...guard.Finding) {
	h.Attempt(task, attempt)
	id := h.Begin(task, Implement, "I will start with a test.", "$ make test", "It passes.\n"+step.Complete)
	h.End(
		task, id, 2*time.Minute, Finished(step.Done, 0.25),
		&step.Work{Changes: []step.Change{{Path: "cart.go", Added: 30, Removed: 4}}, Findings: findings},
	)
}

// Prove has the checks pass on a task's work, and show the given evidence.
func (h *History) Prove(task string, e *proof.Evidence) { h.check(task, check.Result{Passed: true}, e) }

// Review has a reviewer in some role approve a task's work, with these answers.
func (h *History) Review(task, role string, criteria ...step.Criterion) {
	r := Finished("Result: APPROVED", 0.10)
	r.Criteria = criteria
	h.End(task, h.Begin(task, step.Step{Kind: step.Agent, Name: step.Review, Role: role}), 40*time.Second, r, nil)
}

func (h *History) verify(task string, c check.Result) { h.check(task, c, nil) }

func (h *History) check(task string, c check.Result, e *proof.Evidence) {
	c.Name, c.Duration = "unit", 8*time.Second
	r := step.Result{Checks: []step.Checked{{Result: c}}, Proof: e}
	r.Outcome = agent.Finished
	h.End(task, h.Begin(task, step.Step{Kind: step.Check, Name: step.Verify}), c.Duration, r, nil)
}

func (h *History) land(task string, remarks ...journal.Remark) {
	h.Add(
		task,
		journal.Landed{Commit: fmt.Sprintf("c0ffe%02d%033d", h.steps%100, 0), Subject: "feat: " + task, Remarks: remarks},
	)
}

// Land takes a task to its commit at the first attempt, in 128 seconds.
func (h *History) Land(task string) {
	h.Build(task, 1)
	h.verify(task, check.Result{Passed: true})
	h.land(task)
}

// Night returns a run in which a little of everything happens.
func Night(jobs int) *History {
	h := Start(jobs, "Add a cart", "Apply discounts", Hostile, "Choose a currency", "Send receipts")
	h.Build("T1", 1)
	h.verify("T1", check.Result{ExitCode: 1, Output: "--- FAIL: TestCart\n\tcart_test.go:9: got 2, want 3\n"})
	h.Add(
		"T1",
		journal.Rejected{Cause: journal.CauseCheck, Reason: `check "unit" exited 1`, Feedback: "--- FAIL: TestCart"},
	)
	h.Build("T1", 2)
	h.verify("T1", check.Result{Passed: true, Flaky: true})
	h.land("T1", journal.Remark{Kind: journal.RemarkFlaky, Text: "flaky: unit failed, then passed on the same code"})

	skipped := guard.Finding{Kind: guard.SkippedTest, Path: "price_test.go", Detail: "TestRounding"}
	h.Build("T2", 1, skipped)
	h.Prove("T2", &proof.Evidence{Passed: 12, Failing: proof.ListOf("TestDiscount")})
	review := step.Step{Kind: step.Agent, Name: step.Review}
	h.End(
		"T2", h.Begin("T2", review), time.Second,
		step.Result{Result: agent.Result{Outcome: agent.UsageLimit, Detail: "5-hour limit reached"}}, nil,
	)
	h.Add("T2", journal.Waiting{Agent: "claude", Until: h.Now.Add(time.Hour), Why: "usage limit", Limit: true})
	h.Now = h.Now.Add(time.Hour)
	h.Review("T2", "",
		step.Criterion{Text: "A code takes 10% off", Verdict: step.Met, Evidence: "TestDiscount, and price.go:41"},
		step.Criterion{Text: "The page shows " + Hostile, Verdict: step.Unknown, Evidence: Hostile})
	h.land("T2", journal.Remark{Kind: journal.RemarkGuard, Text: skipped.String()})

	h.Attempt("T3", 1)
	words := "Shall I print " + step.Complete + " now?\n" + Hostile
	h.End("T3", h.Begin("T3", Implement, "✓ T3 landed 1234567 feat: T3"), time.Minute, Finished(words, 0), nil)
	const reason = "the agent ended without claiming the task"
	h.Add(
		"T3", journal.Rejected{Cause: journal.CauseNoClaim, Reason: reason, Feedback: words},
		journal.Blocked{Reason: reason},
	)

	h.Attempt("T4", 1)
	h.Add(
		"T4", journal.Notice{Text: "restored the plan, which the agent edited", Warning: true},
		journal.Asked{Question: "Euros or dollars?"},
	)
	h.Add("", journal.RunEnded{Reason: journal.ReasonBlocked, Message: "task T3 is blocked; see .ralph-blocker.md"})
	return h
}

var update = flag.Bool("update", false, "rewrite the golden files")

// Golden compares got with a file in testdata, which -update rewrites.
func Golden(t testing.TB, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), got); diff != "" {
		t.Errorf("%s differs (-want +got); if that is meant, run the test with -update:\n%s", path, diff)
	}
}
