package fixplan

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strconv"

	"ralph/internal/file/jsonfile"
	"ralph/internal/lazy"
	"ralph/internal/plan"
)

// guideFile is the Guide shape.
type guideFile struct {
	Spec        string  `json:"spec_path"`
	State       string  `json:"state"`
	CurrentTask *string `json:"current_task"`
	Range       struct {
		From *string `json:"from"`
		To   *string `json:"to"`
	} `json:"task_range"`
	Completed    []string       `json:"completed_tasks"`
	Failed       []string       `json:"failed_tasks"`
	Retries      map[string]int `json:"retries"`
	DefaultAgent string         `json:"default_agent"`
	NoCommit     bool           `json:"no_commit"`
	StartedAt    string         `json:"started_at"`
	LastUpdated  string         `json:"last_updated"`
	Ralph        Extra          `json:"ralph"`
}

// scriptFile is the Script shape, and with its last two members the Successor.
type scriptFile struct {
	SpecID string `json:"spec_id"`
	Spec   string `json:"spec_folder"`
	Range  struct {
		From    *string `json:"from"`
		To      *string `json:"to"`
		FromNum int     `json:"from_num"`
		ToNum   int     `json:"to_num"`
		Total   int     `json:"total_in_range"`
	} `json:"task_range"`
	DefaultAgent string            `json:"default_agent"`
	Tasks        []scriptTask      `json:"tasks"`
	Pending      []string          `json:"pending"`
	Done         []string          `json:"done"`
	Optional     []string          `json:"optional"`
	Superseded   []string          `json:"superseded"`
	Learnings    []json.RawMessage `json:"learnings"`
	State        scriptState       `json:"state"`
	Failed       []string          `json:"failed_tasks,omitempty"`
	NoCommit     bool              `json:"no_commit,omitempty"`
	Ralph        Extra             `json:"ralph"`
	Progress     *progress         `json:"range_progress,omitempty"`
	LastUpdated  string            `json:"last_updated,omitempty"`
}

type scriptTask struct {
	ID           string   `json:"id"`
	File         string   `json:"file"`
	Title        string   `json:"title"`
	Description  string   `json:"description"`
	Status       string   `json:"status"`
	Lang         string   `json:"lang"`
	Dependencies []string `json:"dependencies"`
	Complexity   string   `json:"complexity"`
	Agent        *string  `json:"agent"`
}

type scriptState struct {
	Step        string   `json:"step"`
	Task        *string  `json:"current_task"`
	File        *string  `json:"current_task_file"`
	Lang        *string  `json:"current_task_lang"`
	Iteration   int      `json:"iteration"`
	Retries     int      `json:"retry_count"`
	ReviewRetry int      `json:"review_file_retry"`
	ReviewError *string  `json:"review_file_error"`
	LastUpdated string   `json:"last_updated"`
	Error       *string  `json:"error"`
	Progress    progress `json:"range_progress"`
}

type progress struct {
	Done  int `json:"done_in_range"`
	Total int `json:"total_in_range"`
}

// Write returns the file for a state and the tasks in its range. A state that
// was read in the shape of a script keeps it; any other gets the Guide's.
func Write(s State, tasks []plan.Task) []byte {
	var file any = guide(s)
	if s.Shape == Script || s.Shape == Successor {
		file = script(s, tasks)
	}
	return jsonfile.Encode(file)
}

func guide(s State) guideFile {
	f := guideFile{
		Spec:         s.Spec,
		State:        s.Step,
		CurrentTask:  orNull(s.CurrentTask),
		Completed:    list(s.Completed),
		Failed:       list(s.Failed),
		Retries:      s.Retries,
		DefaultAgent: s.DefaultAgent,
		NoCommit:     s.NoCommit,
		StartedAt:    s.StartedAt,
		LastUpdated:  s.LastUpdated,
		Ralph:        s.Extra,
	}
	f.Range.From, f.Range.To = orNull(s.From), orNull(s.To)
	return f
}

func script(s State, tasks []plan.Task) scriptFile {
	f := scriptFile{
		SpecID:       path.Base(s.Spec),
		Spec:         s.Spec,
		DefaultAgent: s.DefaultAgent,
		Pending:      []string{},
		Done:         []string{},
		Optional:     []string{},
		Superseded:   []string{},
		Learnings:    list(s.Learnings),
		Failed:       s.Failed,
		NoCommit:     s.NoCommit,
		Ralph:        s.Extra,
		State: scriptState{
			Step: s.Step, Task: orNull(s.CurrentTask), Retries: s.Retries[s.CurrentTask], LastUpdated: s.LastUpdated,
			Error: orNull(s.Error),
		},
	}
	f.Range.From, f.Range.To, f.Range.Total = orNull(s.From), orNull(s.To), len(tasks)
	f.Range.FromNum, f.Range.ToNum = Number(s.From), 999
	if s.To != "" {
		f.Range.ToNum = Number(s.To)
	}
	for _, t := range tasks {
		status, ids := "pending", &f.Pending
		if slices.Contains(s.Completed, t.ID) {
			status, ids = "completed", &f.Done
		} else if t.Status == plan.Cancelled {
			status, ids = "superseded", &f.Superseded
		}
		*ids = append(*ids, t.ID)
		f.Tasks = append(f.Tasks, scriptTask{
			ID: t.ID, File: t.File, Title: t.Title, Description: t.Description, Status: status,
			Lang: t.Lang, Dependencies: list(t.DependsOn), Complexity: cmp.Or(t.Complexity, "medium"), Agent: orNull(t.Agent),
		})
		if t.ID == s.CurrentTask {
			f.State.File, f.State.Lang = &t.File, &t.Lang
		}
	}
	f.State.Iteration, f.State.Progress = len(f.Done), progress{len(f.Done), len(tasks)}
	if s.Shape == Successor {
		f.Progress, f.LastUpdated = &f.State.Progress, s.LastUpdated
	}
	return f
}

var firstNumber = lazy.Compile(`\d+`)

// Number returns the first number in an id, by which a range takes it; 0 if it
// has none.
func Number(id string) int {
	n, _ := strconv.Atoi(firstNumber().FindString(id))
	return n
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// list returns items as a list that JSON shows even when it is empty.
func list[T any](items []T) []T { return append([]T{}, items...) }
