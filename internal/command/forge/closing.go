package forge

import (
	"strings"

	"ralph/internal/lazy"
)

// closingPhrase matches words that make GitHub close an issue, from a pull
// request or from a commit.
var closingPhrase = lazy.Compile(`(?i)\b((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)\b[\s:]*)` +
	`((?:[\w.-]+/[\w.-]+)?#\d|GH-\d|https?://\S+/(?:issues|pull)/\d)`)

// Defuse returns text reworded so that it closes no issue: "fixes #12" becomes
// "fixes issue #12".
func Defuse(text string) string {
	return closingPhrase().ReplaceAllStringFunc(text, func(phrase string) string {
		m := closingPhrase().FindStringSubmatch(phrase)
		if strings.TrimRight(m[1], ": \t\r\n") == m[1] && !strings.HasPrefix(m[2], "#") {
			return phrase // one word, such as fix-it/repo#1
		}
		return strings.TrimRight(m[1], " ") + " issue " + m[2]
	})
}

// closingMark opens the part of a description that Ralph keeps current.
const closingMark = "<!-- ralph:closes -->"

var closingPart = lazy.Compile(closingMark + `\s*(?:Closes \S+\.\s*)*`)

// withClosing returns a description that closes these issues, in place of those
// that Ralph had it close before. They come first, where no cut reaches them.
func withClosing(body string, issues []string) string {
	part := ""
	if len(issues) > 0 {
		part = closingMark + "\nCloses " + strings.Join(issues, ". Closes ") + ".\n\n"
	}
	if at := closingPart().FindStringIndex(body); at != nil {
		return body[:at[0]] + part + body[at[1]:]
	}
	return part + body
}
