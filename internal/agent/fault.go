package agent

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"ralph/internal/file/excerpt"
	"ralph/internal/lazy"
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
	causePlan    // the subscription has lapsed, or does not cover the CLI
	causeRetired // Gemini CLI no longer serves the account
	causeModel
	causeEffort
	causeSetup
	causeDisk
)

// A fault is a failure in the CLI's own words, and what Ralph makes of it.
type fault struct {
	cause   cause
	text    string
	resetAt time.Time
}

// throttled reports whether f is a rate limit that names no end.
func (f *fault) throttled() bool { return f.resetAt.IsZero() && tooManyRequests.MatchString(f.text) }

// A wording is what CLIs and providers say for a cause.
type wording struct {
	cause   cause
	pattern *regexp.Regexp
}

// wordings are tried in order; the first to match wins.
var wordings = sync.OnceValue(func() []wording {
	return []wording{
		{causeOverflow, anyOf(
			`prompt (is )?too long`, `ran out of room`, `context.?(length|window).?exceeded`, `maximum context length`,
			`(exceeds|reached) the (model.s )?context window`, `context limit reached`, `exceed context limit`,
			`hit a token limit`, `input token count.*exceeds`, `input exceeds (the maximum length|\d+MB)`)},
		// These three come before limits and outages, whose words they share. No wait would end them.
		{causeRetired, anyOf(`IneligibleTierError`, `no longer supported for\s+Gemini Code Assist`)},
		{causePlan, anyOf(
			`(plan|package|subscription) has expired`, `with your ChatGPT plan, upgrade`, `usage.not.included`,
			`plan does not (yet )?include`, `not (included in|available on) your (current )?plan`, zaiCode(`1309`))},
		{causeCredit, anyOf(
			`spend(ing)? (cap|limit)`, `no usage (available|left)`, `no paid credits`, `key limit exceeded`)},
		{causeLimit, anyOf(
			`(hit|reached|exceeded) your [\w -]{0,24}usage (limit|quota)`, `hit your [\w -]{0,24}limit`,
			`usage.limit.(reached|exceeded|has been reached)`,
			`(hour|daily|weekly|monthly|session) limit (reached|exhausted)`,
			`out of extra usage`, `exhausted your (daily quota|capacity)`, `individual quota reached`,
			`resets_(in_seconds|at)\b`, zaiCode(`1308|1310`))},
		{causeCredit, anyOf(
			`credit balance`, `insufficient.(quota|credit|balance)`, `out of credits`, `credits.?exhausted`,
			`in available credits`, `plan and billing`, `payment required`, zaiCode(`1113`))},
		{causeLogin, anyOf(
			`not logged in`, `login (failed|required|expired)`, `please (run /login|log ?in|sign in)`,
			`(log|sign) ?in again`,
			`(invalid|incorrect|missing|no) (x-)?api.key`, `api key (not valid|expired)`, `invalid auth`, `no auth type`,
			`authentication.?(failed|required|error)`, `failed to authenticate`, `401 unauthorized`, `auth_error`,
			`token (has |is |was )?(expired|(been )?revoked|already (been )?used)`, `token could not be refreshed`,
			`refresh_token_(reused|expired|invalidated)`, `invalid_grant`, `no provider configured`,
			`missing environment variable`)},
		{causeSetup, anyOf(`requires a newer version`, `upgrade to the latest (app|version|cli)`)},
		{causeEffort, anyOf(
			`(invalid|unsupported|unknown) (reasoning|thinking).(effort|level)`, `reasoning.effort.{0,80} not supported`,
			`does not support (reasoning.)?effort`, `unsupported value: '(low|medium|x?high|max)'`)},
		{causeModel, anyOf(
			`issue with the selected model`, `model.?not.?found`, `(unknown|invalid|unsupported|cannot use this) model`,
			`models?\b.{0,80} (does not exist|(is )?not (found|available|supported))`, `mode has been disabled`)},
		{causeOutage, anyOf(
			`too many requests`, `rate.?limit(ed|.?(exceeded|reached|error|hit))`, `resource.(has been )?exhausted`,
			`overloaded`, `at capacity`, `high demand`, `internal.?server.?error`, `bad gateway`, `gateway time.?out`,
			`(service|temporarily).?unavailable`, `transient api`, `connection.?(error|failed|refused|reset)`,
			`stream (disconnected|stalled|timed.out|timeout)`, `stopped sending data`, `no data received for`,
			`waiting for network`, `network (error|is unreachable)`, `fetch failed`, `socket hang up`,
			`request timed out`, `\bE(CONNRESET|CONNREFUSED|TIMEDOUT|NOTFOUND|AI_AGAIN)\b`)},
	}
})

var (
	statusInText    = lazy.Compile(`(?i)(?:status|http|error|code)"?:? \(?([45]\d\d)\b`)
	leadingStatus   = lazy.Compile(`^[45]\d\d\b`)
	tooManyRequests = anyOf(`too many requests`, `\b429\b`)
	// refusedToStart matches a CLI's rejection of its command line or settings.
	refusedToStart = anyOf(`unknown (option|argument|configuration|feature)`, `unexpected argument`,
		`flags? provided but not defined`, `unrecognized arguments`,
		`cannot be used with root`, `requires --verbose`, `trusted directory`, `workspace trust required`)
	// refusedByDisk matches the line in which a crashing CLI names a file that it cannot use.
	refusedByDisk = lazy.Compile(`(?m)^.*(\bE(ACCES|PERM|ROFS|NOSPC): |\(os error (13|28|30)\)).*$`)
)

// zaiCode matches some of Z.ai's error codes, whose messages may be in any language.
func zaiCode(codes string) string { return `\[(` + codes + `)\]\[|"code": ?"(` + codes + `)"` }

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

// classifyReply is classify for a provider's reply that may open with its status.
func classifyReply(text string, now time.Time) *fault {
	return classify(text, number(leadingStatus().FindString(text)), now)
}

func causeOf(text string, status int) cause {
	for _, w := range wordings() {
		if w.pattern.MatchString(text) {
			return w.cause
		}
	}
	if m := statusInText().FindStringSubmatch(text); m != nil && status == 0 {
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
