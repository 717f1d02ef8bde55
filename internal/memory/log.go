package memory

import (
	"slices"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/lazy"
)

const patternsTitle = "## Codebase Patterns"

var (
	patternsHeading = lazy.Compile(`(?i)^(?:#+ *|\*\*)?[^\w\s-]* ?codebase patterns\b[*:]*(?: *\(.*\))?\s*$`)
	// entryHeading matches the heading of an entry that Ralph wrote.
	entryHeading = lazy.Compile(`^## \d{4}-\d\d-\d\d \d\d:\d\d - `)
	// entryLike matches headings that name a date, a task or a round.
	entryLike = lazy.Compile(`(?i)\d{4}-\d\d-\d\d|^#+ +\[?(?:[a-z]+-\d{2,}|(?:iteration|task|story|session) \d)`)
	timestamp = lazy.Compile(`\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d)?`)
	// scaffold matches the lines that frame a log and say nothing themselves.
	scaffold = lazy.Compile(`(?i)^(?:# .*(?:progress|iteration) log.*|started: .*|` +
		`Older entries are in .*|-{3,}\s*)$`)
)

// A log is a progress file cut into blocks. Every line is in exactly one.
type log struct {
	source []byte
	lines  []string
	blocks []block
}

// A block is a Codebase Patterns section, heading included, or an entry with
// the rule that closes it.
type block struct {
	start, end int
	patterns   bool
}

func parse(source []byte) log {
	l := log{source: source, lines: lines(string(textfile.Decode(source)))}
	fenced := fencedLines(l.lines)
	var current block
	closed := false // a rule has ended the current block
	for i, line := range l.lines {
		if fenced[i] || blank(line) {
			continue
		}
		isPatterns := patternsHeading().MatchString(line)
		if isPatterns || closed || l.ends(current, line) {
			if current.end = i; i > current.start {
				l.blocks = append(l.blocks, current)
			}
			current = block{start: i, patterns: isPatterns}
		}
		// A rule right under the patterns heading only underlines it.
		closed = rule().MatchString(line) && (!current.patterns || i > current.start+1 || line[0] == '-')
	}
	if current.end = len(l.lines); current.end > current.start {
		l.blocks = append(l.blocks, current)
	}
	return l
}

// ends reports whether line is a heading that does not belong to b.
func (l log) ends(b block, line string) bool {
	level := headingLevel(line)
	if level == 0 {
		return false
	}
	return level <= 2 || entryLike().MatchString(line) || b.patterns && level <= headingLevel(l.lines[b.start])
}

// content returns the lines of a patterns section between its heading and its rule.
func (l log) content(b block) []string {
	return trimBlank(slices.DeleteFunc(slices.Clone(l.lines[b.start+1:b.end]), rule().MatchString))
}

// patternLines returns the content of every patterns section, as it was written.
func (l log) patternLines() []string {
	var all []string
	for _, b := range l.blocks {
		if b.patterns {
			all = append(all, l.content(b)...)
		}
	}
	return all
}

func (l log) patterns() []string { return items(l.patternLines()) }

// body returns the lines outside the patterns sections.
func (l log) body() []string {
	var all []string
	for _, b := range l.blocks {
		if !b.patterns {
			all = append(all, l.lines[b.start:b.end]...)
		}
	}
	return all
}

// entries returns the text of each entry, oldest first.
func (l log) entries() []string {
	var all []string
	for _, b := range l.blocks {
		text := l.lines[b.start:b.end]
		saysSomething := func(line string) bool { return !blank(line) && !scaffold().MatchString(line) }
		if !b.patterns && slices.ContainsFunc(text, saysSomething) {
			all = append(all, join(text))
		}
	}
	// Some agents write each entry above the last. Ralph's own always follow.
	own := slices.IndexFunc(all, entryHeading().MatchString)
	if own < 0 {
		own = len(all)
	}
	return append(chronological(all[:own]), all[own:]...)
}

// chronological sorts entries by the dates in their headings, but only if the
// first is newer than the middle one: agents invent dates, so the order of the
// file is the better guide wherever it looks sound.
func chronological(entries []string) []string {
	dates := make(map[string]string, len(entries))
	var dated []string
	date := "" // an entry without one goes with the entry above it
	for _, entry := range entries {
		heading, _, _ := strings.Cut(entry, "\n")
		if own := timestamp().FindString(heading); own != "" {
			date = strings.Replace(own, "T", " ", 1)
			dated = append(dated, date)
		}
		dates[entry] = date
	}
	sorted := slices.Clone(entries)
	if len(dated) > 0 && dated[0] > dated[len(dated)/2] {
		slices.SortStableFunc(sorted, func(a, b string) int { return strings.Compare(dates[a], dates[b]) })
	}
	return sorted
}

// encode returns text in the encoding and with the line endings of the log.
func (l log) encode(text string) []byte {
	newline := textfile.Newline(textfile.Decode(l.source))
	return textfile.EncodeLike(l.source, []byte(strings.ReplaceAll(text, "\n", newline)))
}
