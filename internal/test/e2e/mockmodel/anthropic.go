package mockmodel

import (
	"encoding/json"
	"net/http"
	"strconv"
	"time"
)

// messages is Anthropic's Messages API.
type messages struct{}

func (messages) read(_ *http.Request, body []byte) (exchange, error) {
	var r struct {
		Model string
		Tools []tool
	}
	err := json.Unmarshal(body, &r)
	return exchange{model: r.Model, tools: r.Tools}, err
}

func (messages) answer(w http.ResponseWriter, x exchange) {
	events := []object{{"type": "message_start", "message": object{
		"id": "msg_" + x.id, "type": "message", "role": "assistant", "model": x.model, "content": []object{},
		"usage": object{"input_tokens": inputTokens, "cache_read_input_tokens": cacheReadTokens, "output_tokens": 1},
	}}}
	index, stop := 0, "end_turn"
	block := func(start, delta object) {
		events = append(events,
			object{"type": "content_block_start", "index": index, "content_block": start},
			object{"type": "content_block_delta", "index": index, "delta": delta},
			object{"type": "content_block_stop", "index": index})
		index++
	}
	if x.reply.Say != "" {
		block(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": x.reply.Say})
	}
	if name, arguments := x.call(); name != "" {
		stop = "tool_use"
		block(object{"type": "tool_use", "id": "toolu_" + x.id, "name": name, "input": object{}},
			object{"type": "input_json_delta", "partial_json": encode(arguments)})
	}
	sendEvents(w, append(events,
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": outputTokens}},
		object{"type": "message_stop"})...)
}

func (messages) refuse(w http.ResponseWriter, status int, message string, reset time.Time) {
	if !reset.IsZero() {
		at := strconv.FormatInt(reset.Unix(), 10)
		for name, value := range map[string]string{
			"Status": "rejected", "Reset": at, "Representative-Claim": "five_hour",
			"5h-Status": "rejected", "5h-Reset": at, "5h-Utilization": "1.0",
			"Overage-Status": "rejected", "Overage-Disabled-Reason": "org_level_disabled",
		} {
			w.Header().Set("Anthropic-Ratelimit-Unified-"+name, value)
		}
	}
	kind := map[int]string{
		http.StatusBadRequest:      "invalid_request_error",
		http.StatusUnauthorized:    "authentication_error",
		http.StatusTooManyRequests: "rate_limit_error",
	}[status]
	sendJSON(w, status, object{"type": "error", "error": object{"type": kind, "message": message}})
}
