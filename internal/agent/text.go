package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"ralph/internal/file/excerpt"
	"ralph/internal/lazy"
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
	if stdout.count <= 1 && errorBanner().MatchString(text) {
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
	if other := soleFault(stdout, stderr); other != nil {
		return other
	}
	f.text = strings.TrimSuffix(fmt.Sprintf("exit status %d: %s", code, text), ": ")
	return f
}

// soleFault recognises a short error that is all a failed CLI had to say. Among
// other output the same words could be the model's, or a tool's.
func soleFault(stdout, stderr *recentLines) *fault {
	const maxLines, maxLength = 2, 300
	said := stdout
	if said.count == 0 {
		said = stderr
	}
	text := said.text()
	if said.count > maxLines || len(text) > maxLength || aboutTests().MatchString(text) {
		return nil
	}
	for _, w := range soleWordings() {
		if w.pattern.MatchString(text) {
			f := classify(text, 0, time.Now()) // it may name a time
			f.cause = cmp.Or(f.cause, w.cause)
			return f
		}
	}
	return nil
}

// soleWordings match a text whose first clause is an error and nothing else.
var soleWordings = sync.OnceValue(func() []wording {
	opening := func(clauses ...string) *regexp.Regexp {
		return anyOf(`^\W*(error: )?(` + strings.Join(clauses, "|") + `) *($|[^\w ])`)
	}
	return []wording{
		{
			causeLogin,
			opening(
				`(your )?((oauth|access|auth|authentication|refresh|api|login) )?(token|session|login|credentials|key) (has |`+
					`have |is |was )?(been )?(expired|revoked)`,
				`(you are )?not (logged in|signed in|authenticated)`,
				`please (log ?in|sign in)( again| first)?`,
				// A report on a login form opens with these too, so they stand alone or with a cause or cure.
				`((authentication|login) (failed|required)|(401 )?unauthorized)([^\pL]*$| *[^\w ](?s:.*)\b(`+
					`please|(log ?in|sign in) again|run \W?[\w -]*login|(invalid|expired|missing|bad) (api.key|token|`+
					`credentials))\b(?s:.*))`,
			),
		},
		{
			causeOutage,
			opening(
				`curl: \((5|6|7|28|35|52|55|56)\) .*`, `(could not|unable to) resolve host( \S+)?`,
				`temporary failure in name resolution`, `(getaddrinfo|connect|read) E[A-Z_]+( \S+)?`,
				`(connection|network) (error|failed|refused|timed out|is unreachable|reset( by peer)?)`, `request timed out`,
				`fetch failed`, `(50[234] )?(bad gateway|service unavailable|gateway time.?out)`,
				`rate limit (exceeded|reached)`,
			),
		},
	}
})

var (
	// aboutTests matches the mark of a model's report on its work.
	aboutTests = lazy.Compile(`(?i)\stests?(\s|\W*$)`)
	// errorLine matches the usual start of a program's error, after a time stamp.
	errorLine = lazy.Compile(`(?i)^\W*(\d[\d:.TZ+-]+\W+)?(stream |api )?(error|fatal)\b`)
	// errorBanner matches the errors that agent CLIs print in place of an answer.
	errorBanner = lazy.Compile(
		`(?i)^\W*(\d[\d:.TZ+-]+\W+)?(error: )?(API Error\b|You.ve hit your |You.re out of extra usage|` +
			`(Claude (AI )?)?(usage|5-hour|weekly|session) limit reached|Not logged in|Invalid API key|Failed to authenticate|` +
			`type": ?"(error|usage_limit_reached)"|(HTTP )?(429 )?Too Many Requests|` +
			`Credit balance is too low|Prompt is too long|There.s an issue with the selected model)`,
	)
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
		lines = append(lines, colourCode().ReplaceAllString(r.ring[i%len(r.ring)], ""))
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
		if errorLine().MatchString(line) && (i == 0 || !errorLine().MatchString(lines[i-1])) {
			return strings.Join(lines[i:], "\n")
		}
	}
	return strings.Join(lines[max(0, len(lines)-2):], "\n")
}

// banner returns the last lines if they are a CLI's error, else "".
func (r *recentLines) banner() string {
	lines := r.lines()
	lines = lines[max(0, len(lines)-3):]
	if i := slices.IndexFunc(lines, errorBanner().MatchString); i >= 0 {
		return strings.Join(lines[i:], "\n")
	}
	if last := r.last(); errorLine().MatchString(last) {
		return last
	}
	return ""
}
