package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"ralph/internal/check"
	"ralph/internal/file/atomicfile"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/proc"
	"ralph/internal/proc/sandbox"
	"ralph/internal/step"
)

// worktree is a slot outside the user's checkout. Steps get a throw-away
// repository there, made anew for each job. Ralph trusts nothing in it, and sees
// the files through an index of its own in the user's repository.
type worktree struct {
	run  *common
	site site
	// view is how Ralph sees the folder, and inner the repository in it.
	view, inner *git.Repo
	env         environmentCopy

	// job is the one on show, and head where the inner repository was put for it.
	job  step.Job
	head git.Head
	// holds is the commit that the index and the tracked files agree with, apart
	// from Ralph's own; "" while that is not known.
	holds string
	// others lists the paths that the index lacks; nil while that is not known.
	others []string
	// mended is what Rewind last returned.
	mended      []string
	failedSetup *check.Result
	// made holds what the setup of an earlier release made in the folder.
	made pathSet
}

func newWorktree(c *common, site site) (*worktree, error) {
	if err := site.make(); err != nil {
		return nil, err
	}
	w := &worktree{run: c, site: site, view: c.Repo.View(site.folder, site.path("index")), env: noEnvironment{}}
	if c.environment != nil {
		w.env = c.environment.At(site.folder, site.path("environment"))
	}
	return w, w.confine()
}

// confine settles how git runs in the inner repository. A grant is of the folder as
// it is now, so this is done again when the folder is made anew.
func (w *worktree) confine() error {
	grant, err := w.grant(Grant{})
	w.inner = w.run.template.In(w.site.folder, grant.Writable, slices.Concat(w.env.Vars(), grant.Env))
	return err
}

func (w *worktree) grant(g Grant) (sandbox.Grant, error) {
	return w.run.sandbox.Grant(
		sandbox.Step{Folders: append(g.Folders, w.site.folder), State: g.State, Temp: w.site.path("tmp")},
	)
}

// Folder implements Slot.
func (w *worktree) Folder() Folder { return Folder(w.site.folder) }

// FailedSetup implements Slot.
func (w *worktree) FailedSetup() *check.Result { return w.failedSetup }

// MakeRoom implements Slot.
func (w *worktree) MakeRoom(files plan.Files) error { return w.stager().makeRoom(files) }

// Command implements Slot.
func (w *worktree) Command(g Grant) (proc.Cmd, error) {
	grant, err := w.grant(g)
	env := slices.Concat(w.env.Vars(), grant.Env)
	if len(w.job.Calls) > 0 && w.job.Kind() == step.Agent {
		// Checks go without, since a project's tests may set up a home folder of their own.
		env = append(env, w.inner.OwnConfigEnv()...)
	}
	return proc.Cmd{Dir: w.site.folder, Env: env, Hold: w.run.Repo.Hold, Writable: grant.Writable}, err
}

// Show implements Slot. An agent's ignored files stay for as long as it works on
// one task and base. Checks start from nothing but the snapshot and the environment.
func (w *worktree) Show(ctx context.Context, job step.Job) error {
	afresh := job.Kind() == step.Check || len(w.job.Calls) == 0 || job.TaskID != w.job.TaskID ||
		job.From.Base != w.job.From.Base
	head := git.Head{Commit: job.From.Commit}
	if job.Edits() {
		head = git.Head{Commit: job.From.Base, Branch: job.Branch}
	}
	w.job, w.mended = job, nil
	if err := w.prepare(ctx, job.From, head, afresh); err != nil {
		w.job = step.Job{}
		return err
	}
	if job.Edits() && !job.From.Empty() {
		if err := w.inner.Unstage(ctx); err != nil {
			return err
		}
	}
	err := w.supply(job)
	w.holds = "" // until it is seen what the step did
	return err
}

// hold makes the index and the tracked files agree with a commit.
func (w *worktree) hold(ctx context.Context, commit string) error {
	if w.holds == commit {
		return nil
	}
	w.holds = ""
	if err := w.site.make(); err != nil {
		return err
	}
	if err := w.view.ResetTree(ctx, commit); err != nil {
		return fmt.Errorf("fill the worktree: %w", err)
	}
	w.holds = commit
	if len(w.others) > 0 { // some may be tracked now
		w.others = nil
	}
	return nil
}

