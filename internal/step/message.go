package step

import (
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
