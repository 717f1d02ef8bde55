package undo

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"ralph/internal/engine/land"
	"ralph/internal/file/excerpt"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/workspace"
)

// obstacle is something in the way of an undo, with its cure.
type obstacle string

func (o obstacle) Error() string { return string(o) }

// maxOutput bounds what the user is shown of a check or a hook.
const maxOutput = 1 << 10

// explain says what stands against undoing a task, or "" if err is nothing of that kind.
func (u *Undoer) explain(h journal.Task, err error) string {
	if o, ok := errors.AsType[obstacle](err); ok {
		return string(o)
	}
	if r, ok := errors.AsType[*land.Refusal](err); ok {
		return r.Reason + "\n" + excerpt.Of(r.Feedback, maxOutput)
	}
	misfit, ok := errors.AsType[*land.Misfit](err)
	if !ok {
		return ""
	}
	later := u.later(h)
	if files := misfit.Conflicts; len(files) > 0 {
		why, revise := "later work has changed "+workspace.Some(files)+". ", "'"+u.Commands.Revise(h.ID)+"'"
		if ids := later.where(changes(func(name string) bool { return slices.Contains(files, name) })).ids(); ids != "" {
			return why + "In the way: " + ids + ". Undo that first, or ask for the change with " + revise + "."
		}
		return why + "No task of this plan did that, so ask for the change with " + revise + ", or use 'git revert'."
	}
	red := flow.Red(journal.CauseCheck, misfit.Result)
	why := "without it, " + red.Reason + "."
	named := changes(func(name string) bool { return strings.Contains(red.Feedback, path.Base(name)) })
	needs := u.dependsOn(h.Key)
	likely := later.where(func(t journal.Task) bool { return named(t) || needs(t) })
	if ids := cmp.Or(likely.ids(), later.ids()); ids != "" {
		why += " Landed since, and may need it: " + ids + "."
	}
	return why + "\n" + excerpt.Of(red.Feedback, maxOutput)
}

// tasks are tasks that have landed, in the plan's order.
type tasks []journal.Task

// later returns the other tasks that have landed anything since one first did.
func (u *Undoer) later(h journal.Task) (all tasks) {
	since := h.Landings()[0].Time
	u.Log.View(func(_ *journal.State, p *journal.Plan) {
		for _, t := range p.Tasks {
			landings := t.Landings()
			if t.Key != h.Key && len(landings) > 0 && !landings[len(landings)-1].Time.Before(since) {
				all = append(all, *t)
			}
		}
	})
	return all
}

func (ts tasks) where(keep func(journal.Task) bool) tasks {
	return slices.DeleteFunc(slices.Clone(ts), func(t journal.Task) bool { return !keep(t) })
}

func (ts tasks) ids() string {
	ids := make([]string, len(ts))
	for i, t := range ts {
		ids[i] = flow.Line(t.ID)
	}
	return workspace.Some(ids)
}

// changes returns the test for a task that has changed a file of some kind.
func changes(kind func(name string) bool) func(journal.Task) bool {
	return func(t journal.Task) bool {
		return slices.ContainsFunc(t.Landings(), func(l journal.Landing) bool {
			return slices.ContainsFunc(l.Work.Paths(), kind)
		})
	}
}

// dependsOn returns the test for a task that the plan declares to need the one with a key.
func (u *Undoer) dependsOn(key string) func(journal.Task) bool {
	p := u.Store.Plan()
	return func(t journal.Task) bool { return p.Declared && slices.Contains(p.Needs(t.Key, false), key) }
}
