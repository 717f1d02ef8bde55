package agent

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"ralph/internal/file/excerpt"
)

const claim = "<promise>DONE</promise>"

func TestLingeringProcessesAreEnded(t *testing.T) {
	t.Parallel()
	for _, last := range []string{"hang", "spawn"} {
		if got, _ := run(t, scripted(t, "claude", "out "+claimResult, last), Request{}); got.Outcome != Finished ||
			got.Message != claim {
			t.Errorf("%s: got %+v", last, got)
		}
	}
}

func TestCancelInterrupts(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var log bytes.Buffer
	got, err := scripted(
		t, "text", "out working", "hang",
	).Run(ctx, Request{Dir: t.TempDir(), Log: &log}, func(Event) { cancel() })
	if err != nil || got.Outcome != Interrupted || log.String() != "working\n" {
		t.Errorf("got %+v, %v, log %q", got, err, &log)
	}
}

func TestTextOutcomes(t *testing.T) {
	tests := []struct {
		script string
		want   Outcome
	}{
		{"out I fixed the 429 Too Many Requests bug.\nerr Error: rate limit exceeded", Finished},
		{"out Error: rate limit exceeded is now retried", Finished},
		{"out I saw: You've hit your usage limit\nexit 1", Failed},
		{"err curl: 429 Too Many Requests\nerr retrying\nerr ok\nerr panic: oops\nexit 2", Failed},
		{"echoerr\nexit 1", Failed},
		{"err ERROR: You've hit your usage limit. Try again later.\nerr tokens used\nerr 1,700\nexit 1", UsageLimit},
		{
			`err [2026-01-02T03:04:05] ERROR: status 429 Too Many Requests: {"type":"usage_limit_reached","resets_in_seconds":60}` + "\nexit 1",
			UsageLimit,
		},
		{"out You've hit your usage limit.\nout {\"resets_in_seconds\": 5}\nexit 1", UsageLimit},
		{"out Looking.\nout API Error: 529 Overloaded\nexit 1", Transient},
		{"out Invalid API key · Please run /login", NeedsUser},
		{"err Error: not logged in\nexit 1", NeedsUser},
		{"out OAuth token has expired. Please obtain a new token\nexit 1", NeedsUser},
		{"out Session expired.\nout Please log in again.\nexit 1", NeedsUser},
		{"err Your session has expired\nexit 1", NeedsUser},
		{"out curl: (6) Could not resolve host: api.example\nexit 6", Transient},
		{"err curl: (6) Could not resolve host: api.example\nexit 6", Transient},
		{"err curl: (28) Operation timed out after 30001 milliseconds\nexit 28", Transient},
		{"out Connection error.\nexit 1", Transient},
		{"out Session expired. Please log in again.", Finished},
		{"out Session expired is what the page should say; I gave up.\nexit 1", Failed},
		{"out Login failed: the new test for the form is still red.\nexit 1", Failed},
		{"out Unauthorized: requests now get 401, but the page is blank.\nexit 1", Failed},
		{"out Connection refused: two tests need a database.\nexit 1", Failed},
		{"out Login failed.\nexit 1", NeedsUser},
		{"out Unauthorized (401)\nexit 1", NeedsUser},
		{"out Authentication failed: invalid token\nexit 1", NeedsUser},
		{"out Login required. Run `mine login` first.\nexit 1", NeedsUser},
		{"out The test prints:\nout Session expired. Please log in again.\nexit 1", Failed},
		{"out curl: (6) Could not resolve host: db\nout So the seed script is wrong.\nout I gave up.\nexit 1", Failed},
		{"out I tried the seed script.\nerr curl: (6) Could not resolve host: db\nexit 1", Failed},
	}
	for _, tt := range tests {
		got, _ := run(t, scripted(t, "text", tt.script), Request{Prompt: "Fix this message:\nYou've hit your usage limit"})
		if got.Outcome != tt.want {
			t.Errorf("%q: got %+v, want %s", tt.script, got, tt.want)
		}
	}
}

