package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"ralph/internal/file/textfile"
)

// A value is a TOML value that knows where it was written, so that every
// mistake is reported in the file's terms and not in Go's.
type value struct {
	data any
	name string // such as checks[2].timeout
	line int
	file *source
}

// A source is a settings file.
type source struct {
	path   string
	breaks []int          // the offset of each line break
	lines  map[string]int // by value name
}

// parse returns the top-level table of a settings file.
func parse(path string, data []byte) (value, error) {
	data = bytes.ReplaceAll(textfile.Decode(data), []byte("\r\n"), []byte("\n"))
	var root map[string]any
	if err := toml.Unmarshal(data, &root); err != nil {
		return value{}, syntaxError(path, data, err)
	}
	file := &source{path: path, lines: map[string]int{}}
	file.index(data)
	return value{data: root, line: 1, file: file}, nil
}

func syntaxError(path string, data []byte, err error) error {
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: not valid TOML: %s", path, cause)
	}
	row, _ := bad.Position()
	cure := `write each setting once, as key = "text", key = 3 or key = ["a", "b"]`
	if lines := bytes.Split(data, []byte("\n")); row <= len(lines) && bytes.ContainsRune(lines[row-1], '\\') {
		cure = "put text that holds a backslash in 'single quotes'"
	}
	return fmt.Errorf("%s:%d: not valid TOML: %s; %s", path, row, cause, cure)
}

// index records the line of every key in a valid document.
func (s *source) index(data []byte) {
	for i, b := range data {
		if b == '\n' {
			s.breaks = append(s.breaks, i)
		}
	}
	var p unstable.Parser
	p.Reset(data)
	section, seen := "", map[string]int{}
	for p.NextExpression() {
		switch node := p.Expression(); node.Kind {
		case unstable.Table:
			section = s.indexKey("", node)
		case unstable.ArrayTable:
			list := s.indexKey("", node)
			section = itemName(list, seen[list])
			seen[list]++
			s.mark(section, node.Child())
		case unstable.KeyValue:
			s.indexValue(s.indexKey(section, node), node.Value())
		}
	}
}

// indexKey records each part of a node's dotted key, and returns its full name.
func (s *source) indexKey(name string, node *unstable.Node) string {
	for parts := node.Key(); parts.Next(); {
		name = entryName(name, string(parts.Node().Data))
		s.mark(name, parts.Node())
	}
	return name
}

func (s *source) indexValue(name string, node *unstable.Node) {
	s.mark(name, node)
	for i, children := 0, node.Children(); children.Next(); i++ {
		if child := children.Node(); child.Kind == unstable.KeyValue {
			s.indexValue(s.indexKey(name, child), child.Value())
		} else {
			s.indexValue(itemName(name, i), child)
		}
	}
}

// mark records node's line as that of name, unless name has been seen.
func (s *source) mark(name string, node *unstable.Node) {
	if s.lines[name] == 0 && node.Raw.Length > 0 {
		above, _ := slices.BinarySearch(s.breaks, int(node.Raw.Offset))
		s.lines[name] = above + 1
	}
}

func entryName(table, key string) string { return strings.TrimPrefix(table+"."+key, ".") }

func itemName(list string, i int) string { return fmt.Sprintf("%s[%d]", list, i+1) }

func (v value) child(name string, data any) value {
	return value{data: data, name: name, line: cmp.Or(v.file.lines[name], v.line), file: v.file}
}

// keys returns the keys of a table in the order of the file.
func (v value) keys() ([]string, bool) {
	entries, ok := v.data.(map[string]any)
	return slices.SortedFunc(maps.Keys(entries), func(a, b string) int {
		return cmp.Or(cmp.Compare(v.entry(a).line, v.entry(b).line), cmp.Compare(a, b))
	}), ok
}

func (v value) entry(key string) value {
	entries, _ := v.data.(map[string]any)
	return v.child(entryName(v.name, key), entries[key])
}

func (v value) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s: %w", v.file.path, v.line, v.name, fmt.Errorf(format, args...))
}

// mismatch reports that v is of the wrong type.
func (v value) mismatch(want string) error {
	found := fmt.Sprint(v.data)
	switch data := v.data.(type) {
	case string:
		found = fmt.Sprintf("the text %.60q", data)
	case []any:
		found = "a list"
	case map[string]any:
		found = "a table"
	}
	return v.errorf("found %s; it must be %s", found, want)
}
