// Package checklist reads a plan in one Markdown file. Headings are the tasks
// if they read "Task N", or carry an id such as US-001 and the boxes bear that
// out; otherwise each box is one.
package checklist

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
	"ralph/internal/plan/splice"
)

// source remembers where each task is written.
type source struct {
	path     string
	text     string
	spans    []span
	headings bool   // the tasks are sections
	tick     string // "x" or "X", as the file has it
	problems []plan.Problem
}

// span is a task's place in the text. It ends before the last line ending.
type span struct {
	start, end int
	boxes      []mark
	status     *markdown.Line // a section's "Status:" line
}

// mark is the inside of a box.
type mark struct{ start, end int }

// Read reads the plan at file.
func Read(file string, files plan.Files) (*plan.Plan, error) {
	if files[file] == nil {
		return nil, fmt.Errorf("read plan %s: the file is missing; restore it, or name another with --plan", file)
	}
	s := &source{path: file, text: string(textfile.Decode(files[file])), tick: "x"}
	p := &plan.Plan{Path: file, Dir: path.Dir(file), Kind: plan.Checklist, Files: plan.Files{file: files[file]}, Source: s}
	if err := markdown.CheckEndings(s.text); err != nil {
		return nil, fmt.Errorf("read plan %s: %w", file, err)
	}
	outline, err := s.survey(p)
	if err != nil {
		return nil, err
	}
	if outline.boxes == 0 && outline.statusTable {
		return nil, fmt.Errorf(`read plan %s: it tracks its tasks in a table; give each a box, as in "- [ ] task"`, file)
	}
	if outline.taskHeadings > 0 {
		s.readSections(p, outline)
	}
	if s.headings = len(p.Tasks) > 0; !s.headings {
		if err := plan.CheckCount(file, outline.boxes); err != nil {
			return nil, err
		}
		s.readBoxes(p, outline.boxes)
	}
	if s.checkBlocks(); len(p.Tasks) == 0 {
		if omissions := p.Omissions(""); len(omissions) > 0 {
			return nil, fmt.Errorf("read plan %s: it holds no task list; line %d: %s", file, omissions[0].Line, omissions[0].Message)
		}
		return nil, fmt.Errorf(`read plan %s: it holds no task list; write each task as "- [ ] task" or under a "### Task 1: title" heading`, file)
	}
	return plan.New(p)
}

func (s *source) Read(files plan.Files) (*plan.Plan, error) { return Read(s.path, files) }
func (s *source) Globs() []string                           { return []string{plan.Literal(s.path)} }
func (s *source) Owns(file string) bool                     { return file == s.path }
func (s *source) Problems() []plan.Problem                  { return s.problems }

func (s *source) warn(line int, format string, args ...any) {
	s.problems = append(s.problems, plan.Problem{File: s.path, Line: line, Severity: plan.Warning, Message: fmt.Sprintf(format, args...)})
}

// outline is what decides how the file is read.
type outline struct {
	boxes, titles, taskHeadings int
	statusTable                 bool
}

var (
	checksHeading = regexp.MustCompile(`(?i)^\W*validation[\pZ_-]commands\W*$`)
	statusColumn  = regexp.MustCompile(`(?i)\|[ *]*status[ *]*\|`)
)

// survey reads the plan's name and checks, and counts what could be its tasks.
func (s *source) survey(p *plan.Plan) (outline, error) {
	var o outline
	var commands []markdown.Line
	inChecks := false
	for l := range markdown.Lines(s.text) {
		s.checkBox(l)
		switch {
		case l.Kind == markdown.Heading:
			inChecks = checksHeading.MatchString(l.Text)
			if l.Level == 1 {
				p.Name, o.titles = cmp.Or(p.Name, l.Text), o.titles+1
			}
			if taskHeading.MatchString(l.Text) {
				o.taskHeadings++
			}
		case l.HasBox():
			o.boxes++
			if l.Ticked() {
				s.tick = string(l.Box)
			}
		case inChecks && l.Box == 0:
			commands = append(commands, l)
		case l.Kind == markdown.Text && l.Text[0] == '|':
			o.statusTable = o.statusTable || statusColumn.MatchString(l.Text)
		}
		if err := plan.CheckCount(s.path, cmp.Or(o.taskHeadings, o.boxes)); err != nil {
			return o, err
		}
	}
	p.Checks = s.readChecks(commands)
	return o, nil
}

func (s *source) files(p *plan.Plan, text string) plan.Files {
	return plan.Files{s.path: textfile.EncodeLike(p.Files[s.path], []byte(text))}
}

// Mark ticks the task's boxes. A section without any gets a status line.
func (s *source) Mark(p *plan.Plan, task int) (*plan.Plan, error) {
	t, at := p.Tasks[task], s.spans[task]
	if t.Status == plan.Done {
		return p, nil
	}
	var edits []splice.Edit
	moves := false
	for _, box := range at.boxes {
		if strings.TrimSpace(s.text[box.start:box.end]) == "" {
			edits, moves = append(edits, splice.Edit{Start: box.start, End: box.end, Text: s.tick}), moves || box.end-box.start != 1
		}
	}
	if len(at.boxes) == 0 || t.Status == plan.Cancelled {
		edits, moves = append(edits, s.setStatus(at, "done")), true
	}
	if moves {
		return Read(s.path, s.files(p, splice.Apply(s.text, edits...)))
	}
	next := *s
	next.text = splice.Apply(s.text, edits...)
	t.Status, t.Body = plan.Done, markdown.Body(next.text[at.start:at.end])
	return p.Replace(task, t, s.files(p, next.text), &next), nil
}

func (s *source) setStatus(at span, word string) splice.Edit {
	if at.status == nil {
		heading, _, _ := strings.Cut(s.text[at.start:at.end], "\n")
		return splice.Insert(at.start+len(strings.TrimRight(heading, "\r")), splice.Newline(s.text)+"Status: "+word)
	}
	_, value := markdown.Field(*at.status)
	start := at.status.Start + strings.LastIndex(s.text[at.status.Start:at.status.End], value)
	return splice.Edit{Start: start, End: start + len(value), Text: word}
}

func (s *source) Adopt(p, from *plan.Plan, tasks []int) plan.Files {
	theirs, ok := from.Source.(*source)
	if !ok || theirs.headings != s.headings {
		return p.Files
	}
	newline := splice.Newline(s.text)
	gap := newline
	if s.headings {
		gap += newline
	}
	var edits []splice.Edit
	for _, j := range tasks {
		text := strings.ReplaceAll(theirs.reopened(j), "\n", newline)
		if after := p.Anchor(from, j); after < 0 {
			edits = append(edits, splice.Insert(s.spans[0].start, text+gap))
		} else {
			edits = append(edits, splice.Insert(s.spans[after].end, gap+text))
		}
	}
	return s.files(p, splice.Apply(s.text, edits...))
}

func (s *source) Unmark(p *plan.Plan, task int) plan.Files {
	return s.files(p, splice.Apply(s.text, s.unmarks(s.spans[task])...))
}

// reopened returns the text of a task with its marks cleared.
func (s *source) reopened(task int) string {
	at := s.spans[task]
	return markdown.Body(splice.Apply(s.text[:at.end], s.unmarks(at)...)[at.start:])
}

func (s *source) unmarks(at span) []splice.Edit {
	var edits []splice.Edit
	for _, box := range at.boxes {
		edits = append(edits, splice.Edit{Start: box.start, End: box.end, Text: " "})
	}
	if at.status != nil {
		edits = append(edits, s.setStatus(at, "pending"))
	}
	return edits
}
