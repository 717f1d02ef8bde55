// Package splice edits a text in place, so that every other byte stays.
package splice

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
)

// Edit replaces the bytes from Start up to End.
type Edit struct {
	Start, End int
	Text       string
}

// Insert returns the edit that adds text at an offset.
func Insert(at int, text string) Edit { return Edit{at, at, text} }

// Apply returns text with the edits made. They must not overlap; insertions at
// one offset keep their order.
func Apply(text string, edits ...Edit) string {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Compare(a.Start, b.Start) })
	parts, at := make([]string, 0, 2*len(edits)+1), 0
	for _, e := range edits {
		parts, at = append(parts, text[at:e.Start], e.Text), e.End
	}
	return strings.Join(append(parts, text[at:]), "")
}

// File returns a file with the edits made to its decoded text, in its own encoding.
func File(data []byte, edits ...Edit) []byte {
	return textfile.EncodeLike(data, []byte(Apply(string(textfile.Decode(data)), edits...)))
}

// NewFile returns text as a file with the line endings and encoding of model.
func NewFile(model []byte, text string) []byte {
	text = strings.ReplaceAll(text, "\n", textfile.Newline(textfile.Decode(model)))
	return textfile.EncodeLike(model, []byte(text))
}

// Newline returns the line ending that text uses.
func Newline(text string) string {
	const sample = 4096
	return textfile.Newline([]byte(text[:min(len(text), sample)]))
}

// Lines turns offsets into line numbers, in time linear in the text if they ascend.
type Lines struct {
	Text         []byte
	offset, line int
}

// At returns the line, from 1, that holds an offset.
func (l *Lines) At(offset int) int {
	if offset < l.offset {
		l.line -= bytes.Count(l.Text[offset:l.offset], []byte("\n"))
	} else {
		l.line += bytes.Count(l.Text[l.offset:offset], []byte("\n"))
	}
	l.offset = offset
	return l.line + 1
}
