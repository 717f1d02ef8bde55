package follow

import (
	"context"
	"fmt"
	"strings"
	"time"

	"ralph/internal/git"
	"ralph/internal/view"
)

// Branch keeps the branch that is checked out in step with a pull request's. It
// only ever adds commits to either.
type Branch struct {
	Repo *git.Repo
	// Name goes to Head on Remote.
	Name, Remote, Head string
	// Due is set while there is work to push. Commits that the user makes
	// meanwhile are no reason to.
	Due bool
	// Moved is when the pull request's tip was first found where it is.
	Moved time.Time

	tip string
}

// sayFunc tells the user of something.
type sayFunc func(format string, args ...any)

// ref returns the name of one of the branch's own refs: "fetched" is the pull
// request's tip, and "joined" the last tip that the local branch has taken in.
func (b *Branch) ref(kind string) string {
	return "refs/ralph-pr/" + kind + "/" + b.Remote + "/" + b.Head
}

// Sync builds on what others have pushed, pushes if that is due, and returns
// the pull request's tip.
func (b *Branch) Sync(ctx context.Context, say sayFunc) (string, error) {
	const races = 3
	var refusal error
	for range races {
		before := b.tip
		if err := b.fetch(ctx); err != nil {
			return "", err
		}
		if refusal != nil && b.tip == before {
			break // nobody else's push was the cause
		}
		local, err := b.join(ctx, say)
		if err != nil {
			return "", err
		}
		if b.Due && local != b.tip {
			if refusal = b.Repo.PushAs(ctx, b.Remote, b.Name, b.Head); refusal != nil {
				continue
			}
			b.tip, b.Moved = local, time.Now()
			say("Pushed %s to %s.", view.Commit(local), b.Remote)
		}
		b.Due = false
		return b.tip, b.Repo.SetRef(ctx, b.ref("joined"), b.tip)
	}
	return "", refusal
}

// Publish sees that the pull request holds a commit, and reports false if the
// local branch does not.
func (b *Branch) Publish(ctx context.Context, commit string, say sayFunc) (bool, error) {
	if there, err := b.Repo.Contains(ctx, b.tip, commit); err != nil || there {
		return there, err
	}
	if here, err := b.Repo.Contains(ctx, git.BranchRef(b.Name), commit); err != nil || !here {
		return false, err
	}
	b.Due = true
	_, err := b.Sync(ctx, say)
	return err == nil, err
}

func (b *Branch) fetch(ctx context.Context) error {
	if err := b.Repo.FetchRef(ctx, b.Remote, git.BranchRef(b.Head), b.ref("fetched")); err != nil {
		return err
	}
	tip, err := b.Repo.Resolve(ctx, b.ref("fetched"))
	if tip != b.tip {
		b.tip, b.Moved = tip, time.Now()
	}
	return err
}

// join makes the local branch hold the pull request's tip, and returns its own.
func (b *Branch) join(ctx context.Context, say sayFunc) (string, error) {
	current, err := b.Repo.Branch(ctx)
	if err != nil {
		return "", err
	}
	if current != b.Name {
		return "", fmt.Errorf("the pull request's work is on %s; "+
			"run 'git switch %[1]s', then this command again", b.Name)
	}
	local, err := b.Repo.Resolve(ctx, git.BranchRef(b.Name))
	if err != nil {
		return "", err
	}
	next := b.tip
	common, err := b.Repo.MergeBase(ctx, local, b.tip)
	if err != nil {
		return "", err
	}
	if common != local {
		if err := b.refuseRewritten(ctx, local, common == b.tip); err != nil {
			return "", err
		}
	}
	if common == b.tip {
		return local, nil
	}
	if common != local {
		if next, err = b.merge(ctx, local); err != nil {
			return "", err
		}
	}
	if err := b.Repo.FastForward(ctx, next); err != nil {
		return "", fmt.Errorf("take in what was pushed to %s; commit or stash what is in the way: %w", b.Head, err)
	}
	say("Someone pushed %s to %s; building on it.", view.Commit(b.tip), b.Head)
	return next, nil
}

// refuseRewritten fails if one side has dropped commits that the other still has,
// as after a rebase. Joining the two would bring those back. Ahead says that the
// local branch holds the pull request's tip.
func (b *Branch) refuseRewritten(ctx context.Context, local string, ahead bool) error {
	shared, err := b.Repo.Resolve(ctx, b.ref("joined"))
	if err == nil && shared == "" {
		shared, err = b.Repo.Resolve(ctx, "refs/remotes/"+b.Remote+"/"+b.Head)
	}
	if err != nil || shared == "" {
		return err
	}
	here, err := b.Repo.Contains(ctx, local, shared)
	if err != nil {
		return err
	}
	there, err := b.Repo.Contains(ctx, b.tip, shared)
	switch {
	case err != nil:
		return err
	case here && !there:
		return fmt.Errorf("someone rewrote %s on %s, and a push would undo that; move your commits onto it with "+
			"'git rebase --onto %s %s', then run this command again",
			b.Head, b.Remote, view.Commit(b.tip), view.Commit(shared))
	case !here && !ahead:
		return fmt.Errorf("%s has lost commits that are on %s, and Ralph never forces a push; "+
			"push it yourself or run 'git pull %[2]s %[3]s', then this command again", b.Name, b.Remote, b.Head)
	default:
		return nil
	}
}

// merge returns a commit that joins both tips. Unlike a rebase, it keeps the
// commits that were verified, and that replies name.
func (b *Branch) merge(ctx context.Context, local string) (string, error) {
	tree, conflicts, err := b.Repo.Merge(ctx, b.tip, local)
	if err != nil {
		return "", err
	}
	if len(conflicts) > 0 {
		return "", fmt.Errorf("what someone pushed to %s conflicts with the work here, in %s; nothing was changed: "+
			"run 'git pull --no-rebase %s %[1]s' and resolve that, then this command again",
			b.Head, strings.Join(conflicts, ", "), b.Remote)
	}
	return b.Repo.CommitMerge(ctx, tree, local, b.tip, "Merge branch '"+b.Head+"' of "+b.Remote+"\n")
}
