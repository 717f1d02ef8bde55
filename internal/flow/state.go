package flow

import (
	"ralph/internal/journal"
	"ralph/internal/step"
)

// The states of the manual loop, besides those that are named after a step.
// Scripts read them, and a flow's state file may show them.
const (
	StateChoose    = "choose_task"
	StateImplement = "implementation"
	StateFix       = "fix"
	StateLand      = "update_done"
	StateWaiting   = "waiting"
	StateFailed    = "failed"
	StateComplete  = "complete"
)

// StateOf names the state of a loop from its next move, which may be nil, the
// history of the task it is at, and whether any task is left.
func StateOf(next Move, history *journal.Task, unfinished bool) string {
	switch move := next.(type) {
	case Run:
		if move[0].Name == step.Implement {
			return StateImplement
		}
		return move[0].Name
	case Adopt:
		return move.Step.Name
	case Land:
		return StateLand
	case Reject, Revert, Block:
		return StateFix
	}
	switch {
	case history.Block != nil:
		return StateFailed
	case history.Question != "":
		return StateWaiting
	case unfinished:
		return StateChoose
	default:
		return StateComplete
	}
}
