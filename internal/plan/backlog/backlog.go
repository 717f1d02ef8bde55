// Package backlog reads the tasks of Backlog.md: a Markdown file each, with a
// status in the words that the project's configuration lists.
package backlog

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/plan/frontmatter"
	"ralph/internal/plan/markdown"
	"ralph/internal/plan/splice"
	"ralph/internal/plan/yamltext"
)

// Folder says where a backlog is and what else is known of it.
type Folder struct {
	// Path is the folder that holds "tasks".
	Path   string
	Config Config
	// Closed holds the names of the files that were moved out of "tasks" as
	// completed or archived. Nothing waits for those, and their ids are taken.
	Closed []string
}

var (
	taskName  = lazy.Compile(`^(\pL+-\d+(?:\.\d+)*)\b.*\.(?i:md)$`)
	numbering = lazy.Compile(`^#\d+ +`)
)

// IsTask reports whether a file name is that of a task.
func IsTask(name string) bool { return taskName().MatchString(name) }

// numberOf is the same for BACK-7, task-007 and 7, as to Backlog.md.
func numberOf(id string) string { return plan.SortKey(id[strings.IndexByte(id, '-')+1:]) }

// Read reads the task files among files.
func (f Folder) Read(files plan.Files) (*plan.Plan, error) { return (&source{Folder: f}).Read(files) }

type source struct {
	Folder
	files []*taskFile // as the plan's tasks
}

// taskFile is one file as it was read.
type taskFile struct {
	data           []byte
	task           plan.Task
	number, parent string // as numberOf has them
	problems       []plan.Problem
}

// Read parses only the files that have changed.
func (s *source) Read(files plan.Files) (*plan.Plan, error) {
	known := make(map[string]*taskFile, len(s.files))
	for _, f := range s.files {
		known[f.task.File] = f
	}
	next := &source{Folder: s.Folder}
	p := &plan.Plan{
		Path: s.Path, Dir: s.Path, Kind: plan.Checklist, Name: s.Config.Name, Declared: true,
		Files: plan.Files{}, Source: next,
	}
	maps.Copy(p.Files, files)
	maps.DeleteFunc(p.Files, func(name string, data []byte) bool { return data == nil || !s.Owns(name) })
	next.files = plan.Spread(slices.Collect(maps.Keys(p.Files)), func(name string) *taskFile {
		if f := known[name]; f != nil && bytes.Equal(f.data, files[name]) {
			return f
		}
		return s.readFile(name, files[name])
	})
	slices.SortFunc(next.files, func(a, b *taskFile) int {
		return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.task.File, b.task.File))
	})
	p.Tasks = next.tasks()
	return plan.New(p)
}

func (s *source) readFile(name string, data []byte) *taskFile {
	text := string(textfile.Decode(data))
	front := frontmatter.Read(text)
	id := cmp.Or(front.Scalar("id"), taskName().FindStringSubmatch(path.Base(name))[1])
	heading, criteria := markdown.Summary(front.Rest())
	for i, criterion := range criteria {
		criteria[i] = criterion[len(numbering().FindString(criterion)):]
	}
	f := &taskFile{data: data, number: numberOf(id), parent: numberOf(front.Scalar("parent_task_id")), task: plan.Task{
		ID: id, Title: cmp.Or(front.Scalar("title"), heading, id), Criteria: criteria, Body: markdown.Body(text),
		Status: s.Config.meaning(front.Scalar("status")), File: name, Line: 1,
	}}
	if word := front.Scalar("status"); word != "" && f.task.Status == plan.Open && s.Config.column(word) < 0 {
		message := fmt.Sprintf("%s has the status %q, which the configuration does not list, so it is open", id, word)
		f.problems = append(f.problems, plan.Problem{File: name, Line: 1, Severity: plan.Warning, Message: message})
	}
	var ranked bool
	if f.task.Priority, ranked = plan.ParsePriority(front.Scalar("priority")); !ranked {
		f.task.Priority, _ = plan.ParsePriority("medium")
	}
	entry, _ := front.Find("dependencies")
	var isList bool
	if f.task.DependsOn, isList = front.List(entry, true); !isList {
		f.problems = append(f.problems, plan.Unplaced(name, entry.Line, "dependencies is not a list; write it as [A, B]"))
	}
	if err := markdown.CheckEndings(text); err != nil {
		f.problems = append(f.problems, plan.Unplaced(name, 1, "%v", err))
	}
	return f
}

