package step

import (
	"slices"
	"strings"

	"ralph/internal/lazy"
)

// Done is the line with which an agent claims its task.
const Done = "<promise>DONE</promise>"

// Complete claims the task too: older prompts ask for it.
const Complete = "<promise>COMPLETE</promise>"

// Claims reports whether a line of an agent's final message is nothing but a
// standard claim or one of phrases.
func Claims(message string, phrases []string) bool {
	for line := range strings.Lines(message) {
		line = strings.TrimSpace(line)
		if line == Done || line == Complete || line != "" && slices.Contains(phrases, line) {
			return true
		}
	}
	return false
}

// NearlyClaims reports whether a line of the agent's own ends with the words of
// a claim, as it does when they are in backticks or close a sentence.
func NearlyClaims(message string, phrases []string) bool {
	for _, line := range ownLines(message) {
		ends := func(phrase string) bool {
			at := strings.LastIndex(line, phrase)
			return phrase != "" && at >= 0 && strings.Trim(line[at+len(phrase):], ornament+")") == ""
		}
		if ends(Done) || ends(Complete) || slices.ContainsFunc(phrases, ends) {
			return true
		}
	}
	return false
}

// Question returns the question that an agent's final message ends with.
func Question(message string) string {
	rest, ends := strings.CutSuffix(strings.TrimSpace(message), "</question>")
	start := strings.LastIndex(rest, "<question>")
	if !ends || start < 0 {
		return ""
	}
	return strings.TrimSpace(rest[start+len("<question>"):])
}

// blockedTags matches the tags on lines of their own, or at the message's end.
var blockedTags = lazy.Compile("(?s)(?:^|\n)[*`]*<blocked>(.*?)</blocked>[*`.]*(?:\n|$)|" +
	"^.*<blocked>(.*?)</blocked>[*`.]*$")

// Blocked returns the reason for which an agent says that its task cannot be
// done, and whether it says so.
func Blocked(message string) (reason string, ok bool) {
	if !strings.Contains(message, "<blocked>") {
		return "", false
	}
	m := blockedTags().FindStringSubmatch(strings.Join(ownLines(message), "\n"))
	if m == nil {
		return "", false
	}
	return strings.TrimSpace(m[1] + m[2]), true
}

var remarkLine = lazy.Compile(`(?i)^[-*+ ]*Remark[*_]*:[*_ ]*(.+)`)

// maxRemarks bounds the remarks that are taken from one review.
const maxRemarks = 5

// Remarks returns what a reviewer wants a person to know: its lines that open
// with "Remark:".
func Remarks(review string) []string {
	var all []string
	for _, line := range ownLines(review) {
		m := remarkLine().FindStringSubmatch(line)
		if m != nil && len(all) < maxRemarks && !answerPatterns().nothing.MatchString(m[1]) {
			all = append(all, clipped(m[1]))
		}
	}
	return all
}

// ownLines returns, trimmed, the lines of a text that are not blank and not
// quoted. A code block is a quotation too, unless it is never closed, opens the
// text or holds the verdict: some agents wrap their whole answer in one.
func ownLines(text string) []string {
	var lines []string
	fence := -1 // where in lines the open block begins
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '>':
		case !strings.HasPrefix(line, "```") || strings.Contains(strings.TrimLeft(line, "`"), "`"):
			lines = append(lines, line)
		case fence < 0:
			fence = len(lines)
		case fence == 0 || slices.ContainsFunc(lines[fence:], words().asked.MatchString):
			fence = -1
		default:
			lines, fence = lines[:fence], -1
		}
	}
	return lines
}
