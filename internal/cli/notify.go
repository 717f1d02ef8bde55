package cli

import (
	"fmt"
	"io"
	"time"

	"ralph/internal/journal"
	"ralph/internal/view"
	"ralph/internal/view/notify"
)

// notify sends news of the run to where the user has asked for it, until the
// returned function is called.
func (s *session) notify(warnings io.Writer) (stop func()) {
	n := notify.New(notify.Config(s.Config.Notify), s.root, func(err error) {
		fmt.Fprintln(warnings, "ralph: warning:", view.Line(err.Error()))
	})
	var waited time.Time // several slots may wait for one reset
	s.Journal.Subscribe(func(e journal.Event, state *journal.State) {
		if w, ok := e.Data.(journal.Waiting); ok {
			if !w.Limit || w.Until.Equal(waited) {
				return
			}
			waited = w.Until
		}
		if m := news(e, state.Plan(e.Plan)); m.Event != "" {
			n.Send(m)
		}
	})
	return n.Close
}

// news returns the message for an event, which is zero for most.
func news(e journal.Event, p *journal.Plan) notify.Message {
	id := p.Task(e.Task).ID
	m := notify.Message{Task: id, Plan: p.Path}
	switch data := e.Data.(type) {
	case journal.RunEnded:
		m.Event, m.Text = notify.Finished, fmt.Sprintf(
			"Ralph has ended (%s): %s. %s", view.Ending(data.Reason), view.Progress(p), data.Message,
		)
	case journal.Blocked:
		m.Event, m.Text = notify.Blocked, fmt.Sprintf("%s is blocked: %s", id, data.Reason)
	case journal.Asked:
		m.Event, m.Text = notify.Question, fmt.Sprintf("%s asks: %s", id, data.Question)
	case journal.Waiting:
		m.Event, m.Text = notify.Waiting, fmt.Sprintf(
			"Waiting for %s until %s: %s", data.Agent, view.Clock(data.Until, e.Time), data.Why,
		)
	default:
		return notify.Message{}
	}
	m.Text = view.Line(m.Text)
	return m
}
