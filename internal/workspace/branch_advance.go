package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"ralph/internal/git"
)

// ErrMoved reports that the branch, or the plan, is no longer what a commit was made for.
var ErrMoved = errors.New("the branch or the plan keeps changing while a task lands")

// ErrHalfDone reports an Advance that may have changed files without moving the
// branch. Retreat undoes that.
var ErrHalfDone = errors.New("move the branch")

// InTheWay reports that the branch stays behind the tasks that have landed, because
// moving it would touch something of the user's.
type InTheWay struct {
	// What ends the sentence "the branch has not moved, because".
	What string
	// Diverged is set when the branch has new commits of its own.
	Diverged bool
}

func (w *InTheWay) Error() string { return w.What }

// AheadRef returns the ref that tasks land on while the branch cannot move.
func (b *Branch) AheadRef() string {
	return git.AheadRef(b.Ref)
}

// Behind reports whether tasks have landed that the branch lacks, as of the last Tip.
func (b *Branch) Behind() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.ahead != ""
}

// Holds reports whether a commit has landed.
func (b *Branch) Holds(ctx context.Context, commit string) (bool, error) {
	commit, err := b.repo.Resolve(ctx, commit+"^{commit}")
	if err != nil || commit == "" {
		return false, err
	}
	for _, ref := range []string{b.Ref, b.AheadRef()} {
		tip, err := b.repo.Resolve(ctx, ref)
		if err != nil {
			return false, err
		}
		if tip == "" {
			continue
		}
		if held, err := b.repo.Contains(ctx, tip, commit); err != nil || held {
			return held, err
		}
	}
	return false, nil
}

// Advance lands a child of the Tip. Where the branch is checked out the files follow,
// except records in Ralph's own checkout, which are left for the caller to write. If
// something of the user's is in the way, the commit lands on AheadRef instead, and
// the first time Advance says why.
func (b *Branch) Advance(ctx context.Context, from, to string, records []string) (inTheWay *InTheWay, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ahead == "" {
		err = b.move(ctx, from, to, records)
		if inTheWay, _ = errors.AsType[*InTheWay](err); inTheWay == nil {
			return nil, err
		}
	} else if b.ahead != from {
		return nil, ErrMoved
	}
	return inTheWay, b.setAhead(ctx, to)
}

func (b *Branch) setAhead(ctx context.Context, commit string) (err error) {
	if commit == "" {
		err = b.repo.DeleteRefs(ctx, b.AheadRef())
	} else {
		err = b.repo.Advance(ctx, b.AheadRef(), b.ahead, commit, "land")
	}
	if err == nil {
		b.ahead = commit
	}
	return err
}

// CatchUp moves a branch that is Behind to the tasks that have landed, or returns
// an *InTheWay. Own are globs of Ralph's files, which the checkout has ahead of the
// branch; any that the user has since put back are brought forward again.
func (b *Branch) CatchUp(ctx context.Context, own []string) error {
	tip, err := b.settle(ctx, nil)
	b.mu.Lock()
	defer b.mu.Unlock()
	if err != nil || b.ahead == "" {
		return err
	}
	fork := tip
	if tip != b.unborn {
		if fork, err = b.repo.MergeBase(ctx, tip, b.ahead); err != nil {
			return err
		}
	}
	if fork == b.ahead { // the user has merged it
		return b.setAhead(ctx, "")
	}
	records, err := b.bringForward(ctx, fork, own)
	if err != nil {
		return err
	}
	if fork != tip {
		return &InTheWay{What: "you have committed to it meanwhile", Diverged: true}
	}
	if err := b.move(ctx, tip, b.ahead, records); err != nil {
		return err
	}
	return b.setAhead(ctx, "")
}

