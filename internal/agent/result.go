package agent

import "time"

// EventKind says what an Event reports.
type EventKind string

// The kinds of Event.
const (
	Said     EventKind = "said"      // the agent's own words
	ToolCall EventKind = "tool_call" // the agent used a tool
	Notice   EventKind = "notice"    // a remark of the CLI, such as a retry
)

// Event is something worth showing while an agent runs. Text is valid UTF-8 of
// at most 4 KB; it may span lines and hold control characters.
type Event struct {
	Kind EventKind `json:"kind"`
	Text string    `json:"text,omitempty"` // for a ToolCall, its command or path
	Tool string    `json:"tool,omitempty"`
}

// Outcome is how a run ended. It says nothing about the quality of the work.
type Outcome string

// The outcomes of a run.
const (
	Finished        Outcome = "finished"         // the agent ended its turn normally
	Failed          Outcome = "failed"           // it crashed or gave up, for no cause listed here
	UsageLimit      Outcome = "usage_limit"      // wait for Result.ResetAt
	Transient       Outcome = "transient"        // overload or a network fault; try again soon
	NeedsUser       Outcome = "needs_user"       // login, credit, model or installation; see Result.Cure
	ContextOverflow Outcome = "context_overflow" // the work did not fit the model's context
	TimedOut        Outcome = "timed_out"        // the step or idle limit ended it
	Interrupted     Outcome = "interrupted"      // the caller cancelled it
)

// Result is what one run of an agent came to.
type Result struct {
	Outcome Outcome `json:"outcome,omitempty"`
	// Message is what the agent said after its last tool call, cut to its last
	// 256 KB. Unless the outcome is Finished it claims nothing.
	Message  string `json:"message,omitempty"`
	Detail   string `json:"detail,omitempty"` // one line on why it did not finish
	Cure     string `json:"cure,omitempty"`   // what the user can do about it
	ExitCode int    `json:"exit_code,omitempty"`
	// Throttled marks a Transient outcome that is a rate limit with no stated end.
	Throttled bool `json:"throttled,omitempty"`
	// Denied names the tool whose use the CLI refused, if the agent finished
	// without getting any further.
	Denied string `json:"denied,omitempty"`
	// ResetAt is when a usage limit lifts; zero if the CLI named no time.
	ResetAt time.Time `json:"reset_at,omitzero"`
	Window  *Window   `json:"window,omitempty"` // the fullest one reported
	Usage   Usage     `json:"usage,omitzero"`
	Session string    `json:"session,omitempty"`
	Model   string    `json:"model,omitempty"`
}

// Stalled returns what a finished run amounts to if the agent has not done what
// it was asked. That is no fault of the task if its CLI kept it from working.
func (r Result) Stalled() Result {
	if r.Outcome == Finished && r.Denied != "" {
		r.Outcome, r.Detail = NeedsUser, "the agent stopped when it was denied permission to use "+r.Denied
		r.Cure = "allow that in the agent's own permission settings, or change the task so that it is not needed"
	}
	return r
}

// Window is a subscription's allowance for a period.
type Window struct {
	Used    float64   `json:"used,omitempty"` // from 0 to 1
	ResetAt time.Time `json:"reset_at,omitzero"`
}

// Usage counts tokens the same way for every agent: the four counts do not
// overlap, so Input leaves out cached tokens, and Output includes reasoning.
type Usage struct {
	Input      int64    `json:"input,omitempty"`
	CacheRead  int64    `json:"cache_read,omitempty"`
	CacheWrite int64    `json:"cache_write,omitempty"`
	Output     int64    `json:"output,omitempty"`
	CostUSD    *float64 `json:"cost_usd,omitempty"` // nil if unknown
}

// Tokens returns the sum of the four counts.
func (u Usage) Tokens() int64 { return u.Input + u.CacheRead + u.CacheWrite + u.Output }

// Add returns the sum of u and v. Its cost is the part that is known.
func (u Usage) Add(v Usage) Usage {
	u.Input += v.Input
	u.CacheRead += v.CacheRead
	u.CacheWrite += v.CacheWrite
	u.Output += v.Output
	switch {
	case u.CostUSD == nil:
		u.CostUSD = v.CostUSD
	case v.CostUSD != nil:
		u.CostUSD = new(*u.CostUSD + *v.CostUSD)
	}
	return u
}

// camelUsage is token counts as Copilot and Cursor name them.
type camelUsage struct {
	Input      int64 `json:"inputTokens"`
	CacheRead  int64 `json:"cacheReadTokens"`
	CacheWrite int64 `json:"cacheWriteTokens"`
	Output     int64 `json:"outputTokens"`
}

func (u camelUsage) usage() Usage { return claudeUsage(u).usage() }

// lessCache corrects the counts of a CLI whose input includes cached tokens.
func (u Usage) lessCache() Usage {
	u.Input = max(0, u.Input-u.CacheRead-u.CacheWrite)
	return u
}
