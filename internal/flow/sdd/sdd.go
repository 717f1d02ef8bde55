// Package sdd is the flow for spec-driven development: implement, check,
// review, clean up, sync the knowledge graph, land. It reads and writes the
// files of developer-kit's Ralph Loop.
package sdd

import (
	"embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/plan/fixplan"
	"ralph/internal/step"
)

//go:embed prompts
var prompts embed.FS

const name = "sdd"

// The steps that only this flow has.
const (
	fixStep     = flow.StateFix
	cleanupStep = "cleanup"
	syncStep    = "sync"
)

// logDir holds a copy of each agent's output.
const logDir = ".agents_loop_logs"

// Flow is the sdd flow. Its fields are settled before the run starts.
type Flow struct {
	options
	// found is the state file as it was before the run, with the run's choices.
	found fixplan.State
	// notes are for the run's header.
	notes []string
}

var _ interface {
	flow.Configurer
	flow.Recaller
	flow.Noter
	flow.Selector
	flow.Judge
	flow.Worker
	flow.Mirrorer
	flow.Recorder
	flow.Announcer
} = (*Flow)(nil)

// Profile returns the flow's defaults.
func (*Flow) Profile() flow.Profile {
	return flow.Profile{
		Name: name, Kinds: []plan.Kind{plan.TaskFolder},
		Agent: "codex", Attempts: 3, MaxIterations: 20, StepLimit: 1200 * time.Second,
		StateFile: fixplan.Name, Prompts: flow.Prompts(prompts),
	}
}

// Paths names the state file, the knowledge graph, the reviews and the logs.
func (f *Flow) Paths(p *plan.Plan) flow.Paths {
	dir, reviews := plan.Literal(p.Dir), plan.Literal(reviewDir(p))
	paths := flow.Paths{Reads: append(fixplan.Paths(dir), path.Join(dir, graphName)), Shared: []string{graphFile(p)}}
	paths.Own = slices.Concat(paths.Reads, []string{
		path.Join(dir, graphName+brokenSuffix), path.Join(reviews, "*{-review.md,--kpi.json}"), logDir + "/**",
	})
	if task, ok := p.Lookup(f.found.Left.Task); ok {
		files := filesOf(p, task)
		paths.Reads = append(paths.Reads, plan.Literal(files.review), plan.Literal(files.misnamed))
	}
	return paths
}

// Notes says what the run takes from the state file.
func (f *Flow) Notes(t flow.Turn) []string {
	notes := slices.Clone(f.notes)
	if _, err := readGraph(t.Files[graphFile(t.Plan)]); err != nil {
		notes = append(notes, fmt.Sprintf(
			"Warning: %s cannot be read (%v); the next sync keeps it as %s and starts a new one.",
			graphFile(t.Plan), err, graphName+brokenSuffix))
	}
	if task, ok := t.Plan.Lookup(f.found.Left.Task); ok && task.Status == plan.Open &&
		len(t.State.Task(task.Key).Rounds) == 0 {
		notes = append(notes, fmt.Sprintf(
			"Taking up %s at %s, where %s left it. Work on it that is not committed counts only in 'ralph step'.",
			task.ID, f.found.Left.Step, fixplan.Name))
	}
	return notes
}

// Next takes the task through the flow's states.
func (f *Flow) Next(t flow.Turn) flow.Move {
	return flow.First(t, f.inheritAttempts, f.inheritWork, flow.Build(f.builder(t)), flow.Verify,
		f.inheritApproval, f.review, f.gate, f.polish, flow.Feature)
}

// builder returns the call that writes the code in this round. The attempts that
// another loop has used leave nothing to fix, unless it stopped at that step.
func (f *Flow) builder(t flow.Turn) flow.Call {
	builtBefore := len(t.Live().Building()) > len(t.Round().Building())
	leftAtFix := t.Task.ID == f.found.Left.Task && f.found.Left.Step == fixStep
	if t.Retry() != nil && (builtBefore || leftAtFix) {
		return f.call(t, fixStep, step.Builds)
	}
	return f.call(t, step.Implement, step.Builds)
}

