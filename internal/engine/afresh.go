package engine

import (
	"ralph/internal/journal"
)

// wasReset returns the keys of the tasks that start afresh, because the user has removed
// the file in which the flow showed how far they had come.
func (r records) wasReset() (keys []string) {
	r.log.View(func(s *journal.State, p *journal.Plan) {
		if last := s.LastRunOf(p.ID); !r.project.Reset || last == nil || last.Flow != r.project.Flow.Profile().Name {
			return
		}
		for _, t := range p.Tasks {
			if t.Phase() != journal.PhaseDone && len(t.Running) == 0 && (t.Work.Base != "" || t.Block != nil) {
				keys = append(keys, t.Key)
			}
		}
	})
	return keys
}

// restart puts the history of some tasks aside. Their work stays on its refs.
func (r records) restart(keys []string) error {
	for _, key := range keys {
		h := r.log.Task(key)
		text := "the loop was reset, so " + h.ID + " starts afresh"
		if !h.Work.Empty() {
			text += "; its work is kept on " + h.Ref
		}
		if err := r.files.Unblock(key, journal.Reset{}); err != nil {
			return err
		}
		if err := r.log.Record(key, journal.Notice{Text: text}); err != nil {
			return err
		}
	}
	return nil
}

// unskipRewritten brings back the skipped tasks in whose place the plan now has others.
func (r records) unskipRewritten() error {
	var keys []string
	r.log.View(func(_ *journal.State, p *journal.Plan) {
		for _, task := range r.project.Plan.Tasks {
			if h := p.Task(task.Key); h.Skipped && h.SkippedAs != "" && h.SkippedAs != task.Fingerprint() {
				keys = append(keys, task.Key)
			}
		}
	})
	for _, key := range keys {
		notice := journal.Notice{Text: "the task was rewritten since it was skipped, so it is open again"}
		if err := r.log.Record(key, journal.Reopened{}, notice); err != nil {
			return err
		}
	}
	return nil
}
