// Package fixplan reads and writes fix_plan.json, the state file of a task folder's loop.
// Four tools have written it, each in its own shape; all read as one [State].
package fixplan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"

	"ralph/internal/file/textfile"
	"ralph/internal/plan"
)

// Shape is one of the layouts of the file.
type Shape string

// The known shapes.
const (
	Guide     Shape = "guide"     // state is a word, beside completed_tasks and retries
	Script    Shape = "script"    // state is an object, beside tasks, pending and done
	Legacy    Shape = "legacy"    // state is a word, beside tasks and currentTaskIndex
	Successor Shape = "successor" // Script with range_progress at the top
)

// State is where the loop stands. What a shape does not record is zero.
type State struct {
	Shape       Shape
	Spec        string // the spec folder, as written
	Step        string // choose_task, implementation, review, ...
	CurrentTask string
	From, To    string // the range of tasks, by id
	// Tasks lists the ids the file holds a record of, in order.
	Tasks     []string
	Completed []string
	Failed    []string
	// Retries counts the failed rounds of a task, by id.
	Retries map[string]int
	// Iteration counts the tasks the loop has finished.
	Iteration    int
	DefaultAgent string
	NoCommit     bool
	Error        string
	// The times are as written; the shapes do not agree on a format.
	StartedAt, LastUpdated string
	// Learnings are those of the Script shape, as written.
	Learnings []json.RawMessage
	Extra
}

// Extra is what Ralph adds to the file, under the key "ralph". For another
// tool's file, Read fills it in from the rest.
type Extra struct {
	// ThisRunOnly lists the keys whose values do not hold for later runs.
	ThisRunOnly []string `json:"this_run_only,omitempty"`
	// Left is where another tool's loop stood. Of Ralph's own, the journal and
	// the task files have the truth.
	Left Position `json:"taken_up,omitzero"`
}

// Position is how far a loop has come.
type Position struct {
	Task      string         `json:"task,omitempty"`
	Step      string         `json:"step,omitempty"`
	Completed []string       `json:"completed,omitempty"`
	Failed    []string       `json:"failed,omitempty"`
	Retries   map[string]int `json:"retries,omitempty"`
}

// The keys that ThisRunOnly may list.
const (
	RangeKey    = "task_range"
	AgentKey    = "default_agent"
	NoCommitKey = "no_commit"
)

// Lasting returns the state without the choices that were made for one run.
func (s State) Lasting() State {
	for _, key := range s.ThisRunOnly {
		switch key {
		case RangeKey:
			s.From, s.To = "", ""
		case AgentKey:
			s.DefaultAgent = ""
		case NoCommitKey:
			s.NoCommit = false
		}
	}
	return s
}

// position returns how far the state's own loop has come.
func (s State) position() Position {
	p := Position{Completed: s.Completed, Failed: s.Failed, Retries: s.Retries}
	switch {
	case s.CurrentTask == "" || s.Step == "choose_task" || slices.Contains(s.Completed, s.CurrentTask):
	case s.Step == "failed":
		p.Task, p.Step, p.Failed = s.CurrentTask, s.Step, append(slices.Clone(s.Failed), s.CurrentTask)
	case s.Step == "learner": // the successor's step between review and sync
		p.Task, p.Step = s.CurrentTask, "sync"
	default:
		p.Task, p.Step = s.CurrentTask, s.Step
	}
	return p
}

// Name is the file's name.
const Name = "fix_plan.json"

// Paths returns where the file may be in a spec folder: its place, and an older one.
func Paths(dir string) []string {
	return []string{path.Join(dir, "_ralph_loop", Name), path.Join(dir, Name)}
}