// bringForward returns those of Ralph's own files that have changed since fork. Any
// that the checkout has as they were there it brings up to date.
func (b *Branch) bringForward(ctx context.Context, fork string, own []string) (records []string, err error) {
	if current, err := b.repo.Branch(ctx); err != nil || current != b.Name || fork == "" {
		return nil, err
	}
	changed, err := b.repo.Changed(ctx, fork, b.ahead)
	if err != nil {
		return nil, err
	}
	root := Folder(b.repo.Root)
	for _, e := range slices.DeleteFunc(changed, func(e git.Entry) bool { return !Matches(own, e.Path) }) {
		records = append(records, e.Path)
		have, haveErr := root.File(e.Path)
		was, wasErr := b.repo.File(ctx, fork, e.Path)
		want, wantErr := b.repo.File(ctx, b.ahead, e.Path)
		if err := errors.Join(haveErr, wasErr, wantErr); err != nil {
			return nil, err
		}
		if !Same(have, was) {
			continue
		}
		if err := root.Write(map[string][]byte{e.Path: want}); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// move takes the branch itself from one commit to a descendant.
func (b *Branch) move(ctx context.Context, from, to string, records []string) error {
	old := from
	if from == b.unborn {
		old = ""
	}
	if b.repo.Rebasing(b.Ref) {
		return &InTheWay{What: "you are rebasing it"}
	}
	tree, err := b.checkedOut(ctx)
	switch {
	case err != nil:
	case tree == nil:
		err = b.advanceRef(ctx, old, to)
	case tree.Head != old:
		err = ErrMoved
	case SameFolder(tree.Path, b.repo.Root):
		err = fastForward(ctx, b.repo, from, to, records)
	default:
		err = fastForward(ctx, b.repo.At(tree.Path), from, to, nil)
	}
	if err == nil {
		b.known = to
	}
	return err
}

// checkedOut returns the user's working tree that is on the branch, or nil.
func (b *Branch) checkedOut(ctx context.Context) (*git.Worktree, error) {
	if current, err := b.repo.Branch(ctx); err != nil || git.BranchRef(current) == b.Ref {
		head, readErr := b.repo.ReadRef(ctx, b.Ref)
		return &git.Worktree{Path: b.repo.Root, Head: head, Ref: b.Ref}, errors.Join(err, readErr)
	}
	elsewhere, err := b.Elsewhere(ctx)
	if len(elsewhere) == 0 {
		return nil, err
	}
	return &elsewhere[0], nil
}

// Elsewhere returns the user's other working trees that are on the branch.
func (b *Branch) Elsewhere(ctx context.Context) ([]git.Worktree, error) {
	if len(b.repo.LinkedRoots()) == 0 {
		return nil, nil
	}
	trees, err := b.repo.Worktrees(ctx)
	return slices.DeleteFunc(trees, func(t git.Worktree) bool {
		_, gone := os.Stat(t.Path)
		return t.Ref != b.Ref || gone != nil || SameFolder(t.Path, b.repo.Root) ||
			filepath.Dir(t.Path) == string(HomeOf(b.repo))
	}), err
}

func (b *Branch) advanceRef(ctx context.Context, old, to string) error {
	err := b.repo.Advance(ctx, b.Ref, old, to, "land")
	if err == nil {
		return nil
	}
	if now, resolveErr := b.repo.Resolve(ctx, b.Ref); resolveErr == nil && now != old {
		return ErrMoved
	}
	return err
}

// fastForward stages the records first: they may hold edits of the user's, which
// the commit includes, and git refuses to pass over an edit that is not staged.
func fastForward(ctx context.Context, repo *git.Repo, from, to string, records []string) error {
	changed, err := repo.ChangedFiles(ctx, from, to)
	if err != nil {
		return err
	}
	var staged []git.Entry
	var code []git.FileDiff
	for _, f := range changed {
		switch {
		case f.Absent(): // git itself removes it
		case slices.Contains(records, f.Path):
			staged = append(staged, f.Entry)
		default:
			code = append(code, f)
		}
	}
	if err := keepDeleted(ctx, repo, code); err != nil {
		return err
	}
	err = repo.SetIndex(ctx, staged)
	if err == nil {
		err = repo.FastForward(ctx, to)
	}
	if lock, locked := errors.AsType[*git.LockError](err); locked {
		return &InTheWay{What: "another git command holds " + lock.Path}
	}
	switch {
	case err == nil:
		return nil
	case !git.InTheWay(err):
		return fmt.Errorf("%w: %w", ErrHalfDone, err)
	}
	if err := unstage(ctx, repo, from, to, records); err != nil {
		return err
	}
	files := git.Obstacles(err)
	differing := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return alreadyAs(ctx, repo, to, name) })
	switch {
	case len(files) == 0:
		return &InTheWay{What: "a merge or a conflict of yours is unfinished in " + repo.Root}
	case len(differing) > 0 || slices.Contains(records, files[0]):
		return changesTo(files)
	default:
		return fastForward(ctx, repo, from, to, slices.Concat(records, files))
	}
}

func changesTo(files []string) *InTheWay {
	return &InTheWay{What: "your changes to " + Some(files) + " are in the way"}
}

// keepDeleted returns an *InTheWay if the user has deleted or renamed any of the files
// that a landing rewrites. Git would bring those back without a word.
func keepDeleted(ctx context.Context, repo *git.Repo, rewritten []git.FileDiff) error {
	missing := pathSet{}
	for _, f := range rewritten {
		if _, err := os.Lstat(Folder(repo.Root).Path(f.Path)); err != nil && !f.New {
			missing[f.Path] = true
		}
	}
	if len(missing) == 0 {
		return nil
	}
	status, err := repo.Status(ctx, false) // a sparse checkout lacks files too
	var deleted []string
	for _, c := range status.Changes {
		if missing[c.Path] {
			deleted = append(deleted, c.Path)
		}
	}
	if err != nil || len(deleted) == 0 {
		return err
	}
	return changesTo(deleted)
}

// unstage takes back what a fastForward that was refused has staged.
func unstage(ctx context.Context, repo *git.Repo, from, to string, records []string) error {
	were, err := repo.Changed(ctx, to, from)
	if err != nil {
		return err
	}
	return repo.SetIndex(ctx, slices.DeleteFunc(were, func(e git.Entry) bool { return !slices.Contains(records, e.Path) }))
}

// alreadyAs reports whether a file is as a commit has it, so that it is in nobody's way.
func alreadyAs(ctx context.Context, repo *git.Repo, commit, name string) bool {
	have, haveErr := Folder(repo.Root).File(name)
	want, wantErr := repo.File(ctx, commit, name)
	staged, stagedErr := repo.Resolve(ctx, ":0:"+name)
	was, wasErr := repo.Resolve(ctx, "HEAD:"+name)
	return errors.Join(haveErr, wantErr, stagedErr, wasErr) == nil && have != nil && Same(have, want) && staged == was
}
