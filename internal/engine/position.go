package engine

import (
	"context"

	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Position is where the manual loop stands.
type Position struct {
	// Task is the task under way, and History its part of the journal. Both are
	// zero between tasks.
	Task    plan.Task
	History journal.Task
	// Move is the task's next. It is nil if the task waits for a person.
	Move flow.Move
	// Tasks are all that the loop is asked to do, finished or not.
	Tasks []journal.Task
	// Prompts names a file for each call of a move that is offered.
	Prompts []string
	// Stayed is set when the call found no result of the step that was offered,
	// and Refused when the work has just failed a check.
	Stayed, Refused bool
}

// Offered returns the agent steps that are next, if any.
func (p Position) Offered() flow.Run {
	if run, ok := p.Move.(flow.Run); ok && run[0].Kind == step.Agent {
		return run
	}
	return nil
}

// Position returns where the manual loop stands. It changes nothing provided
// that the engine's journal is a scratch one.
func (e *Engine) Position(ctx context.Context) (Position, error) {
	name, _, err := e.target(ctx)
	if err != nil {
		return Position{}, err
	}
	e.branch = workspace.NewBranch(e.Repo, name)
	if _, err := e.unmark(ctx); err != nil {
		return Position{}, err
	}
	if err := e.open(ctx); err != nil {
		return Position{}, err
	}
	e.equip(ctx, true)
	for _, key := range e.wasReset() {
		if err := e.record(key, journal.Reset{}); err != nil {
			return Position{}, err
		}
	}
	if p, err := e.position(); err != nil || p.Task.Key != "" {
		return p, err
	}
	if err := e.takeUp(ctx); err != nil {
		return Position{}, err
	}
	return e.position()
}

// takeUp records how far another tool has come with the task that is next, if
// the flow finds that it has begun.
func (e *Engine) takeUp(ctx context.Context) error {
	ready, err := (&scheduler{Engine: e}).ready(ctx)
	if err != nil || len(ready) == 0 {
		return err
	}
	t := &task{Engine: e, key: ready[0]}
	for {
		move, err := t.decide()
		switch move.(type) {
		case flow.Adopt, flow.Reject:
			if err := t.makeMove(ctx, move); err != nil {
				return err
			}
		default:
			return err
		}
	}
}

func (e *Engine) position() (p Position, err error) {
	loan := e.loan()
	err = e.ask("", func(t flow.Turn) error {
		for _, task := range t.Plan.Order() {
			t := about(t, task)
			if e.Only != "" && task.Key != e.Only || !e.Flow.Selects(t) {
				continue
			}
			p.Tasks = append(p.Tasks, *t.History)
			open := task.Due(e.Only) && !t.History.Skipped
			begun := t.History.Work.Base != "" || len(t.History.Live()) > 0 || t.History.Block != nil
			onLoan := loan != nil && loan.Task == task.Key
			if open && begun && (p.Task.Key == "" || onLoan) {
				p.Task, p.History = task, *t.History
			}
		}
		return nil
	})
	if err == nil && p.Task.Key != "" && p.History.Block == nil && p.History.Question == "" {
		p.Move, err = (&task{Engine: e, key: p.Task.Key}).decide()
	}
	return p, err
}
