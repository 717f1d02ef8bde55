package notify

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"
)

// send delivers one message and returns the warnings.
func send(c Config, dir string, m Message) string {
	var warnings strings.Builder
	n := New(c, dir, func(err error) { warnings.WriteString(err.Error() + "\n") })
	n.Send(m)
	n.Close()
	return warnings.String()
}

func posted(t *testing.T, m Message) []byte {
	t.Helper()
	bodies := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
		if r.Header.Get("Content-Type") != "application/json" {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer server.Close()
	if warnings := send(Config{Webhook: server.URL}, "", m); warnings != "" {
		t.Fatal(warnings)
	}
	return <-bodies
}

func TestWebhookBody(t *testing.T) {
	got := string(posted(t, Message{Event: Blocked, Text: "stuck", Task: "US-001", Plan: "prd.json"}))
	want := `{"text":"stuck","content":"stuck","allowed_mentions":{"parse":[]},"event":"blocked","task":"US-001","plan":"prd.json"}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestWebhookTextIsInertAndFits(t *testing.T) {
	var p payload
	body := posted(t, Message{Text: "<!channel> @everyone " + strings.Repeat("é", 3000)})
	if err := json.Unmarshal(body, &p); err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(p.Text, "&lt;!channel&gt; @\u200beveryone") || strings.Contains(p.Content, "@everyone") {
		t.Errorf("it would ping: %.40q, %.40q", p.Text, p.Content)
	}
	if n := utf8.RuneCountInString(p.Content); n > 2000 || !strings.HasSuffix(p.Content, "é…") {
		t.Errorf("content has %d characters and ends in %q", n, p.Content[len(p.Content)-8:])
	}
}

func TestWebhookFailureHidesTheAddress(t *testing.T) {
	moved := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusFound))
	defer moved.Close()
	hangsUp := httptest.NewServer(
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
	)
	defer hangsUp.Close()
	for address, want := range map[string]string{
		moved.URL + "/hush":      "answered 302",
		hangsUp.URL + "/hush":    "notify by webhook",
		"example.invalid/hush":   "not a URL",
		"https://bad host/hush%": "not a URL",
	} {
		got := send(Config{Webhook: address}, "", Message{Text: "hello"})
		if !strings.Contains(got, want) || strings.Contains(got, "hush") || strings.Contains(got, "127.0.0.1") {
			t.Errorf("%s: warned %q, want %q and no address", address, got, want)
		}
	}
}

func TestBusyWebhookIsTriedAgain(t *testing.T) {
	for _, c := range []struct {
		status, refusals int
		after            string
		posts            int32
		warning          string
	}{
		{429, 2, "0.01", 3, ""},
		{503, 1, "Mon, 02 Jan 2006 15:04:05 GMT", 2, ""},
		{429, 9, "0", maxTries, "answered 429"},
		{429, 1, "3600", 1, "answered 429"},
		{500, 1, "0", 1, "answered 500"},
	} {
		var posts atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if int(posts.Add(1)) <= c.refusals {
				w.Header().Set("Retry-After", c.after)
				w.WriteHeader(c.status)
			}
		}))
		warned := send(Config{Webhook: server.URL}, "", Message{Text: "hello"})
		server.Close()
		if posts.Load() != c.posts || !strings.Contains(warned, c.warning) || (warned == "") != (c.warning == "") {
			t.Errorf("%+v: %d posts, warned %q", c, posts.Load(), warned)
		}
	}
}

func TestBusyChannelIsLeftAloneForAsLongAsItAsks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		c := channel{deliver: func(context.Context, Message) error {
			if time.Since(start) < time.Minute {
				return &busyError{errTooSlow, retryAfter("30")}
			}
			return nil
		}}
		if err := c.send(t.Context(), Message{}); err != nil || time.Since(start) != time.Minute {
			t.Errorf("error %v after %v", err, time.Since(start))
		}
	})
}

func TestCommandGetsTheMessageAsText(t *testing.T) {
	dir := t.TempDir()
	c := Config{Command: `printf '%s|' "$RALPH_EVENT" "$RALPH_TASK_ID" "$RALPH_PLAN" "$RALPH_MESSAGE" >got; exit 3`}
	warnings := send(c, dir, Message{Event: Question, Text: "$(echo a) 'b'\x00\n`c`", Task: "7", Plan: "plan.md"})
	got, _ := os.ReadFile(filepath.Join(dir, "got"))
	if want := "question|7|plan.md|$(echo a) 'b'\n`c`|"; string(got) != want {
		t.Errorf("the command saw %q, want %q", got, want)
	}
	if !strings.Contains(warnings, "exited 3") {
		t.Errorf("warned %q", warnings)
	}
}

func TestStuckChannelHoldsNothingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, abandon := context.WithCancelCause(t.Context())
		var last string
		n := &Notifier{abandon: abandon, warn: func(err error) { last = err.Error() }}
		n.open(ctx, "webhook", func(ctx context.Context, _ Message) error {
			<-ctx.Done()
			return context.Cause(ctx)
		})
		start := time.Now()
		for i := range 10 * queueLength {
			n.Send(Message{Text: strconv.Itoa(i)})
		}
		n.Close()
		n.Send(Message{Text: "too late"})
		if took := time.Since(start); took != closeLimit || last != "notify by webhook: it took too long" {
			t.Errorf("closed after %v with the warning %q", took, last)
		}
	})
}
