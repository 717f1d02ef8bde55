// Package taskfolder reads a plan that is a folder of TASK-*.md files, each with
// its id, status and dependencies in front matter.
package taskfolder

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/plan/frontmatter"
	"ralph/internal/plan/markdown"
	"ralph/internal/plan/splice"
	"ralph/internal/plan/yamltext"
)

// Folder says where a plan is and what else is known of it.
type Folder struct {
	// Path is the spec folder, and Tasks the folder that holds the task files.
	Path, Tasks string
	// Completed holds the ids that another tool's state file lists as done. Each
	// counts as done until its own file has said so; from then on the file decides.
	Completed map[string]bool
}

// IsTask reports whether a file name is that of a task, and not of its review.
func IsTask(name string) bool {
	stem, isTask := strings.CutPrefix(strings.ToLower(name), "task-")
	stem, isMarkdown := strings.CutSuffix(stem, ".md")
	_, suffix, _ := strings.Cut(stem, "-")
	return isTask && isMarkdown && stem != "" && !strings.Contains(name, "--") && suffix != "review"
}

// Read reads the task files among files.
func (f Folder) Read(files plan.Files) (*plan.Plan, error) {
	return (&source{Folder: f}).Read(files)
}

type source struct {
	Folder
	files []*taskFile // as the plan's tasks
}

// taskFile is one file as it was read.
type taskFile struct {
	data     []byte
	task     plan.Task
	number   int // the first in its id
	declared bool
	marked   bool // as done, by the file itself
	problems []plan.Problem
}

// Read parses only the files that have changed.
func (s *source) Read(files plan.Files) (*plan.Plan, error) {
	if err := plan.CheckCount(s.Path, len(files)); err != nil {
		return nil, err
	}
	known := make(map[string]*taskFile, len(s.files))
	for _, f := range s.files {
		known[f.task.File] = f
	}
	next := &source{Folder: s.Folder}
	p := &plan.Plan{
		Path: s.Path, Dir: s.Path, Kind: plan.TaskFolder, Name: path.Base(s.Path), Files: plan.Files{}, Source: next,
	}
	for name, data := range files {
		if data != nil && s.Owns(name) {
			p.Files[name] = data
		}
	}
	next.files = plan.Spread(slices.Collect(maps.Keys(p.Files)), func(name string) *taskFile {
		if f := known[name]; f != nil && bytes.Equal(f.data, files[name]) {
			return f
		}
		return s.readFile(name, files[name])
	})
	p.Declared = slices.ContainsFunc(next.files, func(f *taskFile) bool { return f.declared })
	if len(next.files) == 0 {
		return nil, fmt.Errorf(
			"read plan %s: %s holds no TASK-*.md file; restore the tasks, or name another plan with --plan", s.Path, s.Tasks,
		)
	}
	slices.SortFunc(next.files, func(a, b *taskFile) int {
		return cmp.Or(
			cmp.Compare(a.number, b.number), cmp.Compare(a.task.ID, b.task.ID), cmp.Compare(a.task.File, b.task.File),
		)
	})
	p.Tasks = make([]plan.Task, len(next.files))
	next.Completed = maps.Clone(s.Completed)
	for i, f := range next.files {
		if p.Tasks[i] = f.task; f.marked {
			delete(next.Completed, f.task.ID)
		}
	}
	return plan.New(p)
}

// Listed returns the ids of Folder.Completed that the plan's files do not mark done.
func Listed(p *plan.Plan) []string {
	if s, ok := p.Source.(*source); ok {
		return slices.Sorted(maps.Keys(s.Completed))
	}
	return nil
}

var (
	firstNumber = lazy.Compile(`\d+`)
	numberedID  = lazy.Compile(`^(?i:task)-\d+(\.\d+)*[a-z]?\b`)
)

func (s *source) readFile(name string, data []byte) *taskFile {
	text := string(textfile.Decode(data))
	front := frontmatter.Read(text)
	heading, criteria := markdown.Summary(front.Rest())
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	id := front.Scalar("id")
	if id == "" {
		id = cmp.Or(numberedID().FindString(stem), stem)
	}
	f := &taskFile{data: data, task: plan.Task{
		ID: id, Title: cmp.Or(front.Scalar("title"), strings.TrimLeft(strings.TrimPrefix(heading, id), ":-–— "), stem),
		Description: front.Scalar("description"), Criteria: criteria, Body: markdown.Body(text),
		Agent: front.Scalar("agent"), Lang: front.Scalar("lang", "language"), Complexity: front.Scalar("complexity"),
		File: name, Line: 1,
	}}
	f.number, _ = strconv.Atoi(firstNumber().FindString(id)) // without one it goes first
	if err := markdown.CheckEndings(text); err != nil {
		f.report(1, plan.Error, err.Error())
	}
	if front.Buried > 0 {
		f.report(
			front.Buried, plan.Warning,
			"this is not read as front matter, since text stands above it; move it to the top to have it count",
		)
	}
	if front.Unclosed {
		f.report(front.Line+1, plan.Warning, "the front matter has no closing ---; add one")
	}
	f.readStatus(&front, s.Completed[id])
	f.readLists(&front)
	return f
}

func (f *taskFile) report(line int, severity plan.Severity, message string) {
	f.problems = append(
		f.problems,
		plan.Problem{File: f.task.File, Line: line, Severity: severity, Message: message, Fatal: severity == plan.Error},
	)
}