// file has the keys of every shape.
type file struct {
	SpecPath   string `json:"spec_path"`
	SpecFolder string `json:"spec_folder"`
	Spec       string `json:"spec"`
	State      step   `json:"state"`
	Range      struct {
		From string `json:"from"`
		To   string `json:"to"`
	} `json:"task_range"`
	Tasks []struct {
		ID     string `json:"id"`
		Status string `json:"status"`
	} `json:"tasks"`
	CurrentTask      string            `json:"current_task"`
	CurrentTaskIndex *int              `json:"currentTaskIndex"`
	Done             []string          `json:"done"`
	CompletedTasks   []string          `json:"completed_tasks"`
	FailedTasks      []string          `json:"failed_tasks"`
	Retries          map[string]int    `json:"retries"`
	RangeProgress    json.RawMessage   `json:"range_progress"`
	DefaultAgent     string            `json:"default_agent"`
	NoCommit         bool              `json:"no_commit"`
	StartedAt        string            `json:"started_at"`
	Initialized      string            `json:"initialized"`
	LastUpdated      string            `json:"last_updated"`
	LegacyUpdated    string            `json:"lastUpdated"`
	Learnings        []json.RawMessage `json:"learnings"`
	Ralph            *Extra            `json:"ralph"`
}

// step is the "state" key: a word, or an object that holds the word.
type step struct {
	Step        string `json:"step"`
	CurrentTask string `json:"current_task"`
	Iteration   int    `json:"iteration"`
	RetryCount  int    `json:"retry_count"`
	LastUpdated string `json:"last_updated"`
	Error       string `json:"error"`
	object      bool
}

func (s *step) UnmarshalJSON(data []byte) error {
	if s.object = bytes.HasPrefix(data, []byte("{")); !s.object {
		return json.Unmarshal(data, &s.Step)
	}
	type plain step
	return json.Unmarshal(data, (*plain)(s))
}

// Read reads the file in any of its shapes.
func Read(data []byte) (State, error) {
	f, err := decode(data)
	if err != nil {
		return State{}, fmt.Errorf("read fix_plan.json: %w; correct it, or remove it to reset the loop", err)
	}
	s := State{
		Shape: f.shape(), Spec: cmp.Or(f.SpecPath, f.SpecFolder, f.Spec), Step: f.State.Step,
		CurrentTask: cmp.Or(f.State.CurrentTask, f.CurrentTask), From: f.Range.From, To: f.Range.To,
		Failed: f.FailedTasks, Retries: f.Retries, Iteration: f.State.Iteration,
		DefaultAgent: f.DefaultAgent, NoCommit: f.NoCommit, Error: f.State.Error,
		StartedAt:   cmp.Or(f.StartedAt, f.Initialized),
		LastUpdated: cmp.Or(f.State.LastUpdated, f.LastUpdated, f.LegacyUpdated),
		Completed:   slices.Concat(f.CompletedTasks, f.Done),
		Learnings:   f.Learnings,
	}
	for _, t := range f.Tasks {
		s.Tasks = append(s.Tasks, t.ID)
		if plan.ParseStatus(t.Status) == plan.Done {
			s.Completed = append(s.Completed, t.ID)
		}
	}
	slices.Sort(s.Completed)
	s.Completed = slices.Compact(s.Completed)
	if i := f.CurrentTaskIndex; i != nil && 0 <= *i && *i < len(s.Tasks) {
		s.CurrentTask = cmp.Or(s.CurrentTask, s.Tasks[*i])
	}
	if f.State.RetryCount > 0 && s.CurrentTask != "" {
		s.Retries = map[string]int{s.CurrentTask: f.State.RetryCount}
	}
	if s.Left = s.position(); f.Ralph != nil {
		s.Extra = *f.Ralph
		// The user may take a task off the list. A script's holds only the range.
		s.Left.Completed = slices.DeleteFunc(s.Left.Completed, func(id string) bool {
			return !slices.Contains(s.Completed, id) && (s.Shape == Guide || slices.Contains(s.Tasks, id))
		})
	}
	return s, nil
}

func decode(data []byte) (file, error) {
	var f file
	text := textfile.Decode(data)
	if err := json.Unmarshal(text, &f); err != nil {
		return f, err
	}
	if f.State.Step == "" && f.Tasks == nil && f.CompletedTasks == nil {
		return f, errors.New("it holds neither a state nor tasks")
	}
	return f, nil
}

func (f *file) shape() Shape {
	switch {
	case f.State.object && f.RangeProgress != nil:
		return Successor
	case f.State.object:
		return Script
	case f.Tasks != nil && f.CompletedTasks == nil:
		return Legacy
	}
	return Guide
}
