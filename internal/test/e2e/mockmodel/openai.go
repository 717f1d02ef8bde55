package mockmodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// openAI is what OpenAI's two APIs share.
type openAI struct{}

func (openAI) refuse(w http.ResponseWriter, status int, message string, reset time.Time) {
	problem := object{"type": "invalid_request_error", "message": message}
	if !reset.IsZero() {
		problem["type"], problem["plan_type"], problem["resets_at"] = "usage_limit_reached", "plus", reset.Unix()
	}
	sendJSON(w, status, object{"error": problem})
}

// responses is the Responses API, as Codex uses it.
type responses struct{ openAI }

func (responses) read(_ *http.Request, body []byte) (exchange, error) {
	var r struct{ Model string }
	err := json.Unmarshal(body, &r)
	// Codex takes calls to these two, however it offers them to the model.
	return exchange{model: r.Model, tools: []tool{{Name: "apply_patch"}, {Name: "exec_command"}}}, err
}

func (responses) answer(w http.ResponseWriter, x exchange) {
	events := []object{{"type": "response.created", "response": object{"id": x.id}}}
	item := func(item object) { events = append(events, object{"type": "response.output_item.done", "item": item}) }
	if x.reply.Say != "" {
		item(
			object{
				"type": "message", "id": "msg_" + x.id, "role": "assistant",
				"content": []object{{"type": "output_text", "text": x.reply.Say}},
			},
		)
	}
	switch file := x.reply.Write; {
	case file != nil:
		lines := "+" + strings.ReplaceAll(strings.TrimSuffix(file.Content, "\n"), "\n", "\n+")
		patch := fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n%s\n*** End Patch\n", file.Path, lines)
		item(object{"type": "custom_tool_call", "call_id": x.id, "name": "apply_patch", "input": patch})
	case x.reply.Run != "":
		item(
			object{
				"type": "function_call", "call_id": x.id, "name": "exec_command",
				"arguments": encode(object{"cmd": x.reply.Run}),
			},
		)
	}
	sendEvents(w, append(events, object{"type": "response.completed", "response": object{"id": x.id, "usage": object{
		"input_tokens": inputTokens + cacheReadTokens, "input_tokens_details": object{"cached_tokens": cacheReadTokens},
		"output_tokens": outputTokens, "total_tokens": inputTokens + cacheReadTokens + outputTokens,
	}}})...)
}

// chat is the Chat Completions API.
type chat struct{ openAI }

func (chat) read(_ *http.Request, body []byte) (exchange, error) {
	var r struct {
		Model  string
		Stream bool
		Tools  []struct{ Function tool }
	}
	err := json.Unmarshal(body, &r)
	x := exchange{model: r.Model, stream: r.Stream}
	for _, t := range r.Tools {
		x.tools = append(x.tools, t.Function)
	}
	return x, err
}

func (chat) answer(w http.ResponseWriter, x exchange) {
	message, finish := object{"role": "assistant", "content": x.reply.Say}, "stop"
	if name, arguments := x.call(); name != "" {
		finish = "tool_calls"
		message["tool_calls"] = []object{{
			"index": 0, "id": x.id, "type": "function", "function": object{"name": name, "arguments": encode(arguments)},
		}}
	}
	completion := func(kind string, choice object) object {
		return object{"id": x.id, "object": kind, "created": time.Now().Unix(), "model": x.model, "choices": []object{choice}}
	}
	usage := object{
		"prompt_tokens": inputTokens + cacheReadTokens, "prompt_tokens_details": object{"cached_tokens": cacheReadTokens},
		"completion_tokens": outputTokens, "total_tokens": inputTokens + cacheReadTokens + outputTokens,
	}
	if !x.stream {
		whole := completion("chat.completion", object{"index": 0, "message": message, "finish_reason": finish})
		whole["usage"] = usage
		sendJSON(w, http.StatusOK, whole)
		return
	}
	const chunk = "chat.completion.chunk"
	last := completion(chunk, object{"index": 0, "delta": object{}, "finish_reason": finish})
	last["usage"] = usage
	// Words and a call come in chunks of their own, as they do from a real model.
	words := object{"role": "assistant", "content": x.reply.Say}
	call := object{"tool_calls": message["tool_calls"]}
	sendEvents(w,
		completion(chunk, object{"index": 0, "delta": words}), completion(chunk, object{"index": 0, "delta": call}), last)
	fmt.Fprint(w, "data: [DONE]\n\n")
}
