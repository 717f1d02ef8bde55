package gsd

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/plan/frontmatter"
	"ralph/internal/plan/markdown"
)

// document is one PLAN.md. It is Markdown with tags, and no XML: code in it is not escaped.
type document struct {
	file, text string
	wave       int
	blocks     []block
	boxes      []markdown.Line // outside the blocks; they verify the whole
	problems   []plan.Problem
}

// block is a task, from its opening tag to the end of its closing one.
type block struct {
	line       int
	start, end int
	tagEnd     int // the offset of the opening tag's ">"
}

var (
	openingTag = lazy.Compile(`^(?i)(?:<tasks>\s*)?(<task(?:\s[^<>]*)?>)`)
	strayTag   = lazy.Compile(`^<task(\s|$)|</task>$`)
	nextTag    = lazy.Compile(`\n[ \t]*<task[\s>]`)
	statusAttr = lazy.Compile(`\s+status\s*=\s*["']([^"']*)["']`)
	checkpoint = lazy.Compile(`\stype\s*=\s*["']checkpoint`)
	taskNumber = lazy.Compile(`^(?i:task)\s+(\d+(?:\.\d+)*[a-z]?)\s*[:.)–—-]\s*`)
)

// Is reports whether a text has <task> blocks, other than in examples.
func Is(text string) bool {
	if !strings.Contains(text, "</task>") && !strings.Contains(text, "<task type") {
		return false
	}
	for l := range markdown.Lines(text) {
		if l.Kind == markdown.Text && openingTag().MatchString(l.Text) {
			return true
		}
	}
	return false
}

// parse finds the blocks. Each is cut out by its tags before the text after it
// is read as Markdown, so a stray fence in one hides nothing.
func parse(file, text string) *document {
	d := &document{file: file, text: text}
	front := frontmatter.Read(text)
	d.wave, _ = strconv.Atoi(front.Scalar("wave")) // without one it goes first
	for at, line := 0, 0; at >= 0; {
		at, line = d.readOn(at, line)
	}
	return d
}

// readOn reads from an offset, with some lines above it, to the end of the next
// block. It returns the same of where that is, or -1 at the end of the text.
func (d *document) readOn(at, above int) (int, int) {
	rest := d.text[at:]
	for l := range markdown.Lines(rest) {
		if l.HasBox() {
			l.Number, l.BoxAt, l.BoxEnd = l.Number+above, l.BoxAt+at, l.BoxEnd+at
			d.boxes = append(d.boxes, l)
		}
		m := openingTag().FindStringSubmatchIndex(l.Text)
		if l.Kind != markdown.Text {
			continue
		}
		if m == nil {
			if strayTag().MatchString(l.Text) {
				const message = `this tag belongs to no task that can be read; open each on a line, as <task type="auto">`
				d.problems = append(d.problems, plan.Unplaced(d.file, above+l.Number, message))
			}
			continue
		}
		text := at + l.Start + strings.Index(rest[l.Start:], "<")
		b := block{line: above + l.Number, start: text + m[2], tagEnd: text + m[3] - 1}
		inside, _, closed := strings.Cut(d.text[b.tagEnd:], "</task>")
		if !closed || nextTag().MatchString(inside) {
			d.problems = append(d.problems, plan.Unplaced(d.file, b.line, "this <task> is never closed; end it with </task>"))
			return -1, 0
		}
		b.end = b.tagEnd + len(inside) + len("</task>")
		d.blocks = append(d.blocks, b)
		return b.end, b.line - 1 + strings.Count(inside, "\n")
	}
	for _, b := range (markdown.Document{Text: rest}).Unclosed() {
		if b.Endless && nextTag().MatchString("\n"+b.Text) {
			const message = "this block is never closed, and hides the tasks after it; close it"
			d.problems = append(d.problems, plan.Unplaced(d.file, above+b.Number, message))
		}
	}
	return -1, 0
}

// element returns what stands between the tags of a name, or "".
func element(text, name string) string {
	_, rest, _ := strings.Cut(text, "<"+name+">")
	inside, _, closed := strings.Cut(rest, "</"+name+">")
	if !closed {
		return ""
	}
	return strings.TrimSpace(markdown.Body(inside))
}

