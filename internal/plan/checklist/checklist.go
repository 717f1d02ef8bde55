// Package checklist reads a plan in one Markdown file. Headings are the tasks
// if they read "Task N", or carry an id such as US-001 and the boxes bear that
// out. Each box outside such a heading is a task too, unless it only gathers others.
package checklist

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
)

// source remembers where each task is written.
type source struct {
	path     string
	doc      markdown.Document
	spans    []*span // as the plan's tasks
	tick     string  // "x" or "X", as the file has it
	problems []plan.Problem
}

// span is the place of a task, or of a group of them, in the text.
type span struct {
	head    markdown.Line
	label   string    // its id as written, if any
	parts   []stretch // its own lines
	end     int       // of all that is nested in it, before the last line ending
	boxes   []stretch // what is between their brackets
	status  *markdown.Line
	section bool
	aside   bool  // it is optional, or for later
	group   bool  // it is no task: the boxes under it are
	parent  *span // the box that it is under
}

type stretch struct{ start, end int }

// node is a span while it is read.
type node struct {
	*span
	task  plan.Task
	needs clauses
	last  int // the count of its last line among all that were read
}

// take adds the nth line that was read to the node's own.
func (n *node) take(l markdown.Line, nth int) {
	if len(n.parts) == 0 || n.last != nth-1 {
		n.parts = append(n.parts, stretch{start: l.Start})
	}
	n.parts[len(n.parts)-1].end, n.end, n.last = l.End, l.End, nth
}

func (at *span) body(text string) string {
	parts := make([]string, len(at.parts))
	for i, part := range at.parts {
		parts[i] = text[part.start:part.end]
	}
	return markdown.Body(strings.Join(parts, "\n"))
}

// wholes returns the groups that are not done without the span, from the inside out.
func (at *span) wholes() iter.Seq[*span] {
	return func(yield func(*span) bool) {
		for part := at; part.parent != nil && (!part.aside || part.parent.aside); part = part.parent {
			if !yield(part.parent) {
				return
			}
		}
	}
}

func (at *span) within(outer *span) bool {
	return at != nil && (at == outer || at.parent.within(outer))
}

// Read reads the plan at file.
func Read(file string, files plan.Files) (*plan.Plan, error) {
	if files[file] == nil {
		return nil, plan.Missing(file)
	}
	s := &source{path: file, tick: "x"}
	p := &plan.Plan{Path: file, Dir: path.Dir(file), Kind: plan.Checklist, Files: plan.Files{file: files[file]}, Source: s}
	if err := s.read(p, string(textfile.Decode(files[file]))); err != nil {
		return nil, err
	}
	return plan.New(p)
}

func (s *source) read(p *plan.Plan, text string) error {
	fail := func(err error) error { return fmt.Errorf("read plan %s: %w", s.path, err) }
	if err := markdown.CheckEndings(text); err != nil {
		return fail(err)
	}
	s.readBlocks(text)
	o, err := s.survey(p)
	if err != nil {
		return err
	}
	const giveBoxes = `give each a box, as in "- [ ] task"`
	if o.boxes == 0 && o.taskTable {
		return fail(fmt.Errorf("it tracks its tasks in a table; %s", giveBoxes))
	}
	if o.boxes == 0 && o.statusTable {
		return fail(fmt.Errorf("%w; if its tasks are in a table, %s", plan.ErrNoTasks, giveBoxes))
	}
	sections := s.readSections(o)
	boxes, err := s.readBoxes(sections)
	if err != nil {
		return fail(err)
	}
	if err := plan.CheckCount(s.path, len(sections)+len(boxes)); err != nil {
		return err
	}
	s.list(p, arrange(sections, boxes))
	if len(p.Tasks) > 0 {
		return nil
	}
	if i := slices.IndexFunc(s.problems, func(q plan.Problem) bool { return q.Fatal }); i >= 0 {
		return fail(fmt.Errorf("line %d: %s", s.problems[i].Line, s.problems[i].Message))
	}
	return fail(fmt.Errorf(`%w; write each task as "- [ ] task" or under a "### Task 1: title" heading`, plan.ErrNoTasks))
}

// list makes the plan's tasks of the nodes.
func (s *source) list(p *plan.Plan, nodes []*node) {
	p.Declared = s.readDependencies(nodes)
	p.Tasks, s.spans = make([]plan.Task, 0, len(nodes)), make([]*span, 0, len(nodes))
	for _, n := range nodes {
		if !n.group {
			n.task.AfterAll = n.task.AfterAll || p.Declared && !n.section // a box has no way to declare
			p.Tasks, s.spans = append(p.Tasks, n.task), append(s.spans, n.span)
		}
	}
	unfinished := s.unfinished(p, -1)
	for _, n := range nodes {
		if n.group && n.head.Open() && !unfinished[n.span] {
			const message = "%.40q counts as done, since every box that it needs is ticked"
			s.problems = append(s.problems, plan.Remark(s.path, n.head.Number, message, n.head.Text))
		}
	}
}

