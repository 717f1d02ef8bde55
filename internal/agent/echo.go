package agent

import (
	"slices"
	"strings"
)

// A promptIndex recognises a prompt in the output of a CLI that repeats it.
//
// A prompt shows the line that makes a claim, so that line cannot be judged
// alone: it is an echo if it also follows what it follows in the prompt. What
// the prompt quotes, such as the last review, is an echo only as a quotation:
// an agent may well say the same again.
type promptIndex struct {
	before map[string][]lead // for each line, what precedes it in the prompt
	flat   string            // the prompt on one line, as `echo $prompt` prints it
}

// A lead is the two lines before another, the nearer first, skipping blank ones.
type lead [2]string

func newPromptIndex(prompt string) promptIndex {
	index := promptIndex{before: map[string][]lead{}}
	type place struct {
		line string
		lead lead
	}
	seen := map[place]bool{}
	var before lead
	for line := range strings.Lines(prompt) {
		bare := unquoted(line)
		if bare == "" {
			continue
		}
		line = strings.TrimSpace(line)
		if at := (place{line, before}); !seen[at] {
			seen[at] = true
			index.before[line] = append(index.before[line], before)
		}
		before = lead{bare, before[0]}
	}
	if before[1] != "" {
		index.flat = strings.Join(strings.Fields(prompt), " ")
	}
	return index
}

// withoutEcho returns a reader of lines that passes on those that are no echo.
func (p promptIndex) withoutEcho(next func(line string)) func(line string) {
	var before lead
	return func(line string) {
		bare := unquoted(line)
		if bare == "" {
			next(line)
			return
		}
		echo := slices.ContainsFunc(p.before[bare], before.repeats) ||
			slices.ContainsFunc(p.before[strings.TrimSpace(line)], before.repeats) ||
			p.flat != "" && strings.Contains(line, p.flat)
		before = lead{bare, before[0]}
		if !echo {
			next(line)
		}
	}
}

// repeats reports whether output lines l repeat lines of the prompt, the first
// of which may follow a label. A line as short as a code fence proves nothing
// by itself.
func (l lead) repeats(prompt lead) bool {
	const distinctive = 12
	return strings.HasSuffix(l[0], prompt[0]) && (len(prompt[0]) >= distinctive || strings.HasSuffix(l[1], prompt[1]))
}

func unquoted(line string) string {
	return strings.TrimSpace(strings.TrimLeft(line, "> \t"))
}