func (f *taskFile) readStatus(front *frontmatter.Matter, completed bool) {
	word, _ := front.Status()
	word = strings.ToLower(word)
	e, _ := front.Find("status")
	switch f.task.Status = plan.ParseStatus(word); {
	case !f.task.Status.Runnable():
		f.marked = f.task.Status == plan.Done
	case completed:
		f.task.Status = plan.Done
		f.report(
			max(e.Line, 1),
			plan.Warning,
			f.task.ID+" counts as done because fix_plan.json lists it; set its status to completed, or take it off that list to have it done",
		)

	case word == "blocked" || word == "escalated":
		f.report(
			e.Line, plan.Warning,
			f.task.ID+" is "+word+" but not done, so it will be tried; set it to cancelled to leave it out",
		)
	}
}

func (f *taskFile) readLists(front *frontmatter.Matter) {
	dependencyKeys := []string{"dependencies", "depends_on", "depends-on", "dependson"}
	_, f.declared = front.Find(dependencyKeys...)
	list := func(split bool, keys ...string) []string {
		e, _ := front.Find(keys...)
		items, ok := front.List(e, split)
		if !ok {
			f.report(e.Line, plan.Error, e.Key+" is not a list; write it as [A, B]")
		}
		return items
	}
	contracts := func(key string) []plan.Contract {
		e, _ := front.Find(key)
		items, ok := front.Contracts(e)
		if !ok {
			f.report(e.Line, plan.Warning, key+" is not a list of file, symbols and type, and is not checked")
		}
		return items
	}
	f.task.DependsOn, f.task.Checks = list(true, dependencyKeys...), list(false, "checks")
	f.task.Provides, f.task.Expects = contracts("provides"), contracts("expects")
}

func (s *source) Owns(file string) bool { return path.Dir(file) == s.Tasks && IsTask(path.Base(file)) }

// Globs leaves out names that end in "-review.md". A glob cannot negate, so there
// is one for each place where a name may first differ from that ending.
func (s *source) Globs() []string {
	const review = "-review"
	var globs []string
	for i := range len(review) {
		globs = append(
			globs, path.Join(plan.Literal(s.Tasks), "[Tt][Aa][Ss][Kk]-*[!"+review[i:i+1]+"]"+review[i+1:]+".[Mm][Dd]"),
		)
	}
	for _, f := range s.files {
		if strings.HasSuffix(f.task.File, review+".md") { // as in TASK-7-code-review.md
			globs = append(globs, plan.Literal(f.task.File))
		}
	}
	return globs
}

func (s *source) Folders() []string { return []string{s.Tasks} }

// Append adds a file with the next number.
func (s *source) Append(p *plan.Plan, t plan.NewTask, after int) (plan.Files, error) {
	last := p.Tasks[len(p.Tasks)-1]
	number := func(id string) string { return firstNumber().FindString(id) }
	taken := []string{cmp.Or(number(last.ID), "000")}
	for name := range p.Files {
		taken = append(taken, number(path.Base(name)))
	}
	for id := range s.Completed {
		taken = append(taken, number(id))
	}
	next, series := plan.NextID(taken[0], taken), "TASK-"
	if at := firstNumber().FindStringIndex(last.ID); at != nil {
		series = last.ID[:at[0]]
	}
	text := "---\nid: " + yamltext.Scalar(series+next) + "\ntitle: " + yamltext.Scalar(t.Title) + "\nstatus: pending\n"
	if p.Declared && after >= 0 {
		text += "dependencies: [" + yamltext.Scalar(p.Tasks[after].ID) + "]\n"
	} else if p.Declared {
		text += "dependencies: []\n"
	}
	text += "---\n\n# " + series + next + ": " + t.Title + "\n" + markdown.Criteria(t.Criteria)
	name := path.Join(s.Tasks, path.Base(last.File)[:len("TASK-")]+next+".md")
	return p.Files.With(name, splice.NewFile(p.Files[last.File], text)), nil
}

func (s *source) Problems() []plan.Problem {
	var problems []plan.Problem
	for _, f := range s.files {
		problems = append(problems, f.problems...)
	}
	return problems
}

// withStatus returns a task file whose status means want.
func withStatus(data []byte, want plan.Status, word string) []byte {
	front := frontmatter.Read(string(textfile.Decode(data)))
	if old, _ := front.Status(); plan.ParseStatus(old) == want {
		return data
	}
	return splice.File(data, front.SetStatus(word))
}

func (s *source) Mark(p *plan.Plan, task int) (*plan.Plan, error) {
	name := p.Tasks[task].File
	return p.Reread(p.Files.With(name, withStatus(p.Files[name], plan.Done, "completed")))
}

func (s *source) Unmark(p *plan.Plan, task int) plan.Files {
	name := p.Tasks[task].File
	return p.Files.With(name, withStatus(p.Files[name], plan.Open, "pending"))
}

func (s *source) Adopt(p, from *plan.Plan, tasks []int) plan.Files {
	files := p.Files
	for _, j := range tasks {
		if name := from.Tasks[j].File; files[name] == nil {
			files = files.With(name, withStatus(from.Files[name], plan.Open, "pending"))
		}
	}
	return files
}
