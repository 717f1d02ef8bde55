package attempt

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"ralph/internal/engine/job"
	"ralph/internal/engine/staff"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/secret"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Steps has a flow's calls performed.
type Steps struct {
	Log      journal.Log
	Staff    *staff.Staff
	Jobs     *job.Jobs
	Slots    workspace.Slots
	Checkout *workspace.Checkout
	Mask     *secret.Masker
	// Delay is a pause after each agent.
	Delay time.Duration
}

// run has calls performed on the task's work.
func (t *Task) run(ctx context.Context, calls flow.Run) error {
	if calls[0].Effect == step.Builds {
		t.d.Peers.Claim(t.key, false)
		if moved, err := t.d.Bases.catchUp(context.WithoutCancel(ctx), t.key); moved || err != nil {
			return err
		}
		return t.d.Steps.perform(ctx, t.key, t.slot, calls)
	}
	h := t.history()
	checking := func(s *journal.Step) bool { return s.Step.Kind == step.Check }
	if calls[0].Kind == step.Check || slices.ContainsFunc(h.Round().Steps, checking) {
		t.d.Peers.Claim(t.key, true)
	}
	early, err := t.mayQueueEarly(calls[0].Step)
	switch {
	case err != nil:
		return err
	case early:
		return t.land(ctx, true)
	default:
		return t.d.Steps.perform(ctx, t.key, t.slot, calls)
	}
}

// perform runs calls, unless it has to wait for an agent: it then only does that.
func (s *Steps) perform(ctx context.Context, key string, slot int, calls flow.Run) error {
	ready := make([]step.Call, len(calls))
	var notices []journal.Payload
	for i, c := range calls {
		ready[i] = step.Call{Step: c.Step, Prompt: s.Mask.Mask(c.Prompt)}
		if c.Notice.Text != "" {
			notices = append(notices, c.Notice)
		}
		if c.Kind != step.Agent {
			continue
		}
		wait, err := s.Staff.Assign(key, &ready[i])
		if err != nil {
			return err
		}
		if wait != nil {
			return s.wait(ctx, key, *wait)
		}
	}
	if err := s.Log.Record(key, notices...); err != nil {
		return err
	}
	if _, err := s.Jobs.Perform(ctx, key, slot, s.Log.Task(key).Work.Snapshot, ready); err != nil {
		return err
	}
	if calls[0].Kind != step.Agent {
		return nil
	}
	return s.Staff.Pause(ctx, s.Delay)
}

// wait sits out a limit. A run in place leaves the checkout to the user meanwhile.
func (s *Steps) wait(ctx context.Context, key string, w journal.Waiting) error {
	if err := s.Checkout.Release(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	return s.Staff.Wait(ctx, key, w)
}

// explain adds to the rejection for a red check what the clean room lacked: the files
// that the agent wrote where git ignores them, and the user's that the output names.
func (s *Steps) explain(ctx context.Context, work step.Work, r journal.Rejected) journal.Rejected {
	if s.Checkout.Taken() {
		return r
	}
	if len(work.Ignored) > 0 {
		r.Feedback += fmt.Sprintf("\n\nThe checks ran on a clean copy of what would be committed. "+
			"Git ignores these files that you wrote or changed, so they were left out: %s. "+
			"Make the change in files that are committed.", workspace.Some(work.Ignored))
	}
	named := slices.DeleteFunc(s.Slots.Omitted(ctx).Untracked, func(name string) bool {
		stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
		return work.Touches(name) || !mentions(r.Feedback, stem)
	})
	if len(named) > 0 {
		r.Reason += ", perhaps for lack of your untracked " + workspace.Some(named)
		r.Feedback += fmt.Sprintf("\n\nThese files are only in the user's own checkout, and in no commit, "+
			"so the work cannot rely on them: %s.", workspace.Some(named))
	}
	r.Reason, r.Feedback = s.Mask.Mask(r.Reason), s.Mask.Mask(r.Feedback)
	return r
}

// mentions reports whether a text holds a name as a word of its own.
func mentions(text, name string) bool {
	apart := func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`/\\.,:;()[]{}<>=", r) }
	return len(name) > 2 && slices.Contains(strings.FieldsFunc(text, apart), name)
}

// lastRed returns the checks that ended a task's last round, if that is how it ended.
func lastRed(t flow.Turn) []step.Checked {
	r, last := t.Retry(), t.Live().Last()
	if r == nil || last == nil || r.Cause != journal.CauseCheck && r.Cause != journal.CauseMerged {
		return nil
	}
	return last.Result.Red()
}
