package team

import (
	"encoding/json"
	"fmt"
	"strings"

	"ralph/internal/file/jsonfile"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
)

const metricsFile = ".ralph-metrics.json"

// metrics is the content of the metrics file. Stories that Ralph did not land
// pass through as they are.
type metrics struct {
	SchemaVersion string                     `json:"schema_version"`
	Stories       map[string]json.RawMessage `json:"stories"`
}

type storyMetrics struct {
	CompletedAt  string `json:"completed_at"`
	ReviewCycles int    `json:"review_cycles"`
	Model        string `json:"model_used_implement"`
	FilesTouched int    `json:"files_touched"`
	LinesAdded   int    `json:"lines_added"`
	LinesRemoved int    `json:"lines_removed"`
	Commit       string `json:"commit_sha"`
}

func readMetrics(t flow.Turn) (metrics, error) {
	m := metrics{SchemaVersion: "1"}
	if text := t.Text(metricsFile); strings.TrimSpace(text) != "" {
		if err := json.Unmarshal([]byte(text), &m); err != nil {
			return m, fmt.Errorf("%s cannot be read (%w), so it is left as it is; "+
				"mend or delete it, and Ralph fills in its stories", metricsFile, err)
		}
	}
	if m.Stories == nil {
		m.Stories = map[string]json.RawMessage{}
	}
	return m, nil
}

// measured records each landed story in the metrics file: the one that has just
// landed, and between stories any that a crash left out.
func measured(t flow.Turn) plan.Files {
	stories := t.State.Tasks
	if t.Task.Key != "" {
		stories = []*journal.Task{t.History}
	}
	var landed []*journal.Task
	for _, story := range stories {
		if story.Landing != nil && story.Landing.Tally != nil {
			landed = append(landed, story)
		}
	}
	if len(landed) == 0 {
		return nil
	}
	m, err := readMetrics(t)
	if err != nil {
		return nil // Notes has said so
	}
	for _, story := range landed {
		m.Stories[story.ID] = jsonfile.Encode(measure(story))
	}
	return plan.Files{metricsFile: jsonfile.Encode(m)}
}

func measure(story *journal.Task) storyMetrics {
	l := story.Landing
	m := storyMetrics{
		CompletedAt: flow.Stamp(l.Time), ReviewCycles: story.Attempts(), Commit: l.Commit,
		FilesTouched: l.Tally.Files, LinesAdded: l.Tally.Added, LinesRemoved: l.Tally.Removed,
	}
	if built := stepsOf(story).Named(step.Implement).Last(); built != nil {
		m.Model = built.Model
	}
	return m
}
