// Package mockmodel is a model API that answers from a script, so that real
// agent CLIs can be tested without an account. It speaks as much of Anthropic's
// Messages, OpenAI's Responses and Chat Completions, and Gemini's API as the
// CLIs need.
package mockmodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// The token counts of every answer. Input does not include CacheRead.
const (
	inputTokens     = 800
	cacheReadTokens = 200
	outputTokens    = 50
)

// A Reply is one answer of the model. Without Run or Write it ends the turn.
type Reply struct {
	// Name stands for the reply in the Request that gets it.
	Name string
	// When, if set, must match the text of the request.
	When *regexp.Regexp

	Say   string
	Run   string // a command for the CLI's shell tool
	Write *File  // a file for its writing tool

	// Limit refuses the request with a usage limit that resets after this long.
	Limit time.Duration
	// Unauthorized refuses the key, now and in every later request.
	Unauthorized bool
}

// A File is one that the model asks to have written.
type File struct{ Path, Content string }

// A Request is what a CLI asked of the model.
type Request struct {
	Model string
	// Effort is how hard it asked the model to think, if it did.
	Effort string
	// Keys are the credentials that came with it.
	Keys []string
	// Text holds every string in the request: instructions, prompt and history.
	Text string
	// Reply is the Name of the reply that it got.
	Reply string
}

// Server gives each request the first unused reply that suits it. A request
// that offers no tools is a CLI's own housekeeping, and uses none.
type Server struct {
	mu      sync.Mutex
	replies []Reply
	observe func(Request)
	calls   int
}

// New returns a server that passes each request but housekeeping to observe,
// one at a time.
func New(observe func(Request)) *Server { return &Server{observe: observe} }

// Script replaces the replies that are left.
func (s *Server) Script(replies []Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies = slices.Clone(replies)
}

// Unused returns how many replies no request has got.
func (s *Server) Unused() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.replies)
}

// An exchange is a request in any dialect, with the reply chosen for it.
type exchange struct {
	id     string
	model  string
	stream bool
	tools  []tool
	reply  Reply
}

// A dialect is one provider's API.
type dialect interface {
	read(r *http.Request, body []byte) (exchange, error)
	answer(w http.ResponseWriter, x exchange)
	// refuse sends an error. With a reset time, it is a usage limit.
	refuse(w http.ResponseWriter, status int, message string, reset time.Time)
}

func dialectOf(r *http.Request) dialect {
	switch path := r.URL.Path; {
	case r.Method != http.MethodPost:
		return nil
	case strings.HasSuffix(path, "/messages"):
		return messages{}
	case strings.HasSuffix(path, "/responses"):
		return responses{}
	case strings.HasSuffix(path, "/chat/completions"):
		return chat{}
	case strings.HasSuffix(strings.ToLower(path), "generatecontent"):
		return gemini{}
	}
	return nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d := dialectOf(r)
	if d == nil {
		http.NotFound(w, r)
		return
	}
	x, err := s.receive(d, r)
	switch {
	case err != nil:
		d.refuse(w, http.StatusBadRequest, err.Error(), time.Time{})
	case x.reply.Unauthorized:
		d.refuse(w, http.StatusUnauthorized, "Incorrect API key provided.", time.Time{})
	case x.reply.Limit > 0:
		d.refuse(w, http.StatusTooManyRequests, "The usage limit has been reached.", time.Now().Add(x.reply.Limit))
	default:
		d.answer(w, x)
	}
}

// receive reads a request and chooses its reply.
func (s *Server) receive(d dialect, r *http.Request) (exchange, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return exchange{}, err
	}
	x, err := d.read(r, body)
	if err != nil {
		return x, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	x.id = fmt.Sprintf("mock%04d", s.calls)
	if len(x.tools) == 0 {
		x.reply = Reply{Say: "Nothing to add."}
		return x, nil
	}
	request := Request{Model: x.model, Effort: effortOf(body), Text: allText(body)}
	for _, header := range []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key", "X-Gateway-Key"} {
		request.Keys = append(request.Keys, r.Header.Values(header)...)
	}
	i := slices.IndexFunc(s.replies, func(r Reply) bool { return r.When == nil || r.When.MatchString(request.Text) })
	if i < 0 {
		request.Reply = "unexpected"
		s.observe(request)
		return x, fmt.Errorf("the script has no reply for request %d", s.calls)
	}
	if x.reply = s.replies[i]; !x.reply.Unauthorized {
		s.replies = slices.Delete(s.replies, i, i+1)
	}
	request.Reply = x.reply.Name
	s.observe(request)
	return x, nil
}

func effortOf(body []byte) string {
	var r struct {
		Chat      string                  `json:"reasoning_effort"`
		Responses struct{ Effort string } `json:"reasoning"`
		Messages  struct{ Effort string } `json:"output_config"`
		Kimi      struct{ Effort string } `json:"thinking"`
	}
	_ = json.Unmarshal(body, &r) // the dialect has read it already
	return cmp.Or(r.Chat, r.Responses.Effort, r.Messages.Effort, r.Kimi.Effort)
}

// allText returns the strings of a JSON document, one to a line.
func allText(document []byte) string {
	var text strings.Builder
	var walk func(any)
	walk = func(value any) {
		switch value := value.(type) {
		case string:
			text.WriteString(value + "\n")
		case []any:
			for _, item := range value {
				walk(item)
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				walk(value[key])
			}
		}
	}
	var root any
	_ = json.Unmarshal(document, &root) // the dialect has read it already
	walk(root)
	return text.String()
}
