package agent

import (
	"cmp"
	"context"
	"strings"
	"time"
)

func codexProfile() profile {
	return profile{
		name:   "codex",
		format: "codex",
		command: command{
			"codex", "exec", "--json", "--dangerously-bypass-approvals-and-sandbox",
			"--skip-git-repo-check", "--ephemeral",
			"-c", "allow_login_shell=false", // a login shell may reset PATH
			"--disable", "unbounded_connection_retries",
			"-m", modelPlaceholder, "-c", "model_reasoning_effort=" + effortPlaceholder, "-",
		},
		efforts:   []Effort{Low, Medium, High, ExtraHigh}, // only some models have more
		notices:   approvalsOff("codex"),
		billedKey: "CODEX_API_KEY",
		install:   "install it with `npm install -g @openai/codex`",
		login:     "run `codex login`, or set a valid CODEX_API_KEY",
		state:     inFolder("CODEX_HOME", ".codex"),
		probe: func(ctx context.Context, p *prober) {
			if p.env["CODEX_API_KEY"] != "" { // which `codex login status` overlooks
				p.health.Login = "CODEX_API_KEY is set"
				return
			}
			p.checkLogin(ctx, "login", "status")
		},
	}
}

type codexEvent struct {
	Type     string       `json:"type"`
	ThreadID string       `json:"thread_id"`
	Message  string       `json:"message"`
	Error    errorMessage `json:"error"`
	Item     codexItem    `json:"item"`
	Usage    struct {
		Input      int64 `json:"input_tokens"`
		CacheRead  int64 `json:"cached_input_tokens"`
		CacheWrite int64 `json:"cache_write_input_tokens"`
		Output     int64 `json:"output_tokens"`
	} `json:"usage"`
}

type codexItem struct {
	ID      string                     `json:"id"`
	Type    string                     `json:"type"`
	Text    string                     `json:"text"`
	Message string                     `json:"message"`
	Command string                     `json:"command"`
	Query   string                     `json:"query"`
	Tool    string                     `json:"tool"`
	Changes few[struct{ Path string }] `json:"changes"`
}

// tool returns the name and summary of the call that the item is, if it is one.
func (item codexItem) tool() (name, summary string) {
	switch item.Type {
	case "command_execution":
		return "shell", item.Command
	case "file_change":
		var paths []string
		for _, change := range item.Changes {
			paths = append(paths, change.Path)
		}
		return "edit", strings.Join(paths, " ")
	case "web_search":
		return "search", item.Query
	}
	return item.Tool, ""
}

type codexDecoder struct{}

func (d codexDecoder) decode(t *transcript, line []byte) {
	e, ok := parse[codexEvent](line)
	if !ok {
		return
	}
	switch e.Type {
	case "thread.started":
		t.session = e.ThreadID
	case "item.started":
		if name, summary := e.Item.tool(); name != "" {
			t.callTool(e.Item.ID, name, summary)
		}
	case "item.completed":
		d.completed(t, e.Item)
	case "error": // also seen in runs that recover
		if f := classify(e.Message, 0, time.Now()); f.cause != causeUnknown {
			t.retrying(f, 0)
		} else {
			t.notice(e.Message)
		}
	case "turn.completed":
		t.usage = claudeUsage(e.Usage).usage().lessCache()
		t.finish()
	case "turn.failed":
		t.fail(classify(cmp.Or(string(e.Error), "the turn failed"), 0, time.Now()))
	}
}

func (codexDecoder) completed(t *transcript, item codexItem) {
	switch item.Type {
	case "agent_message":
		t.say(item.Text)
	case "reasoning":
		t.active()
	case "error":
		t.notice(item.Message)
	case "file_change": // older versions report no start
		if _, started := t.tools[item.ID]; !started {
			name, summary := item.tool()
			t.callTool(item.ID, name, summary)
		}
	}
	t.endTool(item.ID)
}
