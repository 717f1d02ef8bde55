package agent

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

func copilotProfile() profile {
	return profile{
		name:   "copilot",
		format: "copilot",
		// No -p: with it Copilot drops stdin.
		command:   []string{"copilot", "--allow-all", "--no-ask-user", "--no-auto-update", "--output-format", "json", "--model", modelPlaceholder},
		usageFile: true,
		notices:   approvalsOff("copilot"),
		install:   "install it with `npm install -g @github/copilot`",
		login:     "run `copilot login`",
		state: func(env environment) []string {
			return []string{env.dir("COPILOT_HOME", ".copilot"), filepath.Join(env.dir("XDG_CACHE_HOME", ".cache"), "copilot")}
		},
		optionalState: func(env environment) []string { return env.xdg("copilot") },
		prepare:       prepareCopilot,
	}
}

// prepareCopilot asks for the token counts, which only a file has.
func prepareCopilot(l *launch, _ Request) error {
	dir, err := os.MkdirTemp("", "ralph-copilot-")
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "usage.json")
	l.args = append(l.args, "--usage-output-file", path)
	l.after = func(r *Result) {
		defer os.RemoveAll(dir)
		data, _ := os.ReadFile(path) // a run that was ended leaves none
		file, _ := parse[copilotUsageFile](data)
		for _, model := range file.ModelMetrics {
			u := model.Usage
			r.Usage = r.Usage.Add(Usage{Input: u.Input, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output}.lessCache())
		}
	}
	return nil
}

type copilotUsageFile struct {
	ModelMetrics map[string]struct {
		Usage struct {
			Input      int64 `json:"inputTokens"`
			CacheRead  int64 `json:"cacheReadTokens"`
			CacheWrite int64 `json:"cacheWriteTokens"`
			Output     int64 `json:"outputTokens"`
		} `json:"usage"`
	} `json:"modelMetrics"`
}

type copilotEvent struct {
	Type      string `json:"type"`
	SessionID string `json:"sessionId"`
	ExitCode  int    `json:"exitCode"`
	Data      struct {
		Content    string    `json:"content"`
		Model      string    `json:"model"`
		Parent     string    `json:"parentToolCallId"` // set for a subagent
		ToolCallID string    `json:"toolCallId"`
		ToolName   string    `json:"toolName"`
		Arguments  toolInput `json:"arguments"`
		Aborted    bool      `json:"aborted"`
		ErrorType  string    `json:"errorType"`
		Message    string    `json:"message"`
		StatusCode int       `json:"statusCode"`
	} `json:"data"`
}

var copilotCauses = map[string]cause{"authentication": causeLogin, "quota": causeCredit, "rate_limit": causeOutage}

type copilotDecoder struct{ lastError *fault }

func (d *copilotDecoder) decode(t *transcript, line []byte) {
	e, ok := parse[copilotEvent](line)
	if !ok {
		return
	}
	switch e.Type {
	case "assistant.message":
		if e.Data.Parent == "" {
			d.lastError, t.model = nil, e.Data.Model
			t.say(e.Data.Content)
		}
	case "tool.execution_start":
		t.callTool(e.Data.ToolCallID, e.Data.ToolName, e.Data.Arguments.summary())
	case "tool.execution_complete":
		t.endTool(e.Data.ToolCallID)
	case "assistant.idle":
		if e.Data.Aborted && d.lastError == nil { // its result says exit code 0 all the same
			d.lastError = &fault{text: "the turn was aborted"}
		}
	case "session.error":
		d.lastError = classify(e.Data.Message, e.Data.StatusCode, time.Now())
		d.lastError.cause = cmp.Or(d.lastError.cause, copilotCauses[e.Data.ErrorType])
		t.fail(d.lastError)
	case "result":
		t.session = e.SessionID
		if d.lastError == nil && e.ExitCode == 0 {
			t.finish()
		} else {
			t.fail(cmp.Or(d.lastError, &fault{text: fmt.Sprintf("exit status %d", e.ExitCode)}))
		}
	}
}
