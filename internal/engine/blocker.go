package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// block gives a task up, unless the fault turns out not to be its own.
func (t *task) block(ctx context.Context, reason string) error {
	var failed []step.Checked
	err := t.ask(t.key, func(turn flow.Turn) error {
		if r := turn.Retry(); r != nil && (r.Cause == journal.CauseCheck || r.Cause == journal.CauseMerged) {
			if last := turn.Live().Last(); last != nil {
				failed = last.Result.Red()
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := t.blameless(ctx, failed); err != nil {
		return err
	}
	working, err := t.working(t.key)
	if err != nil {
		return err
	}
	if err := t.root.Write(working); err != nil {
		return err
	}
	return t.amend(t.key, journal.Blocked{Reason: reason})
}

// amend records an event that may change which tasks are blocked, and keeps the
// blocker file in step. The file comes first: after a crash it is the file that
// is believed.
func (e *Engine) amend(key string, event journal.Payload) error {
	e.desk.Lock()
	defer e.desk.Unlock()
	var block *journal.Block
	if blocked, ok := event.(journal.Blocked); ok {
		block = &journal.Block{Blocked: blocked, Time: time.Now()}
	}
	if err := e.writeBlocker(key, block); err != nil {
		return err
	}
	return e.record(key, event)
}

// writeBlocker makes the blocker file name the oldest blocked task and list the
// rest, as it will be once the given task has the given block, or none.
func (e *Engine) writeBlocker(key string, block *journal.Block) error {
	if e.Flow.Profile().NoBlockerFile {
		return nil
	}
	var blocked []*journal.Task
	e.Journal.View(func(s *journal.State) {
		for _, t := range s.Plan(e.planID).Tasks {
			t := *t
			if t.Key == key {
				t.Block = block
			}
			if t.Phase() == journal.PhaseBlocked {
				blocked = append(blocked, &t)
			}
		}
	})
	slices.SortStableFunc(blocked, func(a, b *journal.Task) int { return a.Block.Time.Compare(b.Block.Time) })
	var file []byte
	if len(blocked) > 0 {
		err := e.ask(blocked[0].Key, func(t flow.Turn) (err error) {
			file, err = e.Flow.Blocker(t, *blocked[0].Block, blocked[1:])
			return err
		})
		if err != nil {
			return err
		}
	}
	return e.root.Write(plan.Files{flow.BlockerFile: file})
}

// readBlocker takes in what the user has done about the blocker file: deleted
// it, finished its task, or brought one from another tool.
func (e *Engine) readBlocker() error {
	if e.Flow.Profile().NoBlockerFile {
		return e.reopenBlocked()
	}
	if err := e.sweep(); err != nil {
		return err
	}
	file, err := e.root.File(flow.BlockerFile)
	if err != nil {
		return err
	}
	if file == nil {
		return e.reopenBlocked()
	}
	named, ok := flow.BlockedTask(file, e.Plan)
	if !ok {
		return halt(journal.ReasonBlocked, "%s names no task of %s in its story_id line. Read it, and delete it to go on.", flow.BlockerFile, e.Plan.Path)
	}
	switch h := e.history(named.Key); h.Phase() {
	case journal.PhaseDone, journal.PhaseSkipped:
		working, err := e.working(named.Key)
		if err != nil {
			return err
		}
		if err := e.root.Write(absent(working)); err != nil {
			return err
		}
		return e.writeBlocker(named.Key, nil)
	case journal.PhaseBlocked:
	default:
		if err := e.record(named.Key, journal.Blocked{Reason: flow.BlockerFile + " names it"}); err != nil {
			return err
		}
	}
	if e.Config.KeepGoing {
		return nil
	}
	return halt(journal.ReasonBlocked, "Blocked: %s. %s says why, and how to go on.", flow.Line(named.ID), flow.BlockerFile)
}

// sweep removes the working files of tasks that Ralph began, and that the user
// has since finished or skipped.
func (e *Engine) sweep() error {
	left := plan.Files{}
	err := e.ask("", func(t flow.Turn) error {
		for _, task := range t.Plan.Tasks {
			t := about(t, task)
			if h := t.History; len(h.Rounds) > 0 && h.Landing == nil && (!task.Status.Runnable() || h.Skipped) {
				maps.Copy(left, absent(e.Flow.Working(t)))
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return e.root.Write(left)
}

// reopenBlocked gives every blocked task fresh attempts.
func (e *Engine) reopenBlocked() error {
	for _, t := range e.Plan.Tasks {
		if h := e.history(t.Key); h.Phase() == journal.PhaseBlocked {
			if err := e.record(t.Key, journal.Reopened{}); err != nil {
				return err
			}
		}
	}
	return nil
}
