package checklist

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
)

// boxID matches "T001 ...", "**US-1**: ...", "1.2 ..." or "1. ...", but not "5 tests".
var boxID = lazy.Compile(`^[*\[]*([A-Z]+-?\d+(?:\.\d+)*[a-z]?|\d+(?:\.\d+)+|\d+\.)[*\]:.]*\s+`)

// box is a node that a box opens.
type box struct {
	node
	items  markdown.List // its own text, then its bullets
	prefix int           // the length of its id and the signs around that
}

// boxReader gathers the boxes of a file, each with the lines indented under it.
type boxReader struct {
	all, open []*box
	heading   string
	phase     int
}

// depth is a line's indent. Headings are further out than any other line.
func depth(l markdown.Line) int {
	const levels = 7
	if l.Kind == markdown.Heading {
		return l.Level - levels
	}
	return l.Indent
}

// readBoxes returns a node for each box outside the sections.
func (s *source) readBoxes(sections []*node) ([]*node, error) {
	var taken []stretch
	for _, c := range sections {
		taken = append(taken, c.parts...)
	}
	var r boxReader
	var later deferral
	nth := 0
	for l := range s.doc.Lines() {
		nth++
		aside := later.covers(l)
		for len(taken) > 0 && taken[0].end < l.Start {
			taken = taken[1:]
		}
		switch {
		case len(taken) > 0 && taken[0].start <= l.Start:
			r.open = nil
		case l.Open() && l.Text == "":
			s.refuse(l.Number, "this box has no text; write its task on the same line, or remove it")
		default:
			r.add(l, nth, aside)
		}
		if len(r.open) > plan.MaxDepth {
			return nil, fmt.Errorf("line %d: boxes are nested deeper than %d levels; flatten them", l.Number, plan.MaxDepth)
		}
	}
	return s.describe(r.all, len(sections) == 0), nil
}

func (r *boxReader) add(l markdown.Line, nth int, aside bool) {
	if l.Kind == markdown.Heading {
		r.heading, r.phase = l.Text, r.phase+1
	}
	switch top := r.top(); {
	case l.HasBox() && l.Text != "":
		r.begin(l, aside)
	case top == nil, l.Kind == markdown.Code:
	case top.head.Kind == markdown.Item && top.items.Continue(l):
		if l.Text[0] == '*' || unicode.IsUpper(rune(l.Text[0])) { // a line of its own, not the middle of a sentence
			top.needs.add(l)
		}
	default:
		r.leave(l, "")
		if top = r.top(); top != nil {
			top.needs.add(l)
			if l.Kind == markdown.Item {
				top.items.Add(l)
			}
		}
	}
	if top := r.top(); top != nil {
		top.take(l, nth)
	}
	for _, b := range r.open {
		b.end = l.End
	}
}

func (r *boxReader) top() *box {
	if len(r.open) == 0 {
		return nil
	}
	return r.open[len(r.open)-1]
}

// leave closes the boxes that a line is not under. Box 2.1 is under 2 even
// without an indent.
func (r *boxReader) leave(l markdown.Line, id string) {
	if b := r.top(); b != nil && l.HasBox() && l.Indent == b.head.Indent+1 {
		l.Indent-- // one space is a slip, and nests nothing
	}
	for b := r.top(); b != nil && depth(b.head) >= depth(l); b = r.top() {
		if b.label != "" && depth(b.head) == depth(l) && strings.HasPrefix(id, b.label+".") {
			return
		}
		r.open = r.open[:len(r.open)-1]
	}
}

func (r *boxReader) begin(l markdown.Line, aside bool) {
	b := &box{node: node{span: &span{head: l, boxes: []stretch{{l.BoxAt, l.BoxEnd}}, aside: aside || l.Optional}}}
	if m := boxID().FindStringSubmatch(l.Text); m != nil {
		b.label, b.prefix = strings.TrimSuffix(m[1], "."), len(m[0])
	}
	r.leave(l, b.label)
	if parent := r.top(); parent != nil {
		b.parent, b.aside = parent.span, b.aside || parent.aside
		// A box with nothing but optional extras under it is work of its own.
		parent.group = parent.group || b.aside == parent.aside
	}
	b.task.Phase, b.task.Category = r.phase, r.heading
	b.items.Add(l)
	r.all, r.open = append(r.all, b), append(r.open, b)
}

// describe fills in the task of each box. Where few open with something like an
// id it is a word, as in "S3 upload"; and beside sections, only those have ids.
func (s *source) describe(boxes []*box, alone bool) []*node {
	labelled := 0
	for _, b := range boxes {
		if b.label != "" {
			labelled++
		}
	}
	nodes, around := make([]*node, len(boxes)), map[*span]string{nil: pointer(s.path)}
	for i, b := range boxes {
		t, texts := &b.task, b.items.Items()
		if !alone || 2*labelled < len(boxes) {
			b.label, b.prefix = "", 0
		}
		t.ID, t.File, t.Line, t.Body = b.label, s.path, b.head.Number, b.body(s.doc.Text)
		t.Title, t.Parallel = strings.CutPrefix(texts[0][b.prefix:], "[P] ")
		if len(texts) > 1 {
			t.Criteria = texts[1:]
		}
		switch {
		case b.head.Ticked():
			t.Status = plan.Done
		case b.aside:
			t.Status = plan.SetAside
		default:
			t.Status = plan.Open
		}
		t.Context = around[b.parent]
		if i+1 < len(boxes) && boxes[i+1].parent == b.span {
			_, below, _ := strings.Cut(t.Body, "\n")
			own := strings.TrimSpace("It is a part of: " + b.head.Text + "\n" + below)
			around[b.span] = fmt.Sprintf("%.4000s%s\n\n", t.Context, own) // cut, since every group copies it
		}
		b.needs.addTitle(t.Title, t.Line)
		nodes[i] = &b.node
	}
	return nodes
}

// outcomes matches a heading over what is to hold in the end.
var outcomes = lazy.Compile(`(?i)criteria|\bgoals?\b|metrics|definition of done|verification|acceptance`)

// arrange returns sections and boxes as they are written, except that boxes
// which judge the whole plan come after its sections.
func arrange(sections, boxes []*node) []*node {
	if len(sections) == 0 {
		return boxes
	}
	nodes, last := slices.Clone(sections), []*node(nil)
	lowest := 0.0
	for _, c := range sections {
		lowest = max(lowest, c.task.Priority)
	}
	for _, b := range boxes {
		b.task.Phase, b.task.Priority = 0, lowest
		if b.parent == nil && outcomes().MatchString(b.task.Category) || len(last) > 0 && b.follows(last[len(last)-1]) {
			last = append(last, b)
		} else {
			nodes = append(nodes, b)
		}
	}
	slices.SortFunc(nodes, func(a, b *node) int { return a.head.Start - b.head.Start })
	return append(nodes, last...)
}

// follows reports whether a box is under one that another is, or is under.
func (n *node) follows(other *node) bool { return n.parent != nil && other.within(n.parent) }
