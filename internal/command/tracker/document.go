package tracker

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"ralph/internal/file/textfile"
)

const indent = "  "

// document is the file of an imported plan, to be edited. What no edit touches
// stays byte for byte.
type document struct {
	original []byte
	root     hujson.Value
	tracker  string
	list     *hujson.Array
	// byID holds each task's object.
	byID map[string]*hujson.Object
}

// parseDocument returns nil unless data is an imported plan.
func parseDocument(data []byte) *document {
	root, err := hujson.Parse(textfile.Decode(data))
	top, isObject := root.Value.(*hujson.Object)
	if err != nil || !isObject {
		return nil
	}
	d := &document{original: data, root: root, tracker: text(top, "tracker"), byID: map[string]*hujson.Object{}}
	if tasks := member(top, "tasks"); tasks != nil {
		d.list, _ = tasks.Value.(*hujson.Array)
	}
	if d.tracker == "" || d.list == nil {
		return nil
	}
	for _, element := range slices.Backward(d.list.Elements) { // the first of an id counts
		if task, ok := element.Value.(*hujson.Object); ok {
			d.byID[text(task, "id")] = task
		}
	}
	return d
}

// blank returns the file of a plan without tasks.
func blank(b Batch) []byte {
	return append(encode(struct {
		Project string  `json:"project"`
		Branch  string  `json:"branchName"`
		Tracker string  `json:"tracker"`
		Tasks   []entry `json:"tasks"`
	}{b.Name, b.Branch, b.Tracker, []entry{}}, 0), '\n')
}

// imported reports whether a task came from the tracker, and not from the user.
func (d *document) imported(id string) bool {
	return d.byID[id] != nil && text(d.byID[id], stampKey) != ""
}

func (d *document) bytes() []byte { return textfile.EncodeLike(d.original, d.root.Pack()) }

// add appends a task.
func (d *document) add(e entry) {
	if len(d.list.Elements) == 0 {
		d.list.AfterExtra = append(d.list.AfterExtra, d.lineBreak(1)...)
	}
	// A comment after the last task stays with that task.
	comment := bytes.TrimRight(d.list.AfterExtra, " \t\r\n")
	d.list.AfterExtra = d.list.AfterExtra[len(comment):]
	value := d.value(e, 2)
	value.BeforeExtra = slices.Concat(comment, d.lineBreak(2))
	d.list.Elements = append(d.list.Elements, value)
}

// set gives a task's key a value.
func (d *document) set(task *hujson.Object, key string, to any) {
	value := d.value(to, 3)
	if old := member(task, key); old != nil {
		old.Value = value.Value
		return
	}
	name := hujson.Value{BeforeExtra: d.lineBreak(3), Value: hujson.String(key)}
	value.BeforeExtra = []byte(" ")
	task.Members = append(task.Members, hujson.ObjectMember{Name: name, Value: value})
}

func (d *document) newline() string {
	const sample = 1024
	return textfile.Newline(textfile.Decode(d.original[:min(len(d.original), sample)]))
}

func (d *document) lineBreak(depth int) []byte {
	return []byte(d.newline() + strings.Repeat(indent, depth))
}

// value returns v laid out for a place at the given depth.
func (d *document) value(v any, depth int) hujson.Value {
	value, _ := hujson.Parse(bytes.ReplaceAll(encode(v, depth), []byte("\n"), []byte(d.newline()))) // it is JSON
	return value
}

func encode(v any, depth int) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(strings.Repeat(indent, depth), indent)
	_ = encoder.Encode(v) // texts, lists of them and finite numbers always encode
	return bytes.TrimSpace(out.Bytes())
}

// member returns the value of a key in any letter case, or nil.
func member(o *hujson.Object, key string) *hujson.Value {
	for i, m := range o.Members {
		if name, ok := m.Name.Value.(hujson.Literal); ok && strings.EqualFold(name.String(), key) {
			return &o.Members[i].Value
		}
	}
	return nil
}

func text(o *hujson.Object, key string) string {
	if v := member(o, key); v != nil {
		if literal, ok := v.Value.(hujson.Literal); ok && literal.Kind() == '"' {
			return literal.String()
		}
	}
	return ""
}
