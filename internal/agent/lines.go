package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"ralph/internal/file/excerpt"
	"ralph/internal/lazy"
)

// maxEventLine is the size at which a JSON line's long strings are shortened.
const maxEventLine = 4 << 20

// A lineWriter splits a stream into lines, in bounded memory.
type lineWriter struct {
	line     []byte
	limit    int
	shorten  func([]byte) []byte // for a line past the limit; nil gives it up
	deliver  func([]byte)
	skipping bool
}

// textLines delivers lines of text; of a very long one, its end.
func textLines(deliver func(string)) *lineWriter {
	return &lineWriter{
		limit:   2 * maxMessage,
		shorten: func(line []byte) []byte { return keepEnd(line, maxMessage) },
		deliver: func(line []byte) { deliver(string(line)) },
	}
}

// jsonLines delivers lines of JSON. A very long one stays valid but has only
// the ends of its long strings. If that is not enough, lost is called instead.
func jsonLines(deliver func([]byte), lost func()) *lineWriter {
	shorten := func(line []byte) []byte {
		if line = shortenStrings(line, maxMessage); len(line) <= maxEventLine/2 {
			return line
		}
		lost()
		return nil
	}
	return &lineWriter{limit: maxEventLine, shorten: shorten, deliver: deliver}
}

func (w *lineWriter) write(p []byte) {
	for len(p) > 0 {
		part, rest, complete := bytes.Cut(p, []byte("\n"))
		p = rest
		if !w.skipping {
			w.line = append(w.line, part...)
		}
		if len(w.line) > w.limit {
			short := w.shorten(w.line)
			w.line, w.skipping = append(w.line[:0], short...), short == nil
		}
		if complete {
			w.endLine()
		}
	}
}

// flush delivers a last line that lacks its line ending.
func (w *lineWriter) flush() {
	if len(w.line) > 0 {
		w.endLine()
	}
}

func (w *lineWriter) endLine() {
	if !w.skipping {
		w.deliver(bytes.TrimPrefix(bytes.TrimSuffix(w.line, []byte("\r")), []byte("\uFEFF")))
	}
	w.line, w.skipping = w.line[:0], false
}

// shortenStrings cuts each string in data, the start of a JSON text, to about
// its last keep bytes. It works in place and never splits an escape's backslash
// from its letter.
func shortenStrings(data []byte, keep int) []byte {
	step := func(i int) int {
		if data[i] == '\\' {
			return min(i+2, len(data))
		}
		return i + 1
	}
	out := data[:0]
	for i := 0; i < len(data); {
		c := data[i]
		out = append(out, c)
		if i++; c != '"' {
			continue
		}
		end := i
		for end < len(data) && data[end] != '"' {
			end = step(end)
		}
		for end-i > keep {
			i = step(i)
		}
		end = min(end+1, len(data))
		out = append(out, data[i:end]...)
		i = end
	}
	return out
}

func isObject(line []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) }

// parse decodes an event. A field of an unexpected type stays zero, because
// events of different types use one name for different things.
func parse[T any](data []byte) (event T, ok bool) {
	err := json.Unmarshal(data, &event)
	_, mismatch := errors.AsType[*json.UnmarshalTypeError](err)
	return event, err == nil || mismatch
}

// few is a JSON array of which only the start is read: decoded, a long one
// would take many times the memory of its text.
type few[T any] []T

func (f *few[T]) UnmarshalJSON(data []byte) error {
	items, _ := parse[[100]*T](data)
	for _, item := range items {
		if item != nil {
			*f = append(*f, *item)
		}
	}
	return nil
}

// keepEnd moves the last n bytes of b to its start.
func keepEnd(b []byte, n int) []byte { return append(b[:0], b[len(b)-n:]...) }

var colourCode = lazy.Compile(`\x1b\[[0-9;?]*[A-Za-z]`)

// oneLine returns the start of a CLI's message as a short plain line.
func oneLine(text string) string {
	text = colourCode().ReplaceAllString(excerpt.Start(text, maxEventText), "")
	return excerpt.Start(strings.Join(strings.Fields(text), " "), 500)
}
