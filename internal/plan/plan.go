// Package plan is the model of a plan: its tasks, their order, what is wrong
// with it, and the few edits Ralph makes to it.
//
// Each subpackage reads one format into this model. Only planfile touches the
// disk. Paths are slash-separated and relative to the repository root.
package plan

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Limits beyond which a plan is refused.
const (
	MaxFileSize = 32 << 20
	MaxTasks    = 100_000
	MaxDepth    = 64
)

// ErrNoTasks says that a file is no plan at all, as against a plan with a fault.
var ErrNoTasks = errors.New("it holds no task list")

// Files maps a path to its content. Nil content means the file is absent.
type Files map[string][]byte

// Equal reports whether both hold the same files with the same content.
func (f Files) Equal(g Files) bool { return len(f.Since(g)) == 0 }

// Since returns the files that differ from those of an older version.
func (f Files) Since(old Files) Files {
	changed := Files{}
	for name, data := range f {
		if was := old[name]; (data == nil) != (was == nil) || !bytes.Equal(data, was) {
			changed[name] = data
		}
	}
	for name, was := range old {
		if was != nil && f[name] == nil {
			changed[name] = nil
		}
	}
	return changed
}

// With returns a copy of f in which name holds data.
func (f Files) With(name string, data []byte) Files {
	g := make(Files, len(f)+1)
	maps.Copy(g, f)
	g[name] = data
	return g
}

// Kind is the family a plan belongs to, which decides its usual flow.
type Kind string

// The kinds of plan.
const (
	Stories     Kind = "stories"      // any JSON or YAML plan that is neither of the next two
	TeamStories Kind = "team_stories" // JSON with team or models, or branch and stories
	Items       Kind = "items"        // JSON with items
	Checklist   Kind = "checklist"    // any Markdown plan that is neither of the next two
	TaskFolder  Kind = "task_folder"  // tasks/TASK-*.md
	SpecFolder  Kind = "spec_folder"  // NNNN-*.md and done.md
)

// Check is a command that the plan wants run on every task.
type Check struct {
	Name string `json:"name,omitempty"`
	Run  string `json:"run,omitempty"`
}

// Plan is a plan as it was read. It is never modified, so it may be shared
// between goroutines; an edit returns a new Plan.
type Plan struct {
	// Path is the plan's file or folder.
	Path string
	// Dir is the folder that the flow's own files sit in.
	Dir         string
	Kind        Kind
	Name        string
	Description string
	Branch      string
	// Tasks are in the order they are written.
	Tasks  []Task
	Checks []Check
	// Declared says the plan declares dependencies; an empty list counts.
	Declared bool
	Files    Files
	// Source is nil for a plan that has no files.
	Source Source `json:"-"`

	indexOnce, graphOnce sync.Once
	cachedIndex          *index
	cachedGraph          *graph
}

// Source is the format's side of a plan: it knows where in the files each task
// is written. Tasks are given by their index in [Plan.Tasks].
type Source interface {
	// Read reads other content as the same format at the same place.
	Read(files Files) (*Plan, error)
	// Globs matches every file that is or would be part of the plan.
	Globs() []string
	// Owns is exact where Globs can only come close.
	Owns(file string) bool
	// Mark returns p with one task done.
	Mark(p *Plan, task int) (*Plan, error)
	// Unmark returns p's files with one done task open again.
	Unmark(p *Plan, task int) Files
	// Adopt returns p's files with some tasks of another version added, all open.
	Adopt(p, from *Plan, tasks []int) Files
	// Append returns p's files with a new open task that runs after the given
	// one, or after all if that is -1.
	Append(p *Plan, t NewTask, after int) (Files, error)
	// Problems lists the faults that only the format can see.
	Problems() []Problem
}

// FolderSource is a Source that gains tasks, or their text, from new files.
type FolderSource interface {
	// Folders lists where they appear. A last element "*" stands for every subfolder.
	Folders() []string
}

// JSONSource is a Source whose tasks have fields that can be set.
type JSONSource interface {
	// CopyNotes returns p's files with a task's notes taken from another version.
	CopyNotes(p *Plan, task int, from *Plan, fromTask int) Files
	// SetDependencies returns p's files with the dependencies of some tasks replaced.
	SetDependencies(p *Plan, ids map[int][]string) Files
}

// New completes a plan that a format has read: it gives every task its key, and
// its position as ID if it has none.
func New(p *Plan) (*Plan, error) {
	if err := CheckCount(p.Path, len(p.Tasks)); err != nil {
		return nil, err
	}
	seen, written := make(map[string]int, len(p.Tasks)), make(map[string]bool, len(p.Tasks))
	for i := range p.Tasks {
		written[p.Tasks[i].ID] = true
	}
	for i := range p.Tasks {
		t := &p.Tasks[i]
		t.ID = strings.ToValidUTF8(t.ID, "?") // a key must survive JSON
		base := t.ID
		if base == "" {
			base, t.ID = "t-"+digest(strings.Join(strings.Fields(t.Title), " ")), strconv.Itoa(i+1)
			for written[t.ID] { // a position never hides a real id
				t.ID += "b"
			}
		}
		for t.Key = base; seen[t.Key] > 0; t.Key = base + "~" + strconv.Itoa(seen[base]) {
			seen[base]++
		}
		seen[t.Key] = 1
	}
	return p, nil
}

// Missing returns the error of a plan whose file is gone.
func Missing(file string) error {
	return fmt.Errorf("read plan %s: the file is missing; restore it, or name another with --plan", file)
}

// CheckCount refuses more than MaxTasks, so that a format can stop early.
func CheckCount(file string, tasks int) error {
	if tasks > MaxTasks {
		return fmt.Errorf("read plan %s: more than 100,000 tasks; split it into smaller plans", file)
	}
	return nil
}

