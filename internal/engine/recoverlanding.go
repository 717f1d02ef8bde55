package engine

import (
	"context"
	"maps"
	"slices"

	"ralph/internal/engine/land"
	"ralph/internal/git"
	"ralph/internal/journal"
)

// landing asks whether the branch holds the commit that was about to land, and
// makes the checkout and the journal agree with the answer.
func (r recovery) landing(ctx context.Context) error {
	var l landing
	if found, err := load(r.journal.Dir, landingFile, &l); err != nil || !found {
		return err
	}
	var task journal.Task
	r.journal.View(func(s *journal.State) { task = *s.Plan(l.Plan).Task(l.Task) })
	if task.Pending == nil {
		if task.Landing != nil || task.Work.Base == "" {
			return forgetLanding(r.journal.Dir) // it was recorded as landed
		}
		return r.takeBack(&l)
	}
	pending := *task.Pending
	held, err := holds(ctx, r.repo, branchOf(r.repo, pending.Branch, pending.Private).Ref, pending.Commit)
	if err != nil {
		return err
	}
	current, err := r.repo.Branch(ctx)
	if err != nil {
		return err
	}
	inPlace := r.theirs != nil
	if held {
		return r.finish(&l, pending.Landed, inPlace && current == "" || current == pending.Branch)
	}
	if !inPlace && current == pending.Branch && pending.Private == "" {
		if err := land.Retreat(ctx, r.repo, pending.Commit, l.Committed, r.alive); err != nil {
			return err
		}
	}
	return r.takeBack(&l)
}

// finish does the rest of a landing whose commit the branch holds. If the
// checkout is elsewhere, only the uncommitted files belong in it.
func (r recovery) finish(l *landing, landed journal.Landed, checkedOut bool) error {
	if !checkedOut {
		maps.DeleteFunc(l.After, func(name string, _ []byte) bool { return slices.Contains(l.Committed, name) })
	}
	if err := l.settle(r.root, true); err != nil {
		return err
	}
	if checkedOut && !landed.Partial {
		if err := r.mark(l.Plan, l.Task, true); err != nil {
			return err
		}
	}
	if err := r.journal.Append(l.Plan, l.Task, landed); err != nil {
		return err
	}
	return forgetLanding(r.journal.Dir)
}

// takeBack undoes the bookkeeping of a landing that did not happen. Only one in
// place had written it, and a hook may have rewritten it since.
func (r recovery) takeBack(l *landing) error {
	if r.theirs != nil {
		for _, name := range l.Committed {
			have, err := r.root.File(name)
			if err != nil {
				return err
			}
			if _, written := l.After[name]; written && have != nil && !r.theirs(name) {
				l.After[name] = have
			}
		}
		if err := l.settle(r.root, false); err != nil {
			return err
		}
		if err := r.mark(l.Plan, l.Task, false); err != nil {
			return err
		}
	}
	return forgetLanding(r.journal.Dir)
}

// holds reports whether a ref holds a commit. Either may be gone.
func holds(ctx context.Context, repo *git.Repo, ref, commit string) (bool, error) {
	tip, err := repo.Resolve(ctx, ref)
	if err != nil || tip == "" {
		return false, err
	}
	if commit, err = repo.Resolve(ctx, commit+"^{commit}"); err != nil || commit == "" {
		return false, err
	}
	return repo.Contains(ctx, tip, commit)
}
