package engine

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/step"
)

// Refs returns the prefix of the refs that hold the attempts made in a checkout.
func Refs(repo *git.Repo) string {
	if repo.GitDir == repo.CommonDir {
		return "refs/ralph/main"
	}
	return "refs/ralph/worktree-" + flow.FileName(filepath.Base(repo.GitDir))
}

// TaskRefs returns the prefix of the refs that hold a task's attempts.
func TaskRefs(repo *git.Repo, planID, key string) string {
	return path.Join(Refs(repo), planID, folderOf(key))
}

// pin keeps a commit on a ref, so that neither a reset nor git gc can lose it.
func (e *Engine) pin(ctx context.Context, key string, id int, commit string) (ref string, err error) {
	ref = fmt.Sprintf("%s/%d-%.7s", TaskRefs(e.Repo, e.planID, key), id, commit)
	return ref, e.Repo.SetRef(ctx, ref, commit)
}

// save records what a job left. The product of one that edits is the task's
// work from now on; any other is only kept on a ref.
func (e *Engine) save(ctx context.Context, key string, j step.Job, p step.Product) (err error) {
	var events []journal.Payload
	var saved journal.WorkSaved
	call, work := j.Calls[0], e.history(key).Work
	switch {
	case j.Edits() && (!p.Unchanged || !p.Empty() && len(p.Ignored) > len(work.Ignored)):
		work.Snapshot, work.Revision, work.Ignored = p.Snapshot, call.ID, p.Ignored
		if p.Message != "" {
			work.Message = e.mask.Mask(p.Message)
		}
		saved, err = e.inspect(ctx, key, work)
	case j.Edits() && p.Message != "": // the agent only committed what was there
		work.Message = e.mask.Mask(p.Message)
		saved.Work = &work
	case !p.Unchanged && !p.Empty():
		var ref string
		if ref, err = e.pin(ctx, key, call.ID, p.Commit); call.Step.Kind == step.Agent {
			events = append(events, journal.Notice{Text: "what the " + call.Step.Name + " step changed in the code is undone, and kept on " + ref})
		} else if e.pool.Taken() { // the change may be the user's
			events = append(events, journal.Notice{Text: "what changed in the checkout during the checks is undone, and kept on " + ref})
		}
	}
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(p.Rewritten, work.Touches); i >= 0 && call.Step.Kind == step.Check {
		p.Warnings = append(p.Warnings, "a check rewrote the agent's "+p.Rewritten[i]+", and what a check writes does not land; use one that only reports, without --fix or --write")
	}
	for _, warning := range p.Warnings {
		events = append(events, journal.Notice{Text: warning, Warning: true})
	}
	if j.Edits() {
		saved.Undone = append(saved.Undone, p.Tampered...)
	}
	return e.record(key, append([]journal.Payload{saved}, events...)...)
}
