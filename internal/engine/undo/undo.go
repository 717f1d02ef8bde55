// Package undo takes a landed task back. The reverse of its code lands like any other
// work: through the queue, with the checks, as a new commit.
package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ralph/internal/control"
	"ralph/internal/engine/job"
	"ralph/internal/engine/land"
	"ralph/internal/engine/planstore"
	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/memory"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/step"
	"ralph/internal/suggest"
	"ralph/internal/workspace"
)

// stepName names the checks on the code without the task. They are recorded under no
// task, so an undo that fails leaves the task's history as it was.
const stepName = "undo check"

// Undoer undoes the tasks of one plan, one at a time.
type Undoer struct {
	Project *project.Project
	Log     journal.Log
	Store   *planstore.Store
	Turns   *turn.Source
	Files   *turn.Files
	Branch  *workspace.Branch
	Jobs    *job.Jobs
	Lander  *land.Lander
	// Room, unless 0, is the one slot whose worktrees make all commits.
	Room int
	// Commands are for the user who gave the order.
	Commands suggest.Commands
}

// Undo lands the reverse of all that a task has landed, and returns what to tell the
// user. Where something stands against that, the error is a control.Failure.
func (u *Undoer) Undo(ctx context.Context, key string, slot int) (said string, err error) {
	h := u.Log.Task(key)
	err = u.land(ctx, h, slot)
	if why := u.explain(h, err); why != "" {
		return "", control.Failure(fmt.Sprintf("%s is not undone, and nothing has changed: %s", flow.Line(h.ID), why))
	}
	if err != nil {
		return "", fmt.Errorf("undo %s: %w", flow.Line(h.ID), err)
	}
	if h.Block != nil { // a revision had blocked
		if err := u.Files.Unblock(key, journal.Skipped{}); err != nil {
			return "", err
		}
	}
	said = fmt.Sprintf("%s is undone by %.7s, and skipped; '%s' reopens it.",
		flow.Line(h.ID), u.Log.Task(key).Undone.Commit, u.Commands.Task("retry", h.ID))
	if u.Branch.Behind() { // something has come in the way at the last moment
		said += " The commit is on " + u.Branch.AheadRef() + " until a run can catch the branch up."
	}
	if ids := u.later(h).where(u.dependsOn(key)).ids(); ids != "" {
		said += " Still landed, though the plan has them depend on it: " + ids + "."
	}
	return said, nil
}

func (u *Undoer) land(ctx context.Context, h journal.Task, slot int) error {
	work, err := u.reverse(context.WithoutCancel(ctx), h.Landings())
	if err != nil {
		return err
	}
	if err := u.vetCheckout(ctx, work); err != nil { // before any time is spent on checks
		return err
	}
	return u.Lander.Land(ctx, land.Landing{
		Task: h.Key, Slot: cmp.Or(u.Room, slot), Work: work, Checked: map[string]step.Result{},
		Check: func(ctx context.Context, on step.Snapshot) (step.Result, error) { return u.check(ctx, slot, on) },
		Entry: func(ctx context.Context) (land.Entry, error) {
			if err := errors.Join(u.Store.Refresh(ctx), u.vetCheckout(ctx, work)); err != nil {
				return land.Entry{}, err
			}
			return turn.Ask(u.Turns, h.Key, func(t flow.Turn) (land.Entry, error) {
				return u.entry(t, h.Landings(), work)
			})
		},
	})
}

// check runs the run's checks. The task's own are left out, since they ask for its code.
func (u *Undoer) check(ctx context.Context, slot int, on step.Snapshot) (step.Result, error) {
	s, err := turn.Get(u.Turns, "", func(t flow.Turn) step.Step { return t.CheckStep(stepName) })
	if err != nil {
		return step.Result{}, err
	}
	s.Undoes, s.Proven = true, true // an undo has no criteria to find evidence for
	return u.Jobs.Check(ctx, "", slot, s, on)
}

// vetCheckout refuses what the branch could not be moved to at once. A task would land
// on a ref meanwhile, but the user who asks for an undo is there to make way.
func (u *Undoer) vetCheckout(ctx context.Context, work step.Work) error {
	repo := u.Project.Repo
	if u.Branch.Behind() {
		return obstacle(u.Branch.Name + " lacks tasks that have landed; '" + u.Commands.Run() +
			"' catches it up, or says what is in the way")
	}
	if op := repo.HalfDone(); op != "" {
		return obstacle("a " + op + " is under way in your checkout; finish it first")
	}
	status, err := repo.Status(ctx, false)
	if err != nil {
		return err
	}
	var dirty []string
	for _, c := range status.Changes {
		if work.Touches(c.Path) {
			dirty = append(dirty, c.Path)
		}
	}
	if len(dirty) > 0 {
		return obstacle("your changes to " + workspace.Some(dirty) + " are in the way; commit or stash them")
	}
	return nil
}

// entry returns the commit that undoes some landings of the turn's task. It clears the
// mark, and tells later agents in the progress log.
func (u *Undoer) entry(t flow.Turn, landings []journal.Landing, work step.Work) (land.Entry, error) {
	next, err := t.Plan.Reopen(t.Task.Key)
	if err != nil {
		return land.Entry{}, obstacle(err.Error())
	}
	records := plan.Files{}
	maps.Copy(records, next.Files)
	if progress := t.Paths.Progress; progress != "" {
		records[progress] = memory.Append(t.Files[progress], memory.Entry{
			Time: t.Now, TaskID: t.Task.ID, Title: "Undone: " + flow.Line(t.Task.Title), Files: work.Paths(),
			Summary: []string{"Taken back at the user's wish. Do not rely on its code, or bring it back unasked."},
		})
	}
	subject := t.Subject("revert: {id} - {title}")
	if t.CommitSubject != "" {
		subject = t.Subject(strings.ReplaceAll(t.CommitSubject, "{title}", "revert {title}"))
	}
	lines := []string{subject, ""}
	for _, l := range slices.Backward(landings) {
		lines = append(lines, "This reverts commit "+l.Commit+".")
	}
	return land.Entry{
		Message: strings.Join(lines, "\n") + u.Project.Trailer(t.Plan, t.Task, false),
		Undoes:  true, Landed: journal.Landed{Subject: subject},
		Proposed: true, // so that a hook's refusal ends the undo, and not a run
		Draft:    planstore.Draft{Was: t.Plan, Next: next, Records: records},
	}, nil
}
