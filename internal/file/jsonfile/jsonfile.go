// Package jsonfile writes the JSON files that Ralph keeps in a project. They are laid out
// as formatters such as Prettier leave them, so that a project's own check accepts them.
package jsonfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"ralph/internal/lazy"
)

// MaxWidth is that of the longest line on which a formatter keeps an array.
const MaxWidth = 80

// Width measures a line as a formatter does, to which a tab counts as two.
func Width(line string) int { return utf8.RuneCountInString(line) + strings.Count(line, "\t") }

var (
	firstIndent = lazy.Compile(`\n([ \t]+)`)
	// flatArray matches the lines of an array that holds no object and no other array.
	flatArray = lazy.Compile(`(?m)^(.*\[)\n((?:.*[^\[{\]}\n]\n)+?)[ \t]*(\],?)$`)
)

// Encode returns a value as the content of a new file, with no character escaped for
// HTML's sake. The value must be one that encoding/json can encode.
func Encode(value any) []byte { return Replace(nil, value) }

// Replace is Encode, with the indent of the file as it was.
func Replace(was []byte, value any) []byte {
	var indent string
	if m := firstIndent().FindSubmatch(was); m != nil {
		indent = string(m[1])
	}
	var file bytes.Buffer
	encoder := json.NewEncoder(&file)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", cmp.Or(indent, "  "))
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return []byte(flatArray().ReplaceAllStringFunc(file.String(), onOneLine))
}

// onOneLine joins the lines of a flat array, if they fit.
func onOneLine(array string) string {
	m := flatArray().FindStringSubmatch(array)
	var items []string
	for line := range strings.Lines(m[2]) {
		items = append(items, strings.TrimSpace(line))
	}
	line := m[1] + strings.Join(items, " ") + m[3]
	if Width(line) > MaxWidth {
		return array
	}
	return line
}
