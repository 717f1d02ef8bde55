package manual

import (
	"context"

	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Position is where the loop stands.
type Position struct {
	// Task is the task under way, and History its part of the journal. Both are zero
	// between tasks.
	Task    plan.Task
	History journal.Task
	// Move is the task's next. It is nil if the task waits for a person.
	Move flow.Move
	// Tasks are all that the loop is asked to do, finished or not.
	Tasks []journal.Task
	// Outcome is that of the call which led here, if any.
	Outcome
}

// Offered returns the agent steps that are next, if any.
func (p Position) Offered() flow.Run { return offered(p.Move) }

func offered(move flow.Move) flow.Run {
	if run, ok := move.(flow.Run); ok && run[0].Kind == step.Agent {
		return run
	}
	return nil
}

// Position returns where the loop stands.
func (l *Loop) Position() (Position, error) {
	last, only := l.handover(), l.Project.Only
	at, err := turn.Get(l.Driver.Turns, "", func(t flow.Turn) (at Position) {
		for _, task := range t.Plan.Order() {
			t := turn.About(t, task)
			if only != "" && task.Key != only || !l.Project.Flow.Selects(t) {
				continue
			}
			at.Tasks = append(at.Tasks, *t.History)
			open := task.Due(only) && !t.History.Skipped
			begun := t.History.Work.Base != "" || len(t.History.Live()) > 0 || t.History.Block != nil
			inCheckout := last != nil && last.Task == task.Key
			if open && begun && (at.Task.Key == "" || inCheckout) {
				at.Task, at.History = task, *t.History
			}
		}
		return at
	})
	if err == nil && at.Task.Key != "" && !at.History.NeedsUser() {
		at.Move, err = l.Driver.Turns.Decide(at.Task.Key)
	}
	return at, err
}

// Locate is Position after recording how far another tool has come with the task that is
// next, if the flow finds that it has begun.
func (l *Loop) Locate(ctx context.Context) (Position, error) {
	if at, err := l.Position(); err != nil || at.Task.Key != "" {
		return at, err
	}
	key, err := l.next(ctx)
	for task := l.Driver.Task(key, workspace.FirstSlot); err == nil && key != ""; {
		var move flow.Move
		move, err = task.Decide()
		switch move := move.(type) {
		case flow.Adopt:
			err = task.Adopt(move)
		case flow.Reject:
			err = l.Driver.Log.Record(key, journal.Rejected(move))
		default:
			key = ""
		}
	}
	if err != nil {
		return Position{}, err
	}
	return l.Position()
}
