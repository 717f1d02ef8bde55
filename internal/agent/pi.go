package agent

import (
	"cmp"
	"strings"
	"time"
)

func piProfile() profile {
	return profile{
		name:   "pi",
		format: "pi",
		command: command{
			"pi", "--mode", "json", "--no-session", "--model", modelPlaceholder, "--thinking", effortPlaceholder,
		},
		replaceable: true,
		notices:     approvalsOff("pi"),
		install:     "install it with `npm install -g @earendil-works/pi-coding-agent` (Node 22 or later)",
		login:       "start `pi` and log in with /login, or set a valid key for its provider",
		state:       inFolder("PI_CODING_AGENT_DIR", ".pi"),
	}
}

type piEvent struct {
	Type         string    `json:"type"`
	ID           string    `json:"id"`
	Message      piMessage `json:"message"`
	ToolCallID   string    `json:"toolCallId"`
	ToolName     string    `json:"toolName"`
	Args         toolInput `json:"args"`
	DelayMS      float64   `json:"delayMs"`
	ErrorMessage string    `json:"errorMessage"`
	Result       struct{ Usage piUsage }
}

type piMessage struct {
	Role, Model, StopReason, ErrorMessage string
	Content                               few[struct{ Type, Text string }]
	Usage                                 piUsage
}

type piUsage struct {
	Input, CacheRead, CacheWrite, Output int64
	Cost                                 struct{ Total float64 }
}

func (u piUsage) usage() Usage {
	usage := Usage{Input: u.Input, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output}
	if u.Cost.Total > 0 { // zero stands for a model without a price
		usage.CostUSD = &u.Cost.Total
	}
	return usage
}

// piDecoder reads a stream in which a failed message may be followed by a retry
// or a compaction. Pi exits 0 either way.
type piDecoder struct{}

func (piDecoder) decode(t *transcript, line []byte) {
	e, ok := parse[piEvent](line)
	switch {
	case !ok:
	case e.Type == "session":
		t.session = e.ID
	case e.Type == "message_end" && e.Message.Role == "assistant":
		e.Message.apply(t)
	case e.Type == "tool_execution_start":
		t.callTool(e.ToolCallID, e.ToolName, e.Args.summary())
	case e.Type == "tool_execution_end":
		t.endTool(e.ToolCallID)
	case e.Type == "compaction_end":
		t.usage = t.usage.Add(e.Result.Usage.usage())
	case e.Type == "auto_retry_start":
		t.retrying(classifyReply(e.ErrorMessage, time.Now()), milliseconds(e.DelayMS))
	case e.Type == "agent_settled" && (t.mayEnd || t.failure != nil):
		t.fail(t.failure)
	}
}

func (m piMessage) apply(t *transcript) {
	t.model, t.usage = m.Model, t.usage.Add(m.Usage.usage())
	var texts []string
	for _, block := range m.Content {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	t.say(strings.Join(texts, "\n"))
	switch m.StopReason {
	case "toolUse":
	case "stop":
		t.mayEnd = true
	default:
		t.failUnlessResumed(classifyReply(cmp.Or(m.ErrorMessage, "the turn stopped early: "+m.StopReason), time.Now()))
	}
}