func TestEchoedClaimIsRemoved(t *testing.T) {
	const prompt = "Do the task, and then end with this line:\n\n" + claim
	if got, _ := run(t, scripted(t, "text", "echo"), Request{Prompt: prompt}); got.Message != "" {
		t.Errorf("an echo left %q", got.Message)
	}
	if got, _ := run(t, scripted(t, "text", "echo", "out "+claim), Request{Prompt: prompt}); got.Message != claim {
		t.Errorf("an echo and a claim left %q", got.Message)
	}
}

func TestRelativeCommandsComeFromTheCheckout(t *testing.T) {
	root, dir := t.TempDir(), t.TempDir()
	a := mustNew(t, "mine", Spec{Command: []string{"./my-agent", "./script"}, Env: scriptEnv("record")})
	if got, _ := run(t, a, Request{Root: root}); got.Outcome != NeedsUser || !strings.Contains(got.Cure, "[agents.mine]") {
		t.Errorf("a missing program gave %+v", got)
	}
	if err := os.Symlink(self(t), filepath.Join(root, "my-agent")); err != nil {
		t.Skip(err)
	}
	write(t, filepath.Join(root, "script"), "")
	if got, _ := run(t, a, Request{Root: root, Dir: dir}); got.Outcome != Finished ||
		!strings.HasSuffix(read(t, dir, "args"), filepath.Join(root, "script")) {
		t.Errorf("got %+v with arguments %q", got, read(t, dir, "args"))
	}
}

// floods are shapes of output, each ending in a claim. A piece is repeated to
// make up the size.
var floods = []struct{ name, format, before, piece, after string }{
	{"short lines", "text", "", "a line of ordinary length\n", claim + "\n"},
	{"one line", "text", "", "héllo ", "\n" + claim},
	{"one result", "claude", `{"type":"result","result":"`, `a \"é\" \u00e9\n`, claim + `"}`},
	{"one tool result", "claude", `{"type":"user","x":"`, `0123456789`, "\"}\n" + claimResult},
	{"one array", "claude", `{"type":"user","x":[`, `"a line",`, "1]}\n" + claimResult},
	{
		"many blocks", "claude", "",
		`{"type":"assistant","message":{"content":[` + strings.Repeat("{},", 30_000) + "{}]}}\n", claimResult,
	},
	{
		"many events", "claude", "",
		`{"type":"assistant","message":{"content":[{"type":"text","text":"` + strings.Repeat("word ", 200) + "\"}]}}\n",
		claimResult,
	},
	{
		"fragments", "gemini", "",
		`{"type":"message","role":"assistant","content":"` + strings.Repeat("word ", 200) + "\"}\n", claimFragment,
	},
}

const (
	claimResult   = `{"type":"result","result":"` + claim + `"}`
	claimFragment = `{"type":"message","role":"assistant","content":"\n` + claim + "\"}\n" + `{"type":"result","status":"success"}`
)

func flood(t testing.TB, shape, size int, emit func(Event)) {
	t.Helper()
	f := floods[shape]
	a := scripted(
		t,
		f.format,
		fmt.Sprintf(
			"repeat 1 %q", f.before,
		),
		fmt.Sprintf("repeat %d %q", size/len(f.piece), f.piece),
		fmt.Sprintf("repeat 1 %q", f.after),
	)
	got, err := a.Run(t.Context(), Request{Prompt: "Go.", Dir: t.TempDir()}, emit)
	if err != nil || got.Outcome != Finished || len(got.Message) > maxMessage ||
		!strings.HasSuffix("\n"+got.Message, "\n"+claim) {
		t.Fatalf(
			"got %s (%s), %v, a message of %d bytes ending %q", got.Outcome, got.Detail, err, len(got.Message),
			excerpt.Suffix(got.Message, 60),
		)
	}
}

func TestLargeOutput(t *testing.T) {
	for i, f := range floods {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			flood(t, i, maxEventLine+1<<20, func(e Event) {
				if len(e.Text) > maxEventText || !utf8.ValidString(e.Text) {
					t.Errorf("an event has %d bytes of text, valid: %v", len(e.Text), utf8.ValidString(e.Text))
				}
			})
		})
	}
}