func (f *Flow) polish(t flow.Turn) flow.Move {
	if f.fast {
		return nil
	}
	sync := f.call(t, syncStep, step.Polishes)
	sync.Outputs = []string{graphFile(t.Plan)}
	return flow.Polish(f.call(t, cleanupStep, step.Polishes), sync)(t)
}

// brief is what the flow's prompts know besides the turn.
type brief struct {
	Review, Graph string
	// Provided is what earlier tasks have added to the knowledge graph.
	Provided []provision
	// Committed is set when the task's work was committed before Ralph saw it.
	Committed bool
}

// call returns the call of one of the flow's agent steps.
func (f *Flow) call(t flow.Turn, name string, effect step.Effect) flow.Call {
	files := filesOf(t.Plan, t.Task)
	c := flow.Agent(name, effect)
	c.Template = "sdd-" + name
	c.Data = brief{
		Review: files.review, Graph: graphFile(t.Plan), Provided: provided(t),
		Committed: committed(t.Live(), t.Work()),
	}
	if f.found.DefaultAgent == auto {
		c.Agent = rotate(t, name)
	}
	if !f.noLogs {
		c.Log = step.LogCopy{
			Path: path.Join(logDir, specName(t.Plan), "{agent}_{time}_"+files.stem+"_"+name+".log"),
			Header: fmt.Sprintf("=== {time} | %s | %s | attempt %d | {agent} ===\n",
				flow.Line(t.Task.ID), name, t.History.Attempt()),
			Metrics: true,
		}
	}
	return c
}

func specName(p *plan.Plan) string {
	base := path.Base(p.Path)
	if p.Kind != plan.TaskFolder {
		base = strings.TrimSuffix(base, path.Ext(base))
	}
	return flow.FileName(base)
}

// Working returns the task's newest review and its score.
func (f *Flow) Working(t flow.Turn) plan.Files {
	steps := t.Live()
	last := steps.Named(step.Review).Last()
	if last == nil || last.Result.Adopted || last.Result.Verdict == step.NoVerdict {
		return nil
	}
	names := filesOf(t.Plan, t.Task)
	files := plan.Files{names.review: reviewFile(t.Task, last)}
	if _, wrote := last.Result.Files[names.misnamed]; wrote {
		files[names.misnamed] = nil
	}
	if f.gates(last) {
		files[names.kpi] = f.score(t.Task.ID, steps, last).file
	}
	return files
}

// Records returns the review, its score and the knowledge graph.
func (f *Flow) Records(t flow.Turn) plan.Files {
	records := plan.Files{}
	maps.Copy(records, f.Working(t))
	maps.Copy(records, f.graph(t))
	return records
}

// Landmarks reports each score, and the files of an agent's that are of no use.
func (f *Flow) Landmarks(e journal.Event, s *journal.State) []string {
	finished, ok := e.Data.(journal.StepFinished)
	if !ok || !finished.Result.Settled() {
		return nil
	}
	t := flow.Turn{History: s.Plan(e.Plan).Task(e.Task)}
	steps := t.Live()
	var lines []string
	switch last := steps.Last(); {
	case last == nil:
	case last.Step.Name == syncStep:
		for file, text := range last.Result.Files {
			if _, err := readGraph([]byte(text)); err != nil {
				lines = append(lines, fmt.Sprintf(
					"%s as the agent left it cannot be read (%v), so Ralph goes on from the one before", file, err))
			}
		}
	case last.Step.Name != step.Review:
	case last.Result.Verdict == step.NoVerdict:
		if file, _ := writtenReview(last); file != "" {
			lines = append(lines, file+" gives no verdict: it needs a line 'review_status: PASSED' "+
				"or 'review_status: FAILED', and no verdict in other words")
		}
	case f.gates(last):
		lines = f.score(t.History.ID, steps, last).lines(f.threshold)
	}
	for i, line := range lines {
		lines[i] = "[ralph-loop] " + flow.Line(t.History.ID) + ": " + line
	}
	return lines
}
