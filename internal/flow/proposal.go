package flow

import (
	"slices"
	"strings"

	"ralph/internal/lazy"
)

var commitLine = lazy.Compile("(?im)^[ \t*_]*Commit[*_]*:[ \t*_`]*(.*?)[ \t\r*`]*$")

// Proposal returns the commit message that the agent wants for the work: the
// newest "Commit:" line of a final message, else the message of a commit that
// it made itself. Without either it returns "".
func (t Turn) Proposal() string {
	for _, s := range slices.Backward(t.Live().Building()) {
		lines := commitLine().FindAllStringSubmatch(s.Result.Message, -1)
		// An agent that has committed may report the hash in the same words.
		if n := len(lines); n > 0 && strings.Contains(lines[n-1][1], " ") && !opensWithHash().MatchString(lines[n-1][1]) {
			return lines[n-1][1]
		}
	}
	return strings.TrimSpace(t.Work().Message)
}

var opensWithHash = lazy.Compile(`^[0-9a-f]{7,64}\b`)

// AsProposed lands the work under the agent's subject, or failing that the given one.
func AsProposed(t Turn, otherwise string) Land {
	first, _, _ := strings.Cut(t.Proposal(), "\n")
	if subject := Line(first); subject != "" {
		return Land{Subject: subject, Proposed: true}
	}
	return Land{Subject: otherwise}
}
