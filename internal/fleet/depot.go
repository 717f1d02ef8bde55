package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"ralph/internal/git"
)

// depot is the git remote through which parcels travel. Sending and fetching
// are tried again for a while, since the remote may be down only briefly.
type depot struct {
	repo   *git.Repo
	remote string
}

// openDepot makes sure that a remote is configured, and answers.
func openDepot(ctx context.Context, repo *git.Repo, remote string) (depot, error) {
	d := depot{repo, remote}
	known, err := repo.HasRemote(ctx, remote)
	if err != nil {
		return d, err
	}
	if !known {
		return d, fmt.Errorf(
			"this repository has no remote %q; add it with 'git remote add', or name another with --remote", remote,
		)
	}
	_, err = repo.RefsOn(ctx, remote, refsOf("none"))
	return d, d.failure("reach", err)
}

// send sets refs on the remote, and deletes those whose commit is "".
func (d depot) send(ctx context.Context, limit time.Duration, refs map[string]string) error {
	return d.failure("push to", persist(ctx, limit, func() error { return d.repo.SetRefsOn(ctx, d.remote, refs) }))
}

// fetch gets a ref of the remote, and keeps it on the ref as, unless that is "".
func (d depot) fetch(ctx context.Context, limit time.Duration, ref, as string) error {
	return d.failure("fetch from", persist(ctx, limit, func() error { return d.repo.FetchRef(ctx, d.remote, ref, as) }))
}

// findReport returns the receipt for a report on a job that was pushed but never
// handed in, or an empty one.
func (d depot) findReport(ctx context.Context, job string) (receipt, error) {
	refs, err := d.repo.RefsOn(ctx, d.remote, refsOf(job))
	delete(refs, orderRef(job))
	if err != nil || len(refs) == 0 {
		return receipt{}, d.failure("reach", err)
	}
	newest := slices.Max(slices.Collect(maps.Keys(refs))) // maxTries has one digit
	return receipt{Ref: newest, Commit: refs[newest]}, nil
}

func (d depot) failure(verb string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf(
		"%s the remote %q: %w\nEvery machine must be able to fetch and push refs/ralph/ on the same remote without a prompt",
		verb, d.remote, cause,
	)
}
