package workspace

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/step"
)

// Capture implements Slot.
func (w *worktree) Capture(ctx context.Context) (p step.Product, err error) {
	p.Snapshot = w.job.From
	switch {
	case !w.site.exists():
		p.Warnings = []string{"the step deleted its worktree, and with it what it had changed"}
		w.usable, w.holds = false, contents{}
		p.Unchanged = true
		return p, errors.Join(w.site.make(), w.confine())
	case w.job.Kind() == step.Agent:
		err = w.captureWork(ctx, &p)
	case len(w.mended) > 0:
		if err = w.view.Stage(ctx, w.mended); err == nil {
			p.Snapshot, err = commitIndex(ctx, w.view, p.Base, w.job.From)
		}
	}
	p.Unchanged = p.Snapshot == w.job.From || p.Empty() && w.job.From.Empty()
	return p, err
}

// salvage is Capture for a job of a killed run.
func (w *worktree) salvage(ctx context.Context, job step.Job) (step.Product, error) {
	w.job, w.made = job, madeByFirstRelease(ctx, w.site.folder)
	if err := w.view.ReadTree(ctx, job.From.Commit); err != nil {
		return step.Product{}, err
	}
	return w.Capture(ctx)
}

// captureWork makes p what an agent has left.
func (w *worktree) captureWork(ctx context.Context, p *step.Product) error {
	status, err := w.view.Status(ctx, true)
	if err != nil {
		return err
	}
	changes, ignored := w.sort(status.Changes)
	chosen, err := w.followIndex(ctx, changes)
	if err != nil {
		return err
	}
	staged, err := w.stager().stage(ctx, chosen.changes)
	if err != nil {
		return err
	}
	if err := w.view.Untrack(ctx, chosen.untracked); err != nil {
		return err
	}
	fork, message := w.fork(ctx)
	if staged.changed || len(chosen.untracked) > 0 || fork != p.Base {
		if p.Snapshot, err = commitIndex(ctx, w.view, fork, w.job.From); err != nil {
			return err
		}
	}
	attributes := func(c git.Change) bool { return git.IsAttributesFile(c.Path) }
	if len(staged.refused) == 0 && len(chosen.changes) >= len(changes) && !slices.ContainsFunc(changes, attributes) {
		w.holds = contents{commit: p.Commit, loose: w.looseAmong(changes)}
	}
	leftover := func(c git.Change) bool { return c.Ignored || c.Untracked && (w.excludes(c.Path) || w.env.Has(c.Path)) }
	unindexed := slices.ContainsFunc(status.Changes, leftover) || slices.ContainsFunc(changes, isFolder)
	if w.holds.commit != "" && !unindexed && len(chosen.untracked) == 0 {
		w.holds.others = []string{} // every file is in the index
	}
	if fork != w.job.From.Base {
		if p.Snapshot, err = carry(ctx, w.view, p.Snapshot, w.job.From.Base); err != nil {
			return err
		}
	}
	if !w.job.Edits() && staged.changed { // what it wrote is undone, tracked or not
		w.holds = contents{}
	}
	p.Message, p.Refused = message, staged.refused
	p.Ignored = slices.DeleteFunc(
		w.env.Strays(ignored), func(name string) bool { return w.excludes(name) || chosen.forced[name] },
	)
	if err := w.nameUnignored(ctx, status.Changes, p); err != nil {
		return err
	}
	if !w.hasSubmodules() {
		return nil
	}
	return keepSubmodules(ctx, w.inner, w.run.Repo, p)
}

// nameUnignored warns of the user's ignored files that a step has had git stop ignoring.
// They may be private, so they stay out of the work, though the task may be to add them.
func (w *worktree) nameUnignored(ctx context.Context, changes []git.Change, p *step.Product) error {
	if !slices.ContainsFunc(
		changes, func(c git.Change) bool { return git.IsIgnoreFile(c.Path) && !c.Ignored && (c.Edited || c.Untracked) },
	) {
		return nil
	}
	var brought []string
	for _, c := range changes {
		if c.Untracked && !c.Ignored && w.env.Has(c.Path) && !Folder(w.run.Repo.Root).behindLink(c.Path) {
			brought = append(brought, c.Path)
		}
	}
	exposed, err := w.run.Repo.Ignored(ctx, brought)
	if len(exposed) > 0 {
		p.Warnings = append(p.Warnings, "the work has git stop ignoring your "+Some(exposed)+
			"; Ralph commits no such file, nor a change to one: add it yourself, or ignore it again")
	}
	return err
}

func isFolder(c git.Change) bool { return strings.HasSuffix(c.Path, "/") }

// sort parts what a status of the view says about the folder into the changes to
// stage and the ignored paths.
func (w *worktree) sort(all []git.Change) (changes []git.Change, ignored []string) {
	for _, c := range all {
		switch {
		case c.Ignored:
			ignored = append(ignored, c.Path)
		case c.Edited || c.Untracked && !w.env.Has(c.Path):
			c.Staged = false // that compares with the user's HEAD
			changes = append(changes, c)
		}
	}
	return changes, ignored
}

// choice is what an agent means to commit.
type choice struct {
	changes []git.Change
	// forced are the ignored files that it added, and untracked those that it
	// removed from git and left in the folder.
	forced    pathSet
	untracked []string
}

// followIndex completes the changes with what only the agent's own index can say.
// An index that cannot be read says nothing.
func (w *worktree) followIndex(ctx context.Context, changes []git.Change) (choice, error) {
	c := choice{changes: changes, forced: pathSet{}}
	if w.inner.Sparse() { // what it has put out of sight is not removed
		hidden, _ := w.inner.Unwatched(ctx)
		gone := newPathSet(slices.DeleteFunc(hidden, w.present))
		c.changes = slices.DeleteFunc(slices.Clone(changes), func(c git.Change) bool { return gone[c.Path] })
	}
	if w.inner.HasIndexOf(w.view) {
		return c, nil
	}
	added, removed, _ := w.inner.Restaged(ctx, w.job.From.Base)
	ignored, err := w.view.Excluded(ctx, slices.DeleteFunc(slices.Concat(added, removed), func(name string) bool {
		return !w.present(name) || w.excludes(name)
	}))
	isAdded := newPathSet(added)
	for _, name := range ignored {
		if !isAdded[name] {
			c.untracked = append(c.untracked, name)
			continue
		}
		c.forced[name] = true
		c.changes = append(c.changes, git.Change{Entry: git.Entry{Path: name}, Untracked: true})
	}
	return c, err
}

func (w *worktree) present(name string) bool {
	_, err := os.Lstat(w.Folder().Path(name))
	return err == nil
}

// fork returns the commit that the files are changes to, and the message of the
// agent's last commit. If the agent went back in history, that commit is older than
// the base, and what landed since must not count as removed. A repository that the
// agent has broken says nothing.
func (w *worktree) fork(ctx context.Context) (fork, message string) {
	base := w.job.From.Base
	if w.head.Commit != "" && w.inner.Stands(w.head) {
		return base, ""
	}
	head, _ := w.inner.Resolve(ctx, "HEAD^{commit}")
	if head == "" {
		return base, ""
	}
	if fork, _ = w.inner.MergeBase(ctx, head, base); fork == "" {
		return base, ""
	}
	if head != fork && head != w.job.From.Commit {
		message, _ = w.inner.Message(ctx, head)
	}
	return fork, message
}