// points returns the items of a text, or all of it as one.
func points(text string) []string {
	var list markdown.List
	for l := range markdown.Lines(html.UnescapeString(text)) {
		if !list.Continue(l) && l.Kind != markdown.Fence {
			list.Add(l)
		}
	}
	return list.Items()
}

func (d *document) tag(b block) string { return d.text[b.start:b.tagEnd] }

// status returns what a block's own tag says.
func (d *document) status(b block) plan.Status {
	if m := statusAttr().FindStringSubmatch(d.tag(b)); m != nil {
		return plan.ParseStatus(m[1])
	}
	return plan.Open
}

const askTheUser = "This task is a checkpoint, which only the user can pass. Unless their answer is given below, " +
	"prepare what they need and ask them.\n\n"

// tasks returns a task for each block. A plan without any, such as one of the
// type tdd, is one task. The series starts each id.
func (d *document) tasks(series string) []plan.Task {
	if len(d.blocks) == 0 {
		first, _, _ := strings.Cut(element(d.text, "objective"), "\n")
		id := strings.TrimSuffix(series, ".")
		return []plan.Task{{
			ID: id, Title: cmp.Or(first, id), Body: markdown.Body(d.text), Status: plan.Open, File: d.file, Line: 1,
		}}
	}
	head, tail := d.text[:d.blocks[0].start], d.text[d.blocks[len(d.blocks)-1].end:]
	around := strings.TrimSpace(element(head, "objective") + "\n\n" + element(head, "context"))
	tasks := make([]plan.Task, len(d.blocks))
	for i, b := range d.blocks {
		inside := d.text[b.tagEnd:b.end]
		t := plan.Task{
			// The mark is left out, so that setting it does not rewrite the task.
			Body:     statusAttr().ReplaceAllString(d.tag(b), "") + markdown.Body(inside),
			Criteria: append(points(element(inside, "acceptance_criteria")), points(element(inside, "done"))...),
			Steps:    points(element(inside, "verify")), Status: d.status(b), Context: around, File: d.file, Line: b.line,
		}
		name := cmp.Or(element(inside, "decision"), element(inside, "what-built"))
		if before, _, _ := strings.Cut(inside, "<options>"); element(before, "name") != "" {
			name = element(before, "name")
		}
		name = strings.Join(strings.Fields(html.UnescapeString(cmp.Or(name, element(inside, "action")))), " ")
		if m := taskNumber().FindStringSubmatch(name); m != nil {
			t.ID, name = series+m[1], name[len(m[0]):]
		}
		t.Title = fmt.Sprintf("%.*s", plan.MaxTitle, cmp.Or(name, "Untitled task"))
		if checkpoint().MatchString(d.tag(b)) {
			t.Context = askTheUser + around
		}
		tasks[i] = t
	}
	// These are not among its criteria, or adding a task after it would rewrite it.
	last, whole := &tasks[len(tasks)-1], element(tail, "verification")+"\n"+element(tail, "success_criteria")
	if len(d.boxes) > 0 {
		texts := make([]string, len(d.boxes))
		for i, box := range d.boxes {
			texts[i] = box.Text
		}
		whole = withoutBoxes(whole) + "- " + strings.Join(texts, "\n- ")
	}
	if whole = strings.TrimSpace(whole); whole != "" {
		last.Context += "\n\nThis is the last task of its plan. After it, all of this must hold:\n\n" + whole
	}
	return tasks
}

// strandedBoxes returns a problem for each open box that verifies nothing, once no block
// is left to take it along.
func (d *document) strandedBoxes() (problems []plan.Problem) {
	if len(d.blocks) == 0 || slices.ContainsFunc(d.blocks, func(b block) bool { return d.status(b) == plan.Open }) {
		return nil
	}
	verifying := element(d.text, "verification") + element(d.text, "success_criteria")
	for _, box := range d.boxes {
		if box.Open() && !strings.Contains(verifying, box.Text) {
			problems = append(problems, plan.Unplaced(d.file, box.Number, "this box is in no open task; write it as a <task>"))
		}
	}
	return problems
}

// withoutBoxes returns the lines that stay the same when boxes are ticked.
func withoutBoxes(text string) string {
	var kept strings.Builder
	for l := range markdown.Lines(text) {
		if !l.HasBox() {
			kept.WriteString(text[l.Start:l.End] + "\n")
		}
	}
	return kept.String()
}
