package step

import (
	"regexp"
	"slices"
	"strings"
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

// Question returns the question that an agent's final message ends with.
func Question(message string) string {
	rest, ends := strings.CutSuffix(strings.TrimSpace(message), "</question>")
	start := strings.LastIndex(rest, "<question>")
	if !ends || start < 0 {
		return ""
	}
	return strings.TrimSpace(rest[start+len("<question>"):])
}

// Verdict is a reviewer's decision.
type Verdict string

// The verdicts. A missing one is never approval.
const (
	NoVerdict    Verdict = ""
	Approved     Verdict = "APPROVED"
	NeedsChanges Verdict = "NEEDS_CHANGES"
)

// verdictLine allows for Markdown's headings, bullets and emphasis, but not for
// a quotation or for more words: "Result: APPROVED or NEEDS_CHANGES" is no verdict.
var verdictLine = regexp.MustCompile("(?im)^[ \t#*_`-]*Result[*_`]*:[ \t*_`]*(APPROVED|NEEDS[_ ]CHANGES)[ \t\r*_`.]*$")

// VerdictIn returns the verdict that text gives. Where it gives both, the work
// needs changes.
func VerdictIn(text string) Verdict {
	verdict := NoVerdict
	for _, m := range verdictLine.FindAllStringSubmatch(text, -1) {
		if !strings.EqualFold(m[1], string(Approved)) {
			return NeedsChanges
		}
		verdict = Approved
	}
	return verdict
}
