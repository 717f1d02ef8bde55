package fleet

import (
	"ralph/internal/agent"
	"ralph/internal/file/excerpt"
	"ralph/internal/step"
)

// Bounds on the activity that reaches the views. The step's log has the rest.
const (
	// A heartbeat holds the newest liveEvents, each cut to liveText bytes.
	liveEvents = 32
	liveText   = 1 << 10
	// A report holds the newest keptEvents.
	keptEvents = 2000
)

// progress is the newest activity of one try at a job. Heartbeats replace each
// other and may be missed, so it says where in the whole it belongs.
type progress struct {
	Try int32 `json:"try"`
	// Skipped counts the events before the first.
	Skipped int     `json:"skipped,omitempty"`
	Events  []event `json:"events,omitempty"`
}

type event struct {
	Step int `json:"step"`
	agent.Event
}

func (p *progress) add(e event) {
	p.Events = append(p.Events, e)
	*p = p.newest(keptEvents)
}

func (p progress) newest(n int) progress {
	drop := max(0, len(p.Events)-n)
	return progress{Try: p.Try, Skipped: p.Skipped + drop, Events: p.Events[drop:]}
}

// brief returns a copy that is small enough for a heartbeat.
func (p progress) brief() progress {
	p = p.newest(liveEvents)
	events := make([]event, len(p.Events))
	for i, e := range p.Events {
		e.Text = excerpt.Of(e.Text, liveText)
		events[i] = e
	}
	p.Events = events
	return p
}

// relay passes each event of a job's newest try to an observer, once.
type relay struct {
	to   step.Observer
	try  int32
	seen int
}

func (r *relay) pass(p progress) {
	if p.Try < r.try {
		return
	}
	if p.Try > r.try {
		r.try, r.seen = p.Try, 0
	}
	for i, e := range p.Events {
		if n := p.Skipped + i; n >= r.seen {
			r.to.Activity(e.Step, e.Event)
			r.seen = n + 1
		}
	}
}
