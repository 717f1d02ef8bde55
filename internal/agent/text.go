package agent

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"ralph/internal/excerpt"
)

// textFault judges a CLI that prints plain text. It returns nil for a normal end.
func textFault(code int, stdout, stderr *recentLines) *fault {
	if code != 0 {
		return exitFault(code, stdout, stderr)
	}
	// Some CLIs exit 0 having printed nothing but their error.
	text := stdout.text()
	if stdout.count == 0 {
		text = stderr.last()
	}
	if stdout.count <= 1 && errorBanner.MatchString(text) {
		if f := classify(text, 0, time.Now()); f.cause != causeUnknown {
			return f
		}
	}
	return nil
}

// exitFault explains an exit from the last thing that the CLI printed. Stdout
// holds the model's words too, so there it must look like a CLI's error.
func exitFault(code int, stdout, stderr *recentLines) *fault {
	text := stderr.errorText()
	f := classify(text, 0, time.Now())
	if f.cause != causeUnknown {
		return f
	}
	if other := classify(stdout.banner(), 0, time.Now()); other.cause != causeUnknown {
		return other
	}
	f.text = strings.TrimSuffix(fmt.Sprintf("exit status %d: %s", code, text), ": ")
	return f
}

var (
	// errorLine matches the usual start of a program's error, after a time stamp.
	errorLine = regexp.MustCompile(`(?i)^\W*(\d[\d:.TZ+-]+\W+)?(stream |api )?(error|fatal)\b`)
	// errorBanner matches the errors that agent CLIs print in place of an answer.
	errorBanner = regexp.MustCompile(`(?i)^\W*(\d[\d:.TZ+-]+\W+)?(error: )?(API Error\b|You.ve hit your |You.re out of extra usage|` +
		`(Claude (AI )?)?(usage|5-hour|weekly|session) limit reached|Not logged in|Invalid API key|Failed to authenticate|` +
		`type": ?"(error|usage_limit_reached)"|(HTTP )?(429 )?Too Many Requests|` +
		`Credit balance is too low|Prompt is too long|There.s an issue with the selected model)`)
)

// recentLines keeps the last lines of a stream that are not blank.
type recentLines struct {
	ring  [12]string
	count int
}

func (r *recentLines) add(line string) {
	if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "at ") { // not a stack frame
		if len(line) > maxEventText {
			line = excerpt.Start(line, maxEventText)
		}
		r.ring[r.count%len(r.ring)] = line
		r.count++
	}
}

func (r *recentLines) lines() []string {
	var lines []string
	for i := max(0, r.count-len(r.ring)); i < r.count; i++ {
		lines = append(lines, colourCode.ReplaceAllString(r.ring[i%len(r.ring)], ""))
	}
	return lines
}

func (r *recentLines) text() string { return strings.Join(r.lines(), "\n") }

func (r *recentLines) last() string {
	text := r.text()
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// errorText returns the program's parting words: from its last error lines on,
// or else its last two lines. What comes earlier may be a tool's output.
func (r *recentLines) errorText() string {
	lines := r.lines()
	for i, line := range slices.Backward(lines) {
		if errorLine.MatchString(line) && (i == 0 || !errorLine.MatchString(lines[i-1])) {
			return strings.Join(lines[i:], "\n")
		}
	}
	return strings.Join(lines[max(0, len(lines)-2):], "\n")
}

// banner returns the last lines if they are a CLI's error, else "".
func (r *recentLines) banner() string {
	lines := r.lines()
	lines = lines[max(0, len(lines)-3):]
	if i := slices.IndexFunc(lines, errorBanner.MatchString); i >= 0 {
		return strings.Join(lines[i:], "\n")
	}
	if last := r.last(); errorLine.MatchString(last) {
		return last
	}
	return ""
}
