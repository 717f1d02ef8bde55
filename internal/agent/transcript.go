package agent

import (
	"cmp"
	"strings"
	"time"

	"ralph/internal/file/excerpt"
)

const (
	maxMessage         = 256 << 10
	maxEventText       = 4 << 10
	maxName            = 200
	maxOpenTools       = 1000
	maxEventsPerSecond = 1000 // more than anyone can read; the log has the rest

	// A CLI that plans to sleep this long has met a usage limit. Ralph does the
	// waiting, since it can turn to another agent meanwhile.
	longRetry = 5 * time.Minute
)

// A transcript is what is known of a run so far, in terms common to all CLIs.
type transcript struct {
	session, model string
	usage          Usage
	window         *Window

	started   bool   // the CLI has printed an event
	reported  bool   // it has reported the end of its turn
	mayEnd    bool   // it reports no end, but exiting now would be a normal one
	signalled bool   // Request.Stop or StopOn has fired
	failure   *fault // why the turn failed, if it did
	retry     *fault // what the CLI is retrying after, if it is
	denied    string // see Result.Denied
	tools     map[string]struct{}

	message   []byte      // the agent's words since its last tool call
	fragments *lineWriter // joins a message that comes in pieces
	messageID string      // of the message that they belong to
	stopOn    func(string) bool
	emit      func(Event)
	second    time.Time // when the second began that emitted counts events in
	emitted   int
}

func newTranscript(emit func(Event), stopOn func(string) bool) *transcript {
	t := &transcript{emit: emit, stopOn: stopOn, tools: map[string]struct{}{}}
	t.fragments = textLines(t.sayLine)
	return t
}

// over reports whether nothing more is expected of the agent.
func (t *transcript) over() bool { return t.reported || t.signalled }

// active notes that the model answered, which it may do again after a result.
func (t *transcript) active() {
	t.reported, t.mayEnd, t.failure, t.retry = false, false, nil, nil
}

// say records a whole message of the agent's.
func (t *transcript) say(text string) {
	t.active()
	if strings.TrimSpace(text) == "" {
		return
	}
	t.newMessage()
	t.send(Event{Kind: Said, Text: text})
	for line := range strings.Lines(text) {
		t.record(strings.TrimRight(line, "\r\n"))
	}
}

// sayFragment records the next piece of a message.
func (t *transcript) sayFragment(text string) {
	t.active()
	t.fragments.write([]byte(text))
}

// sayFragmentOf is sayFragment for a CLI that may tell its messages apart by id.
func (t *transcript) sayFragmentOf(id, text string) {
	if id != "" && id != t.messageID && strings.TrimSpace(text) != "" {
		t.newMessage()
		t.messageID = id
	}
	t.sayFragment(text)
}

// sayLine records the next line of a message.
func (t *transcript) sayLine(line string) {
	if strings.TrimSpace(line) != "" {
		t.send(Event{Kind: Said, Text: line})
	}
	t.record(line)
}

func (t *transcript) endStream() { t.fragments.flush() }

func (t *transcript) record(line string) {
	t.message = append(append(t.message, excerpt.Suffix(line, maxMessage)...), '\n')
	if len(t.message) > 2*maxMessage {
		t.message = keepEnd(t.message, maxMessage)
	}
	if !t.signalled && t.stopOn != nil && t.stopOn(line) {
		t.signalled = true
	}
}

// newMessage forgets what was said so far, unless the signal is in it.
func (t *transcript) newMessage() {
	t.endStream()
	if !t.signalled {
		t.message = t.message[:0]
	}
}

func (t *transcript) finalMessage() string {
	return strings.TrimSpace(excerpt.Suffix(strings.ToValidUTF8(string(t.message), "\uFFFD"), maxMessage))
}

// toolInput holds the arguments that say most about a call, as CLIs name them.
type toolInput struct {
	Command     string `json:"command"`
	Cmd         string `json:"cmd"`
	FilePath    string `json:"file_path"`
	FilePathAlt string `json:"filePath"`
	Pattern     string `json:"pattern"`
	Path        string `json:"path"`
	URL         string `json:"url"`
	Query       string `json:"query"`
	Description string `json:"description"`
}

func (in toolInput) summary() string {
	return cmp.Or(in.Command, in.Cmd, in.FilePath, in.FilePathAlt, in.Pattern, in.Path, in.URL, in.Query, in.Description)
}

// callTool records a tool call, which lasts until endTool.
func (t *transcript) callTool(id, name, summary string) {
	t.active()
	t.newMessage()
	t.beginTool(id)
	t.send(Event{Kind: ToolCall, Tool: excerpt.Start(name, maxName), Text: summary})
}

func (t *transcript) beginTool(id string) {
	if len(t.tools) < maxOpenTools {
		t.tools[excerpt.Start(id, maxName)] = struct{}{}
	}
}

func (t *transcript) endTool(id string) { delete(t.tools, excerpt.Start(id, maxName)) }

// forgetTools is for an event too large to read, which is a tool's result.
func (t *transcript) forgetTools() { clear(t.tools) }

func (t *transcript) notice(text string) {
	if text != "" {
		t.send(Event{Kind: Notice, Text: oneLine(text)})
	}
}

// retrying records that the CLI will try again after delay.
func (t *transcript) retrying(f *fault, delay time.Duration) {
	t.notice(f.text)
	if f.cause == causeUnknown {
		f.cause = causeOutage
	}
	t.retry = f
	if delay >= longRetry {
		t.fail(&fault{cause: causeLimit, text: f.text, resetAt: time.Now().Add(delay)})
	}
}

// finish records the normal end of the turn.
func (t *transcript) finish() { t.fail(nil) }

// fail records the end of the turn and what went wrong.
func (t *transcript) fail(f *fault) {
	t.endStream()
	t.reported, t.failure, t.retry = true, f, nil
}

// failUnlessResumed records what went wrong, for a CLI that may yet go on.
func (t *transcript) failUnlessResumed(f *fault) { t.failure, t.mayEnd = f, false }

func (t *transcript) send(e Event) {
	if t.emit == nil {
		return
	}
	if time.Since(t.second) >= time.Second {
		t.second, t.emitted = time.Now(), 0
	}
	switch t.emitted++; {
	case t.emitted <= maxEventsPerSecond:
		e.Text = excerpt.Start(strings.TrimRight(e.Text, " \t\r\n"), maxEventText)
		t.emit(e)
	case t.emitted == maxEventsPerSecond+1:
		t.emit(Event{Kind: Notice, Text: "output comes too fast to show all of it"})
	}
}

// result returns all of the Result but the outcome.
func (t *transcript) result() Result {
	return Result{
		Message: t.finalMessage(),
		Denied:  excerpt.Start(oneLine(t.denied), maxName),
		Usage:   t.usage,
		Window:  t.window,
		Session: excerpt.Start(t.session, maxName),
		Model:   excerpt.Start(t.model, maxName),
	}
}
