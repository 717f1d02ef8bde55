package mockmodel

import (
	"encoding/json"
	"net/http"
	"path"
	"strings"
	"time"
)

// gemini is Google's generateContent API.
type gemini struct{}

func (gemini) read(req *http.Request, body []byte) (exchange, error) {
	var r struct {
		Tools []struct{ FunctionDeclarations []tool }
	}
	err := json.Unmarshal(body, &r)
	model, method, _ := strings.Cut(path.Base(req.URL.Path), ":")
	x := exchange{model: model, stream: method == "streamGenerateContent"}
	for _, t := range r.Tools {
		x.tools = append(x.tools, t.FunctionDeclarations...)
	}
	return x, err
}

func (gemini) answer(w http.ResponseWriter, x exchange) {
	var parts []object
	if x.reply.Say != "" {
		parts = append(parts, object{"text": x.reply.Say})
	}
	if name, arguments := x.call(); name != "" {
		parts = append(parts, object{"functionCall": object{"name": name, "args": arguments}})
	}
	response := object{
		"candidates": []object{{"index": 0, "content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": inputTokens + cacheReadTokens, "cachedContentTokenCount": cacheReadTokens,
			"candidatesTokenCount": outputTokens, "totalTokenCount": inputTokens + cacheReadTokens + outputTokens,
		},
	}
	if x.stream {
		sendEvents(w, response)
	} else {
		sendJSON(w, http.StatusOK, response)
	}
}

func (gemini) refuse(w http.ResponseWriter, status int, message string, _ time.Time) {
	kind := map[int]string{
		http.StatusBadRequest:      "INVALID_ARGUMENT",
		http.StatusUnauthorized:    "UNAUTHENTICATED",
		http.StatusTooManyRequests: "RESOURCE_EXHAUSTED",
	}[status]
	sendJSON(w, status, object{"error": object{"code": status, "message": message, "status": kind}})
}
