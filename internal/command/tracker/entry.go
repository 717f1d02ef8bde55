package tracker

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"ralph/internal/plan"
)

// entry is an imported task as the file has it.
type entry struct {
	ID          string   `json:"id"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Criteria    []string `json:"acceptanceCriteria"`
	Priority    float64  `json:"priority"`
	DependsOn   []string `json:"dependsOn"`
	Status      status   `json:"status"`
	Stamp       string   `json:"imported"`
}

// status is written in the words that a plan has for it.
type status plan.Status

func (s status) MarshalText() ([]byte, error) {
	if plan.Status(s) == plan.SetAside {
		return []byte("deferred"), nil
	}
	return []byte(s), nil
}

// entryOf returns a task as a run reads it, so that a change of layout or of
// spelling is no edit.
func entryOf(t plan.Task) entry {
	return entry{
		ID: t.ID, Title: t.Title, Description: t.Description, Criteria: t.Criteria,
		Priority: t.Priority, DependsOn: t.DependsOn, Status: status(t.Status),
	}
}

// fields are the parts of a task that come from its issue.
var fields = []struct {
	key string
	of  func(entry) any
}{
	{"title", func(e entry) any { return e.Title }},
	{"description", func(e entry) any { return e.Description }},
	{"acceptanceCriteria", func(e entry) any { return e.Criteria }},
	{"priority", func(e entry) any { return e.Priority }},
	{"dependsOn", func(e entry) any { return e.DependsOn }},
	{"status", func(e entry) any { return e.Status }},
}

const stampKey = "imported"

// stamp holds a digest of each field as it was last imported. Comparing both
// sides with it tells the changes from the user's.
type stamp []string

func stampOf(e entry) stamp {
	s := make(stamp, len(fields))
	for i, f := range fields {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q", f.of(e)))
		s[i] = fmt.Sprintf("%x", sum[:3])
	}
	return s
}

// parseStamp reads a stamp. One that was damaged matches nothing, so that every
// difference is taken for an edit of the user's.
func parseStamp(text string) stamp {
	if s := stamp(strings.Split(text, ".")); len(s) == len(fields) {
		return s
	}
	return make(stamp, len(fields))
}

func (s stamp) String() string { return strings.Join(s, ".") }
