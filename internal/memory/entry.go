package memory

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"ralph/internal/file/excerpt"
	"ralph/internal/file/textfile"
)

// The bounds on one entry, in bytes. Together they keep it under 11 KB.
const (
	maxNotes       = 4 << 10
	maxField       = 1 << 10
	maxTitle       = 200
	maxPattern     = 500
	maxNewPatterns = 10 // items
)

// An Entry records one landed task.
type Entry struct {
	Time          time.Time
	TaskID, Title string
	Summary       []string // what was done, in the words of each agent that did it
	Files         []string // the paths that changed
	Checks        []string // the checks that passed
	Evidence      []string // the paths of screenshots
	Remarks       []string // what Ralph itself has to say, such as a flaky check
	Agent         string
	Session       string // the agent's thread or session
	Notes         Notes
}

func header(now time.Time, patterns []string) string {
	return "# Ralph Progress Log\nStarted: " + now.Format(time.UnixDate) + "\n\n" + section(patterns)
}

func section(patterns []string) string {
	return strings.Join(slices.Concat([]string{patternsTitle}, patterns, []string{"", "---", ""}), "\n")
}

// Append returns the log with e at its end and e's new patterns in the Codebase
// Patterns section. Every byte already there stays, and a log that holds e is
// returned as it is.
func Append(source []byte, e Entry) []byte {
	text := string(textfile.Decode(source))
	newline := textfile.Newline([]byte(text))
	ended := func(s string) string { return strings.ReplaceAll(s, "\n", newline) }
	entry := ended(e.text())
	if strings.Contains(text, entry) {
		return source
	}
	if blank(text) {
		text = ended(header(e.Time, nil))
	} else if !strings.HasSuffix(text, "\n") {
		text += newline
	}
	at, addition := parse([]byte(text)).placePatterns(e.Notes.Patterns)
	raw := slices.Insert(strings.SplitAfter(text, "\n"), at, ended(addition))
	return textfile.EncodeLike(source, []byte(strings.Join(raw, "")+newline+entry))
}

// placePatterns returns the text that adds the patterns the log lacks, and the
// line before which it goes.
func (l log) placePatterns(patterns []string) (at int, text string) {
	var bullets []string
	for _, pattern := range patterns {
		bullets = append(bullets, "- "+clip(bullet().ReplaceAllString(pattern, ""), maxPattern))
	}
	bullets = unseen(bullets, l.patterns())
	bullets = bullets[:min(len(bullets), maxNewPatterns)]
	if len(bullets) == 0 {
		return 0, ""
	}
	if i := slices.IndexFunc(l.blocks, func(b block) bool { return b.patterns }); i >= 0 {
		at = l.blocks[i].end
		for blank(l.lines[at-1]) || rule().MatchString(l.lines[at-1]) && l.lines[at-1][0] == '-' {
			at--
		}
		return at, strings.Join(bullets, "\n") + "\n"
	}
	// The section goes under the title, above the first entry.
	for at < len(l.lines) && (blank(l.lines[at]) || scaffold().MatchString(l.lines[at]) ||
		at == 0 && headingLevel(l.lines[0]) == 1) {
		at++
	}
	if at > 0 && !blank(l.lines[at-1]) {
		return at, "\n" + section(bullets)
	}
	return at, section(bullets)
}

func (e Entry) text() string {
	var b strings.Builder
	name := strings.Join(slices.DeleteFunc([]string{e.TaskID, e.Title}, blank), " - ")
	fmt.Fprintf(&b, "## %s - %s\n", e.Time.Format("2006-01-02 15:04"), clip(name, maxTitle))
	field := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&b, "%s: %s\n", label, value)
		}
	}
	field("Thread", clip(e.thread(), maxTitle))
	field("- Implemented", clip(strings.Join(e.Summary, " "), maxField))
	field("- Agent", clip(e.Agent, maxTitle))
	field(filesLabel, list(e.Files, ", "))
	field("- Checks passed", list(e.Checks, "; "))
	field("- Evidence", list(e.Evidence, ", "))
	field("- Remarks", list(e.Remarks, "; "))
	if notes := nested(e.Notes.Text); notes != "" {
		b.WriteString("- Learnings:\n" + notes + "\n")
	}
	b.WriteString("---\n")
	return b.String()
}

// thread returns the agent's session, as a link where the agent has a page for it.
func (e Entry) thread() string {
	if e.Agent == "amp" && strings.HasPrefix(e.Session, "T-") {
		return "https://ampcode.com/threads/" + url.PathEscape(e.Session)
	}
	return e.Session
}

const filesLabel = "- Files changed"

// Changes returns the files that the log's entries list, by the id of their task.
func Changes(source []byte) map[string][]string {
	files := map[string][]string{}
	var id string
	for _, line := range lines(textfile.Text(source)) {
		if heading := entryHeading().FindString(line); heading != "" {
			id, _, _ = strings.Cut(line[len(heading):], " - ")
		} else if list, ok := strings.CutPrefix(line, filesLabel+": "); ok {
			files[id] = strings.Split(list, ", ")
		}
	}
	return files
}

// nested indents an agent's text, so that no heading or rule in it can pass
// for a part of the log's own structure.
func nested(text string) string {
	all := trimBlank(lines(strings.ToValidUTF8(text, "\uFFFD")))
	for i, line := range all {
		all[i] = strings.TrimRight("  "+line, " \t")
	}
	all = lines(excerpt.Of(strings.Join(all, "\n"), maxNotes))
	for i, line := range all {
		if line != "" && !strings.HasPrefix(line, "  ") { // the excerpt's note, or a line it cut
			all[i] = "  " + line
		}
	}
	return join(all)
}

// list joins as many values as fit in a field, and counts the rest.
func list(values []string, separator string) string {
	var shown []string
	size := 0
	for i, value := range values {
		value = clip(value, maxField/2)
		if size += len(value) + len(separator); size > maxField {
			shown = append(shown, fmt.Sprintf("and %d more", len(values)-i))
			break
		}
		shown = append(shown, value)
	}
	return strings.Join(shown, separator)
}

// clip returns text as one line of about limit bytes at most.
func clip(text string, limit int) string {
	text = oneLine(text)
	if len(text) > limit {
		text = text[:limit] + "..."
	}
	return strings.ToValidUTF8(text, "")
}
