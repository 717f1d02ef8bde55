package memory

import (
	"slices"
	"strings"
	"time"

	"ralph/internal/file/excerpt"
	"ralph/internal/file/textfile"
	"ralph/internal/lazy"
)

const (
	// compactAbove is the size past which a log is archived.
	compactAbove = 50 << 10
	// A compacted log leaves room for several tasks before the next time.
	// Entries give way to patterns, which alone may exceed the total.
	keptEntries  = 20 << 10
	keptTotal    = 36 << 10
	keptPatterns = 42 << 10

	promptPatterns = 8 << 10
	promptEntries  = 6 << 10
)

const archiveLayout = "progress-20060102_150405.txt"

var lastArchive = lazy.Compile(`(?m)^Older entries are in .*(progress-\d+_\d+\.txt)`)

// ArchiveName returns the file name under which a full log is archived.
func ArchiveName(now time.Time) string { return now.Format(archiveLayout) }

// ArchiveTime returns the time by which to name the log's next archive: now,
// unless that could overwrite an earlier one, as after two compactions in one
// second or a clock set back.
func ArchiveTime(source []byte, now time.Time) time.Time {
	name := lastArchive().FindSubmatch(textfile.Decode(source))
	if name == nil {
		return now
	}
	last, err := time.ParseInLocation(archiveLayout, string(name[1]), now.Location())
	if next := last.Add(time.Second); err == nil && next.After(now) {
		return next
	}
	return now
}

// Compact shortens a log of more than 50 KB to its patterns and its newest
// whole entries. When it did, the caller saves the full log at archivePath,
// which the shortened one names.
func Compact(source []byte, archivePath string) (kept []byte, did bool) {
	if len(source) <= compactAbove {
		return source, false
	}
	l := parse(source)
	// Sizes are those on disk, where a line ending or a character may take more bytes.
	size := func(text string) int { return len(l.encode(text)) }
	patterns := l.patternLines()
	if text := join(patterns); size(text) > keptPatterns {
		patterns = lines(excerpt.Of(text, keptPatterns*len(text)/size(text)))
	}
	head := l.title() + "\nOlder entries are in " + oneLine(archivePath) + "\n\n" + section(patterns)
	entries := newest(l.entries(), min(keptEntries, keptTotal-size(head)), size)
	if entries != "" {
		entries = "\n" + entries + "\n"
	}
	return l.encode(head + entries), true
}

// title returns the log's own title, if its first line is one.
func (l log) title() string {
	if len(l.lines) > 0 && len(l.lines[0]) <= maxTitle &&
		scaffold().MatchString(l.lines[0]) && headingLevel(l.lines[0]) == 1 {
		return l.lines[0]
	}
	return "# Ralph Progress Log"
}

// newest returns the last entries that fit in limit. If not even one does, as
// in a log without headings or rules, it returns the last lines that fit.
func newest(entries []string, limit int, size func(string) int) string {
	if text := lastFitting(entries, "\n\n", limit, size); text != "" || len(entries) == 0 {
		return text
	}
	return lastFitting(lines(entries[len(entries)-1]), "\n", limit, size)
}

func lastFitting(parts []string, separator string, limit int, size func(string) int) string {
	for i, part := range slices.Backward(parts) {
		if limit -= size(part + separator); limit < 0 {
			return strings.Join(parts[i+1:], separator)
		}
	}
	return strings.Join(parts, separator)
}

// Restart returns a new log that keeps the patterns of the old one.
func Restart(source []byte, now time.Time) []byte {
	l := parse(source)
	return l.encode(header(now, l.patternLines()))
}

// Digest returns what a prompt shows of a log: at most 8 KB of patterns and
// 6 KB of the newest entries, however long the log is.
func Digest(source []byte) (patterns, recent string) {
	l := parse(source)
	if len(l.patterns()) > 0 {
		patterns = excerpt.Of(join(l.patternLines()), promptPatterns)
	}
	return patterns, newest(l.entries(), promptEntries, func(text string) int { return len(text) })
}
