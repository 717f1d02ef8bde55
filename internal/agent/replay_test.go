package agent

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/txtar"
)

// replay runs an agent that prints the recording "cli/case".
func replay(t *testing.T, recording string) (Result, []Event) {
	t.Helper()
	cli, name, _ := strings.Cut(recording, "/")
	archive, err := txtar.ParseFile(filepath.Join("testdata", cli+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, file := range archive.Files {
		if stream, ok := strings.CutPrefix(file.Name, name+"."); ok {
			write(t, filepath.Join(dir, stream), string(file.Data))
		}
	}
	if name == "text_mode" || name == "usage_limit_text" {
		cli = formatText
	}
	exit := "exit " + strings.TrimSpace(read(t, dir, "exit"))
	return run(t, scripted(t, cli, "caterr stderr", "cat stdout", exit), Request{Dir: dir})
}

func TestRecordedOutcomes(t *testing.T) {
	type verdict struct {
		outcome Outcome
		cure    string
	}
	for want, recordings := range map[verdict]string{
		{Finished, ""}: `claude/success claude/usage_warning claude/overage_in_use claude/background_task_short
			claude/background_subagent claude/prompt_read_back codex/success codex/stream_cut codex/no_final_text
			codex/prompt_read_back codex/text_mode amp/documented-success gemini/success qwen/success
			copilot/success opencode/success kimi/success droid/success pi/success goose/success
			cursor/documented-success agy/documented-success aider/documented-success`,
		{UsageLimit, ""}: `claude/usage_limit claude/weekly_limit claude/usage_limit_midrun claude/usage_limit_text
			codex/usage_limit codex/weekly_limit gemini/quota qwen/429 kimi/429-retry-after`,
		{Transient, ""}: `claude/usage_limit_apikey claude/rate_limit_429_oauth claude/overloaded_529 claude/server_500
			codex/rate_limit_429 codex/rate_limit_stream codex/overloaded_503 codex/server_500 codex/conn_refused_bounded
			gemini/429 gemini/empty-reply qwen/v0.15.10-node26-conn-error copilot/429 opencode/429 kimi/429`,
		{NeedsUser, "log in"}: `claude/bad_key_401 claude/bad_token_401 claude/not_logged_in codex/bad_key_401
			codex/missing_env_key amp/401 amp/no-login gemini/401 gemini/400-bad-key gemini/no-auth-setting
			qwen/401 qwen/no-auth-type qwen/v0.15.10-401 copilot/401 opencode/401 kimi/401
			droid/401 pi/401 goose/401`,
		{NeedsUser, "add credit"}:   `claude/no_credit codex/no_credit amp/documented-error copilot/quota opencode/quota kimi/quota`,
		{NeedsUser, "name a model"}: `claude/unknown_model codex/unknown_model opencode/bad-model`,
		{NeedsUser, "update"}:       `claude/root_skip_permissions claude/bad_flag codex/full_auto kimi/legacy-flags`,
		{ContextOverflow, "split"}:  `claude/context_too_long codex/context_too_long codex/huge_prompt`,
		{Failed, ""}:                `claude/refusal claude/max_turns claude/sigint codex/sigterm opencode/outside-noauto`,
	} {
		for recording := range strings.FieldsSeq(recordings) {
			t.Run(recording, func(t *testing.T) {
				t.Parallel()
				got, _ := replay(t, recording)
				if got.Outcome != want.outcome || !strings.HasPrefix(got.Cure, want.cure) ||
					(got.Detail == "") != (want.outcome == Finished) {
					t.Errorf("got %s (%s; %s), want %v", got.Outcome, got.Detail, got.Cure, want)
				}
			})
		}
	}
}

func TestRecordedSuccesses(t *testing.T) {
	const claim = "Wrote hello.txt. <promise>COMPLETE</promise>"
	common := Usage{Input: 1600, CacheRead: 400, Output: 100}
	tests := map[string]struct {
		message, tool string
		usage         Usage
	}{
		"claude/success":            {"All done.", "Write hello.txt", Usage{3000, 600, 300, 150, new(0.01662)}},
		"codex/success":             {"All done.", "edit /repo/hello.txt", Usage{Input: 2400, CacheRead: 600, Output: 150}},
		"amp/documented-success":    {"All done.", "Bash ./test.sh", common},
		"gemini/success":            {claim, "write_file /repo/hello.txt", common},
		"qwen/success":              {claim, "write_file /repo/hello.txt", common},
		"opencode/success":          {claim, "write /repo/hello.txt", common.Add(Usage{CostUSD: new(0.00642)})},
		"copilot/success":           {claim, "create /repo/hello.txt", Usage{}},
		"droid/success":             {"All done.", "Execute echo hello >hello.txt", common},
		"pi/success":                {"All done.", "bash echo hello >hello.txt", common},
		"goose/success":             {"All done.", "shell echo hello >hello.txt", common},
		"cursor/documented-success": {"All done.", "shell ./test.sh", common},
		"agy/documented-success":    {"All done.", "run_command ./test.sh", common},
		"kimi/success":              {claim, "Write /repo/hello.txt", Usage{}},
	}
	for _, recording := range slices.Sorted(maps.Keys(tests)) {
		t.Run(recording, func(t *testing.T) {
			t.Parallel()
			want := tests[recording]
			got, events := replay(t, recording)
			if got.Message != want.message || got.Session == "" && recording != "goose/success" {
				t.Errorf("message %q, session %q", got.Message, got.Session)
			}
			if diff := cmp.Diff(want.usage, got.Usage, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
				t.Errorf("usage (-want +got):\n%s", diff)
			}
			tool, summary, _ := strings.Cut(want.tool, " ")
			if !slices.Contains(events, Event{Kind: ToolCall, Tool: tool, Text: summary}) ||
				events[len(events)-1] != (Event{Kind: Said, Text: want.message}) {
				t.Errorf("events %+v", events)
			}
		})
	}
}

func TestGeminisThinkingIsOutput(t *testing.T) {
	const result = `out {"type":"result","status":"success","stats":{"total_tokens":1500,"input_tokens":1000,"output_tokens":100}}`
	if got, _ := run(t, scripted(t, "gemini", result), Request{}); got.Usage != (Usage{Input: 1000, Output: 500}) {
		t.Errorf("got %+v", got.Usage)
	}
}

func TestAidersUsage(t *testing.T) {
	got, _ := replay(t, "aider/documented-success")
	if diff := cmp.Diff(Usage{Input: 3200, CacheRead: 1100, Output: 100, CostUSD: new(0.03)}, got.Usage); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOnlyTheFinalMessageCounts(t *testing.T) {
	for _, recording := range []string{"claude/prompt_read_back", "codex/prompt_read_back", "codex/text_mode"} {
		if got, _ := replay(t, recording); got.Message == "" || strings.Contains(got.Message, "MAGIC") {
			t.Errorf("%s: message %q", recording, got.Message)
		}
	}
	if got, _ := replay(t, "codex/no_final_text"); got.Message != "" {
		t.Errorf("a remark before a tool call became the final message: %q", got.Message)
	}
}

func TestRecordedResetsAndWindows(t *testing.T) {
	if got, _ := replay(t, "claude/usage_limit"); !got.ResetAt.Equal(time.Unix(1798223861, 0)) {
		t.Errorf("claude resets at %v", got.ResetAt)
	}
	if got, _ := replay(t, "codex/weekly_limit"); !got.ResetAt.Equal(time.Date(2026, 12, 28, 16, 40, 0, 0, time.Local)) {
		t.Errorf("codex resets at %v", got.ResetAt)
	}
	got, _ := replay(t, "claude/usage_warning")
	if diff := cmp.Diff(&Window{Used: 0.93, ResetAt: time.Unix(1798223859, 0)}, got.Window); diff != "" {
		t.Errorf("window (-want +got):\n%s", diff)
	}
}
