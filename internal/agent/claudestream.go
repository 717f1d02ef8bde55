package agent

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// claudeEvent is a line of Claude Code's stream-json, which Amp and Qwen print too.
type claudeEvent struct {
	Type      string          `json:"type"`
	Subtype   string          `json:"subtype"`
	SessionID string          `json:"session_id"`
	Model     string          `json:"model"`
	Parent    string          `json:"parent_tool_use_id"` // set for a subagent
	Message   claudeMessage   `json:"message"`
	Error     errorMessage    `json:"error"`
	RateLimit claudeRateLimit `json:"rate_limit_info"`

	// A retry.
	Attempt     int     `json:"attempt"`
	DelayMS     float64 `json:"retry_delay_ms"`
	ErrorStatus int     `json:"error_status"`

	// A result.
	IsError        bool                        `json:"is_error"`
	Result         *string                     `json:"result"`
	Errors         few[string]                 `json:"errors"`
	APIError       string                      `json:"api_error"`
	APIErrorStatus int                         `json:"api_error_status"`
	TerminalReason string                      `json:"terminal_reason"`
	CostUSD        *float64                    `json:"total_cost_usd"`
	Denials        few[claudeDenial]           `json:"permission_denials"`
	Usage          *claudeUsage                `json:"usage"`
	ModelUsage     map[string]claudeModelUsage `json:"modelUsage"`
}

type claudeDenial struct {
	ID    string    `json:"tool_use_id"`
	Tool  string    `json:"tool_name"`
	Input toolInput `json:"tool_input"`
}

type claudeMessage struct {
	ID      string           `json:"id"`
	Usage   claudeUsage      `json:"usage"`
	Content few[claudeBlock] `json:"content"`
}

type claudeBlock struct {
	Type      string    `json:"type"`
	Text      string    `json:"text"`
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Input     toolInput `json:"input"`
	ToolUseID string    `json:"tool_use_id"`
}

type claudeUsage struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (u claudeUsage) usage() Usage {
	return Usage{Input: u.Input, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output}
}

type claudeModelUsage struct {
	Input      int64 `json:"inputTokens"`
	CacheRead  int64 `json:"cacheReadInputTokens"`
	CacheWrite int64 `json:"cacheCreationInputTokens"`
	Output     int64 `json:"outputTokens"`
}

type claudeWindow struct {
	Utilization float64 `json:"utilization"`
	ResetsAt    int64   `json:"resetsAt"`
}

func (w claudeWindow) resetAt() time.Time {
	if w.ResetsAt == 0 {
		return time.Time{}
	}
	return time.Unix(w.ResetsAt, 0)
}

type claudeRateLimit struct {
	claudeWindow
	Status  string                  `json:"status"`
	Overage bool                    `json:"isUsingOverage"`
	Windows map[string]claudeWindow `json:"unifiedWindows"`
}

// fullest returns the window with the least left, or nil if none is reported.
func (r claudeRateLimit) fullest() *Window {
	top := r.claudeWindow
	if r.Status == "rejected" && r.ResetsAt != 0 {
		top.Utilization = 1
	}
	for _, w := range r.Windows {
		if cmp.Or(cmp.Compare(w.Utilization, top.Utilization), cmp.Compare(w.ResetsAt, top.ResetsAt)) > 0 {
			top = w
		}
	}
	if top.Utilization <= 0 {
		return nil
	}
	return &Window{Used: min(top.Utilization, 1), ResetAt: top.resetAt()}
}

// errorMessage is an error given as a string or as an object with a message.
type errorMessage string

func (m *errorMessage) UnmarshalJSON(data []byte) error {
	text, _ := parse[string](data)
	object, _ := parse[struct{ Message string }](data)
	*m = errorMessage(cmp.Or(text, object.Message))
	return nil
}

// claudeCauses maps the codes in Claude Code's events.
var claudeCauses = map[string]cause{
	"usage_limit_reached":   causeLimit,
	"prompt_too_long":       causeOverflow,
	"no_credential":         causeLogin,
	"authentication_failed": causeLogin,
	"billing_error":         causeCredit,
	"model_not_found":       causeModel,
	"server_error":          causeOutage,
	"rate_limit":            causeOutage,
}

type claudeDecoder struct {
	messageID string // of the last message whose usage was counted
	errorCode string // set while the last message is the CLI's, reporting an error
	lastCall  string // the id of the last tool call
	rateLimit claudeRateLimit
}

func (d *claudeDecoder) decode(t *transcript, line []byte) {
	if e, ok := parse[claudeEvent](line); ok {
		d.event(t, &e)
	}
}

