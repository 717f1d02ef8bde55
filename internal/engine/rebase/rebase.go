// Package rebase puts commits that have landed on another base: the branch on a newer
// one, or the tasks that landed beside the branch on what the user has committed to it.
//
// Each commit is a chore. Git merges it, the checks run on the result, and an agent
// resolves what does not fit, as in the merge queue. No ref of the user's moves until
// all have passed. A chore is named after its commit and its new parent, so a rebase
// that is asked for again finds in the journal what it has done.
package rebase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"ralph/internal/engine/attempt"
	"ralph/internal/engine/halt"
	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/project"
	"ralph/internal/suggest"
	"ralph/internal/workspace"
)

// maxRestarts is how often a rebase starts over because the user has committed meanwhile.
const maxRestarts = 5

// Rebaser moves the commits of one branch. No task may run meanwhile.
type Rebaser struct {
	Project *project.Project
	Branch  *workspace.Branch
	Driver  *attempt.Driver
}

// Rejoin catches up a branch to which the user has committed while tasks landed beside
// it. If a file is still in the way, the branch stays behind.
func (r *Rebaser) Rejoin(ctx context.Context) error {
	for range maxRestarts {
		err := r.Branch.CatchUp(context.WithoutCancel(ctx), r.Project.Paths.Own)
		inTheWay, behind := errors.AsType[*workspace.InTheWay](err)
		if !behind {
			return err
		}
		if !inTheWay.Diverged {
			return nil
		}
		if err := r.rejoin(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rebaser) rejoin(abort context.Context) error {
	ctx, b := context.WithoutCancel(abort), r.Branch
	own, ownErr := b.Own(ctx)
	ahead, aheadErr := b.Tip(ctx)
	if err := errors.Join(ownErr, aheadErr); err != nil {
		return err
	}
	fork, err := r.Project.Repo.ForkPoint(ctx, b.Ref, ahead)
	if err != nil {
		return err
	}
	moved, err := r.replay(abort, series{
		tip: ahead, fork: fork, onto: own, ontoName: "your commits on " + b.Name, ontoIsUsers: true,
		byHand: "git merge " + suggest.Word(b.AheadRef()),
	})
	if err != nil {
		return err
	}
	changed, err := r.Project.Repo.Changed(ctx, own, moved.To)
	if err != nil {
		return err
	}
	for _, e := range changed {
		if workspace.Matches(r.Project.Paths.Own, e.Path) {
			moved.Records = append(moved.Records, e.Path)
		}
	}
	return r.move(ctx, ahead, moved, func() error {
		if err := b.ReplaceAhead(ctx, ahead, moved.To); err != nil {
			return err
		}
		err := b.CatchUp(ctx, r.Project.Paths.Own)
		if _, behind := errors.AsType[*workspace.InTheWay](err); behind {
			return nil // they have their new place all the same
		}
		return err
	})
}

// Onto moves the branch onto the base of a request.
func (r *Rebaser) Onto(abort context.Context, request Request) (err error) {
	for range maxRestarts {
		if err = r.onto(abort, request); !errors.Is(err, workspace.ErrMoved) {
			break
		}
	}
	if inTheWay, ok := errors.AsType[*workspace.InTheWay](err); ok {
		return halt.For(journal.ReasonBlocked, "%s has not moved, because %s. Commit, stash or move what is yours; "+
			"the same command then goes on from here.", r.Branch.Name, inTheWay.What)
	}
	return err
}

func (r *Rebaser) onto(abort context.Context, request Request) error {
	ctx := context.WithoutCancel(abort)
	tip, err := r.Branch.Own(ctx)
	if err != nil {
		return err
	}
	moved, err := r.replay(abort, series{
		tip: tip, onto: request.Commit, ontoName: request.Base, byHand: "git rebase " + suggest.Word(request.Base),
	})
	if err != nil {
		return err
	}
	return r.move(ctx, tip, moved, func() error { return r.Branch.Replace(ctx, tip, moved.To) })
}

// move saves the old tip, and has replace put the new one in its place.
func (r *Rebaser) move(ctx context.Context, old string, moved journal.Rebasing, replace func() error) error {
	log, saved := r.Driver.Log, SavedRef(r.Branch.Name, old)
	if err := r.Project.Repo.SetRef(ctx, saved, old); err != nil {
		return fmt.Errorf("save the old tip: %w", err)
	}
	// Recorded first, so that recovery can finish the move or take it back.
	if err := log.Record("", moved); err != nil {
		return err
	}
	switch err := replace(); {
	case errors.Is(err, workspace.ErrHalfDone):
		return err
	case err != nil:
		return errors.Join(err, log.Record("", journal.Rebased{}))
	}
	text := fmt.Sprintf("the commits are in their new place, up to %.7s; the old ones are kept on %s", moved.To, saved)
	if err := log.Record("", journal.Rebased{Done: true}, journal.Notice{Text: text}); err != nil {
		return err
	}
	return r.Driver.Store.Refresh(ctx)
}

// SavedRef returns the ref that keeps a tip of a branch which a rebase has replaced.
func SavedRef(branch, tip string) string {
	return path.Join("refs/ralph/before-rebase", flow.FileName(branch), fmt.Sprintf("%.7s", tip))
}

// series is commits that are to go on another base.
type series struct {
	// The commits are those of tip that are in neither onto nor fork, which may be "".
	tip, fork, onto string
	// ontoName says what onto is, and byHand is the command that does without Ralph.
	ontoName, byHand string
	// ontoIsUsers is set if onto is the user's branch. Otherwise tip is.
	ontoIsUsers bool
}

// replay returns the event that would put a checked copy of a series in its place.
func (r *Rebaser) replay(abort context.Context, s series) (journal.Rebasing, error) {
	ctx := context.WithoutCancel(abort)
	moved := journal.Rebasing{Branch: r.Branch.Name, To: s.onto, Heirs: map[string]journal.Heir{}}
	picks, err := r.picks(ctx, s)
	if err != nil {
		return moved, err
	}
	for _, p := range picks {
		heir := journal.Heir{Commit: p.twin}
		if p.twin == "" {
			if heir, err = r.carry(abort, s, p, moved.To); err != nil {
				return moved, err
			}
			moved.To = heir.Commit
		}
		moved.Heirs[cmp.Or(p.landed, p.ID)] = heir
	}
	return moved, nil
}

// pick is one commit of a series.
type pick struct {
	git.Logged
	// task is the key of the task that it landed, if it did, and landed is the commit
	// as the journal knows it.
	task, landed string
	// twin is a copy of a task's commit that the new base has already.
	twin string
	// last is set if its copy will be the new tip.
	last bool
}

// picks lists a series, and tells the user what is about to happen.
func (r *Rebaser) picks(ctx context.Context, s series) ([]pick, error) {
	repo := r.Project.Repo
	ids, merges, err := repo.Series(ctx, s.tip, slices.DeleteFunc([]string{s.onto, s.fork}, isEmpty)...)
	if err != nil {
		return nil, fmt.Errorf("list the commits to move: %w", err)
	}
	theirs, err := repo.History(ctx, s.tip, s.onto)
	if err != nil {
		return nil, fmt.Errorf("list the commits of %s: %w", s.ontoName, err)
	}
	logged, err := repo.Log(ctx, slices.Concat(ids, theirs))
	if err != nil {
		return nil, fmt.Errorf("read the commits to move: %w", err)
	}
	picks := make([]pick, len(ids))
	r.Driver.Log.View(func(_ *journal.State, p *journal.Plan) {
		for i, commit := range logged[:len(ids)] {
			picks[i] = identify(commit, p, logged[len(ids):])
		}
	})
	for i, p := range slices.Backward(picks) {
		if picks[i].last = p.twin == ""; picks[i].last {
			break
		}
	}
	opening := fmt.Sprintf("commits to put on top of %s: %d", s.ontoName, len(picks))
	notices := []journal.Payload{journal.Notice{Text: opening}}
	if merges > 0 {
		text := fmt.Sprintf("merge commits are left out, and with them any edit made in one: %d", merges)
		notices = append(notices, journal.Notice{Text: text, Warning: true})
	}
	return picks, r.Driver.Log.Record("", notices...)
}

func isEmpty(text string) bool { return text == "" }

// identify finds the task that a commit landed, and its twin among some others. If the
// user has rewritten the commit, its subject tells the task.
func identify(commit git.Logged, p *journal.Plan, others []git.Logged) pick {
	found := pick{Logged: commit}
	for _, t := range p.Tasks {
		landings := t.Landings()
		for _, l := range landings {
			if l.Commit == commit.ID || found.task == "" && l.Subject == found.subject() && len(landings) == 1 {
				found.task, found.landed = t.Key, l.Commit
			}
		}
	}
	same := func(other git.Logged) bool {
		return other.Authored == commit.Authored && other.Message == commit.Message
	}
	if i := slices.IndexFunc(others, same); i >= 0 && found.task != "" {
		found.twin = others[i].ID
	}
	return found
}
