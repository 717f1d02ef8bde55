package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"ralph/internal/engine/land"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/step"
)

// candidate is a task's finished work in the merge queue.
type candidate struct {
	*task
	work step.Work
	// stacked is the work as Stack last placed it, with its code and the files
	// that conflict there.
	stacked   step.Snapshot
	code      string
	conflicts []string
	// early is set if the work has not been checked on its own.
	early bool
}

// refusal is a candidate's error for a fault that goes back to its agent.
type refusal struct{ journal.Rejected }

func (r *refusal) Error() string { return r.Reason }

func (*refusal) Unwrap() error { return land.ErrUnfit }

// mayQueueEarly reports whether a check that the flow asks for can be left to the
// queue. Among parallel tasks the branch has usually moved, so the work would be
// checked twice, and the first time on code that never lands.
func (t *task) mayQueueEarly(run flow.Run) (early bool, err error) {
	s := run[0].Step
	if t.Config.Jobs == 1 || t.queued != nil || s.Kind != step.Check || len(s.Checks) == 0 {
		return false, nil
	}
	err = t.ask(t.key, func(turn flow.Turn) error {
		early = t.Flow.LandsIfGreen(turn, s)
		return nil
	})
	return early, err
}

// land takes the task's work through the queue, onto the branch or back to an
// agent. Work that is queued early and does not fit just leaves the queue: its
// own check, which comes next, tells whose fault that is.
func (t *task) land(ctx context.Context, early bool) error {
	c := &candidate{task: t, work: t.history(t.key).Work, early: early}
	if t.queued == nil {
		t.queued = map[string]step.Result{}
	}
	err := t.ask(t.key, func(turn flow.Turn) error {
		if own := turn.Checked(); own != nil && own.From == c.work.Snapshot {
			c.queued[c.codeOn(t.codeOf(c.work.Base))] = own.Result
		}
		return nil
	})
	if err == nil {
		err = t.queue.Submit(ctx, c)
	}
	if errors.Is(err, errWithdrawn) {
		return nil
	}
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		return err
	}
	switch {
	case refused.Cause != journal.CauseConflict && refused.Cause != journal.CauseMerged:
		return t.reject(refused.Rejected)
	case early:
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	meanwhile, err := t.Repo.Summary(ctx, c.work.Base, c.stacked.Base)
	if err != nil {
		return err
	}
	refused.Feedback = strings.TrimSpace(refused.Feedback + "\n\nLanded meanwhile:\n" + meanwhile)
	saved, err := t.rebased(ctx, c.stacked, c.conflicts)
	if err != nil {
		return err
	}
	return t.reject(refused.Rejected, saved)
}

// top returns the branch as it is.
func (e *Engine) top(ctx context.Context) (land.Top, error) {
	tip, err := e.branch.Tip(context.WithoutCancel(ctx))
	return land.Top{Commit: tip, Code: e.codeOf(tip)}, err
}

// codeOf returns the land.Top.Code of a commit of the branch.
func (e *Engine) codeOf(commit string) string {
	if code, ok := e.codes.Load(commit); ok {
		return code.(string)
	}
	return commit
}

// codeOn returns the code that the work makes on top of another. It needs no
// git: the same work on the same code is the same code.
func (c *candidate) codeOn(code string) string {
	if c.work.Empty() {
		return code
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(code+c.work.Commit)))
}

// Stack implements land.Candidate.
func (c *candidate) Stack(ctx context.Context, onto land.Top) (_ land.Top, err error) {
	if c.stacked, c.conflicts, err = c.replay(context.WithoutCancel(ctx), c.work.Snapshot, onto.Commit); err != nil {
		return land.Top{}, err
	}
	if len(c.conflicts) > 0 {
		reason := "it conflicts with what landed meanwhile, in " + strings.Join(c.conflicts, ", ")
		return land.Top{}, &refusal{journal.Rejected{Cause: journal.CauseConflict, Reason: reason, Free: true, Resolve: true}}
	}
	if c.code = c.codeOn(onto.Code); !c.stacked.Empty() {
		c.parents.Store(c.stacked.Commit, onto.Commit)
	}
	return land.Top{Commit: c.stacked.Commit, Code: c.code}, nil
}

// Check implements land.Candidate.
func (c *candidate) Check(ctx context.Context) (err error) {
	result, known := c.queued[c.code]
	if !known {
		if result, err = c.recheck(ctx, c.stacked); err != nil {
			return err
		}
		if len(result.Checks) > 0 { // while there are none, one may yet be found
			c.queued[c.code] = result
		}
	}
	if len(result.Red()) == 0 {
		return nil
	}
	if c.alone(c.stacked) {
		return errWithdrawn // it is red whatever lands before it
	}
	r := journal.Rejected(flow.Red(journal.CauseMerged, result))
	r.Reason, r.Free, r.Resolve = "together with what landed meanwhile, "+r.Reason, true, true
	return &refusal{r}
}

// alone reports whether a check of a snapshot is the work's own.
func (c *candidate) alone(snap step.Snapshot) bool { return c.early && snap == c.work.Snapshot }

// recheck runs the task's checks on the code that would land.
func (c *candidate) recheck(ctx context.Context, on step.Snapshot) (step.Result, error) {
	var s step.Step
	err := c.ask(c.key, func(t flow.Turn) error {
		if s = t.CheckStep(step.Merged); c.alone(on) {
			s.Name = step.Verify
		}
		return nil
	})
	if err == nil {
		err = c.interrupted()
	}
	setsUp := c.Config.Workspace.Setup != "" && !c.pool.InPlace // which the code may fail
	if err != nil || len(s.Checks) == 0 && !s.Browse && !setsUp {
		return step.Result{}, err
	}
	return c.check(ctx, c.key, c.slot, s, on)
}
