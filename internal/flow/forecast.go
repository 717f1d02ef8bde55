package flow

import (
	"slices"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/step"
)

// maxForecast bounds the moves of a forecast, should a flow never come to land.
const maxForecast = 100

// Forecast returns the calls that would take the turn's task to its landing if
// every one went well, each with its agent and its prompt.
func (d *Driver) Forecast(t Turn) (Run, error) {
	var calls Run
	for range maxForecast {
		move, err := d.Decide(t)
		if err != nil {
			return nil, err
		}
		switch move := move.(type) {
		case Run:
			calls = append(calls, move...)
			for _, c := range move {
				t = t.after(c.Step, d.Judge(t.History, c.Step, success(c)))
			}
		case Adopt:
			move.Result.Adopted = true
			t = t.after(move.Step, d.Judge(t.History, move.Step, move.Result))
		case Reject:
			t = t.rejected(journal.Rejected(move))
		default:
			return calls, nil
		}
	}
	return calls, nil
}

// success returns the result of a call that goes well.
func success(c Call) step.Result {
	return step.Result{Result: agent.Result{Outcome: agent.Finished, Message: c.Word}, Claimed: c.Effect == step.Builds}
}

// after returns the turn as it would be after one more step, which changes the
// code unless it only reads.
func (t Turn) after(s step.Step, r step.Result) Turn {
	t, round := t.fork()
	ran := &journal.Step{StepStarted: journal.StepStarted{Step: s}, Before: t.Work(), Result: r}
	round.Steps = append(round.Steps, ran)
	if s.Effect != step.ReadOnly {
		t.History.Work.Commit, t.History.Work.Revision = "COMMIT", t.Work().Revision+1
	}
	return t
}

// rejected returns the turn as it would be after a rejection.
func (t Turn) rejected(r journal.Rejected) Turn {
	t, round := t.fork()
	round.Rejection, round.Closed = &r, true
	if !r.Free {
		t.History.Used++
	}
	return t
}

// fork returns a turn whose history may be modified, and its open round.
func (t Turn) fork() (Turn, *journal.Round) {
	history, open := *t.History, t.History.Round()
	round := &journal.Round{Steps: slices.Clone(open.Steps)}
	history.Rounds = slices.DeleteFunc(slices.Clone(history.Rounds), func(r *journal.Round) bool { return r == open })
	history.Rounds = append(history.Rounds, round)
	t.History = &history
	return t, round
}
