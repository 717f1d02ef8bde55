package step

import (
	"slices"
	"strings"

	"ralph/internal/lazy"
)

// The names of the steps that review a whole branch.
const (
	// BranchReview lists findings.
	BranchReview = "branch_review"
	// Confirm approves a finding that is real.
	Confirm = "confirm"
)

var (
	// findingTags matches a finding, with the backticks that would make it an example.
	findingTags = lazy.Compile("(?is)(`?)<finding>(.*?)</finding>(`?)")
	// openingTag matches a tag with attributes, and leadingTag where a finding or the verdict starts a line.
	openingTag = lazy.Compile(`(?i)<finding\s[^<>]*>`)
	leadingTag = lazy.Compile(`(?im)^[-*\d. \t]*<finding>|^\W*Result:|\z`)
)

// closeFindings closes each finding that starts a line and is left open, where the next
// one or the verdict begins.
func closeFindings(message string) string {
	var closed strings.Builder
	from, open := 0, false
	for _, at := range leadingTag().FindAllStringIndex(message, -1) {
		part := message[from:at[0]]
		if open && !strings.Contains(strings.ToLower(part), "</finding>") {
			part += "</finding>"
		}
		closed.WriteString(part)
		from, open = at[0], strings.HasSuffix(message[at[0]:at[1]], ">")
	}
	return closed.String()
}

// Findings returns, once each, the findings in a final message.
func Findings(message string) []string {
	var all []string
	message = closeFindings(openingTag().ReplaceAllString(message, "<finding>"))
	for _, m := range findingTags().FindAllStringSubmatch(message, -1) {
		text := m[2]
		if i := strings.LastIndex(strings.ToLower(text), "<finding>"); i >= 0 { // the tag was only mentioned before
			text = text[i+len("<finding>"):]
		}
		text = strings.TrimSpace(text)
		example := m[1] != "" && m[3] != "" && len(strings.Fields(text)) <= 1
		if text != "" && !example && !answerPatterns().nothing.MatchString(text) && !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	return all
}
