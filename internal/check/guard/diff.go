package guard

import (
	"slices"
	"strconv"
	"strings"

	"ralph/internal/file/textfile"
)

// A file is one file's part of a diff.
type file struct {
	path             string
	created, deleted bool
	binary           bool
	lines            []string // of all its hunks, each with its mark: ' ', '-' or '+'
}

// parse reads a unified diff made by git without rename detection.
func parse(diff string) []file {
	var files []file
	inHeader := false
	for line := range strings.Lines(diff) {
		line = strings.TrimRight(line, "\r\n")
		if names, ok := strings.CutPrefix(line, "diff --git "); ok {
			files, inHeader = append(files, file{path: headerPath(names)}), true
			continue
		}
		if len(files) == 0 {
			continue
		}
		switch f := &files[len(files)-1]; {
		case strings.HasPrefix(line, "@@ "):
			inHeader = false
		case inHeader:
			f.created = f.created || strings.HasPrefix(line, "new file mode")
			f.deleted = f.deleted || strings.HasPrefix(line, "deleted file mode")
			f.binary = f.binary || strings.HasPrefix(line, "Binary files ")
		case line != "" && line[0] != '\\':
			f.lines = append(f.lines, line)
		}
	}
	return files
}

// headerPath returns NAME from `a/NAME b/NAME`. Without renames the two halves
// are equally long, whatever spaces the name holds.
func headerPath(names string) string {
	name := strings.TrimPrefix(names[len(names)/2:], " ")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	if names[:len(names)/2] == name {
		return name // diff.noprefix
	}
	_, name, _ = strings.Cut(name, "/")
	return name
}

// A side selects one version of a file by the mark of the lines only it has.
type side byte

const (
	before side = '-'
	after  side = '+'
)

// text returns as much of one version of the file as the diff shows.
func (f file) text(s side) string {
	var b strings.Builder
	for _, line := range f.lines {
		if line[0] == ' ' || line[0] == byte(s) {
			b.WriteString(line[1:] + "\n")
		}
	}
	return string(textfile.Decode([]byte(b.String())))
}

// added returns the lines that only the new version has.
func (f file) added() []string {
	var lines []string
	for _, line := range f.lines {
		if line[0] == byte(after) {
			lines = append(lines, line[1:])
		}
	}
	return lines
}

func (f file) losesLines() bool {
	return slices.ContainsFunc(f.lines, func(line string) bool { return line[0] == byte(before) })
}

// AddedLines returns the lines that a diff adds, without their marks.
func AddedLines(diff string) string {
	var b strings.Builder
	for _, f := range parse(diff) {
		for _, line := range f.added() {
			b.WriteString(line + "\n")
		}
	}
	return b.String()
}
