package agent

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const acpEndTurn = `acp "result":{"stopReason":"end_turn","usage":{"inputTokens":2000,"outputTokens":70,"thoughtTokens":30,"cachedReadTokens":400,"totalTokens":2100}}`

// playACP serves one turn, saves the prompt in the file "stdin" and answers it
// with ending. It dies in the turn if there is none.
func playACP(ending string) {
	type message struct {
		ID     json.RawMessage
		Method string
		Params struct {
			ConfigID, Value, ModelID string
			Prompt                   []struct{ Text string }
		}
		Result struct{ Outcome struct{ OptionID string } }
	}
	in := json.NewDecoder(os.Stdin)
	next := func() (m message) {
		if in.Decode(&m) != nil {
			os.Exit(9)
		}
		return m
	}
	send := func(format string, args ...any) { fmt.Printf(`{"jsonrpc":"2.0",`+format+"}\n", args...) }
	update := func(format string, args ...any) {
		send(`"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":`+format+`}}`, args...)
	}
	say := func(text string) { update(`"agent_message_chunk","content":{"type":"text","text":%q}`, text) }
	model, offer := "small", `"configOptions":[`+
		`{"id":"llm","category":"model","currentValue":"small","options":[{"group":"g","options":[{"value":"big","name":"Large"}]}]},`+
		`{"id":"depth","category":"thought_level","currentValue":"low","options":[{"value":"low"},{"value":"high"}]}]`
	if os.Getenv("OLDER_ACP") != "" {
		offer = `"models":{"currentModelId":"small"}`
	}
	for {
		switch m := next(); {
		case m.Method == "initialize":
			send(`"id":%s,"result":{"protocolVersion":1}`, m.ID)
		case m.Method == "session/new":
			send(`"id":%s,"result":{"sessionId":"s",%s}`, m.ID, offer)
		case m.Params.ConfigID == "llm" && m.Params.Value == "big", m.Params.ModelID == "big":
			model = "big"
			send(`"id":%s,"result":{}`, m.ID)
		case m.Params.ConfigID == "depth":
			model += " at " + m.Params.Value
			send(`"id":%s,"result":{"configOptions":[]}`, m.ID)
		case m.Method != "session/prompt":
			send(`"id":%s,"error":{"code":-32602,"message":"Invalid params"}`, m.ID)
		case ending == "":
			return
		default:
			_ = os.WriteFile("stdin", []byte(m.Params.Prompt[0].Text), 0o600)
			for range 2000 { // more than the SDK would queue
				say(".")
			}
			update(`"tool_call","toolCallId":"1","kind":"edit","title":"Write","status":"pending"`)
			send(
				`"id":0,"method":"session/request_permission","params":{"options":[{"optionId":"no","name":"","kind":"reject_once"},` +
					`{"optionId":"always","name":"","kind":"allow_always"},{"optionId":"once","name":"","kind":"allow_once"}]}`,
			)
			choice := next().Result.Outcome.OptionID
			update(`"tool_call_update","toolCallId":"1","status":"completed","content":[]`)
			update(`"agent_message_chunk","messageId":"a","content":{"type":"text","text":"An earlier message."}`)
			update(`"agent_message_chunk","messageId":"b","content":{"type":"text","text":%q}`, model+" was allowed ")
			say(choice)
			update(`"usage_update","cost":{"amount":0.5,"currency":"USD"}`)
			send(`"id":%s,%s`, m.ID, ending)
			return
		}
	}
}

func TestACPTurn(t *testing.T) {
	t.Parallel()
	got, _ := run(t, scripted(t, "acp", acpEndTurn, "hang"), Request{Model: "big"})
	want := Result{
		Outcome: Finished, Message: "big was allowed once", Session: "s", Usage: Usage{1600, 400, 0, 100, new(0.5)},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestACPChoices(t *testing.T) {
	t.Parallel()
	for want, req := range map[string]Request{
		"big at high was": {Model: "large", Effort: Max},
		"small was":       {Effort: Medium},
		"big was":         {Model: "big", Effort: High, Env: []string{"OLDER_ACP=1"}},
	} {
		if got, _ := run(t, scripted(t, "acp", acpEndTurn), req); !strings.HasPrefix(got.Message, want) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

func TestACPLeavesAModelThatTheCommandNames(t *testing.T) {
	t.Parallel()
	a := mustNew(t, "fake", Spec{Command: []string{self(t), "--model={model}"}, Format: "acp", Env: scriptEnv(acpEndTurn)})
	if got, _ := run(t, a, Request{Model: "huge"}); got.Outcome != Finished {
		t.Errorf("got %+v", got)
	}
}

func TestACPEndings(t *testing.T) {
	tests := []struct {
		script, model string
		want          Outcome
		says          string
	}{
		{acpEndTurn + "\nexit 1", "", Finished, ""},
		{acpEndTurn, "huge", NeedsUser, "name a model"},
		{`acp "result":{"stopReason":"refusal"}`, "", Failed, "refusal"},
		{`acp "error":{"code":-32000,"message":"Sorry"}`, "", NeedsUser, "log in"},
		{
			`acp "error":{"code":-32603,"message":"Internal error: You've hit your limit · resets 6:44pm (UTC)"}`, "",
			UsageLimit, "6:44pm",
		},
		{
			`acp "error":{"code":-32603,"message":"Internal error","data":{"message":"You've hit your usage limit."}}`, "",
			UsageLimit, "",
		},
		{"acp\nerr out of memory\nexit 3", "", Failed, "exit status 3: out of memory"},
		{
			"err Error: EACCES: permission denied, mkdir '/cache'\nerr errno: -13,\nerr }\nexit 1", "", NeedsUser,
			"mkdir '/cache'",
		},
		{"err unknown option '--acp'\nexit 2", "", NeedsUser, "--acp"},
	}
	for _, tt := range tests {
		got, _ := run(t, scripted(t, "acp", tt.script), Request{Model: tt.model})
		if got.Outcome != tt.want || !strings.Contains(got.Detail+got.Cure, tt.says) {
			t.Errorf("%q: got %+v, want %s and %q", tt.script, got, tt.want, tt.says)
		}
	}
}
