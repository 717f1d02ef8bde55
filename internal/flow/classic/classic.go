// Package classic is the plainest flow: implement, check, land. It reads the
// files of the original ralph.sh, and prints its landmarks.
package classic

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/memory"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// Flow is the classic flow.
type Flow struct{}

var _ interface {
	flow.Noter
	flow.Archiver
	flow.Announcer
} = Flow{}

// Profile returns the flow's defaults.
func (Flow) Profile() flow.Profile {
	return flow.Profile{
		Name:  "classic",
		Kinds: []plan.Kind{plan.Stories, plan.Checklist},
		Agent: "amp", Attempts: 3, MaxIterations: 10,
	}
}

// Paths names the files beside the plan.
func (Flow) Paths(p *plan.Plan) flow.Paths {
	paths := flow.Paths{Progress: flow.ProgressLog(p)}
	paths.Branch = path.Join(p.Dir, ".last-branch")
	dir := plan.Literal(p.Dir)
	paths.Reads = []string{path.Join(dir, "{prompt,Prompt,PROMPT}.md"), path.Join(dir, "CLAUDE.md")}
	paths.Own = []string{
		path.Join(dir, "archive", "????-??-??-*", "{progress.txt,"+plan.Literal(path.Base(p.Path))+"}*"),
	}
	return paths
}

// Next implements, checks and lands.
func (Flow) Next(t flow.Turn) flow.Move {
	implement := flow.Agent(step.Implement, step.Builds)
	implement.Data = t.Text(userPrompt(t))
	return flow.First(t, flow.Build(implement), flow.Verify, flow.ReviewIfNeeded, flow.Feature)
}

// userPrompt returns the file whose text replaces Ralph's general instructions,
// or "". A CLAUDE.md in the root is the project's, which Claude reads anyway.
func userPrompt(t flow.Turn) string {
	names := []string{"prompt.md", "Prompt.md", "PROMPT.md"}
	if t.Agent == "claude" && path.Clean(t.Plan.Dir) != "." {
		names = slices.Insert(names, 0, "CLAUDE.md")
	}
	for _, name := range names {
		if file := path.Join(t.Plan.Dir, name); !t.Plan.Owns(file) && strings.TrimSpace(t.Text(file)) != "" {
			return file
		}
	}
	return ""
}

// Notes says whose prompt is used.
func (Flow) Notes(t flow.Turn) []string {
	if file := userPrompt(t); file != "" {
		return []string{"Using your " + file + "; checks named only there are not enforced."}
	}
	return nil
}

// Archive puts the previous plan and its progress log in a dated folder, and
// starts a new log that keeps the patterns.
func (Flow) Archive(t flow.Turn, prev flow.Previous) plan.Files {
	name := strings.ReplaceAll(strings.TrimPrefix(prev.Branch, "ralph/"), "/", "-")
	dir := path.Join(t.Plan.Dir, "archive", t.Now.Format("2006-01-02")+"-"+flow.FileName(name))
	files := plan.Files{}
	if prev.Plan != nil {
		files[path.Join(dir, path.Base(t.Plan.Path))] = prev.Plan
	}
	if log := t.Files[t.Paths.Progress]; log != nil {
		files[path.Join(dir, "progress.txt")] = log
		files[t.Paths.Progress] = memory.Restart(log, t.Now)
	}
	return files
}

// Landmarks returns the lines that ralph.sh prints.
func (Flow) Landmarks(e journal.Event, s *journal.State) []string {
	run := s.LastRun()
	switch data := e.Data.(type) {
	case journal.RunStarted:
		limit := "none"
		if run.MaxIterations > 0 {
			limit = fmt.Sprint(run.MaxIterations)
		}
		return []string{fmt.Sprintf("Starting Ralph - Tool: %s - Max iterations: %s", run.Agent, limit)}
	case journal.Archived:
		return []string{"Archiving previous run: " + data.Branch, "   Archived to: " + path.Dir(data.Files[0])}
	case journal.IterationStarted:
		rule := strings.Repeat("=", 63)
		lines := []string{"", rule, fmt.Sprintf("  Ralph Iteration %s (%s)", progress(run), run.Agent), rule}
		if data.Number > 1 && run.Jobs == 1 {
			lines = slices.Insert(lines, 0, fmt.Sprintf("Iteration %d complete. Continuing...", data.Number-1))
		}
		return lines
	case journal.RunEnded:
		return ending(run, s.Plan(e.Plan))
	default:
		return nil
	}
}

func progress(run *journal.Run) string {
	if run.MaxIterations == 0 {
		return fmt.Sprint(run.Iterations)
	}
	return fmt.Sprintf("%d of %d", run.Iterations, run.MaxIterations)
}

func ending(run *journal.Run, p *journal.Plan) []string {
	switch {
	case run.End.Reason == journal.ReasonIterationCap:
		return []string{
			"", fmt.Sprintf("Ralph reached max iterations (%d) without completing all tasks.", run.MaxIterations),
			"Check progress.txt for status.",
		}
	case run.End.Reason != journal.ReasonComplete || run.End.Partly:
		return nil
	case p.Count(journal.PhaseSkipped) > 0:
		return []string{step.Complete, "", "No task is open, but not all are done: some are skipped or set aside."}
	case run.Iterations == 0:
		return []string{step.Complete, "", "Ralph completed all tasks!"}
	default:
		return []string{step.Complete, "", "Ralph completed all tasks!", "Completed at iteration " + progress(run)}
	}
}
