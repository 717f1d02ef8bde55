package web

import (
	"time"

	"ralph/internal/agent"
	"ralph/internal/journal"
)

// How many lines of activity are shown for a running step, and for a finished one.
const (
	liveLines = 12
	pastLines = 500
)

// feed holds the end of a step's activity.
type feed struct {
	Lines []feedLine
	// Earlier counts the lines before them.
	Earlier int

	reader journal.ActivityReader
	limit  int
}

type feedLine struct {
	Time       time.Time
	Kind       agent.EventKind
	Tool, Text string
}

func newFeed(dir journal.Dir, step, limit int) *feed {
	return &feed{reader: journal.ActivityReader{Dir: dir, Step: step}, limit: limit}
}

// poll reads on. Activity is written without care for a crash, so a damaged
// line only ends the feed.
func (f *feed) poll() {
	_ = f.reader.Poll(func(e journal.Event) {
		if a, ok := e.Data.(journal.Activity); ok {
			f.Lines = append(f.Lines, feedLine{e.Time, a.Kind, a.Tool, a.Text})
		}
		if len(f.Lines) > f.limit {
			f.Lines, f.Earlier = f.Lines[1:], f.Earlier+1
		}
	})
}

// Last returns the newest line, or nil.
func (f *feed) Last() *feedLine {
	if len(f.Lines) == 0 {
		return nil
	}
	return &f.Lines[len(f.Lines)-1]
}
