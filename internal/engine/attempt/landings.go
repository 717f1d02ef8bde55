package attempt

import (
	"context"
	"errors"
	"slices"
	"strings"

	"ralph/internal/engine/halt"
	"ralph/internal/engine/job"
	"ralph/internal/engine/land"
	"ralph/internal/engine/planstore"
	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/project"
	"ralph/internal/runner"
	"ralph/internal/step"
)

// Landings turns a task's finished work into a landing.
type Landings struct {
	Project  *project.Project
	Lander   *land.Lander
	Settings *turn.Settings
	// Room, unless 0, is the one slot whose worktrees make all commits.
	Room int
}

// queueState is what a task remembers of the merge queue.
type queueState struct {
	// checked holds the result of every code that the queue has checked in this round.
	// It is nil until the work has been there.
	checked map[string]step.Result
	// leave is set while no other task may land before this one.
	leave func()
}

func (q *queueState) leaveLane() {
	if q.leave != nil {
		q.leave()
	}
	q.leave = nil
}

// errWithdrawn ends a landing that the flow no longer asks for, as when the user has
// changed the task meanwhile.
var errWithdrawn = errors.New("the task is no longer ready to land")

// mayQueueEarly reports whether a check that the flow asks for can be left to the queue.
// Among parallel tasks the branch has usually moved, so the work would be checked twice,
// and the first time on code that never lands.
func (t *Task) mayQueueEarly(s step.Step) (bool, error) {
	p := t.d.Landings.Project
	ahead, err := t.d.Peers.Ahead(t.key)
	if err != nil || p.Config.Jobs == 1 || len(ahead) > 0 || t.queue.checked != nil || s.Kind != step.Check ||
		len(s.Checks) == 0 {
		return false, err
	}
	return turn.Get(t.d.Turns, t.key, func(now flow.Turn) bool { return p.Flow.LandsIfGreen(now, s) })
}

// land takes the task's work through the queue, onto the branch or back to an agent.
// Work that is queued early and does not fit just leaves the queue: its own check, which
// comes next, tells whose fault that is.
func (t *Task) land(ctx context.Context, early bool) error {
	t.d.Peers.Claim(t.key, true)
	if err := t.await(ctx); err != nil {
		return err
	}
	err := t.submit(ctx, early)
	misfit, unfit := errors.AsType[*land.Misfit](err)
	refusal, refused := errors.AsType[*land.Refusal](err)
	switch {
	case err == nil:
		t.counted = false
		return nil
	case errors.Is(err, errWithdrawn) || errors.Is(err, job.ErrMended):
		return nil
	case halt.IsFailure(err) && !unfit && !refused:
		return err
	case refused:
		resolving, err := turn.Get(t.d.Turns, t.key, flow.Turn.Resolving)
		refusal.Free, refusal.Resolve = resolving, resolving
		return errors.Join(err, t.reject(refusal.Rejected))
	case !unfit:
		return err
	}
	t.d.Peers.Collide(misfit.Conflicts)
	switch {
	case early:
		return nil
	case t.queue.leave == nil:
		// Once the others ahead have landed, the flow asks again, and this is the last time.
		t.queue.leave, err = t.d.Peers.Enter(ctx, true)
		return err
	default:
		return t.resolve(context.WithoutCancel(ctx), misfit)
	}
}

// submit hands the work to the queue.
func (t *Task) submit(ctx context.Context, early bool) error {
	work, lineage := t.history().Work, t.d.Bases.Lineage
	if t.queue.checked == nil {
		t.queue.checked = map[string]step.Result{}
	}
	own, err := turn.Get(t.d.Turns, t.key, flow.Turn.Checked)
	if err != nil {
		return err
	}
	if own != nil && own.From == work.Snapshot {
		t.queue.checked[lineage.CodeOf(work.Snapshot, work.Base)] = own.Result
	}
	if t.queue.leave == nil {
		leave, err := t.d.Peers.Enter(ctx, false)
		if err != nil {
			return err
		}
		defer leave()
	}
	var learned []step.Checked
	err = t.d.Landings.Lander.Land(ctx, land.Landing{
		Task: t.key, Slot: t.room(), Work: work, Checked: t.queue.checked,
		Check: func(ctx context.Context, on step.Snapshot) (step.Result, error) {
			return t.recheck(ctx, on, early && on == work.Snapshot)
		},
		Entry: func(ctx context.Context) (land.Entry, error) {
			if err := t.d.Store.Refresh(ctx); err != nil {
				return land.Entry{}, err
			}
			return turn.Ask(t.d.Turns, t.key, func(now flow.Turn) (land.Entry, error) {
				learned = lessons(now)
				return t.d.Landings.entry(now)
			})
		},
	})
	if err == nil {
		t.d.Landings.Settings.Learn(learned)
	}
	return err
}

