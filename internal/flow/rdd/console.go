package rdd

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ralph/internal/agent"
	"ralph/internal/flow"
	"ralph/internal/journal"
)

// spec returns how a task is named in the console and the log: by its file,
// or by its id in a plan whose tasks have no files.
func spec(t *journal.Task) string { return flow.Line(cmp.Or(t.File, t.ID)) }

// Landmarks returns the lines that ralph.py prints.
func (*Flow) Landmarks(e journal.Event, s *journal.State) []string {
	p := s.Plan(e.Plan)
	task := p.Task(e.Task)
	switch data := e.Data.(type) {
	case journal.RunStarted:
		return opening(p, s.LastRun())
	case journal.IterationStarted:
		return []string{fmt.Sprintf("[start] Spec %d of %d | attempt %d :: %s",
			slices.Index(p.Tasks, task)+1, len(p.Tasks), data.Attempt, spec(task))}
	case journal.Waiting:
		why, seconds := "usage limit reached", data.Until.Sub(e.Time).Round(time.Second)/time.Second
		if !data.Limit {
			why = flow.Line(data.Agent) + " is not available"
		}
		return []string{fmt.Sprintf("[wait] %s; sleeping %d seconds before retry", why, max(seconds, 0))}
	case journal.Rejected:
		return []string{setback(task, data)}
	case journal.Blocked:
		if task.Used < s.LastRun().Attempts {
			return []string{"[error] blocked: " + spec(task)}
		}
		return []string{"[error] Max attempts exceeded for spec: " + spec(task)}
	case journal.Landed:
		return []string{"[done] " + spec(task)}
	case journal.RunEnded:
		return summary(p, s.LastRun())
	default:
		return nil
	}
}

// opening lists the specs that are passed over, and in a dry run all the rest.
func opening(p *journal.Plan, run *journal.Run) []string {
	var lines []string
	for _, task := range p.Tasks {
		switch phase := task.Phase(); {
		case phase == journal.PhaseDone:
			lines = append(lines, "[skip] already done: "+spec(task))
		case phase == journal.PhaseSkipped:
			lines = append(lines, "[skip] skipped: "+spec(task))
		case run.DryRun && (run.Only == "" || run.Only == task.Key):
			lines = append(lines, fmt.Sprintf("[dry-run] %s (attempt %d)", spec(task), task.Attempt()))
		}
	}
	if run.DryRun {
		lines = append(lines, summary(p, run)...)
	}
	return lines
}

// setback says why an attempt did not land.
func setback(task *journal.Task, r journal.Rejected) string {
	built := flow.Turn{History: task}.Live().Building().Last()
	switch unclaimed := r.Cause == journal.CauseNoClaim && built != nil; {
	case unclaimed && built.Result.Outcome == agent.Finished:
		return "[retry] magic phrase not found for " + spec(task)
	case unclaimed && built.Result.ExitCode != 0:
		return fmt.Sprintf("[error] %s exit code %d for %s", flow.Line(built.Agent), built.Result.ExitCode, spec(task))
	case unclaimed || r.Cause == journal.CauseTimeLimit:
		return "[error] " + flow.Line(r.Reason) + " for " + spec(task)
	default:
		return "[retry] " + flow.Line(r.Reason) + " for " + spec(task)
	}
}

func summary(p *journal.Plan, run *journal.Run) []string {
	completed := len(run.Landed)
	return []string{
		"=== Summary ===",
		fmt.Sprintf("Completed: %d", completed),
		fmt.Sprintf("Skipped:   %d", max(p.Count(journal.PhaseDone)-completed, 0)+p.Count(journal.PhaseSkipped)),
		fmt.Sprintf("Failed:    %d", p.Count(journal.PhaseBlocked)),
	}
}
