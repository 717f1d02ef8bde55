package git

import (
	"context"
	"errors"

	"ralph/internal/proc"
)

// Init makes dir a repository on the branch main, without hooks, in which
// commits are made under the given name.
func Init(ctx context.Context, dir, name, email string) (*Repo, error) {
	r := &Repo{Root: dir}
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--initial-branch=main"},
		{"config", "user.name", name},
		{"config", "user.email", email},
	} {
		if err := r.do(ctx, args...); errors.Is(err, proc.ErrNotFound) {
			return nil, errNotInstalled
		} else if err != nil {
			return nil, err
		}
	}
	return Open(ctx, dir)
}