// CheckSize refuses a file of more than MaxFileSize bytes.
func CheckSize(file string, size int64) error {
	if size > MaxFileSize {
		return fmt.Errorf("read plan %s: larger than 32 MB; split it into smaller plans", file)
	}
	return nil
}

// Single returns a plan of one open task that has no files.
func Single(file, title, text string) *Plan {
	task := Task{Key: "t-" + digest(title), ID: "1", Title: title, Body: text, Status: Open, File: file}
	return &Plan{Path: file, Dir: path.Dir(file), Kind: Checklist, Name: title, Tasks: []Task{task}}
}

// IsPrompt reports whether the plan is one that Single made. It has no file in
// which a person could mark, rewrite or split its task.
func (p *Plan) IsPrompt() bool { return len(p.Files) == 0 }

// Unfinished reports whether any task is open.
func (p *Plan) Unfinished() bool {
	return slices.ContainsFunc(p.Tasks, func(t Task) bool { return t.Status == Open })
}

// Reread reads new content in the plan's format.
func (p *Plan) Reread(files Files) (*Plan, error) {
	if p.Source == nil || p.Files.Equal(files) {
		return p, nil
	}
	for name, data := range files {
		if err := CheckSize(name, int64(len(data))); err != nil {
			return nil, err
		}
	}
	return p.Source.Read(files)
}

// Mark returns the plan with a task done. Only the mark changes in the files.
func (p *Plan) Mark(key string) (*Plan, error) {
	i, ok := p.index().byKey[key]
	switch {
	case !ok:
		return nil, fmt.Errorf("mark task %q: it is not in %s", key, p.Path)
	case p.Source != nil:
		return p.Source.Mark(p, i)
	}
	done := p.Tasks[i]
	done.Status = Done
	return p.Replace(i, done, p.Files, nil), nil
}

// Unmark returns the plan's files with the mark of a done task cleared.
func (p *Plan) Unmark(key string) Files {
	i, ok := p.index().byKey[key]
	if !ok || p.Source == nil || p.Tasks[i].Status != Done {
		return p.Files
	}
	return p.Source.Unmark(p, i)
}

// Reopen returns the plan with the mark of a done task cleared, and with it
// the mark of whatever the task is a part of.
func (p *Plan) Reopen(key string) (*Plan, error) {
	if _, ok := p.Task(key); !ok {
		return nil, fmt.Errorf("reopen task %q: it is not in %s", key, p.Path)
	}
	next, err := p.Reread(p.Unmark(key))
	if err != nil {
		return nil, err
	}
	if t, _ := next.Task(key); t.Status == Done {
		err := fmt.Errorf("reopen task %s: it is listed as done outside %s", t.ID, t.File)
		return nil, &Pointer{Err: err, Verb: "validate", Tells: "says where"}
	}
	return next, nil
}

// Replace returns p with one task, the files and the source replaced. It spares
// a format reading everything again after an edit that keeps every key and id.
func (p *Plan) Replace(i int, t Task, files Files, source Source) *Plan {
	q := &Plan{
		Path: p.Path, Dir: p.Dir, Kind: p.Kind, Name: p.Name, Description: p.Description, Branch: p.Branch,
		Tasks: slices.Clone(p.Tasks), Checks: p.Checks, Declared: p.Declared, Files: files, Source: source,
	}
	q.Tasks[i] = t
	q.indexOnce.Do(func() { q.cachedIndex = p.index() })
	return q
}

// Anchor returns the index of the task of p after which task j of another
// version belongs, or -1 if it comes before them all.
func (p *Plan) Anchor(from *Plan, j int) int {
	for j--; j >= 0; j-- {
		if i, ok := p.index().byKey[from.Tasks[j].Key]; ok {
			return i
		}
	}
	return -1
}

// SetDependencies returns a JSON plan with the dependencies of the tasks with
// the given keys replaced by the given ids.
func (p *Plan) SetDependencies(ids map[string][]string) (*Plan, error) {
	source, ok := p.Source.(JSONSource)
	if !ok {
		return nil, fmt.Errorf("set dependencies in %s: Ralph writes them only to JSON plans; edit this one by hand", p.Path)
	}
	byIndex := make(map[int][]string, len(ids))
	for key, list := range ids {
		i, ok := p.index().byKey[key]
		if !ok {
			return nil, fmt.Errorf("set dependencies of %q: it is not in %s", key, p.Path)
		}
		byIndex[i] = list
	}
	return p.Reread(source.SetDependencies(p, byIndex))
}

// Globs returns doublestar patterns for every file that is or would be part of the plan.
func (p *Plan) Globs() []string {
	if p.Source == nil {
		return nil
	}
	return p.Source.Globs()
}

// Owns reports whether a file is or would be part of the plan.
func (p *Plan) Owns(file string) bool {
	return p.Source != nil && p.Source.Owns(file)
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

// Literal returns the doublestar pattern that matches only the given path.
func Literal(file string) string { return globEscaper.Replace(file) }

// Includes reports whether p has every task of another version, done marks and notes aside.
func (p *Plan) Includes(other *Plan) bool {
	return !slices.ContainsFunc(other.Tasks, func(t Task) bool {
		u, ok := p.Task(t.Key)
		u.File = t.File
		return !ok || !t.same(u)
	})
}

// SameTasks reports whether two plans hold the same tasks, done marks and notes aside.
func SameTasks(a, b *Plan) bool {
	return slices.EqualFunc(a.Tasks, b.Tasks, func(t, u Task) bool {
		u.File = t.File
		return t.same(u)
	})
}
