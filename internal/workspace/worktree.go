package workspace

import (
	"context"
	"errors"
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
	job   step.Job
	head  git.Head
	holds contents
	// usable is set while the next job of the same task may go on from what is there.
	usable bool
	// shown is the fingerprint of the job's Mendable files as they were shown, and mended
	// what Rewind last returned.
	shown  fingerprint
	mended []string
	// rewinding finishes a Rewind that has returned early, unless it is nil.
	rewinding   func() error
	failedSetup *check.Result
	// made holds what the setup of an earlier release made in the folder.
	made pathSet
}

func newWorktree(c *common, site site) (*worktree, error) {
	w := &worktree{run: c, site: site, view: c.Repo.View(site.folder, site.path("index")), env: noEnvironment{}}
	if !site.exists() {
		w.holds.others = []string{}
	}
	if err := site.make(); err != nil {
		return nil, err
	}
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
	if err := w.finishRewind(); err != nil {
		return proc.Cmd{}, err
	}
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
	afresh := job.Kind() == step.Check || !w.usable || job.TaskID != w.job.TaskID ||
		job.From.Base != w.job.From.Base
	head := git.Head{Commit: job.From.Commit}
	if job.Edits() {
		head = git.Head{Commit: job.From.Base, Branch: job.Branch}
	}
	w.job, w.mended, w.usable = job, nil, false
	if err := w.prepare(ctx, job.From, head, afresh); err != nil {
		return err
	}
	w.usable = true
	if job.Edits() && !job.From.Empty() {
		if err := w.inner.Unstage(ctx); err != nil {
			return err
		}
	}
	err := w.supply(job)
	w.holds = contents{} // until it is seen what the step did
	w.shown = w.Folder().fingerprint(job.Mendable)
	return err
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

// together runs two git commands at once, which must take no lock in common.
// Starting git is most of what a task costs Ralph.
func together(a, b func() error) error {
	var both errgroup.Group
	both.Go(a)
	both.Go(b)
	return both.Wait()
}