// supply writes a job's inputs, and removes the watched files that are not among them.
func (w *worktree) supply(job step.Job) error {
	stale, err := w.Folder().Glob(job.Watch)
	if err != nil {
		return err
	}
	inputs := plan.Files{}
	for _, name := range stale {
		inputs[name] = nil
	}
	maps.Copy(inputs, job.Inputs)
	for _, signal := range job.Signals() {
		inputs[signal] = nil
		if dir := filepath.Dir(signal); !w.Folder().leadsOut(dir) {
			err = errors.Join(err, os.MkdirAll(w.Folder().Path(dir), 0o755))
		}
	}
	return errors.Join(err, w.write(inputs))
}

// write is Folder.Write, but follows no link that a step may have left. The files
// are only copies, which are not worth waiting for the disk.
func (w *worktree) write(files plan.Files) error {
	files = Inside(files)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return w.Folder().leadsOut(filepath.Dir(name)) })
	if err := w.MakeRoom(files); err != nil {
		return err
	}
	return w.Folder().write(files, atomicfile.WriteUnsynced)
}

func (w *worktree) stager() stager {
	return stager{folder: w.Folder(), repo: w.view, aside: w.site.state, excludes: w.excludes}
}

// excludes reports whether a path enters no snapshot.
func (w *worktree) excludes(name string) bool { return Matches(w.job.Own, name) || w.made.has(name) }

// Rewind implements Slot.
func (w *worktree) Rewind(ctx context.Context) (mended []string, err error) {
	left, err := w.view.Leftovers(ctx)
	if err != nil {
		return nil, err
	}
	w.holds, w.others = "", nil
	rewritten := slices.DeleteFunc(left.Changed, w.excludes)
	if w.mended = mendable(w.job, rewritten); len(w.mended) > 0 {
		return w.mended, nil
	}
	if err := w.view.CheckOut(ctx, rewritten); err != nil {
		return nil, err
	}
	w.holds, w.others = w.job.From.Commit, append([]string{}, left.Others...)
	return nil, nil
}

// Commit implements Slot.
func (w *worktree) Commit(ctx, hooks context.Context, c Commit) (commit string, err error) {
	hooked, branch := c.hooked(w.run.Repo), w.run.Branch
	head := git.Head{Commit: c.parent(branch), Branch: branch.Name}
	if hooked {
		err = w.prepare(ctx, c.Snapshot, head, true)
	} else {
		err = w.hold(ctx, c.Commit)
	}
	if err != nil {
		return "", err
	}
	w.holds = ""
	if err := w.write(c.Files); err != nil {
		return "", err
	}
	if err := w.view.Stage(ctx, slices.Collect(maps.Keys(c.Files))); err != nil {
		return "", err
	}
	if !hooked {
		return c.ofIndex(hooks, w.view, branch)
	}
	w.others = nil
	if err := w.run.template.Make(w.view, head); err != nil {
		return "", err
	}
	draft, err := w.draft(ctx, hooks, c)
	if err != nil || draft == "" {
		return "", err
	}
	if err := w.run.Repo.Receive(ctx, w.inner, draft, c.Base); err != nil {
		return "", fmt.Errorf("take the commit from the clean room: %w", err)
	}
	return c.ofDraft(hooks, w.run.Repo, branch, draft)
}

// draft is Commit.draft in the inner repository. If a hook has made a commit of its
// own, its files join the draft.
func (w *worktree) draft(ctx, hooks context.Context, c Commit) (string, error) {
	draft, err := c.draft(ctx, hooks, w.inner, "")
	if !git.Overtaken(err) {
		return draft, err
	}
	message, err := w.inner.Draft()
	if err != nil {
		return "", err
	}
	return w.inner.IndexCommit(ctx, c.Base, message)
}

// together runs two git commands at once, which must take no lock in common.
// Starting git is most of what a task costs Ralph.
func together(a, b func() error) error {
	var both errgroup.Group
	both.Go(a)
	both.Go(b)
	return both.Wait()
}
