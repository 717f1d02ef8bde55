package agent

import (
	"fmt"
	"strings"
)

func qwenProfile() profile {
	return profile{
		name:    "qwen",
		format:  "qwen",
		command: []string{"qwen", "--approval-mode", "yolo", "-o", "stream-json", "-m", modelPlaceholder},
		env:     map[string]string{"QWEN_CODE_SUPPRESS_YOLO_WARNING": "1"},
		notices: approvalsOff("qwen"),
		install: "install it with `npm install -g @qwen-code/qwen-code` (Node 22 or later)",
		login:   "start `qwen` and log in with /auth",
		state:   func(env environment) []string { return []string{env.home(".qwen")} },
	}
}

// qwenDecoder reads Claude Code's events as Qwen Code prints them.
type qwenDecoder struct{ claudeDecoder }

type qwenEvent struct {
	claudeEvent
	Data struct {
		Attempt int     `json:"attempt"`
		DelayMS float64 `json:"delayMs"`
	} `json:"data"`
}

func (d *qwenDecoder) decode(t *transcript, line []byte) {
	e, ok := parse[qwenEvent](line)
	if !ok {
		return
	}
	if e.Type == "system" && e.Subtype == "retry" {
		t.retrying(&fault{text: fmt.Sprintf("request failed, retry %d", e.Data.Attempt)}, milliseconds(e.Data.DelayMS))
		return
	}
	// Version 0.15 reports a failed request as a successful answer.
	if e.Result != nil && strings.HasPrefix(*e.Result, "[API Error: ") && strings.HasSuffix(*e.Result, "]") {
		e.IsError = true
	}
	for _, u := range []*claudeUsage{e.Usage, &e.Message.Usage} {
		if u != nil {
			u.Input = u.usage().lessCache().Input
		}
	}
	d.event(t, &e.claudeEvent)
}
