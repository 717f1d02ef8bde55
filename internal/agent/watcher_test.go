package agent

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ralph/internal/proc"
)

// simulate stands in for a process, on a fake clock. Each line of script is
// printed, but for "wait DURATION", "exit CODE" and "hang". What follows a hang
// is printed while the process is being stopped.
func simulate(script []string) func(context.Context, proc.Cmd) (int, error) {
	return func(ctx context.Context, cmd proc.Cmd) (int, error) {
		for _, line := range script {
			switch command, arg, _ := strings.Cut(line, " "); command {
			case "wait":
				d, _ := time.ParseDuration(arg)
				select {
				case <-time.After(d):
				case <-ctx.Done():
					return 143, context.Cause(ctx)
				}
			case "hang":
				<-ctx.Done()
			case "echo":
				_, _ = io.Copy(cmd.Stdout, cmd.Stdin)
			case "exit":
				return number(arg), nil
			default:
				fmt.Fprintln(cmd.Stdout, line)
			}
		}
		return 0, context.Cause(ctx)
	}
}

func TestEndings(t *testing.T) {
	const (
		idle, step = 10 * time.Minute, time.Hour

		done    = `{"type":"result","subtype":"success","result":"Done."}`
		tool    = `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"Bash"}]}}`
		reply   = `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1"}]}}`
		outage  = `{"type":"system","subtype":"api_retry","attempt":1,"error":"server_error"}`
		badKey  = `{"type":"system","subtype":"api_retry","attempt":3,"error":"authentication_failed"}`
		handoff = `{"type":"assistant","message":{"content":[{"type":"text","text":"So:\nHANDOFF:qa"}]}}`
		musing  = `{"type":"assistant","message":{"content":[{"type":"text","text":"Now: rate limit exceeded."}]}}`
		crash   = `{"type":"result","is_error":true,"result":"Now: rate limit exceeded."}`

		began   = `{"type":"step_start"}`
		stopped = `{"type":"step_finish","part":{"reason":"stop"}}`
		tooLong = `{"type":"error","error":{"name":"ContextOverflowError"}}`
		tokens  = "Tokens: 1k sent, 20 received."
	)
	type script = []string
	tests := []struct {
		name, format string
		script       script
		stop, chosen bool // Request.Stop is closed; Request.IdleSet
		want         Outcome
		after        time.Duration
		says         string // in the message or the detail
	}{
		{
			name: "reports and never exits", format: "claude", script: script{done, "hang"}, want: Finished, after: grace,
			says: "Done.",
		},
		{
			name: "reports and chatters on", format: "claude", script: script{done, "wait 1s", "{}", "hang"}, want: Finished,
			after: grace,
		},
		{
			name: "reports and resumes", format: "claude", script: script{done, tool, "wait 1m", done}, want: Finished,
			after: time.Minute,
		},
		{name: "reports and crashes", format: "claude", script: script{done, "exit 3"}, want: Failed, says: "exit status 3"},
		{name: "fails and never exits", format: "claude", script: script{musing, crash, "hang"}, want: Failed, after: grace},
		{name: "exits without a result", format: "claude", script: script{tool}, want: Failed, says: "without reporting"},
		{
			name: "prints text in place of events", format: "claude", script: script{claim}, want: NeedsUser,
			says: "plain text",
		},
		{
			name: "goes silent", format: "claude", script: script{tool, reply, "hang"}, want: TimedOut, after: idle,
			says: "limits.idle",
		},
		{
			name: "is quiet in a tool call", format: "claude", script: script{tool, "wait 30m", reply, done}, want: Finished,
			after: 30 * time.Minute,
		},
		{
			name: "hangs in a tool call", format: "claude", script: script{tool, "hang"}, want: TimedOut, after: step,
			says: "limits.step",
		},
		{name: "reports success when stopped", format: "copilot", script: script{"hang", done}, want: TimedOut, after: idle},
		{
			name: "reports success when aborted", format: "copilot",
			script: script{`{"type":"assistant.idle","data":{"aborted":true}}`, done}, want: Failed,
		},
		{
			name: "compacts and goes on", format: "opencode", script: script{began, stopped, "wait 1m", began, stopped},
			want: Finished, after: time.Minute,
		},
		{
			name: "overflows and compacts", format: "opencode", script: script{began, tooLong, "wait 1m", began, stopped},
			want: Finished, after: time.Minute,
		},
		{name: "overflows for good", format: "opencode", script: script{began, tooLong}, want: ContextOverflow},
		{
			name: "stops and never exits", format: "opencode", script: script{began, stopped, "hang"}, want: Finished,
			after: idle,
		},
		{
			name: "edits after its claim", format: "aider", script: script{claim, tokens, "wait 1m"}, want: Finished,
			after: time.Minute, says: claim,
		},
		{
			name: "prints no text until done", format: "text", script: script{"wait 30m", claim}, want: Finished,
			after: 30 * time.Minute, says: claim,
		},
		{
			name: "prints no text, idle chosen", format: "text", script: script{"hang"}, chosen: true, want: TimedOut,
			after: idle,
		},
		{name: "waits for its provider", format: "claude", script: script{outage, "hang"}, want: Transient, after: idle},
		{
			name: "recovers and goes silent", format: "claude", script: script{outage, musing, "hang"}, want: TimedOut,
			after: idle,
		},
		{name: "retries a bad key", format: "claude", script: script{badKey, "hang"}, want: NeedsUser, after: grace},
		{name: "signals by file", format: "text", script: script{"hang"}, stop: true, want: Finished, after: grace},
		{
			name: "signals in its text", format: "text", script: script{"HANDOFF:qa", "hang"}, want: Finished, after: grace,
			says: "HANDOFF:qa",
		},
		{
			name: "signals and works on", format: "claude", script: script{handoff, tool, "hang"}, want: Finished,
			after: grace, says: "HANDOFF:qa",
		},
		{name: "echoes the signal", format: "text", script: script{"echo", "hang"}, want: TimedOut, after: step},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				a := scripted(t, tt.format)
				a.start = simulate(tt.script)
				stop, start := make(chan struct{}), time.Now()
				if tt.stop {
					close(stop)
				}
				got, _ := run(t, a, Request{
					Prompt: "End with\nHANDOFF:qa", Timeout: step, Idle: idle, IdleSet: tt.chosen, Stop: stop,
					StopOn: func(line string) bool { return strings.HasPrefix(line, "HANDOFF:") },
				})
				if got.Outcome != tt.want || time.Since(start) != tt.after || !strings.Contains(got.Message+got.Detail, tt.says) {
					t.Errorf("got %+v after %v, want %s after %v with %q", got, time.Since(start), tt.want, tt.after, tt.says)
				}
			})
		})
	}
}