func (t *Task) room() int {
	if room := t.d.Landings.Room; room != 0 {
		return room
	}
	return t.slot
}

// recheck runs the task's checks on code that would land. Alone says that this is the
// work's own check.
func (t *Task) recheck(ctx context.Context, on step.Snapshot, alone bool) (step.Result, error) {
	name := step.Merged
	if alone {
		name = step.Verify
	}
	s, err := turn.Get(t.d.Turns, t.key, func(now flow.Turn) step.Step { return now.CheckStep(name) })
	switch {
	case err != nil:
		return step.Result{}, err
	case t.d.Brake.Stopped():
		return step.Result{}, halt.ErrInterrupted
	case len(s.Checks) == 0 && !s.Browse && t.d.Landings.Project.Config.Workspace.Setup == "":
		return step.Result{}, nil
	}
	result, err := t.d.Steps.Jobs.Check(ctx, t.key, t.slot, s, on)
	if err == nil && alone && len(result.Red()) > 0 {
		err = errWithdrawn // it is red whatever lands before it
	}
	return result, err
}

// entry returns the commit's message and bookkeeping, if the flow still asks to land.
func (l *Landings) entry(t flow.Turn) (land.Entry, error) {
	f := l.Project.Flow
	next, err := f.Decide(t)
	if err != nil {
		return land.Entry{}, err
	}
	move, lands := next.(flow.Land)
	rewritten := t.Task.Fingerprint() != t.History.Fingerprint
	if !lands || rewritten || !t.Task.Due(l.Project.Only) || t.History.Skipped {
		return land.Entry{}, errWithdrawn
	}
	t.Screenshots = runner.ReadScreenshots(t.Evidence())
	draft := planstore.Draft{Was: t.Plan, Removed: f.Working(t)}
	if slices.ContainsFunc(t.Live(), func(s *journal.Step) bool { return s.Result.PlanGone }) {
		draft.MovedBy = new(t.Work())
	}
	draft.Next, draft.Records, err = f.Close(t, move)
	message := move.Message()
	if !move.Partial {
		message += l.Project.Trailer(t.Plan, t.Task, true)
	}
	return land.Entry{
		Message: message, Proposed: move.Proposed, Draft: draft, Tally: move.Tally, Optional: f.Profile().NoEmptyCommit,
		Landed: journal.Landed{Subject: move.Subject, Partial: move.Partial, Remarks: move.Remarks},
	}, err
}

// lessons returns the results that the run learns from if a task lands: the newest on
// its work, and those of every check that was found on the way.
func lessons(t flow.Turn) (checks []step.Checked) {
	newest := t.Checked()
	for _, s := range t.Live() {
		for _, c := range s.Result.Checks {
			if s == newest || c.Detected {
				checks = append(checks, c)
			}
		}
	}
	return checks
}

// resolve sends work that does not fit the branch back to its agent, on the new tip.
func (t *Task) resolve(ctx context.Context, misfit *land.Misfit) error {
	r := conflictIn(misfit.Conflicts)
	if len(misfit.Conflicts) == 0 {
		r = journal.Rejected(flow.Red(journal.CauseMerged, misfit.Result))
		r.Reason, r.Free, r.Resolve = "together with what landed meanwhile, "+r.Reason, true, true
	}
	meanwhile, err := t.d.Landings.Project.Repo.Summary(ctx, t.history().Work.Base, misfit.Base)
	if err != nil {
		return err
	}
	r.Feedback = strings.TrimSpace(r.Feedback + "\n\nLanded meanwhile:\n" + meanwhile)
	saved, err := t.d.Bases.moved(ctx, t.key, misfit.Stacked, nil)
	if err != nil {
		return err
	}
	return t.reject(r, saved)
}

// conflictIn returns the rejection that has conflicts in some files resolved.
func conflictIn(files []string) journal.Rejected {
	misfit := land.Misfit{Stacked: land.Stacked{Conflicts: files}}
	return journal.Rejected{Cause: journal.CauseConflict, Reason: misfit.Error(), Free: true, Resolve: true}
}
