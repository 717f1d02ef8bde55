package engine

import (
	"ralph/internal/journal"
)

// wasReset returns the keys of the tasks that start afresh, because the user
// has removed the file in which the flow showed how far they had come.
func (e *Engine) wasReset() (keys []string) {
	e.Journal.View(func(s *journal.State) {
		if last := s.LastRunOf(e.planID); !e.Reset || last == nil || last.Flow != e.Flow.Profile().Name {
			return
		}
		for _, t := range s.Plan(e.planID).Tasks {
			if t.Phase() != journal.PhaseDone && len(t.Running) == 0 && (t.Work.Base != "" || t.Block != nil) {
				keys = append(keys, t.Key)
			}
		}
	})
	return keys
}

// restart puts the history of some tasks aside. Their work stays on its refs.
func (e *Engine) restart(keys []string) error {
	for _, key := range keys {
		text := "the loop was reset, so " + e.history(key).ID + " starts afresh"
		if h := e.history(key); !h.Work.Empty() {
			text += "; its work is kept on " + h.Ref
		}
		if err := e.carryOut(key, journal.Reset{}); err != nil {
			return err
		}
		if err := e.record(key, journal.Notice{Text: text}); err != nil {
			return err
		}
	}
	return nil
}
