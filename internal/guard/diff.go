package guard

import (
	"strconv"
	"strings"
)

// A file is one file's part of a diff.
type file struct {
	path             string
	created, deleted bool
	hunks            []hunk
}

// A hunk is a run of consecutive lines, each with its mark: ' ', '-' or '+'.
type hunk struct {
	heading string // the enclosing declaration, as git names it
	lines   []string
}

// parse reads a unified diff made by git without rename detection.
func parse(diff string) []file {
	var files []file
	for line := range strings.Lines(diff) {
		line = strings.TrimRight(line, "\r\n")
		if names, ok := strings.CutPrefix(line, "diff --git "); ok {
			files = append(files, file{path: headerPath(names)})
			continue
		}
		if len(files) == 0 {
			continue
		}
		switch f := &files[len(files)-1]; {
		case strings.HasPrefix(line, "@@ "):
			_, heading, _ := strings.Cut(line, " @@")
			f.hunks = append(f.hunks, hunk{heading: strings.TrimSpace(heading)})
		case len(f.hunks) == 0:
			f.created = f.created || strings.HasPrefix(line, "new file mode")
			f.deleted = f.deleted || strings.HasPrefix(line, "deleted file mode")
		case line != "" && line[0] != '\\':
			h := &f.hunks[len(f.hunks)-1]
			h.lines = append(h.lines, line)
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

// text returns the hunk as it reads on one side.
func (h hunk) text(s side) string {
	var b strings.Builder
	for _, line := range h.lines {
		if line[0] == ' ' || line[0] == byte(s) {
			b.WriteString(line[1:])
			b.WriteByte('\n')
		}
	}
	return b.String()
}

// text returns as much of one version of the file as the diff shows.
func (f file) text(s side) string {
	var b strings.Builder
	for _, h := range f.hunks {
		b.WriteString(h.text(s))
	}
	return b.String()
}

// only returns the lines that just one side has.
func (f file) only(s side) []string {
	var lines []string
	for _, h := range f.hunks {
		for _, line := range h.lines {
			if line[0] == byte(s) {
				lines = append(lines, line[1:])
			}
		}
	}
	return lines
}

// AddedLines returns the lines that a diff adds, without their marks.
func AddedLines(diff string) string {
	var b strings.Builder
	for _, f := range parse(diff) {
		for _, line := range f.only(after) {
			b.WriteString(line)
			b.WriteByte('\n')
		}
	}
	return b.String()
}
