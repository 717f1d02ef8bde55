package git

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

// Bounds on talking to a remote, which may accept a connection and then hang.
const (
	listPatience     = 30 * time.Second
	transferPatience = 10 * time.Minute
)

// HasRemote reports whether a remote of that name is configured.
func (r *Repo) HasRemote(ctx context.Context, name string) (bool, error) {
	out, err := r.run(ctx, "remote")
	return slices.Contains(strings.Fields(out), name), err
}

// RefsOn returns the commit of each ref that a remote has under prefix.
func (r *Repo) RefsOn(ctx context.Context, remote, prefix string) (map[string]string, error) {
	out, err := r.transfer(ctx, listPatience, "ls-remote", "--refs", "--", remote, prefix+"/*")
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		if id, ref, _ := strings.Cut(strings.TrimSpace(line), "\t"); strings.HasPrefix(ref, prefix+"/") {
			refs[ref] = id
		}
	}
	return refs, err
}

// SetRefsOn points refs of a remote at commits, and deletes those whose commit
// is "". Nothing else is pushed, whatever is configured.
func (r *Repo) SetRefsOn(ctx context.Context, remote string, refs map[string]string) error {
	if len(refs) == 0 {
		return nil // git would push the branch
	}
	args := []string{
		"push", "--quiet", "--force", "--no-follow-tags", "--no-signed", "--recurse-submodules=no", "--", remote,
	}
	for ref, commit := range refs {
		args = append(args, commit+":"+ref)
	}
	_, err := r.transfer(ctx, transferPatience, args...)
	return err
}

// FetchRef gets what a ref of a remote points at. It sets the ref as, unless
// that is "", and no other.
func (r *Repo) FetchRef(ctx context.Context, remote, ref, as string) error {
	_, err := r.transfer(ctx, transferPatience, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head",
		"--recurse-submodules=no", "--refmap=", "--", remote, "+"+ref+":"+as)
	return err
}

func (r *Repo) transfer(ctx context.Context, patience time.Duration, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(
		ctx, patience, errors.New("git "+args[0]+": not done after "+patience.String()),
	)
	defer cancel()
	// A shared ssh connection or a credential cache outlives the command, and
	// must not inherit the hold.
	unheld := *r
	unheld.Hold = nil
	return unheld.run(ctx, args...)
}

// CommitFile returns a commit on parent whose tree holds nothing but one file,
// byte for byte.
func (r *Repo) CommitFile(ctx context.Context, parent, name string, content []byte, message string) (string, error) {
	blob, err := r.exec(ctx, command{args: []string{"hash-object", "-w", "--stdin"}, stdin: string(content)})
	if err != nil {
		return "", err
	}
	tree, err := r.exec(
		ctx, command{args: []string{"mktree"}, stdin: "100644 blob " + strings.TrimSpace(blob) + "\t" + name + "\n"},
	)
	if err != nil {
		return "", err
	}
	return r.CommitTree(ctx, strings.TrimSpace(tree), parent, message)
}

// StoredFile returns a file of a commit as it is stored, without any filter.
func (r *Repo) StoredFile(ctx context.Context, commit, name string) ([]byte, error) {
	out, err := r.run(ctx, "cat-file", "blob", "--end-of-options", commit+":"+name)
	return []byte(out), err
}
