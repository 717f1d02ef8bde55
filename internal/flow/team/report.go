package team

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/file/excerpt"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/suggest"
)

// Bounds on a story's report.
const (
	maxSummary = 1 << 10
	maxFiles   = 30
)

// Landmarks prints each story's report, and how to publish the finished branch.
func (Flow) Landmarks(e journal.Event, s *journal.State) []string {
	switch data := e.Data.(type) {
	case journal.Archived:
		return []string{"Archived the plan of " + flow.Line(data.Branch) + ": " + strings.Join(data.Files, ", ")}
	case journal.Landed:
		return completed(s.Plan(e.Plan).Task(e.Task))
	case journal.Blocked:
		return blocked(s.Plan(e.Plan).Task(e.Task))
	case journal.RunEnded:
		return ending(s.LastRun())
	default:
		return nil
	}
}

// stepsOf returns the settled steps that bear on a story's work.
func stepsOf(story *journal.Task) flow.Steps { return flow.Turn{History: story}.Live() }

func completed(story *journal.Task) []string {
	steps := stepsOf(story)
	return slices.Concat(
		[]string{
			"", "## Story " + flow.Line(story.ID) + " Complete",
			"", "### Team",
			"- Design: " + cmp.Or(roles(steps.Named(designStep)), "skipped"),
			"- Implement: " + roles(steps.Named(step.Implement)),
			"- Review: " + roles(steps.Named(step.Review)),
			fmt.Sprintf("- Review cycles: %d", story.Attempts()),
			"", "### Implementation Summary",
		},
		summary(story, steps.Named(step.Implement).Last()),
		[]string{"", "### Files Modified"}, modified(story.Landing.Work.Paths()),
		[]string{"", "### Quality Checks"}, quality(steps.Checking().Last()),
		[]string{"", "### Success: true", ""},
	)
}

func roles(steps flow.Steps) string {
	var names []string
	for _, s := range steps {
		if name := cmp.Or(flow.Line(s.Step.Role), "existing briefs"); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// summary quotes the implementer, so that none of its words can pass for Ralph's.
func summary(story *journal.Task, built *journal.Step) []string {
	var said strings.Builder
	if built != nil {
		for line := range strings.Lines(built.Result.Message) {
			if !strings.Contains(line, "<promise>") {
				said.WriteString(line)
			}
		}
	}
	text := cmp.Or(strings.TrimSpace(said.String()), story.Landing.Subject)
	return strings.Split(flow.Quote(excerpt.Of(text, maxSummary)), "\n")
}

func modified(paths []string) []string {
	if len(paths) == 0 {
		return []string{"- none"}
	}
	var lines []string
	for _, path := range paths[:min(len(paths), maxFiles)] {
		lines = append(lines, "- "+flow.Line(path))
	}
	if more := len(paths) - maxFiles; more > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", more))
	}
	return lines
}

func quality(checked *journal.Step) []string {
	if checked == nil || len(checked.Result.Checks) == 0 {
		return []string{"- none ran"}
	}
	var lines []string
	for _, c := range checked.Result.Checks {
		result := "PASS"
		if !c.Passed {
			result = "FAIL, as before the run"
		}
		lines = append(lines, "- "+flow.Line(c.Name)+": "+result)
	}
	return lines
}

func blocked(story *journal.Task) []string {
	return []string{
		"", "## Story " + flow.Line(story.ID) + " BLOCKED",
		"", fmt.Sprintf("Attempts used: %d. %s holds the last review, the rejected diff and the ways on.",
			story.Attempts(), flow.BlockerFile),
		"", "### Success: false", "### Blocker: true", "",
	}
}

func ending(run *journal.Run) []string {
	if run.End.Reason != journal.ReasonComplete || run.End.Partly {
		return nil
	}
	return []string{
		step.Complete,
		"", "Nothing has been pushed. To open a draft pull request, run 'ralph pr', or:",
		"  git push -u origin " + suggest.Word(run.Branch),
		"  gh pr create --draft",
	}
}
