package agent

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"ralph/internal/file/excerpt"
)

// A cause is why a run did not finish.
type cause int

const (
	causeUnknown cause = iota
	causeLimit
	causeOutage
	causeOverflow
	causeLogin
	causeCredit
	causeModel
	causeSetup
	causeDisk
)

// A fault is a failure in the CLI's own words, and what Ralph makes of it.
type fault struct {
	cause   cause
	text    string
	resetAt time.Time
}

// A wording is what CLIs and providers say for a cause.
type wording struct {
	cause   cause
	pattern *regexp.Regexp
}

// wordings are tried in order; the first to match wins.
var wordings = sync.OnceValue(func() []wording {
	return []wording{
		{causeOverflow, anyOf(
			`prompt is too long`, `ran out of room`, `context.(length|window).exceeded`, `maximum context length`,
			`exceeds the (model.s )?context window`, `input token count.*exceeds`, `input exceeds (the maximum length|\d+MB)`)},
		{causeLimit, anyOf(
			`hit your [\w -]{0,24}limit`, `usage.limit.(reached|exceeded|has been reached)`, `reached your [\w -]{0,24}usage limit`,
			`(hour|daily|weekly|monthly|session) limit reached`, `out of extra usage`, `exhausted your (daily quota|capacity)`,
			`resets_(in_seconds|at)\b`)},
		{causeCredit, anyOf(
			`credit balance`, `insufficient.(quota|credit|balance)`, `out of credits`, `plan and billing`, `payment required`)},
		{causeLogin, anyOf(
			`not logged in`, `login (failed|required|expired)`, `please (run /login|log ?in|sign in)`, `log ?in again`,
			`(invalid|incorrect|missing|no) (x-)?api.key`, `api key (not valid|expired)`, `invalid auth`, `no auth type`,
			`authentication.(failed|required|error)`, `failed to authenticate`, `401 unauthorized`, `auth_error`,
			`token (has |is )?(expired|been revoked)`, `missing environment variable`)},
		{causeModel, anyOf(
			`issue with the selected model`, `model.?not.?found`, `(unknown|invalid|unsupported) model`,
			`models?\b.{0,80} (does not exist|is not (found|available|supported))`)},
		{causeOutage, anyOf(
			`too many requests`, `rate.limit(ed|.(exceeded|reached|error))`, `resource.(has been )?exhausted`,
			`overloaded`, `at capacity`, `high demand`, `internal server error`, `bad gateway`, `gateway time.?out`,
			`(service|temporarily) unavailable`, `transient api`, `connection (error|failed|refused|reset)`,
			`stream disconnected`, `waiting for network`, `network (error|is unreachable)`, `fetch failed`, `socket hang up`,
			`request timed out`, `\bE(CONNRESET|CONNREFUSED|TIMEDOUT|NOTFOUND|AI_AGAIN)\b`)},
	}
})

var (
	statusInText = regexp.MustCompile(`(?i)(?:status|http|error|code)"?:? \(?([45]\d\d)\b`)
	// refusedToStart matches a CLI's rejection of its command line or settings.
	refusedToStart = anyOf(`unknown (option|argument|configuration|feature)`, `unexpected argument`,
		`cannot be used with root`, `requires --verbose`, `trusted directory`)
	// refusedByDisk matches the line in which a crashing CLI names a file that it cannot use.
	refusedByDisk = regexp.MustCompile(`(?m)^.*(\bE(ACCES|PERM|ROFS|NOSPC): |\(os error (13|28|30)\)).*$`)
)

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join(patterns, "|"))
}

// classify reads a CLI's own error text, and the HTTP status if it gave one.
// It must never be given what the model read or said.
func classify(text string, status int, now time.Time) *fault {
	f := &fault{text: excerpt.Start(text, maxEventText)}
	f.cause = causeOf(f.text, status)
	if f.cause != causeLimit && f.cause != causeOutage && f.cause != causeCredit {
		return f
	}
	// Whatever its wording, a refusal that ends at a stated time is a limit,
	// or no more than a hiccup if that time is near.
	f.resetAt = resetTime(f.text, now)
	if f.cause != causeLimit && !f.resetAt.IsZero() {
		f.cause = causeOutage
		if f.resetAt.Sub(now) > time.Minute {
			f.cause = causeLimit
		}
	}
	return f
}

func causeOf(text string, status int) cause {
	for _, w := range wordings() {
		if w.pattern.MatchString(text) {
			return w.cause
		}
	}
	if m := statusInText.FindStringSubmatch(text); m != nil && status == 0 {
		status, _ = strconv.Atoi(m[1])
	}
	switch {
	case status == 401, status == 403:
		return causeLogin
	case status == 402:
		return causeCredit
	case status == 408, status == 429, status >= 500:
		return causeOutage
	}
	return causeUnknown
}
