package handoff

import (
	"testing"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/step"
)

func finished(role, message string, files map[string]string) *journal.Step {
	s := &journal.Step{Result: step.Result{Result: agent.Result{Outcome: agent.Finished, Message: message}, Files: files}}
	s.Step = step.Step{Name: role, Role: role, About: "feat-001"}
	return s
}

func TestHandoffOf(t *testing.T) {
	tests := []struct{ name, message, file, to, context string }{
		{"the file first", "HANDOFF:pm:line", `{"targetAgent": "QA", "context": "file"}`, qa, "file"},
		{"a context that is no text", "", `{"targetAgent": "qa", "context": {"a": 1}, "timestamp": 5}`, qa, `{"a": 1}`},
		{"an empty file", "HANDOFF:pm:line", " \n", pm, "line"},
		{"colons in the context", "HANDOFF:qa:see http://example.com:80", "", qa, "see http://example.com:80"},
		{"emphasis", "**HANDOFF: qa: done**\r\n", "", qa, "done"},
		{"no context", "HANDOFF:qa", "", qa, ""},
		{"the last line", "HANDOFF:pm:first\nHANDOFF:qa:second\n" + allComplete, "", qa, "second"},
		{"a quotation", "> HANDOFF:qa:done", "", "", ""},
		{"a mention", "I will print HANDOFF:qa:done later", "", "", ""},
		{"a file that is no object", "", `["qa"]`, "", ""},
		{"a file without a role", "HANDOFF:qa:done", `{}`, "", ""},
	}
	for _, tt := range tests {
		h, err := handoffOf(finished(developer, tt.message, map[string]string{signalFile: tt.file}))
		if h.To != tt.to || h.Context != tt.context || (err != nil) != (tt.to == "") {
			t.Errorf("%s: got %q with %q, and %v", tt.name, h.To, h.Context, err)
		}
	}
}

func TestVerdictOf(t *testing.T) {
	tests := []struct {
		name, message, task string
		want                step.Verdict
	}{
		{"a line", "Result: APPROVED", "", step.Approved},
		{"the status", "", `{"status": "Passed"}`, step.Approved},
		{"the status beside odd fields", "", `{"status": "passed", "retryCount": "1", "bugs": {}}`, step.Approved},
		{"the handoff's context", "HANDOFF:pm:Result: APPROVED", "", step.Approved},
		{"back to the developer", "HANDOFF:developer:it is red", "", step.NeedsChanges},
		{"a disagreement", "Result: APPROVED", `{"status": "needs_fixes"}`, step.NeedsChanges},
		{"approval, but back to the developer", "Result: APPROVED\nHANDOFF:developer:on to the next", "", step.Approved},
		{"a pass, but back to the developer", "HANDOFF:developer", `{"status": "passed"}`, step.Approved},
		{"a pass, but back with bugs", "HANDOFF:developer", `{"status": "passed", "bugs": ["it hangs"]}`, step.NeedsChanges},
		{"a refusal in other words", "Result: APPROVED", `{"status": "rejected"}`, step.NeedsChanges},
		{"a refusal beside the status", "**Verdict**: NOT APPROVED", `{"status": "passed"}`, step.NeedsChanges},
		{"an unknown status", "", `{"status": "on_hold"}`, step.NoVerdict},
		{"an approval beside an unknown status", "Result: APPROVED", `{"status": "done"}`, step.Approved},
		{"this task's file", "", `{"prdId": "FEAT-001", "status": "passed"}`, step.Approved},
		{"another task's file", "HANDOFF:pm", `{"prdId": "feat-009", "status": "passed"}`, step.NoVerdict},
		{"only words", "HANDOFF:pm:validation passed", `{"status": "ready_for_qa"}`, step.NoVerdict},
		{"only completion", allComplete, "", step.NoVerdict},
	}
	for _, tt := range tests {
		got := Flow{}.Ruling(finished(qa, tt.message, map[string]string{taskFile: tt.task})).Verdict
		if got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}
