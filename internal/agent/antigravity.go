package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"time"
)

func antigravityProfile() profile {
	return profile{
		name:   "agy",
		format: "agy",
		command: command{
			"agy", "--dangerously-skip-permissions", "--input-format", "stream-json", "--output-format", "stream-json",
			"--print-timeout", "168h", // five minutes by default, and Ralph has limits of its own
			"--model", modelPlaceholder, "--effort", effortPlaceholder,
		},
		replaceable: true,
		efforts:     []Effort{Low, Medium, High},
		notices:     approvalsOff("agy"),
		install:     "install the Antigravity CLI as antigravity.google describes",
		login:       "start `agy` and sign in",
		state:       inFolder("", ".gemini"),
		prepare:     prepareAntigravity,
	}
}

// prepareAntigravity makes an event of the prompt, since plain text on stdin is not read.
func prepareAntigravity(l *launch, req Request) error {
	content, err := json.Marshal(req.Prompt)
	l.stdin = fmt.Sprintf(`{"event":"user","message":{"role":"user","content":%s}}`+"\n", content)
	return err
}

type antigravityEvent struct {
	Event          string `json:"event"`
	ConversationID string `json:"conversation_id"`
	Init           struct{ Model string }
	Step           antigravityStep `json:"step_update"`
	Result         struct {
		Status, Response string
		Error            errorMessage
		Denied           few[struct{ Action string }] `json:"denied_actions"`
		Usage            struct {
			Input     int64 `json:"input_tokens"`
			CacheRead int64 `json:"cache_read_tokens"`
			Output    int64 `json:"output_tokens"` // thinking included
		}
	}
}

type antigravityStep struct {
	Index    int    `json:"step_index"`
	State    string `json:"state"`
	Type     string `json:"step_type"`
	Text     string `json:"text_delta"`
	ToolName string `json:"tool_name"`
	ToolInfo struct {
		Parameters struct {
			toolInput
			CommandLine, TargetFile, AbsolutePath string
		}
	} `json:"tool_info"`
}

type antigravityDecoder struct{}

func (antigravityDecoder) decode(t *transcript, line []byte) {
	e, ok := parse[antigravityEvent](line)
	switch {
	case !ok:
	case e.Event == "init":
		t.session, t.model = e.ConversationID, e.Init.Model
	case e.Event == "step_update":
		e.Step.apply(t)
	case e.Event == "result":
		r := e.Result
		t.usage = Usage{Input: r.Usage.Input, CacheRead: r.Usage.CacheRead, Output: r.Usage.Output}
		if r.Status != "SUCCESS" {
			t.fail(classify(cmp.Or(string(r.Error), "the turn ended as "+r.Status), 0, time.Now()))
			return
		}
		t.endStream()
		if t.finalMessage() == "" {
			t.say(r.Response)
		}
		if len(r.Denied) > 0 && t.finalMessage() == "" {
			t.denied = r.Denied[0].Action
		}
		t.finish()
	}
}

func (s antigravityStep) apply(t *transcript) {
	id := strconv.Itoa(s.Index)
	switch _, running := t.tools[id]; {
	case s.Type == "agent_response" && s.Text != "":
		t.sayFragmentOf(id, s.Text)
	case s.ToolName != "" && !running:
		in := s.ToolInfo.Parameters
		t.callTool(id, s.ToolName, cmp.Or(in.CommandLine, in.TargetFile, in.AbsolutePath, in.summary()))
	}
	if s.State != "ACTIVE" {
		t.endTool(id)
	}
}
