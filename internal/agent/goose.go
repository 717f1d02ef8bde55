package agent

import (
	"cmp"
	"time"
)

func gooseProfile() profile {
	return profile{
		name:   "goose",
		format: "goose",
		command: command{
			"goose", "run", "--no-session", "--quiet", "--output-format", "stream-json", "--model", modelPlaceholder,
			"--instructions", "-",
		},
		replaceable: true,
		// Without the second, Goose pays a model to make up a title.
		env:            map[string]string{"GOOSE_MODE": "auto", "GOOSE_DISABLE_SESSION_NAMING": "true"},
		effortVariable: "GOOSE_THINKING_EFFORT",
		efforts:        []Effort{Low, Medium, High, Max},
		notices:        approvalsOff("goose"),
		install:        "install it as goose-docs.ai describes",
		login:          "run `goose configure` to log in to its provider",
		state: func(env environment) state {
			return state{needed: env.xdg("goose"), optional: []string{env["GOOSE_PATH_ROOT"]}}
		},
	}
}

type gooseEvent struct {
	Type    string       `json:"type"`
	Error   errorMessage `json:"error"`
	Message struct {
		ID, Role string
		Content  few[gooseBlock]
	}
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_write_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

type gooseBlock struct {
	Type, ID, Text string
	Kind, Message  string // of an error
	ToolCall       struct {
		Value struct {
			Name      string
			Arguments toolInput
		}
	}
}

// gooseDecoder reads a stream that ends alike, and exits 0, after an error.
type gooseDecoder struct{}

func (gooseDecoder) decode(t *transcript, line []byte) {
	e, ok := parse[gooseEvent](line)
	switch {
	case !ok:
	case e.Type == "message":
		for _, block := range e.Message.Content {
			block.apply(t, e.Message.ID, e.Message.Role)
		}
	case e.Type == "error":
		t.failUnlessResumed(classify(string(e.Error), 0, time.Now()))
	case e.Type == "complete":
		t.usage = Usage{Input: e.Input, CacheRead: e.CacheRead, CacheWrite: e.CacheWrite, Output: e.Output}.lessCache()
		t.fail(t.failure)
	}
}

func (b gooseBlock) apply(t *transcript, messageID, role string) {
	switch {
	case b.Type == "text" && role == "assistant":
		t.sayFragmentOf(messageID, b.Text)
	case b.Type == "toolRequest":
		t.callTool(b.ID, b.ToolCall.Value.Name, b.ToolCall.Value.Arguments.summary())
	case b.Type == "toolResponse":
		t.endTool(b.ID)
	case b.Type == "error":
		f := classify(b.Message, 0, time.Now())
		f.cause = cmp.Or(f.cause, causeOf(b.Kind, 0))
		t.failUnlessResumed(f)
	}
}
