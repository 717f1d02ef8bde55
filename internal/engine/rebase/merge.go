package rebase

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/check"
	"ralph/internal/engine/halt"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/project"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// merge records as the chore's work what git makes of the commit on its new parent.
// Ralph's own files and protected ones, which no agent may change, go into the work's
// base.
func (c *carrier) merge(ctx context.Context) error {
	repo := c.project.Repo
	was, err := c.oldParent(ctx)
	if err != nil {
		return err
	}
	// A repository's first commit has no parent, and a merge needs one.
	commit, err := repo.CommitTree(ctx, c.pick.ID+"^{tree}", was, workspace.AttemptMessage)
	if err != nil {
		return err
	}
	tree, conflicts, err := repo.Replay(ctx, was, commit, c.parent)
	if err != nil {
		return fmt.Errorf("put %s on %.7s: %w", c.task.ID, c.parent, err)
	}
	records, notices, err := c.records(ctx, was)
	if err != nil {
		return err
	}
	conflicts = slices.DeleteFunc(conflicts, c.isOwn)
	if i := slices.IndexFunc(conflicts, c.isProtected); i >= 0 {
		return halt.For(journal.ReasonBlocked, "Nothing has moved, because %s conflicts with %s in %s, "+
			"which no agent may change.\nTo do it yourself: %s", c.task.ID, c.series.ontoName, conflicts[i], c.series.byHand)
	}
	work := step.Work{Conflicts: conflicts}
	if work.Snapshot, err = c.split(ctx, tree, records); err != nil {
		return err
	}
	return c.chore.Record(append(notices, journal.WorkSaved{Work: &work})...)
}

func (c *carrier) isOwn(file string) bool { return workspace.Matches(c.project.Paths.Own, file) }

func (c *carrier) isProtected(file string) bool {
	return check.Covers(project.Protected(c.project.Config), file)
}

func (c *carrier) oldParent(ctx context.Context) (string, error) {
	parent, err := c.project.Repo.Resolve(ctx, c.pick.ID+"^")
	if err != nil || parent != "" {
		return parent, err
	}
	return c.project.Repo.EmptyCommit(ctx)
}

// split returns a merged tree as a snapshot, on a base that has the records and the
// protected files.
func (c *carrier) split(ctx context.Context, tree string, records []git.Entry) (s step.Snapshot, err error) {
	repo := c.project.Repo
	changed, err := repo.Changed(ctx, c.parent, tree)
	if err != nil {
		return s, err
	}
	var code []git.Entry
	for _, e := range changed {
		switch {
		case c.isOwn(e.Path):
		case c.isProtected(e.Path):
			records = append(records, e)
		default:
			code = append(code, e)
		}
	}
	if s.Base, err = c.overlay(ctx, c.parent, records); err != nil {
		return s, err
	}
	s.Commit, err = c.overlay(ctx, s.Base, code)
	return s, err
}

// overlay returns a commit with some entries changed.
func (c *carrier) overlay(ctx context.Context, commit string, entries []git.Entry) (string, error) {
	if len(entries) == 0 {
		return commit, nil
	}
	tree, err := c.project.Repo.Overlay(ctx, commit, entries)
	if err != nil {
		return "", err
	}
	return c.project.Repo.CommitTree(ctx, tree, commit, workspace.AttemptMessage)
}

// records returns Ralph's own files as they are to be in the copy of the commit, with a
// notice for each in which one side had to give way.
func (c *carrier) records(ctx context.Context, was string) (entries []git.Entry, notices []journal.Payload, err error) {
	repo := c.project.Repo
	if entries, err = repo.Changed(ctx, was, c.pick.ID); err != nil {
		return nil, nil, err
	}
	entries = slices.DeleteFunc(entries, func(e git.Entry) bool { return !c.isOwn(e.Path) })
	theirs, err := repo.Changed(ctx, was, c.parent)
	if err != nil {
		return nil, nil, err
	}
	merger := recordMerger{
		repo: repo, plan: c.driver.Store.Plan(), progress: c.project.Paths.Progress, oursWins: c.series.ontoIsUsers,
	}
	for i, e := range entries {
		j := slices.IndexFunc(theirs, func(other git.Entry) bool { return other.Path == e.Path })
		if j < 0 || theirs[j] == e {
			continue
		}
		texts, err := versions(ctx, repo, e.Path, was, c.parent, c.pick.ID)
		if err != nil {
			return nil, nil, err
		}
		text, whole, err := merger.merge(ctx, e.Path, texts)
		if err != nil {
			return nil, nil, fmt.Errorf("merge %s: %w", e.Path, err)
		}
		if entries[i], err = stored(ctx, repo, text, e, theirs[j]); err != nil {
			return nil, nil, err
		}
		if !whole && !c.series.ontoIsUsers {
			text := fmt.Sprintf("%s has other changes to %s, which do not merge; the branch keeps its own version",
				c.series.ontoName, e.Path)
			notices = append(notices, journal.Notice{Text: text, Warning: true})
		}
	}
	return entries, notices, nil
}

// versions returns a file as three commits have it.
func versions(ctx context.Context, repo *git.Repo, file, base, ours, theirs string) (t git.Texts, err error) {
	for text, commit := range map[*[]byte]string{&t.Base: base, &t.Ours: ours, &t.Theirs: theirs} {
		id, err := repo.Resolve(ctx, commit+":"+file)
		if err == nil && id != "" {
			*text, err = repo.StoredFile(ctx, commit, file)
		}
		if err != nil {
			return t, fmt.Errorf("read %s of %.7s: %w", file, commit, err)
		}
	}
	return t, nil
}

// stored returns the entry for a text that was merged from two others. Nil removes the file.
func stored(ctx context.Context, repo *git.Repo, text []byte, a, b git.Entry) (_ git.Entry, err error) {
	if a.Absent() != (text == nil) {
		a = b
	}
	if text != nil {
		a.ID, err = repo.StoreBlob(ctx, text)
	}
	return a, err
}
