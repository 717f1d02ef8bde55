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

// findingTags matches a finding that is not itself an example in backticks.
var findingTags = lazy.Compile("(?is)(`?)<finding>(.*?)</finding>(`?)")

// Findings returns, once each, the findings in a final message.
func Findings(message string) []string {
	var all []string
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
