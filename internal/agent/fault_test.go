package agent

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

// failing returns the script of a CLI that fails with text, in its own format.
func failing(format, text string) string {
	quoted, _ := json.Marshal(text)
	switch format {
	case "codex":
		return fmt.Sprintf(`out {"type":"turn.failed","error":{"message":%s}}`+"\nexit 1", quoted)
	case "amp":
		return fmt.Sprintf(`out {"type":"result","subtype":"error_during_execution","is_error":true,"error":%s}`, quoted)
	case "claude":
		return `out {"type":"assistant","error":"rate_limit"}` + "\n" +
			fmt.Sprintf(`out {"type":"result","is_error":true,"api_error_status":429,"result":%s}`+"\nexit 1", quoted)
	case "agy":
		return fmt.Sprintf(`out {"event":"result","result":{"status":"ERROR","error":%s}}`, quoted)
	case "aider":
		return "out " + text + "\nout Check your settings."
	default:
		return "err " + strings.ReplaceAll(text, "\n", "\nerr ") + "\nexit 1"
	}
}

func TestProvidersErrors(t *testing.T) {
	const rejected = "API Error: Request rejected (429) · "
	for _, tt := range []struct {
		format, text string
		want         Outcome
		cure         string
	}{
		{"codex", "Your access token could not be refreshed because your refresh token was already used.", NeedsUser, "log in"},
		{"codex", "You hit your spend cap set by the owner of your workspace.", NeedsUser, "spending cap"},
		{"codex", "To use Codex with your ChatGPT plan, upgrade to Plus", NeedsUser, "upgrade the plan"},
		{"codex", "The 'gpt-x' model requires a newer version of Codex.", NeedsUser, "update"},
		{"codex", "You've hit your usage limit. Upgrade to Plus to continue using Codex, or try again later.", UsageLimit, ""},
		{"codex", "Unsupported value: 'xhigh' is not supported with the 'gpt-x' model.", NeedsUser, "effort"},
		{"gemini", "Error authenticating: IneligibleTierError: This client is no longer supported\n  tierId: 'free'\n}", NeedsUser, "agy"},
		{"amp", "No Usage Available: Your included usage is at its monthly limit", NeedsUser, "add credit"},
		{"amp", "You've reached your free usage limit", UsageLimit, ""},
		{"amp", "You've exceeded your usage quota of $20", UsageLimit, ""},
		{"amp", "Model Stream Timed Out", Transient, ""},
		{"amp", "stream stalled: no data received for 120s", Transient, ""},
		{"amp", "Context Limit Reached", ContextOverflow, "split"},
		{"amp", "This conversation has reached the context window limit.", ContextOverflow, "split"},
		{"claude", rejected + "[1308][Usage limit reached for 5 hour. Your limit will reset at 2099-01-01 08:00:00]", UsageLimit, ""},
		{"claude", rejected + `{"error":{"code":"1309","message":"套餐已到期"}}`, NeedsUser, "renew"},
		{"claude", rejected + "[1310][已达上限]", UsageLimit, ""},
		{"claude", rejected + "[1309][Your GLM Coding Plan package has expired and is temporarily unavailable.]", NeedsUser, "renew"},
		{"claude", rejected + "[1310][Weekly/Monthly Limit Exhausted.]", UsageLimit, ""},
		{"claude", rejected + "[1113][Insufficient balance or no resource package.]", NeedsUser, "add credit"},
		{"cursor", "Error: Authentication required. Please run 'agent login' first.", NeedsUser, "log in"},
		{"cursor", "Cannot use this model: big. Available models: auto", NeedsUser, "name a model"},
		{"agy", "Individual quota reached. Resets in 3h20m.", UsageLimit, ""},
		{"aider", "litellm.AuthenticationError: OpenAIException - no key", NeedsUser, "log in"},
		{"aider", "litellm.RateLimitError: slow down", Transient, ""},
		{"aider", "litellm.ContextWindowExceededError: too much", ContextOverflow, "split"},
	} {
		got, _ := run(t, scripted(t, tt.format, failing(tt.format, tt.text)), Request{})
		if got.Outcome != tt.want || !strings.Contains(got.Cure, tt.cure) {
			t.Errorf("%s, %q: got %+v, want %s and %q", tt.format, tt.text, got, tt.want, tt.cure)
		}
	}
}

func TestThrottled(t *testing.T) {
	for text, want := range map[string]bool{
		"Too Many Requests": true,
		"Error: exceeded retry limit, last status: 429 Too Many Requests": true,
		"Error: 429 Too Many Requests. Try again in 2s.":                  false,
		"Error: 503 Service Unavailable":                                  false,
	} {
		got, _ := run(t, scripted(t, "text", failing("text", text)), Request{})
		if got.Outcome != Transient || got.Throttled != want {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestZaiResetsInChinasTime(t *testing.T) {
	got := resetTime("Your limit will reset at 2026-09-12 00:35:41]", time.Now())
	if want := time.Date(2026, 9, 11, 16, 35, 41, 0, time.UTC); !got.Equal(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestADenialCountsIfTheAgentGotNoFurther(t *testing.T) {
	const (
		call   = `out {"type":"assistant","message":{"content":[{"type":"tool_use","id":"%s","name":"Bash"}]}}`
		result = `out {"type":"result","result":"I cannot.",` +
			`"permission_denials":[{"tool_name":"Bash","tool_use_id":"1","tool_input":{"command":"make"}}]}`
	)
	got, events := run(t, scripted(t, "claude", fmt.Sprintf(call, "1"), result), Request{})
	if stalled := got.Stalled(); got.Outcome != Finished || stalled.Outcome != NeedsUser ||
		!strings.Contains(stalled.Detail, "use Bash") {
		t.Errorf("got %+v, and stalled %+v", got, stalled)
	}
	if events[1] != (Event{Kind: Notice, Text: "permission was denied for Bash: make"}) {
		t.Errorf("events %+v", events)
	}
	got, _ = run(t, scripted(t, "claude", fmt.Sprintf(call, "1"), fmt.Sprintf(call, "2"), result), Request{})
	if got.Stalled().Outcome != Finished {
		t.Errorf("after going on: %+v", got.Stalled())
	}
}
