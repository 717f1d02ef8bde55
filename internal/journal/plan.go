package journal

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"ralph/internal/agent"
	"ralph/internal/plan"
)

// Plan is one instance of a plan. Every plan has a US-001, so a file that is
// replaced by other tasks, or that names another branch, is a new instance.
type Plan struct {
	ID                       string
	Path, Name, Branch, Flow string
	// Prompt is set when the file at Path is a prompt that is run in a loop.
	Prompt bool
	// Tasks are in the plan's own order.
	Tasks []*Task
	// Archived lists the files of an archive that no commit holds yet.
	Archived []string
	// Reviews are the rounds in which the whole branch was reviewed, oldest first.
	Reviews []BranchReview
	// Rebasing is set while commits are taking the place of others.
	Rebasing *Rebasing
	// Told is what the user has said for every step, oldest first.
	Told []string
	// Chosen is the branch that the user chose, for a plan that names none.
	Chosen string

	// byKey also holds tasks that the plan no longer lists, and under the empty
	// key the steps that belong to no task.
	byKey map[string]*Task
}

// Task returns the task with the given key; an unknown one has no history.
// The empty key holds the steps that belong to no task: the opening checks.
func (p *Plan) Task(key string) *Task {
	if t, ok := p.byKey[key]; ok {
		return t
	}
	return &Task{Listed: Listed{Key: key}}
}

// Target returns the plan's branch, or "" if it runs on whichever is checked out.
func (p *Plan) Target() string { return cmp.Or(p.Branch, p.Chosen) }

// Histories returns, by key, every task that the plan has ever listed, and the
// one that holds the steps of none.
func (p *Plan) Histories() []*Task {
	return slices.SortedFunc(maps.Values(p.byKey), func(a, b *Task) int { return cmp.Compare(a.Key, b.Key) })
}

// OpenJobs returns the tasks whose steps have not been saved.
func (p *Plan) OpenJobs() []*Task {
	return slices.DeleteFunc(p.Histories(), func(t *Task) bool { return len(t.Running) == 0 })
}

// Count returns how many tasks are in the given phase.
func (p *Plan) Count(phase Phase) int {
	n := 0
	for _, t := range p.Tasks {
		if t.Phase() == phase {
			n++
		}
	}
	return n
}

// Unfinished returns how many tasks are neither done nor skipped.
func (p *Plan) Unfinished() int { return len(p.Tasks) - p.Count(PhaseDone) - p.Count(PhaseSkipped) }

// Usage adds up what the plan's tasks have used, in every run.
func (p *Plan) Usage() agent.Usage {
	var total agent.Usage
	for _, t := range p.byKey {
		total = total.Add(t.Usage)
	}
	return total
}

// Listed is a task as its plan lists it.
type Listed struct {
	Key       string      `json:"key"`
	ID        string      `json:"id"`
	Title     string      `json:"title"`
	Status    plan.Status `json:"status"`
	DependsOn []string    `json:"depends_on,omitempty"`
	// File is set in a plan that keeps each task in a file of its own.
	File string `json:"file,omitempty"`
}

// PlanRead records the tasks of a plan, when they differ from those known.
type PlanRead struct {
	Path   string   `json:"path"`
	Name   string   `json:"name,omitempty"`
	Branch string   `json:"branch,omitempty"`
	Flow   string   `json:"flow"`
	Prompt bool     `json:"prompt,omitempty"`
	Tasks  []Listed `json:"tasks"`
	// Reinstated holds the keys of the tasks whose undo the user has taken off the branch.
	Reinstated []string `json:"reinstated,omitempty"`
}

// Listing returns the event that records p.
func Listing(p *plan.Plan, flow string) PlanRead {
	tasks := make([]Listed, len(p.Tasks))
	for i, t := range p.Tasks {
		tasks[i] = Listed{Key: t.Key, ID: t.ID, Title: t.Title, Status: t.Status, DependsOn: p.Dependencies(t)}
		if t.File != p.Path {
			tasks[i].File = t.File
		}
	}
	return PlanRead{Path: p.Path, Name: p.Name, Branch: p.Branch, Flow: flow, Prompt: p.IsPrompt(), Tasks: tasks}
}

func (PlanRead) kind() string { return "plan_read" }

func (r PlanRead) apply(s *State, e Event) {
	p := s.plan(e.Plan)
	p.Path, p.Name, p.Branch, p.Flow, p.Prompt = r.Path, r.Name, r.Branch, r.Flow, r.Prompt
	p.Tasks = make([]*Task, len(r.Tasks))
	for i, listed := range r.Tasks {
		t := s.task(Event{Plan: e.Plan, Task: listed.Key})
		// A mark that the user set or cleared overrules what Ralph had decided.
		if t.Status != "" && t.Status != listed.Status {
			t.restart()
			t.Landing, t.Skipped = nil, false
			if listed.Status == plan.Done {
				t.withdrawRevision()
			}
			s.overtake(e.Plan)
		}
		if t.Title != listed.Title { // it may be another plan's task of the same id
			t.Skipped = false
		}
		t.Listed, p.Tasks[i] = listed, t
		if r.reinstates(t) {
			t.reinstate()
		}
	}
}

func (r PlanRead) reinstates(t *Task) bool {
	return t.Undone != nil && t.Status == plan.Done && slices.Contains(r.Reinstated, t.Key)
}

// Lists reports whether r says nothing new about p.
func (p *Plan) Lists(r PlanRead) bool {
	same := func(t *Task, l Listed) bool {
		return t.Key == l.Key && t.ID == l.ID && t.Title == l.Title && t.Status == l.Status && t.File == l.File &&
			slices.Equal(t.DependsOn, l.DependsOn) && !r.reinstates(t)
	}
	return p.Path == r.Path && p.Name == r.Name && p.Branch == r.Branch && p.Flow == r.Flow &&
		slices.EqualFunc(p.Tasks, r.Tasks, same)
}

// Instance returns the ID of the instance that r continues: the newest of its path
// and branch that has the same titles for at least half of the ids they share.
// Failing that, the ID is unused.
func (s *State) Instance(r PlanRead) string {
	for _, p := range slices.Backward(s.Plans) {
		if p.Path != r.Path || p.Branch != r.Branch {
			continue
		}
		shared, same := 0, 0
		for _, l := range r.Tasks {
			if known, ok := p.byKey[l.Key]; ok {
				shared++
				if known.Title == l.Title {
					same++
				}
			}
		}
		if same > 0 && 2*same >= shared {
			return p.ID
		}
	}
	return "p" + strconv.Itoa(len(s.Plans)+1)
}

// Preview folds r into the state without recording it, and returns its
// instance. It shows a plan as it is now, together with its history.
func (s *State) Preview(r PlanRead) *Plan {
	id := s.Instance(r)
	r.apply(s, Event{Plan: id})
	return s.Plan(id)
}

// Archived records that the plan before this one was put away.
type Archived struct {
	// Branch is the one that the previous plan named.
	Branch string `json:"branch"`
	// Files are the archive's, which the next commit takes along.
	Files []string `json:"files"`
}

func (Archived) kind() string { return "archived" }

func (a Archived) apply(s *State, e Event) {
	p := s.plan(e.Plan)
	p.Archived = append(p.Archived, a.Files...)
}
