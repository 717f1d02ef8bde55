package agent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

func qwenProfile() profile {
	return profile{
		name:   "qwen",
		format: "qwen",
		command: command{
			"qwen", "--approval-mode", "yolo", "-o", "stream-json",
			"--mcp-config", mcpPlaceholder, "-m", modelPlaceholder,
		},
		env:     map[string]string{"QWEN_CODE_SUPPRESS_YOLO_WARNING": "1"},
		notices: approvalsOff("qwen"),
		install: "install it with `npm install -g @qwen-code/qwen-code` (Node 22 or later)",
		login:   "start `qwen` and log in with /auth",
		state: func(env environment) state {
			return state{needed: []string{env.dir("QWEN_HOME", ".qwen"), env["QWEN_RUNTIME_DIR"]}}
		},
		prepare: prepareQwen,
	}
}

// prepareQwen turns off the notes that would carry one step's context into the
// next. Only a default can be set, and not where an administrator has set some.
func prepareQwen(l *launch, _ Request) (err error) {
	const variable = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
	hasDefaults := func(dir string) bool { return isFile(filepath.Join(dir, "system-defaults.json")) }
	system := []string{"/etc/qwen-code", "/Library/Application Support/QwenCode", `C:\ProgramData\qwen-code`}
	if l.env[variable] != "" || slices.ContainsFunc(system, hasDefaults) {
		return nil
	}
	l.env[variable], err = l.write("defaults.json", []byte(
		`{"memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false, "enableAutoSkill": false}}`))
	return err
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
