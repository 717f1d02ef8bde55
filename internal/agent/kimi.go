package agent

import (
	"runtime"
	"strings"
	"time"
)

func kimiProfile() profile {
	return profile{
		name:           "kimi",
		format:         "kimi",
		command:        command{"kimi", "--output-format", "stream-json", "-m", modelPlaceholder},
		effortVariable: "KIMI_MODEL_THINKING_EFFORT",
		efforts:        []Effort{Low, High, Max},
		notices:        approvalsOff("kimi"),
		install:        "install it with `npm install -g @moonshot-ai/kimi-code` (Node 22 or later)",
		login:          "start `kimi` and log in with /login",
		state: func(env environment) state {
			older := env.home(".kimi") // the Python program's
			return state{needed: []string{env.dir("KIMI_CODE_HOME", ".kimi-code")}, optional: []string{older}}
		},
		prepare: prepareKimi,
	}
}

// prepareKimi passes the prompt as an argument, because Kimi ignores stdin. A
// prompt that an argument cannot carry goes over ACP, which reports less.
func prepareKimi(l *launch, req Request) error {
	const maxArgument = 120 << 10 // Linux refuses 128 KB
	if len(req.Prompt) > maxArgument || strings.ContainsRune(req.Prompt, 0) || runtime.GOOS == "windows" {
		l.args, l.format, l.session.model = []string{l.args[0], "acp"}, formatACP, req.Model
	} else {
		l.args, l.stdin = append(l.args, "-p", req.Prompt), ""
	}
	return nil
}

type kimiEvent struct {
	Role         string            `json:"role"`
	Type         string            `json:"type"`
	Content      string            `json:"content"`
	ToolCallID   string            `json:"tool_call_id"`
	ToolCalls    few[kimiToolCall] `json:"tool_calls"`
	SessionID    string            `json:"session_id"`
	DelayMS      float64           `json:"delay_ms"`
	ErrorMessage string            `json:"error_message"`
	StatusCode   int               `json:"status_code"`
}

type kimiToolCall struct {
	ID       string
	Function struct{ Name, Arguments string }
}

// kimiDecoder reads a stream that has no result; fatal errors are on stderr.
type kimiDecoder struct{}

func (kimiDecoder) decode(t *transcript, line []byte) {
	e, ok := parse[kimiEvent](line)
	switch {
	case !ok:
	case e.Role == "assistant":
		t.say(e.Content)
		for _, call := range e.ToolCalls {
			input, _ := parse[toolInput]([]byte(call.Function.Arguments))
			t.callTool(call.ID, call.Function.Name, input.summary())
		}
		t.mayEnd = len(e.ToolCalls) == 0
	case e.Role == "tool":
		t.endTool(e.ToolCallID)
	case e.Type == "turn.step.retrying":
		t.retrying(classify(e.ErrorMessage, e.StatusCode, time.Now()), milliseconds(e.DelayMS))
	case e.Type == "session.resume_hint":
		t.session = e.SessionID
		if t.mayEnd {
			t.finish()
		}
	}
}
