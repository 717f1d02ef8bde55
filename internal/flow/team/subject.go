package team

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ralph/internal/flow"
	"ralph/internal/lazy"
)

var (
	lawful      = lazy.Compile(`^(feat|fix): \S`)
	storyNumber = lazy.Compile(`(?i)\b(story|task) #?\d|\bco-authored-by\b`)
	// typed matches a title that opens like a commit subject.
	typed = lazy.Compile(`(?i)^(feat|fix)(\([^)]*\))?!?: *`)
)

// keepsRules reports whether a commit message is one line, "feat: ..." or
// "fix: ...", without a scope, a story's number or a co-author.
func keepsRules(t flow.Turn, message string) bool {
	return lawful().MatchString(message) && message == flow.Line(message) && !storyNumber().MatchString(message) &&
		!slices.ContainsFunc(strings.Fields(message), func(word string) bool { return isID(t, word) })
}

// isID reports whether a word is the id of one of the plan's stories. An id
// such as "2" or "login" is an ordinary word too, and does not count.
func isID(t flow.Turn, word string) bool {
	word = strings.TrimFunc(word, unicode.IsPunct)
	if !strings.ContainsFunc(word, unicode.IsDigit) || !strings.ContainsFunc(word, unicode.IsLetter) {
		return false
	}
	_, known := t.Plan.Lookup(word)
	return known || strings.EqualFold(word, t.Task.ID)
}

// subjectFromTitle makes a subject that keeps the rules from the story's title.
func subjectFromTitle(t flow.Turn) string {
	words := slices.DeleteFunc(strings.Fields(flow.Line(t.Task.Title)), func(word string) bool { return isID(t, word) })
	title, kind := strings.Trim(strings.Join(words, " "), " -–—:"), "feat"
	if m := typed().FindStringSubmatch(title); m != nil {
		title, kind = title[len(m[0]):], strings.ToLower(m[1])
	}
	title = cmp.Or(strings.TrimRight(title, ". "), "implement the story")
	// "Add" loses its capital, while "API" and "GitHub" keep theirs.
	first, _, _ := strings.Cut(title, " ")
	if initial, size := utf8.DecodeRuneInString(first); !strings.ContainsFunc(first[size:], unicode.IsUpper) {
		title = string(unicode.ToLower(initial)) + title[size:]
	}
	return kind + ": " + title
}
