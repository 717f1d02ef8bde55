package jsonplan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"ralph/internal/plan"
)

// parse reads JSON that may hold comments and trailing commas.
func parse(text []byte) (*hujson.Value, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("the file is empty; write a task list in it, or restore it from git")
	}
	if err := checkLimits(text); err != nil {
		return nil, err
	}
	if !bytes.HasSuffix(text, []byte("\n")) { // a last line comment needs its end
		text = append(text[:len(text):len(text)], '\n')
	}
	root, err := hujson.Parse(text)
	if err != nil {
		return nil, fmt.Errorf(
			"invalid JSON at %.200s; correct it, or restore the file from git", strings.TrimPrefix(err.Error(), "hujson: "),
		)
	}
	return &root, nil
}

// maxValues bounds the memory of a file that spreads its bulk over many lists.
const maxValues = 40 * plan.MaxTasks

// checkLimits refuses what is too deep or too long before a tree is built of it.
func checkLimits(text []byte) error {
	var children [plan.MaxDepth + 1]int // the objects and lists in each open one
	depth, values := 0, 0
	for i := 0; i < len(text) && values <= maxValues; i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '/':
			i += commentLength(text[i:]) - 1
		case '[', '{':
			if children[depth]++; children[depth] > plan.MaxTasks {
				return errors.New("more than 100,000 tasks; split it into smaller plans")
			}
			if depth++; depth > plan.MaxDepth {
				return fmt.Errorf("nesting deeper than %d levels; flatten it", plan.MaxDepth)
			}
			children[depth] = 0
			values++
		case ']', '}':
			depth = max(depth-1, 0)
		case ',':
			values++
		}
	}
	if values > maxValues {
		return errors.New("more values than 100,000 tasks need; split it into smaller plans")
	}
	return nil
}

func commentLength(text []byte) int {
	end := "\n"
	if bytes.HasPrefix(text, []byte("/*")) {
		end = "*/"
	}
	if len(text) > 2 {
		if n := bytes.Index(text[2:], []byte(end)); n >= 0 {
			return 2 + n + len(end)
		}
	}
	return len(text)
}

// The accessors below take nil, and values of other types, as empty.

func members(v *hujson.Value) []hujson.ObjectMember {
	if kind(v) == '{' {
		if object, ok := v.Value.(*hujson.Object); ok {
			return object.Members
		}
	}
	return nil
}

func elements(v *hujson.Value) []hujson.Value {
	if kind(v) == '[' {
		if array, ok := v.Value.(*hujson.Array); ok {
			return array.Elements
		}
	}
	return nil
}

func kind(v *hujson.Value) hujson.Kind {
	if v == nil {
		return 'n'
	}
	return v.Value.Kind()
}

// scalar returns a string, number or boolean as trimmed text.
func scalar(v *hujson.Value) string {
	if kind(v) == 'n' {
		return ""
	}
	literal, _ := v.Value.(hujson.Literal)
	switch {
	case kind(v) != '"':
		return strings.TrimSuffix(string(literal), ".0") // 12.0 is task 12
	case bytes.IndexByte(literal, '\\') < 0:
		return string(bytes.TrimSpace(literal[1 : len(literal)-1]))
	}
	return strings.TrimSpace(literal.String())
}

// normalName appends a member's name in lower case without separators, so that
// dependsOn, depends_on and "Depends On" are one name.
func normalName(to []byte, m *hujson.ObjectMember) []byte {
	literal, _ := m.Name.Value.(hujson.Literal)
	for _, c := range literal {
		switch {
		case c == '"' || c == '_' || c == '-' || c == ' ':
		case 'A' <= c && c <= 'Z':
			to = append(to, c+'a'-'A')
		default:
			to = append(to, c)
		}
	}
	return to
}

// get returns the value of the first of the normal names that an object has.
func get(v *hujson.Value, names ...string) *hujson.Value {
	var buffer [32]byte
	all := members(v)
	for _, name := range names {
		for i := range slices.Backward(all) { // of repeated names the last counts
			if string(normalName(buffer[:0], &all[i])) == name && kind(&all[i].Value) != 'n' {
				return &all[i].Value
			}
		}
	}
	return nil
}

func quote(s string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return strings.TrimSpace(b.String())
}
