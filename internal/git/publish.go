package git

import (
	"context"
	"strings"
)

// PushURL returns where a push to a remote goes.
func (r *Repo) PushURL(ctx context.Context, remote string) (string, error) {
	return r.line(ctx, "remote", "get-url", "--push", "--", remote)
}

// PushDefault returns the remote that the user pushes new branches to, or "".
func (r *Repo) PushDefault(ctx context.Context) (string, error) {
	return r.line(ctx, "config", "--default=", "remote.pushDefault")
}

// PushAs is Push to a branch of any name. Only one of the same name becomes the
// upstream, so that the default branch goes on tracking its own.
func (r *Repo) PushAs(ctx context.Context, remote, branch, as string) error {
	if as == branch {
		return r.Push(ctx, remote, branch)
	}
	args := []string{"push", "--quiet", "--", remote, BranchRef(branch) + ":" + BranchRef(as)}
	_, err := r.exec(ctx, command{args: args, hooks: true})
	return err
}

// CommitMerge returns a commit of tree that joins two others, signed if the
// user's commits are.
func (r *Repo) CommitMerge(ctx context.Context, tree, first, second, message string) (string, error) {
	rules, err := r.CommitRules(ctx)
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", signFlag(rules.Signed), "-p", first, "-p", second, tree}
	id, err := r.exec(ctx, command{args: args, stdin: message})
	return strings.TrimSpace(id), err
}
