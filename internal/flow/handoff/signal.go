package handoff

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/agent"
	"ralph/internal/file/excerpt"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/lazy"
	"ralph/internal/step"
)

// allComplete says that every task of the plan is done.
const allComplete = "<promise>RALPH_COMPLETE</promise>"

// signalLine matches a line that stands in for the signal file. It allows for
// Markdown's emphasis, but not for a quotation.
const signalLine = "^[ \t*`]*(?:HANDOFF[ \t]*:[ \t]*([\\w-]+)[ \t]*(?::(.*?))?|" + allComplete + ")[ \t\r*`]*$"

var signalLines = lazy.Compile("(?m)" + signalLine)

// signal is the content of the signal file, and of the pending handoff's.
type signal struct {
	Type      string `json:"type,omitempty"`
	Target    string `json:"targetAgent"`
	Context   prose  `json:"context"`
	Timestamp prose  `json:"timestamp"`
}

// prose is text, for which an agent may have written any JSON value.
type prose string

func (p *prose) UnmarshalJSON(value []byte) error {
	var text string
	if json.Unmarshal(value, &text) != nil {
		text = string(value)
	}
	*p = prose(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")))
	return nil
}

// decode reads one of the session's files. An empty one holds nothing.
func decode(file, text string, into any) error {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	err := json.Unmarshal([]byte(text), into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s has an unexpected %s as its %s", file, wrong.Value, cmp.Or(wrong.Field, "content"))
	}
	if err != nil {
		return fmt.Errorf("%s is not valid JSON (%w)", file, err)
	}
	return nil
}

// target returns the role that the signal names, or why it names none.
func (s signal) target() (string, error) {
	role := strings.ToLower(strings.TrimSpace(s.Target))
	switch {
	case slices.Contains(roles, role):
		return role, nil
	case strings.EqualFold(s.Type, "complete"):
		return "", errors.New("it signalled that the plan is complete, but this task is still open")
	case role == "":
		return "", errors.New(signalFile + " names no targetAgent")
	default:
		return "", fmt.Errorf("it handed off to %q, but the roles are %s",
			flow.Line(s.Target), strings.Join(roles, ", "))
	}
}

// handoff is the task passing from one role to the next.
type handoff struct {
	From, To, Context string
	At                time.Time
	// flaw is what was wrong with the signal file, if a line stood in for it.
	flaw string
}

// maxContext bounds the context of a handoff.
const maxContext = 16 << 10

// handoffOf returns the handoff that a step made, or why it made none. The
// signal file comes first, then a line of the agent's own, then a claim.
func handoffOf(s *journal.Step) (handoff, error) {
	h := handoff{From: s.Step.Role, At: s.Ended}
	if s.Result.Outcome != agent.Finished {
		return h, errors.New(flow.Unclaimed(s).Reason)
	}
	var sig signal
	text := s.Result.Files[signalFile]
	err := decode(signalFile, text, &sig)
	if err != nil || strings.TrimSpace(text) == "" {
		spoken, ok := spokenSignal(s)
		if !ok {
			return h, cmp.Or(err, errors.New("it ended without a handoff"))
		}
		if sig = spoken; err != nil {
			h.flaw = err.Error()
		}
	}
	h.Context = excerpt.Of(string(sig.Context), maxContext)
	h.To, err = sig.target()
	return h, err
}

// spokenSignal returns the signal in a step's final message.
func spokenSignal(s *journal.Step) (signal, bool) {
	lines := signalLines().FindAllStringSubmatch(s.Result.Message, -1)
	for _, m := range slices.Backward(lines) {
		if m[1] != "" {
			return signal{Target: m[1], Context: prose(strings.TrimSpace(m[2]))}, true
		}
	}
	if s.Step.Name == developer && s.Result.Claimed {
		return signal{Target: qa, Context: prose(s.Result.Message)}, true
	}
	return signal{Type: "complete"}, len(lines) > 0
}

// Ruling reads QA's step, and the review that may follow it.
func (Flow) Ruling(s *journal.Step) flow.Ruling {
	switch s.Step.Name {
	case pm:
		return flow.Ruling{}
	case qa:
		h, _ := handoffOf(s) // the relay tells QA what was wrong
		return flow.Ruling{Verdict: verdictOf(s, h), Texts: []string{s.Result.Message, h.Context}}
	default:
		return flow.RulingOf(s)
	}
}

// verdictOf returns QA's verdict. Where its message, its handoff and the task's
// file disagree, the work needs changes. To hand back to the developer is a
// refusal too, unless QA approves and lists no bug: it only names who is next.
func verdictOf(s *journal.Step, h handoff) step.Verdict {
	file, _ := taskFileOf(s) // a broken one says nothing
	verdict := step.VerdictIn(s.Result.Message, h.Context, file.ruling())
	if h.To == developer && (verdict != step.Approved || len(file.Bugs) > 0) {
		return step.NeedsChanges
	}
	return verdict
}

// whyUndecided returns why a step of QA's has no verdict.
func whyUndecided(s *journal.Step) error {
	if s.Result.Outcome != agent.Finished {
		return errors.New(flow.Unclaimed(s).Reason)
	}
	file, broken := taskFileOf(s)
	if file.ruling() != "" && step.VerdictIn(file.ruling()) == step.NoVerdict {
		return fmt.Errorf("the status %q in %s is neither passed nor needs_fixes", flow.Line(file.Status), taskFile)
	}
	return cmp.Or(broken, errors.New("it gave no verdict"))
}

// bugReport returns all that QA said against the work.
func bugReport(s *journal.Step) string {
	file, _ := taskFileOf(s) // the verdict stands without a list of bugs
	h, _ := handoffOf(s)
	said := strings.TrimSpace(signalLines().ReplaceAllString(s.Result.Message, ""))
	return excerpt.Of(paragraphs(h.Context, file.bugList(), said), maxContext)
}

// paragraphs joins texts, leaving out those that add nothing.
func paragraphs(texts ...string) string {
	var all string
	for _, text := range texts {
		if !strings.Contains(all, text) {
			all = strings.TrimSpace(all + "\n\n" + text)
		}
	}
	return all
}
