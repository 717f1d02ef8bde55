package memory

import (
	"slices"
	"strings"

	"ralph/internal/lazy"
)

var (
	bullet = lazy.Compile(`^\s*(?:[-*+•]|\d+[.)])\s+`)
	rule   = lazy.Compile(`^(?:-{3,}|={3,}|\*{3,})\s*$`)
	// nothing matches what is written in place of an empty list.
	nothing = lazy.Compile(`(?i)^(?:[*_(]*(?:none|n/a|nothing)(?: new| yet)?[.*_)]*|` +
		`[*_]?\(.*\)[*_]?|<!--.*-->|)$`)
)

// lines splits text into lines without their endings.
func lines(text string) []string {
	var all []string
	for line := range strings.Lines(text) {
		all = append(all, strings.TrimRight(line, "\r\n"))
	}
	return all
}

// join is the reverse of lines, less the blank lines at either end.
func join(lines []string) string {
	return strings.Join(trimBlank(lines), "\n")
}

func blank(line string) bool { return strings.TrimSpace(line) == "" }

func trimBlank(lines []string) []string {
	for len(lines) > 0 && blank(lines[0]) {
		lines = lines[1:]
	}
	for len(lines) > 0 && blank(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// headingLevel returns the depth of a Markdown heading, and 0 for any other line.
func headingLevel(line string) int {
	rest := strings.TrimLeft(line, "#")
	if !strings.HasPrefix(rest, " ") {
		return 0
	}
	return len(line) - len(rest)
}

// fencedLines reports for each line whether it is in a code block. A fence
// that is never closed opens none, so one stray line cannot hide the rest of a log.
func fencedLines(lines []string) []bool {
	fenced := make([]bool, len(lines))
	open := -1
	for i, line := range lines {
		info, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case entryHeading().MatchString(line):
			open = -1
		case !isFence || strings.Contains(strings.TrimLeft(info, "`"), "`"):
		case open < 0:
			open = i
		default:
			for ; open <= i; open++ {
				fenced[open] = true
			}
			open = -1
		}
	}
	return fenced
}

// items reads a list, with each wrapped or nested item on one line.
func items(lines []string) []string {
	var list []string
	open, margin := false, 0
	for _, line := range lines {
		switch {
		case blank(line) || headingLevel(line) > 0 || rule().MatchString(line):
			open = false
		case open && (!bullet().MatchString(line) || indent(line) > margin):
			list[len(list)-1] += " " + oneLine(line)
		default:
			list = append(list, oneLine(bullet().ReplaceAllString(line, "")))
			open, margin = bullet().MatchString(line), indent(line)
		}
	}
	return slices.DeleteFunc(list, nothing().MatchString)
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// key is the same for two ways of writing one note.
func key(note string) string {
	return strings.ToLower(strings.TrimRight(oneLine(bullet().ReplaceAllString(note, "")), "."))
}

func keys(notes []string) map[string]bool {
	set := make(map[string]bool, len(notes))
	for _, note := range notes {
		set[key(note)] = true
	}
	return set
}

// unseen returns the notes that are not among the known ones, each once.
func unseen(notes, known []string) []string {
	seen := keys(known)
	var fresh []string
	for _, note := range notes {
		if k := key(note); k != "" && !seen[k] {
			seen[k] = true
			fresh = append(fresh, note)
		}
	}
	return fresh
}
