package gsd

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/plan"
	"ralph/internal/plan/splice"
)

// siblings returns the tasks of the location's document.
func (at location) siblings(p *plan.Plan) []plan.Task {
	return p.Tasks[at.first : at.first+max(len(at.blocks), 1)]
}

// setStatus returns the edit that marks a block done, or takes its mark away.
func (d *document) setStatus(b block, done bool) splice.Edit {
	edit := splice.Insert(b.tagEnd, "")
	if m := statusAttr().FindStringIndex(d.tag(b)); m != nil {
		edit.Start, edit.End = b.start+m[0], b.start+m[1]
	}
	if done {
		edit.Text = ` status="done"`
	}
	return edit
}

// fill returns the edits that tick the boxes of the verification, or clear them.
func (d *document) fill(ticked bool) (edits []splice.Edit) {
	mark := " "
	if ticked {
		mark = "x"
	}
	for _, box := range d.boxes {
		if box.Ticked() != ticked {
			edits = append(edits, splice.Edit{Start: box.BoxAt, End: box.BoxEnd, Text: mark})
		}
	}
	return edits
}

func (d *document) edited(files plan.Files, edits ...splice.Edit) plan.Files {
	return files.With(d.file, splice.File(files[d.file], edits...))
}

func (s *source) Mark(p *plan.Plan, task int) (*plan.Plan, error) {
	if p.Tasks[task].Status == plan.Done {
		return p, nil
	}
	at := s.tasks[task]
	var edits []splice.Edit
	if len(at.blocks) > 0 {
		edits = append(edits, at.setStatus(at.blocks[task-at.first], true))
	}
	tasks := slices.Clone(at.siblings(p))
	tasks[task-at.first].Status = plan.Done
	if slices.ContainsFunc(tasks, func(t plan.Task) bool { return t.Status == plan.Open }) {
		return p.Reread(at.edited(p.Files, edits...))
	}
	files := at.edited(p.Files, append(edits, at.fill(true)...)...)
	if name := summaryOf(at.file); name != "" && files[name] == nil {
		files[name] = splice.NewFile(files[at.file], summary(at.file, tasks))
	}
	return p.Reread(files)
}

func summary(file string, tasks []plan.Task) string {
	var text strings.Builder
	fmt.Fprintf(&text, "# Summary of %s\n\n## Accomplishments\n\n", path.Base(file))
	for _, t := range tasks {
		if t.Status == plan.Done {
			fmt.Fprintf(&text, "- %s\n", t.Title)
		}
	}
	return text.String()
}

// Unmark takes the plan's summary away, so each other done block gets a mark of its own.
func (s *source) Unmark(p *plan.Plan, task int) plan.Files {
	at := s.tasks[task]
	edits := at.fill(false)
	for i, b := range at.blocks {
		if done := at.first+i != task; p.Tasks[at.first+i].Status == plan.Done && (!done || at.status(b) != plan.Done) {
			edits = append(edits, at.setStatus(b, done))
		}
	}
	files := at.edited(p.Files, edits...)
	if name := summaryOf(at.file); name != "" {
		files[name] = nil
	}
	return files
}

// below returns the edit that puts a block under another.
func (d *document) below(b block, text string) splice.Edit {
	before := d.text[:b.start]
	indent := before[len(strings.TrimRight(before, " \t")):]
	return splice.Insert(b.end, strings.ReplaceAll("\n\n"+indent+text, "\n", splice.Newline(d.text)))
}

// Adopt takes new plans whole, and new blocks into the plan of the task before them.
func (s *source) Adopt(p, from *plan.Plan, tasks []int) plan.Files {
	files, edits := p.Files, map[*document][]splice.Edit{}
	for _, j := range tasks {
		t, after := from.Tasks[j], p.Anchor(from, j)
		if p.Files[t.File] == nil {
			files = files.With(t.File, from.Files[t.File])
		} else if after >= 0 && len(s.tasks[after].blocks) > 0 {
			at := s.tasks[after]
			edits[at.document] = append(edits[at.document], at.below(at.blocks[after-at.first], t.Body))
		}
	}
	for d, list := range edits {
		files = d.edited(files, list...)
	}
	return files
}

var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;")

// Append adds a block to the plan of the task that it follows. A finished plan
// keeps its summary: the block then starts the next plan of that phase. Where
// there is no phase, the summary gives way if it is the one that Mark wrote.
func (s *source) Append(p *plan.Plan, t plan.NewTask, after int) (plan.Files, error) {
	if after < 0 {
		after = len(p.Tasks) - 1
	}
	at, files := s.tasks[after], p.Files
	switch name := summaryOf(at.file); {
	case len(at.blocks) > 0 && files[name] == nil:
	case s.Scope != File:
		return s.appendPlan(p, t, at), nil
	case len(at.blocks) > 0 && textfile.Text(files[name]) == summary(at.file, at.siblings(p)):
		files = files.With(name, nil)
	default:
		return nil, errors.New("its summary says that it is finished; name its folder with --plan, to start a plan there")
	}
	numbers := []string{"0"}
	for _, b := range at.blocks {
		if m := taskNumber().FindStringSubmatch(element(at.text[b.start:b.end], "name")); m != nil {
			numbers = append(numbers, m[1])
		}
	}
	block := blockText(plan.NextID("0", numbers), t)
	return at.edited(files, append(at.fill(false), at.below(at.blocks[after-at.first], block))...), nil
}

func (s *source) appendPlan(p *plan.Plan, t plan.NewTask, at location) plan.Files {
	stem := func(file string) string { return strings.TrimSuffix(path.Base(file), "-"+planEnding) }
	dir, wave := path.Dir(at.file), 0
	var taken []string
	for _, other := range s.tasks {
		if path.Dir(other.file) == dir {
			taken, wave = append(taken, stem(other.file)), max(wave, other.wave)
		}
	}
	id := plan.NextID(stem(at.file), taken)
	text := fmt.Sprintf("---\nphase: %s\nplan: %s\ntype: execute\nwave: %d\ndepends_on: [%q]\n",
		path.Base(dir), id[strings.LastIndexByte(id, '-')+1:], wave+1, stem(at.file))
	text += "files_modified: []\nautonomous: true\n---\n\n<objective>\n" + escaper.Replace(t.Title) + "\n</objective>\n"
	text += "\n<tasks>\n\n" + blockText("1", t) + "\n\n</tasks>\n"
	return p.Files.With(path.Join(dir, id+"-"+planEnding), splice.NewFile(p.Files[at.file], text))
}

func blockText(number string, t plan.NewTask) string {
	title := escaper.Replace(t.Title)
	done := title
	if len(t.Criteria) > 0 {
		done = "\n    - " + escaper.Replace(strings.Join(t.Criteria, "\n    - ")) + "\n  "
	}
	const format = "<task type=\"auto\">\n  <name>Task %s: %s</name>\n  <action>%[2]s</action>\n  <done>%s</done>\n</task>"
	return fmt.Sprintf(format, number, title, done)
}
