package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"ralph/internal/file/excerpt"
	"ralph/internal/lazy"
)

// maxChatText keeps a message within Discord's 2,000 characters.
const maxChatText = 2000

// A webhook is an address. Whoever knows it can post there, so no error may
// show it.
type webhook string

// payload is a body that Slack and Discord both accept: each reads its own
// fields and ignores the rest.
type payload struct {
	Text            string `json:"text"`    // Slack
	Content         string `json:"content"` // Discord
	AllowedMentions struct {
		Parse [0]string `json:"parse"`
	} `json:"allowed_mentions"` // Discord: nobody

	Event string `json:"event"`
	Task  string `json:"task,omitempty"`
	Plan  string `json:"plan,omitempty"`
}

var (
	// slackText keeps <!channel> and <address|label> from being read as markup.
	slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	broadcast = lazy.Compile(`(?i)@(everyone|here|channel|all)\b`)

	// A redirect would turn the post into a GET, and its answer into a false success.
	client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
)

func (w webhook) post(ctx context.Context, m Message) error {
	text := excerpt.Start(broadcast().ReplaceAllString(m.Text, "@\u200b$1"), maxChatText)
	body, err := json.Marshal(payload{
		Text: slackText.Replace(text), Content: text, Event: m.Event, Task: m.Task, Plan: m.Plan,
	})
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, string(w), bytes.NewReader(body))
	if err != nil || req.URL.Hostname() == "" || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return errors.New("its address is not a URL; give one that starts with https://")
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		if withAddress, ok := errors.AsType[*url.Error](err); ok {
			err = withAddress.Err
		}
		return errors.New(strings.ReplaceAll(err.Error(), req.URL.Hostname(), "its host"))
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 == 2 {
		return nil
	}
	err = fmt.Errorf("the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	after := resp.Header.Get("Retry-After")
	unavailable := resp.StatusCode == http.StatusServiceUnavailable && after != ""
	if unavailable || resp.StatusCode == http.StatusTooManyRequests {
		return &busyError{err, retryAfter(after)}
	}
	return err
}

// retryAfter reads a Retry-After header: a date, or seconds, which Discord gives
// with a fraction.
func retryAfter(header string) time.Duration {
	if wait, err := time.ParseDuration(header + "s"); err == nil {
		return wait
	}
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	return time.Second
}
