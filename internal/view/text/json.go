package text

import (
	"encoding/json"
	"io"
	"strings"
	"time"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/view"
)

// statusJSON is the contract of 'ralph status --json'. Fields may be added;
// anything else takes a new version.
type statusJSON struct {
	Version    int             `json:"version"`
	Plan       string          `json:"plan"`
	Flow       string          `json:"flow"`
	Total      int             `json:"total"`
	Done       int             `json:"done"`
	StopReason *journal.Reason `json:"stop_reason"`
	Open       int             `json:"open"`
	Skipped    int             `json:"skipped"`
	spendJSON
	Run      *runJSON   `json:"run"`
	Tasks    []taskJSON `json:"tasks"`
	Warnings []string   `json:"warnings,omitempty"`
}

type runJSON struct {
	Live       bool      `json:"live"`
	Started    time.Time `json:"started"`
	Ended      time.Time `json:"ended,omitzero"`
	Iterations int       `json:"iterations"`
	Landed     int       `json:"landed"`
	Message    string    `json:"message,omitempty"`
	spendJSON
}

type taskJSON struct {
	ID        string        `json:"id"`
	Title     string        `json:"title"`
	State     journal.Phase `json:"state"`
	SetAside  bool          `json:"set_aside,omitempty"`
	DependsOn []string      `json:"depends_on"`
	Attempts  int           `json:"attempts"`
	Commit    *string       `json:"commit"`
	Reason    string        `json:"reason,omitempty"`
	Question  string        `json:"question,omitempty"`
	// WaitsFor holds the ids of the unlanded tasks that it started from, and now waits for.
	WaitsFor []string `json:"waits_for,omitempty"`
	spendJSON
	// Proof and Criteria are set for a task that Ralph landed.
	Proof    string           `json:"proof,omitempty"`
	Criteria []step.Criterion `json:"criteria,omitzero"`
	Steps    []stepJSON       `json:"steps,omitempty"`
}

type stepJSON struct {
	ID      int           `json:"id"`
	Name    string        `json:"name"`
	Role    string        `json:"role,omitempty"`
	Attempt int           `json:"attempt"`
	Agent   string        `json:"agent,omitempty"`
	Model   string        `json:"model,omitempty"`
	Worker  string        `json:"worker,omitempty"`
	Outcome agent.Outcome `json:"outcome,omitempty"`
	Seconds float64       `json:"seconds"`
	spendJSON
}

type spendJSON struct {
	Tokens  int64    `json:"tokens"`
	CostUSD *float64 `json:"cost_usd"`
	// CostPartial is set when CostUSD leaves out steps of unknown cost.
	CostPartial bool `json:"cost_partial,omitempty"`
}

func spent(s view.Spend) spendJSON {
	cost := s.Usage.CostUSD
	return spendJSON{Tokens: s.Usage.Tokens(), CostUSD: cost, CostPartial: s.Unpriced && cost != nil}
}

// WriteStatusJSON writes the status as one line of JSON.
func WriteStatusJSON(w io.Writer, s view.Standing) error {
	out := statusJSON{
		Version: 1, Plan: s.Plan.Path, Flow: s.Plan.Flow,
		Total: len(s.Plan.Tasks), Done: s.Plan.Count(journal.PhaseDone),
		Open: s.Plan.Unfinished(), Skipped: s.Plan.Count(journal.PhaseSkipped),
		spendJSON: spent(view.SpendSince(s.Plan, time.Time{})),
		Tasks:     make([]taskJSON, len(s.Plan.Tasks)),
		Warnings:  warnings(s),
	}
	if r := s.Run(); r != nil {
		out.Run = &runJSON{
			Live: s.Live, Started: r.Started, Ended: r.Ended, Iterations: r.Iterations, Landed: len(r.Landed),
			Message: strings.Join(s.Hindrance(), "\n"), spendJSON: spent(view.SpendSince(s.Plan, r.Started)),
		}
	}
	if reason := s.Reason(); reason != "" {
		out.StopReason = &reason
	}
	for i, t := range s.Plan.Tasks {
		out.Tasks[i] = taskOf(s, t)
	}
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(out)
}

func taskOf(standing view.Standing, t *journal.Task) taskJSON {
	out := taskJSON{
		ID: t.ID, Title: t.Title, State: t.Phase(), SetAside: t.SetAside(),
		DependsOn: append([]string{}, t.DependsOn...),
		Attempts:  view.Tried(t), Question: t.Question, spendJSON: spent(view.TaskSpend(t)),
	}
	for _, key := range t.Awaits {
		out.WaitsFor = append(out.WaitsFor, standing.Plan.Task(key).ID)
	}
	if t.Landing != nil {
		proof := standing.Proof(t, *t.Landing)
		out.Proof, out.Criteria = proof.Level(), proof.Criteria
		if commit := standing.Commit(*t.Landing); commit != "" {
			out.Commit = &commit
		}
	}
	if t.Block != nil {
		out.Reason = t.Block.Reason
	}
	for _, s := range t.Steps() {
		var spend view.Spend
		spend.Add(s)
		out.Steps = append(out.Steps, stepJSON{
			ID: s.ID, Name: s.Step.Name, Role: s.Step.Role, Attempt: s.Attempt, Agent: s.Agent, Model: s.Model,
			Worker: s.Result.Worker, Outcome: s.Result.Outcome,
			Seconds: float64(spend.Time.Milliseconds()) / 1000, spendJSON: spent(spend),
		})
	}
	return out
}
