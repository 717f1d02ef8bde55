package agent

import (
	"cmp"
	"time"
)

func droidProfile() profile {
	return profile{
		name:   "droid",
		format: "droid",
		command: command{
			"droid", "exec", "--skip-permissions-unsafe", "-o", "stream-json",
			"-m", modelPlaceholder, "-r", effortPlaceholder,
		},
		replaceable: true,
		env:         map[string]string{"FACTORY_DROID_AUTO_UPDATE_ENABLED": "false"},
		notices:     approvalsOff("droid"),
		install:     "install it with `npm install -g @factory/cli`",
		login:       "start `droid` and log in with /login, or set a valid FACTORY_API_KEY",
		state:       inMovedHome("FACTORY_HOME_OVERRIDE", ".factory"),
	}
}

type droidEvent struct {
	Type       string      `json:"type"`
	Subtype    string      `json:"subtype"`
	SessionID  string      `json:"session_id"`
	Model      string      `json:"model"`
	ID         string      `json:"id"`
	Role       string      `json:"role"`
	Text       string      `json:"text"`
	ToolName   string      `json:"toolName"`
	Parameters toolInput   `json:"parameters"`
	Message    string      `json:"message"`
	Usage      claudeUsage `json:"usage"`
}

type droidDecoder struct{ lastError *fault }

func (d *droidDecoder) decode(t *transcript, line []byte) {
	e, ok := parse[droidEvent](line)
	switch {
	case !ok:
	case e.Type == "system" && e.Subtype == "init":
		t.session, t.model = e.SessionID, e.Model
	case e.Type == "message" && e.Role == "assistant":
		d.lastError = nil
		t.say(e.Text)
	case e.Type == "tool_call":
		d.lastError = nil
		t.callTool(e.ID, e.ToolName, e.Parameters.summary())
	case e.Type == "tool_result":
		t.endTool(e.ID)
	case e.Type == "error": // the cause comes first, and then "Exec failed"
		d.lastError = cmp.Or(d.lastError, classifyReply(e.Message, time.Now()))
		t.failUnlessResumed(d.lastError)
	case e.Type == "completion":
		t.usage = e.Usage.usage()
		t.finish()
	}
}
