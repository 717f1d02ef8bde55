// Package yamltext finds the values of a YAML text, so that they can be edited
// in place. Encoding it again would lose its layout.
package yamltext

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"ralph/internal/file/textfile"
	"ralph/internal/plan"
	"ralph/internal/plan/splice"
)

// MaxSize is the size beyond which a text is refused, since its tree is far larger.
const MaxSize = 8 << 20

// A Document is a text and its tree.
type Document struct {
	Text  string
	Root  *yaml.Node // nil if it holds nothing
	lines []int      // the offset of each
}

// ParseFile reads one of a plan's files.
func ParseFile(file string, files plan.Files) (*Document, error) {
	if files[file] == nil {
		return nil, plan.Missing(file)
	}
	d, err := Parse(string(textfile.Decode(files[file])))
	if err != nil {
		return nil, fmt.Errorf("read plan %s: %w", file, err)
	}
	return d, nil
}

// Parse reads a text that holds one document.
func Parse(text string) (*Document, error) {
	if len(text) > MaxSize {
		return nil, errors.New("larger than 8 MB; split it into smaller plans")
	}
	d := &Document{Text: text, lines: []int{0}}
	for i, r := range text { // YAML has five line breaks
		if r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' || r == '\r' && !strings.HasPrefix(text[i:], "\r\n") {
			d.lines = append(d.lines, i+utf8.RuneLen(r))
		}
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return d, nil
		case err != nil:
			cause := strings.TrimPrefix(err.Error(), "yaml: ")
			return nil, fmt.Errorf("invalid YAML: %.200s; correct it, or restore the file from git", cause)
		case document.Content[0].Tag == "!!null":
		case d.Root != nil:
			return nil, fmt.Errorf("line %d: a second YAML document begins; join it to the first", document.Line)
		default:
			d.Root = document.Content[0]
		}
	}
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// Get returns the key and value of the first of the names that a mapping has,
// or nils. Names are in lower case and without separators.
func Get(mapping *yaml.Node, names ...string) (key, value *yaml.Node) {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil, nil
	}
	best := len(names)
	for pair := range slices.Chunk(mapping.Content, 2) {
		if i := slices.Index(names, separators.Replace(strings.ToLower(pair[0].Value))); i >= 0 && i < best {
			key, value, best = pair[0], pair[1], i
		}
	}
	return key, value
}

// Repeated returns a key that a mapping has twice, or nil. Tools disagree on which counts.
func Repeated(mapping *yaml.Node) *yaml.Node {
	seen := make(map[string]bool, len(mapping.Content)/2)
	for pair := range slices.Chunk(mapping.Content, 2) {
		if seen[pair[0].Value] {
			return pair[0]
		}
		seen[pair[0].Value] = true
	}
	return nil
}

// Text returns the scalar under one of the names, or "".
func Text(mapping *yaml.Node, names ...string) string {
	_, value := Get(mapping, names...)
	return Value(value)
}

// Value returns a scalar as trimmed text, and "" for anything else.
func Value(n *yaml.Node) string {
	if n != nil && n.Alias != nil {
		n = n.Alias
	}
	if n == nil || n.Kind != yaml.ScalarNode || n.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(n.Value)
}

// Offset returns where a node starts in the text.
func (d *Document) Offset(n *yaml.Node) int {
	at := d.lines[min(n.Line, len(d.lines))-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(d.Text[at:])
		at += size
	}
	return at
}

// Settable reports whether Set can replace a value: it is a word or two, written out.
func Settable(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Anchor == "" && !strings.ContainsAny(n.Value, "\n\\\"'") &&
		n.Style&(yaml.TaggedStyle|yaml.LiteralStyle|yaml.FoldedStyle) == 0
}

// Set returns the edit that gives a settable value another word, within its quotes.
func (d *Document) Set(n *yaml.Node, word string) splice.Edit {
	at := d.Offset(n)
	if n.Style != 0 {
		at++
	} else if n.Value == "" && strings.HasSuffix(d.Text[:at], ":") {
		word = " " + word
	}
	return splice.Edit{Start: at, End: min(at+len(n.Value), len(d.Text)), Text: word}
}

// End returns the offset, before the line ending, at which the entry of a block
// ends that starts at a node: the last line is the last that is indented past margin.
func (d *Document) End(n *yaml.Node, margin int) int {
	end := 0
	for i := n.Line - 1; i < len(d.lines); i++ {
		line := d.Text[d.lines[i]:]
		if i+1 < len(d.lines) {
			line = d.Text[d.lines[i]:d.lines[i+1]]
		}
		line = strings.TrimRight(line, "\r\n")
		switch rest := strings.TrimLeft(line, " \t"); {
		case i == n.Line-1 || rest != "" && len(line)-len(rest) > margin:
			end = d.lines[i] + len(line)
		case rest != "" && rest[0] != '#':
			return end
		}
	}
	return end
}

// ID returns an id as a YAML value. One that is a whole number stays one.
func ID(id string) string {
	if n, err := strconv.Atoi(id); err == nil && strconv.Itoa(n) == id {
		return id
	}
	return Scalar(id)
}

// IDs returns ids as a list on one line.
func IDs(ids []string) string {
	values := make([]string, len(ids))
	for i, id := range ids {
		values[i] = ID(id)
	}
	return "[" + strings.Join(values, ", ") + "]"
}

// Scalar returns a line of text as a YAML value, in quotes if it needs them.
func Scalar(text string) string {
	plain, err := yaml.Marshal(text)
	if err == nil && string(plain) == text+"\n" && !strings.ContainsAny(text, ",[]{}") {
		return text
	}
	return strconv.Quote(text) // YAML knows all of Go's escapes
}
