package agent

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"
)

func copilotProfile() profile {
	return profile{
		name:   "copilot",
		format: "copilot",
		// No -p: with it Copilot drops stdin.
		command: command{
			"copilot", "--allow-all", "--no-ask-user", "--no-auto-update", "--output-format", "json",
			"--model", modelPlaceholder, "--reasoning-effort", effortPlaceholder,
		},
		usageFile: true,
		notices:   approvalsOff("copilot"),
		install:   "install it with `npm install -g @github/copilot`",
		login:     "run `copilot login`",
		state: func(env environment) state {
			cache := cmp.Or(env["COPILOT_CACHE_HOME"], filepath.Join(env.dir("XDG_CACHE_HOME", ".cache"), "copilot"))
			return state{needed: []string{env.dir("COPILOT_HOME", ".copilot"), cache}, optional: env.xdg("copilot")}
		},
		prepare: prepareCopilot,
	}
}

// prepareCopilot asks for the token counts, which only a file has.
func prepareCopilot(l *launch, _ Request) error {
	path, err := l.path("usage.json")
	if err != nil {
		return err
	}
	l.args = append(l.args, "--usage-output-file", path)
	l.after = func(r *Result) {
		file, _ := readSettings[copilotUsageFile](path) // a run that was ended leaves none
		for _, model := range file.ModelMetrics {
			r.Usage = r.Usage.Add(model.Usage.usage().lessCache())
		}
	}
	return nil
}

type copilotUsageFile struct {
	ModelMetrics map[string]struct{ Usage camelUsage } `json:"modelMetrics"`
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