// unfinished returns the groups that wait for some task other than the given one.
func (s *source) unfinished(p *plan.Plan, but int) map[*span]bool {
	groups := map[*span]bool{}
	for i, at := range s.spans {
		if i != but && p.Tasks[i].Status.Runnable() {
			for whole := range at.wholes() {
				groups[whole] = true
			}
		}
	}
	return groups
}

func (s *source) Read(files plan.Files) (*plan.Plan, error) { return Read(s.path, files) }
func (s *source) Globs() []string                           { return []string{plan.Literal(s.path)} }
func (s *source) Owns(file string) bool                     { return file == s.path }
func (s *source) Problems() []plan.Problem                  { return s.problems }

func (s *source) warn(line int, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	s.problems = append(s.problems, plan.Problem{File: s.path, Line: line, Severity: plan.Warning, Message: message})
}

// outline is what decides how the file is read.
type outline struct {
	boxes, titles, taskHeadings int
	statusTable, taskTable      bool
}

var (
	checksHeading = lazy.Compile(`(?i)^\W*validation[\pZ_-]commands\W*$`)
	statusColumn  = lazy.Compile(`(?i)\|[ *]*status[ *]*\|`)
	taskColumn    = lazy.Compile(`(?i)\|[ *]*(task|story)[ *]*\|`)
)

// survey reads the plan's name and checks, and counts what could be its tasks.
func (s *source) survey(p *plan.Plan) (outline, error) {
	var o outline
	var commands []markdown.Line
	var headings unnumbered
	inChecks := false
	for l := range s.doc.Lines() {
		s.checkBox(l)
		numbered := l.Kind == markdown.Heading && taskHeading().MatchString(l.Text)
		headings.add(l, numbered)
		if l.HasBox() {
			o.boxes++
		}
		if l.Ticked() {
			s.tick = string(l.Box)
		}
		switch {
		case l.Kind == markdown.Heading:
			inChecks = checksHeading().MatchString(l.Text)
			if l.Level == 1 {
				p.Name, o.titles = cmp.Or(p.Name, l.Text), o.titles+1
			}
			if numbered {
				o.taskHeadings++
			}
		case inChecks && !l.HasBox():
			commands = append(commands, l)
		case l.Kind == markdown.Text && l.Text[0] == '|' && statusColumn().MatchString(l.Text):
			o.statusTable, o.taskTable = true, o.taskTable || taskColumn().MatchString(l.Text)
		}
		if err := plan.CheckCount(s.path, cmp.Or(o.taskHeadings, o.boxes)); err != nil {
			return o, err
		}
	}
	for _, l := range headings.passedOver() {
		s.refuse(l.Number, `this task has no number and no box; write "Task 3: title", or put "- [ ] step" under it`)
	}
	p.Checks = s.readChecks(commands)
	return o, nil
}

// deferral follows the headings that set aside what is under them.
type deferral struct {
	level int
	last  markdown.Line
}

// covers takes each line in turn, and reports whether it is set aside.
func (d *deferral) covers(l markdown.Line) bool {
	head := l
	if level := l.Underlines(d.last); level > 0 {
		head = markdown.Line{Kind: markdown.Heading, Level: level, Text: d.last.Text}
	}
	d.last = l
	if head.Kind == markdown.Heading && (d.level == 0 || head.Level <= d.level) {
		if d.level = 0; plan.Defers(head.Text) {
			d.level = head.Level
		}
	}
	return d.level > 0
}

// companions says what the tools that write a tasks.md keep beside it.
var companions = []struct{ place, files string }{
	{"openspec/changes/*/tasks.md", "`proposal.md`, `design.md` and `specs/`"},
	{".kiro/specs/*/tasks.md", "`requirements.md` and `design.md`"},
	{"specs/*/tasks.md", "`spec.md` and `plan.md`"},
}

// pointer tells the agent where a plan's tasks are explained, or is "".
func pointer(file string) string {
	elements := strings.Split(file, "/")
	for _, c := range companions {
		tail := elements[max(len(elements)-strings.Count(c.place, "/")-1, 0):]
		if ok, _ := path.Match(c.place, path.Join(tail...)); ok {
			return fmt.Sprintf("Read first, as far as `%s` has them: %s.\n\n", path.Dir(file), c.files)
		}
	}
	return ""
}