// tasks returns the tasks with their dependencies spelled as the ids are. A
// parent is the rest of its work, so it waits for its subtasks, unless one of
// those says that it builds on the parent.
func (s *source) tasks() []plan.Task {
	ids, children, leads := map[string]string{}, map[string][]string{}, map[string]bool{}
	for _, name := range s.Closed {
		ids[numberOf(taskName().FindStringSubmatch(name)[1])] = ""
	}
	for _, f := range s.files {
		ids[f.number] = f.task.ID
		if f.parent != "" && f.parent != f.number {
			children[f.parent] = append(children[f.parent], f.task.ID)
			isParent := func(id string) bool { return numberOf(id) == f.parent }
			leads[f.parent] = leads[f.parent] || slices.ContainsFunc(f.task.DependsOn, isParent)
		}
	}
	tasks := make([]plan.Task, len(s.files))
	for i, f := range s.files {
		t := &tasks[i]
		*t = f.task
		t.DependsOn = nil
		for _, written := range f.task.DependsOn {
			if id, known := ids[numberOf(written)]; !known || id != "" {
				t.DependsOn = append(t.DependsOn, cmp.Or(id, written))
			}
		}
		if !leads[f.number] {
			t.DependsOn = append(t.DependsOn, children[f.number]...)
		}
	}
	return tasks
}

func (s *source) dir() string           { return path.Join(s.Path, "tasks") }
func (s *source) Folders() []string     { return []string{s.dir()} }
func (s *source) Owns(file string) bool { return path.Dir(file) == s.dir() && IsTask(path.Base(file)) }
func (s *source) Globs() []string {
	return []string{path.Join(plan.Literal(s.dir()), "*-[0-9]*.[Mm][Dd]")}
}

func (s *source) Problems() (problems []plan.Problem) {
	for _, f := range s.files {
		problems = append(problems, f.problems...)
	}
	return problems
}

// withStatus returns a task file whose status means what the word does.
func (s *source) withStatus(data []byte, word string) []byte {
	front := frontmatter.Read(string(textfile.Decode(data)))
	if s.Config.meaning(front.Scalar("status")) == s.Config.meaning(word) {
		return data
	}
	return splice.File(data, front.SetStatus(word))
}

func (s *source) Mark(p *plan.Plan, task int) (*plan.Plan, error) {
	name := p.Tasks[task].File
	return p.Reread(p.Files.With(name, s.withStatus(p.Files[name], s.Config.Statuses[s.Config.doneColumn()])))
}

func (s *source) Unmark(p *plan.Plan, task int) plan.Files {
	name := p.Tasks[task].File
	return p.Files.With(name, s.withStatus(p.Files[name], s.Config.Default))
}

func (s *source) Adopt(p, from *plan.Plan, tasks []int) plan.Files {
	files := p.Files
	for _, j := range tasks {
		if name := from.Tasks[j].File; files[name] == nil {
			files = files.With(name, s.withStatus(from.Files[name], s.Config.Default))
		}
	}
	return files
}

// Append adds a file as Backlog.md writes it, with the next id that was never used.
func (s *source) Append(p *plan.Plan, t plan.NewTask, after int) (plan.Files, error) {
	model, like := strings.ToUpper(s.Config.Prefix)+"-0", []byte(nil)
	if len(p.Tasks) > 0 {
		last := p.Tasks[len(p.Tasks)-1]
		model, _, _ = strings.Cut(last.ID, ".")
		like = p.Files[last.File]
	}
	id := plan.NextID(model, slices.Concat(p.IDs(), s.Closed))
	var text strings.Builder
	fmt.Fprintf(&text, "---\nid: %s\ntitle: %s\nstatus: %s\nassignee: []\nlabels: []\ndependencies:",
		yamltext.Scalar(id), yamltext.Scalar(t.Title), yamltext.Scalar(s.Config.Default))
	if after >= 0 {
		fmt.Fprintf(&text, "\n  - %s\n", yamltext.Scalar(p.Tasks[after].ID))
	} else {
		text.WriteString(" []\n")
	}
	text.WriteString("---\n")
	if len(t.Criteria) > 0 {
		gap := "\n" // as a formatter leaves it
		if like == nil || strings.Contains(textfile.Text(like), "Criteria\n<!--") {
			gap = ""
		}
		text.WriteString("\n## Acceptance Criteria\n" + gap + "<!-- AC:BEGIN -->\n" + gap)
		for i, criterion := range t.Criteria {
			fmt.Fprintf(&text, "- [ ] #%d %s\n", i+1, criterion)
		}
		text.WriteString(gap + "<!-- AC:END -->\n")
	}
	name := path.Join(s.dir(), strings.ToLower(id)+" - "+t.Slug()+".md")
	return p.Files.With(name, splice.NewFile(like, text.String())), nil
}