func (d *claudeDecoder) event(t *transcript, e *claudeEvent) {
	t.session = cmp.Or(t.session, e.SessionID)
	switch e.Type {
	case "system":
		d.system(t, e)
	case "assistant":
		d.assistant(t, e)
	case "user":
		for _, block := range e.Message.Content {
			t.endTool(block.ToolUseID)
		}
	case "rate_limit_event":
		d.rateLimit = e.RateLimit
		t.window = cmp.Or(e.RateLimit.fullest(), t.window)
	case "result":
		d.count(t, e)
		d.denials(t, e.Denials)
		d.result(t, e)
	}
}

func (d *claudeDecoder) system(t *transcript, e *claudeEvent) {
	switch e.Subtype {
	case "init":
		t.model = e.Model
	case "api_retry":
		f := &fault{
			cause: cmp.Or(claudeCauses[string(e.Error)], causeOf("", e.ErrorStatus)),
			text:  fmt.Sprintf("request failed (%s), retry %d", e.Error, e.Attempt),
		}
		t.retrying(f, milliseconds(e.DelayMS))
		// One retry may renew a token; the CLI would go on for three minutes.
		if f.cause == causeLogin && e.Attempt >= 3 {
			t.fail(f)
		}
	}
}

func (d *claudeDecoder) assistant(t *transcript, e *claudeEvent) {
	// Each block of a message repeats its usage. This count stands only for
	// Amp, and for a run that is ended before its result.
	if e.Message.ID == "" || e.Message.ID != d.messageID {
		d.messageID = e.Message.ID
		t.usage = t.usage.Add(e.Message.Usage.usage())
	}
	if e.Parent == "" {
		d.errorCode = string(e.Error)
	}
	var texts []string
	for _, block := range e.Message.Content {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	switch text := strings.Join(texts, "\n"); {
	case e.Error != "":
		t.notice(text)
	case e.Parent == "":
		t.say(text)
	}
	for _, block := range e.Message.Content {
		if block.Type == "tool_use" {
			d.lastCall = block.ID
			t.callTool(block.ID, block.Name, block.Input.summary())
		}
	}
}

// count takes the totals from a result. Of several results the last has the
// cost and the usage by model of all, subagents included.
func (d *claudeDecoder) count(t *transcript, e *claudeEvent) {
	switch {
	case len(e.ModelUsage) > 0:
		t.usage = Usage{}
		for _, u := range e.ModelUsage {
			t.usage = t.usage.Add(claudeUsage(u).usage())
		}
	case e.Usage != nil:
		t.usage = e.Usage.usage()
	}
	t.usage.CostUSD = e.CostUSD
}

// denials tells of refused tool calls. One that the agent went on from did not stop it.
func (d *claudeDecoder) denials(t *transcript, denials []claudeDenial) {
	t.denied = ""
	for _, denial := range denials {
		t.notice("permission was denied for " + strings.TrimSuffix(denial.Tool+": "+denial.Input.summary(), ": "))
		if d.lastCall == "" || d.lastCall == denial.ID {
			t.denied = denial.Tool
		}
	}
}

func (d *claudeDecoder) result(t *transcript, e *claudeEvent) {
	text := strings.TrimSpace(*cmp.Or(e.Result, new("")))
	said := text == t.finalMessage()
	unanswered := t.usage.Output == 0 && errorBanner().MatchString(text) && !strings.Contains(text, "\n")
	if !e.IsError && !strings.HasPrefix(e.Subtype, "error") && d.errorCode == "" && !unanswered {
		if e.Result != nil && !said && (!t.signalled || !strings.Contains(t.finalMessage(), text)) {
			t.newMessage()
			t.say(text)
		}
		t.finish()
		return
	}
	if said && !errorBanner().MatchString(text) {
		text = "" // the model's words, which explain nothing
	}
	text = cmp.Or(string(e.Error), strings.Join(e.Errors, "; "), text, e.TerminalReason, e.Subtype)
	f := classify(text, e.APIErrorStatus, time.Now())
	// "rejected" also comes with paid overage, and without a time for any 429.
	spent := d.rateLimit.Status == "rejected" && d.rateLimit.ResetsAt != 0 && !d.rateLimit.Overage
	if spent && d.errorCode == "rate_limit" {
		f.cause = causeLimit
	}
	f.cause = cmp.Or(claudeCauses[e.APIError], claudeCauses[e.TerminalReason], f.cause, claudeCauses[d.errorCode])
	if spent {
		f.resetAt = d.rateLimit.resetAt()
	}
	t.fail(f)
}

func milliseconds(n float64) time.Duration { return time.Duration(n * float64(time.Millisecond)) }
