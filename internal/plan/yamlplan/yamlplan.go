// Package yamlplan reads a plan that is a YAML list of tasks, as ralphy has it:
// each with a title, "completed" and perhaps a "parallel_group".
package yamlplan

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"ralph/internal/plan"
	"ralph/internal/plan/yamltext"
)

// The names of what a task may say, as [yamltext.Get] takes them.
var (
	titleNames    = []string{"title"}
	markNames     = []string{"completed", "done", "passes"}
	criteriaNames = []string{"acceptancecriteria", "acceptance", "criteria"}
	needsNames    = []string{"dependson", "dependencies"}
)

type source struct {
	path      string
	doc       *yamltext.Document
	key, list *yaml.Node
	problems  []plan.Problem
}

// Read reads the plan in a document, which is the text of file.
func Read(file string, doc *yamltext.Document, files plan.Files) (*plan.Plan, error) {
	s := &source{path: file, doc: doc}
	p := &plan.Plan{
		Path: file, Dir: path.Dir(file), Kind: plan.Stories, Files: plan.Files{file: files[file]}, Source: s,
		Name: yamltext.Text(doc.Root, "project", "name"), Description: yamltext.Text(doc.Root, "description"),
	}
	if err := s.read(p); err != nil {
		return nil, fmt.Errorf("read plan %s: %w", file, err)
	}
	return plan.New(p)
}

func (s *source) read(p *plan.Plan) error {
	s.key, s.list = yamltext.Get(s.doc.Root, "tasks")
	if s.list == nil || s.list.Kind != yaml.SequenceNode || len(s.list.Content) > 0 && !anyTitled(s.list) {
		return fmt.Errorf(`%w; under "tasks:", write each as "- title: ..."`, plan.ErrNoTasks)
	}
	if key := yamltext.Repeated(s.doc.Root); key != nil {
		return fmt.Errorf("line %d: %q is there twice; join the two", key.Line, key.Value)
	}
	s.reportOtherLists()
	p.Tasks = make([]plan.Task, len(s.list.Content))
	phases := map[string]int{} // a group runs where its first task stands
	for i, entry := range s.list.Content {
		t, err := readTask(entry)
		if err != nil {
			return fmt.Errorf("line %d: %w", entry.Line, err)
		}
		t.File, t.Line, t.Phase = s.path, entry.Line, i
		if group := yamltext.Text(entry, "parallelgroup"); group != "" && group != "0" {
			if _, begun := phases[group]; !begun {
				phases[group] = i
			}
			t.Phase, t.Parallel = phases[group], true
		}
		_, needs := yamltext.Get(entry, needsNames...)
		p.Tasks[i], p.Declared = t, p.Declared || needs != nil && needs.Tag != "!!null"
	}
	return nil
}

// reportOtherLists says what becomes of open tasks that stand beside the list.
func (s *source) reportOtherLists() {
	for pair := range slices.Chunk(s.doc.Root.Content, 2) {
		key, open := pair[0], countOpen(pair[1])
		switch {
		case key == s.key || open == 0:
		case key.Value == "backlog" || plan.Defers(strings.NewReplacer("_", " ", "-", " ").Replace(key.Value)):
			s.problems = append(s.problems, plan.Remark(s.path, key.Line, "set aside: the list %q (%d open)", key.Value, open))
		default:
			const message = `%q is a second list of open tasks; move them to the first, or rename it "later" to set them aside`
			s.problems = append(s.problems, plan.Unplaced(s.path, key.Line, message, key.Value))
		}
	}
}

// countOpen counts the entries at any depth that have a title, and a boolean that leaves them open.
func countOpen(n *yaml.Node) (open int) {
	if _, mark := yamltext.Get(n, markNames...); mark != nil && yamltext.Text(n, titleNames...) != "" {
		if plan.ParseStatus(mark.Value) == plan.Open {
			return 1
		}
		return 0
	}
	for _, inner := range n.Content {
		open += countOpen(inner)
	}
	return open
}

func anyTitled(list *yaml.Node) bool {
	for _, entry := range list.Content {
		if yamltext.Text(entry, titleNames...) != "" {
			return true
		}
	}
	return false
}

func readTask(entry *yaml.Node) (plan.Task, error) {
	t := plan.Task{
		ID: yamltext.Text(entry, "id"), Title: strings.Join(strings.Fields(yamltext.Text(entry, titleNames...)), " "),
		Description: yamltext.Text(entry, "description", "details"), Status: plan.Open,
		Criteria: texts(entry, criteriaNames), DependsOn: texts(entry, needsNames),
	}
	if _, subtasks := yamltext.Get(entry, "subtasks"); subtasks != nil {
		for _, sub := range subtasks.Content {
			if text := cmp.Or(yamltext.Text(sub, titleNames...), yamltext.Value(sub)); text != "" {
				t.Steps = append(t.Steps, text)
			}
		}
	}
	if t.Title == "" {
		return t, errors.New(`this task has no title; write it as "- title: ..."`)
	}
	if key := yamltext.Repeated(entry); key != nil {
		return t, fmt.Errorf("this task has %q twice; remove one", key.Value)
	}
	if key, mark := markOf(entry); mark != nil {
		if !yamltext.Settable(mark) {
			return t, fmt.Errorf("this task's %q cannot be set; write it as a plain word, such as false", key.Value)
		}
		t.Status = plan.ParseStatus(mark.Value)
	}
	return t, nil
}

// markOf returns a task's boolean, else its status.
func markOf(entry *yaml.Node) (key, value *yaml.Node) {
	if key, value = yamltext.Get(entry, markNames...); key != nil {
		return key, value
	}
	return yamltext.Get(entry, "status")
}

// texts reads a text or a list. "- a: b" is a mapping to YAML, and a text to its writer.
func texts(entry *yaml.Node, names []string) (list []string) {
	_, value := yamltext.Get(entry, names...)
	if value == nil {
		return nil
	}
	value = cmp.Or(value.Alias, value)
	items := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		items = value.Content
	}
	for _, item := range items {
		words := []string{}
		for _, n := range append([]*yaml.Node{item}, item.Content...) {
			if text := yamltext.Value(n); text != "" {
				words = append(words, text)
			}
		}
		if len(words) > 0 {
			list = append(list, strings.Join(words, ": "))
		}
	}
	return list
}

func (s *source) Read(files plan.Files) (*plan.Plan, error) {
	doc, err := yamltext.ParseFile(s.path, files)
	if err != nil {
		return nil, err
	}
	return Read(s.path, doc, files)
}

func (s *source) Globs() []string          { return []string{plan.Literal(s.path)} }
func (s *source) Owns(file string) bool    { return file == s.path }
func (s *source) Problems() []plan.Problem { return s.problems }
