package claudecode

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"ralph/internal/file/atomicfile"
	"ralph/internal/journal"
)

// Loop is a conversation in which /ralph-loop has been given. A checkout has at
// most one.
type Loop struct {
	Session string `json:"session"`
	// Args are the flags for the manual loop.
	Args []string `json:"args"`
	// Prompted is set once the conversation has been given a step to take.
	Prompted bool `json:"prompted,omitempty"`
	// Iterations counts the steps that build, of which it gets at most
	// MaxIterations, unless that is 0.
	Iterations    int `json:"iterations,omitempty"`
	MaxIterations int `json:"max_iterations,omitempty"`
}

const loopFile = "claude-loop.json"

// Armed returns the loop of a conversation, or nil if it has none.
func Armed(dir journal.Dir, session string) (*Loop, error) {
	data, err := os.ReadFile(dir.Path(loopFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var l Loop
	if err == nil {
		err = json.Unmarshal(data, &l)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w; 'ralph stop' removes it", dir.Path(loopFile), err)
	}
	if l.Session != session {
		return nil, nil
	}
	return &l, nil
}

// Arm makes l the checkout's loop.
func (l *Loop) Arm(dir journal.Dir) error {
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return err
	}
	data, _ := json.Marshal(l) // it holds only text and numbers
	return atomicfile.Write(dir.Path(loopFile), data, 0o600)
}

// Disarm ends the checkout's loop, and reports whether there was one.
func Disarm(dir journal.Dir) (bool, error) {
	err := os.Remove(dir.Path(loopFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Stop is what Claude Code tells the hook when Claude has ended its turn.
type Stop struct {
	Session string `json:"session_id"`
	Message string `json:"last_assistant_message"`
}

// maxStop bounds the hook's input.
const maxStop = 16 << 20

// ReadStop reads the hook's input.
func ReadStop(r io.Reader) (s Stop, err error) {
	if err := json.NewDecoder(io.LimitReader(r, maxStop)).Decode(&s); err != nil {
		return s, fmt.Errorf(
			"read the hook's input: %w; this command is for Claude Code to run, as 'ralph init --claude' sets it up", err,
		)
	}
	return s, nil
}

// Reply is the hook's answer. The zero value lets the turn end in silence.
type Reply struct {
	// Prompt, if there is one, gives Claude another turn.
	Prompt string
	// Notice is shown to the user.
	Notice string
}

// preface tells Claude, whose conversation has had other prompts, what this one is.
const preface = "Ralph has your next step. It replaces any earlier one. " +
	"Do not commit, and run no `ralph step` or `ralph run`: " +
	"end your turn as the step says, and Ralph takes it from there.\n\n"

// Write writes the reply as Claude Code reads it.
func (r Reply) Write(w io.Writer) error {
	if r == (Reply{}) {
		return nil
	}
	out := struct {
		Decision string `json:"decision,omitempty"`
		Reason   string `json:"reason,omitempty"`
		Notice   string `json:"systemMessage,omitempty"`
	}{Notice: r.Notice}
	if r.Prompt != "" {
		out.Decision, out.Reason = "block", preface+r.Prompt
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(out)
}
