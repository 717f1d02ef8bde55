package agent

import (
	"cmp"
	"time"
)

func geminiProfile() profile {
	return profile{
		name:   "gemini",
		format: "gemini",
		command: command{
			"gemini", "--skip-trust", "--approval-mode", "yolo", "-o", "stream-json", "-m", modelPlaceholder,
		},
		notices: approvalsOff("gemini"),
		install: "install it with `npm install -g @google/gemini-cli`",
		login:   "start `gemini` and log in with /auth, or set a valid GEMINI_API_KEY",
		state:   inMovedHome("GEMINI_CLI_HOME", ".gemini"),
	}
}

type geminiEvent struct {
	Type       string       `json:"type"`
	SessionID  string       `json:"session_id"`
	Model      string       `json:"model"`
	Role       string       `json:"role"`
	Content    string       `json:"content"`
	ToolID     string       `json:"tool_id"`
	ToolName   string       `json:"tool_name"`
	Parameters toolInput    `json:"parameters"`
	Status     string       `json:"status"`
	Message    string       `json:"message"`
	Error      errorMessage `json:"error"`
	Stats      struct {
		Input  int64 `json:"input_tokens"`
		Cached int64 `json:"cached"`
		Output int64 `json:"output_tokens"`
		Total  int64 `json:"total_tokens"`
	} `json:"stats"`
}

type geminiDecoder struct{ lastError string }

func (d *geminiDecoder) decode(t *transcript, line []byte) {
	e, ok := parse[geminiEvent](line)
	if !ok {
		return
	}
	switch e.Type {
	case "init":
		t.session, t.model = e.SessionID, e.Model
	case "message":
		if e.Role == "assistant" { // the user's is an echo of the prompt
			t.sayFragment(e.Content)
		}
	case "tool_use":
		t.callTool(e.ToolID, e.ToolName, e.Parameters.summary())
	case "tool_result":
		t.endTool(e.ToolID)
	case "error":
		d.lastError = e.Message
		t.notice(e.Message)
	case "result":
		output := max(e.Stats.Output, e.Stats.Total-e.Stats.Input) // thinking shows only in the total
		t.usage = Usage{Input: e.Stats.Input, CacheRead: e.Stats.Cached, Output: output}.lessCache()
		if e.Status == "success" {
			t.finish()
		} else {
			t.fail(classify(cmp.Or(string(e.Error), d.lastError, "the turn failed"), 0, time.Now()))
		}
	}
}
