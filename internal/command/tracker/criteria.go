package tracker

import (
	"strings"

	"ralph/internal/lazy"
	"ralph/internal/plan/markdown"
)

var (
	// attestation matches what a template has its reporter tick.
	attestation = lazy.Compile(`^I(['’](ve|m)| (have|am|agree|confirm|understand|searched|checked|read))\b`)
	bareLink    = lazy.Compile(`^(\S*#\d+|https?://\S+)$`)
)

// Criteria returns what an issue's text asks for: the items under a heading such
// as "Acceptance criteria", else its boxes. A box that only links to another
// issue is no criterion, nor is a ticked "I have searched for duplicates".
func Criteria(text string) []string {
	var kept strings.Builder
	at := 0
	for l := range markdown.Lines(text) {
		if l.HasBox() && (bareLink().MatchString(l.Text) || l.Ticked() && attestation().MatchString(l.Text)) {
			kept.WriteString(text[at:l.Start])
			at = l.End
		}
	}
	_, criteria := markdown.Summary(kept.String() + text[at:])
	return criteria
}
