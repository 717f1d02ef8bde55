package guard

import (
	"io/fs"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
)

// A Reader returns a file as it was before the change, or nil if there was none.
type Reader func(name string) []byte

// A base reads the files that the checks lead through, each once and only so many.
type base struct {
	read  Reader
	texts map[string]string
}

func (b base) text(name string) string {
	const maxFiles, maxSize = 200, 1 << 20
	text, known := b.texts[name]
	if known || b.read == nil || len(b.texts) >= maxFiles || !fs.ValidPath(name) {
		return text
	}
	if data := b.read(name); len(data) <= maxSize {
		text = strings.ReplaceAll(string(textfile.Decode(data)), "\r\n", "\n")
	}
	b.texts[name] = text
	return text
}

// original returns the whole of a file as it was, which its diff may not show.
func (t *trace) original(f file) string {
	if !f.created && !f.deleted && !NeedsContext(f.path) {
		if text := t.base.text(f.path); text != "" {
			return text
		}
	}
	return f.text(before)
}

// unchanged returns those of the named files that the change leaves as they are.
func (t *trace) unchanged(names ...string) (files []file) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if slices.ContainsFunc(t.files, func(f file) bool { return f.path == name }) {
			continue
		}
		f := file{path: name}
		for line := range strings.Lines(t.base.text(name)) {
			f.lines = append(f.lines, " "+strings.TrimSuffix(line, "\n"))
		}
		if f.lines != nil {
			files = append(files, f)
		}
	}
	return files
}
