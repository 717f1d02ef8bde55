package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// PushRemote returns the remote to push a branch to: the one asked for, else
// the one that git is set up to use, else origin, else the only one.
func (r *Repo) PushRemote(ctx context.Context, branch, asked string) (string, error) {
	out, err := r.run(ctx, "remote")
	if err != nil {
		return "", err
	}
	remotes := strings.Fields(out)
	if len(remotes) == 0 {
		return "", errors.New("this repository has no remote; add one with 'git remote add origin URL'")
	}
	choices := []string{asked}
	if asked == "" {
		usual, err := r.line(ctx, "for-each-ref", "--format=%(push:remotename)", BranchRef(branch))
		if err != nil {
			return "", err
		}
		if choices = []string{usual, "origin"}; len(remotes) == 1 {
			choices = remotes
		}
	}
	for _, name := range choices {
		if slices.Contains(remotes, name) {
			return name, nil
		}
	}
	return "", fmt.Errorf("name one of this repository's remotes with --remote: %s", strings.Join(remotes, ", "))
}

// Push sends a branch to the remote's branch of the same name, and makes that
// its upstream. It never forces, and the user's pre-push hook runs.
func (r *Repo) Push(ctx context.Context, remote, branch string) error {
	ref := BranchRef(branch)
	_, err := r.exec(
		ctx, command{args: []string{"push", "--quiet", "--set-upstream", "--", remote, ref + ":" + ref}, hooks: true},
	)
	return err
}
