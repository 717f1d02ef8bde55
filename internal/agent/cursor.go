package agent

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

func cursorProfile() profile {
	return profile{
		name:   "cursor",
		format: "cursor",
		// It is installed as "agent" too, a name that other programs take.
		command: command{
			"cursor-agent", "-p", "--force", "--trust", "--output-format", "stream-json", "--model", modelPlaceholder,
		},
		replaceable: true,
		notices:     approvalsOff("cursor"),
		install:     "install it as cursor.com/cli describes",
		login:       "run `cursor-agent login`, or set a valid CURSOR_API_KEY",
		state: func(env environment) state {
			return state{needed: []string{
				env.dir("CURSOR_CONFIG_DIR", ".cursor"), env.home(".cursor"),
				filepath.Join(env.dir("XDG_CONFIG_HOME", ".config"), "cursor"),
				filepath.Join(env.dir("XDG_CACHE_HOME", ".cache"), "cursor-compile-cache"),
			}}
		},
	}
}

// cursorDecoder reads Claude Code's events, but for tool calls and usage.
type cursorDecoder struct{ claudeDecoder }

type cursorEvent struct {
	claudeEvent
	CallID string `json:"call_id"`
	// ToolCall has a key such as "readToolCall".
	ToolCall map[string]struct{ Args toolInput } `json:"tool_call"`
	Usage    camelUsage                          `json:"usage"`
}

func (d *cursorDecoder) decode(t *transcript, line []byte) {
	e, ok := parse[cursorEvent](line)
	switch {
	case !ok:
	case e.Type == "tool_call" && e.Subtype == "started":
		name, input := e.tool()
		t.callTool(e.CallID, name, input.summary())
	case e.Type == "tool_call":
		t.endTool(e.CallID)
	case e.Type == "result":
		if !e.IsError {
			e.Result = nil // it joins all that was said, with no line breaks between
		}
		t.usage = e.Usage.usage()
		d.result(t, &e.claudeEvent)
	default:
		d.event(t, &e.claudeEvent)
	}
}

func (e cursorEvent) tool() (string, toolInput) {
	for _, key := range slices.Sorted(maps.Keys(e.ToolCall)) {
		if name, ok := strings.CutSuffix(key, "ToolCall"); ok {
			return name, e.ToolCall[key].Args
		}
	}
	return "tool", toolInput{}
}
