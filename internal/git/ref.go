package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/lazy"
)

// BranchRef returns the full name of a branch.
func BranchRef(name string) string { return "refs/heads/" + name }

// Resolve returns the object that a revision names, or "" if there is none.
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	id, err := r.line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev)
	if saidNo(err) {
		return "", nil
	}
	return id, err
}

var objectID = lazy.Compile(`^[0-9a-f]{40,64}\n$`)

// ReadRef is Resolve for HEAD or the full name of a shared ref. Ralph asks this
// before every step, so a ref that has a file of its own is read from there.
func (r *Repo) ReadRef(ctx context.Context, ref string) (string, error) {
	dir := r.CommonDir
	if ref == "HEAD" {
		dir = r.GitDir
	}
	if id, err := os.ReadFile(filepath.Join(dir, ref)); err == nil && objectID().Match(id) {
		return string(id[:len(id)-1]), nil
	}
	return r.Resolve(ctx, ref)
}

// Branch returns the name of the branch that is checked out, or "".
func (r *Repo) Branch(ctx context.Context) (string, error) {
	// Ralph asks this at every move. In a reftable repository the file is a stub.
	head, _ := os.ReadFile(filepath.Join(r.GitDir, "HEAD"))
	if name, ok := strings.CutPrefix(string(head), "ref: refs/heads/"); ok && r.GitDir != "" && name != ".invalid\n" {
		return strings.TrimSpace(name), nil
	}
	ref, err := r.line(ctx, "symbolic-ref", "--quiet", "HEAD")
	if name, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		return name, nil
	}
	if saidNo(err) {
		err = nil
	}
	return "", err
}

// ValidBranch reports whether name can be a branch's.
func (r *Repo) ValidBranch(ctx context.Context, name string) bool {
	return name != "HEAD" && !strings.HasPrefix(name, "-") && r.do(ctx, "check-ref-format", BranchRef(name)) == nil
}

// Switch checks out a branch. It changes nothing if that would lose an edit or
// an ignored file.
func (r *Repo) Switch(ctx context.Context, name string) error {
	return r.do(ctx, "switch", "--quiet", "--no-guess", "--no-overwrite-ignore", name)
}

// SwitchNew is Switch to a new branch, which starts from a remote-tracking branch
// and tracks it, or from HEAD if that is "".
func (r *Repo) SwitchNew(ctx context.Context, name, remote string) error {
	if remote == "" {
		return r.do(ctx, "switch", "--quiet", "--no-track", "--create", name)
	}
	return r.do(ctx, "switch", "--quiet", "--no-overwrite-ignore", "--create", name, remote)
}

// RemoteBranch returns the remote-tracking branch of that name, or "" unless
// origin has one, or just one other remote.
func (r *Repo) RemoteBranch(ctx context.Context, name string) (string, error) {
	refs, err := r.Refs(ctx, "refs/remotes/*/"+name)
	switch usual := "refs/remotes/origin/" + name; {
	case slices.Contains(refs, usual):
		return usual, err
	case len(refs) == 1:
		return refs[0], err
	default:
		return "", err
	}
}

// SetRef points ref at id.
func (r *Repo) SetRef(ctx context.Context, ref, id string) error {
	return r.do(ctx, "update-ref", ref, id)
}

// Advance moves ref to next only if it still points at prev, so that a commit
// made meanwhile is never overwritten. An empty prev means no such ref.
func (r *Repo) Advance(ctx context.Context, ref, prev, next, why string) error {
	return r.do(ctx, "update-ref", "--create-reflog", "-m", ownAction+": "+why, ref, next, prev)
}

// Refs returns the names of the refs under prefix.
func (r *Repo) Refs(ctx context.Context, prefix string) ([]string, error) {
	out, err := r.run(ctx, "for-each-ref", "--format=%(refname)", prefix)
	return strings.Fields(out), err
}

// BranchesWith returns the full names of the local and remote branches that
// hold a commit.
func (r *Repo) BranchesWith(ctx context.Context, commit string) ([]string, error) {
	out, err := r.run(ctx, "for-each-ref", "--format=%(refname)", "--contains", commit, "refs/heads", "refs/remotes")
	return strings.Fields(out), err
}

// DeleteRefs removes refs; one that does not exist is no error.
func (r *Repo) DeleteRefs(ctx context.Context, refs ...string) error {
	var script strings.Builder
	for _, ref := range refs {
		script.WriteString("delete " + ref + "\n")
	}
	_, err := r.exec(ctx, command{args: []string{"update-ref", "--stdin"}, stdin: script.String()})
	return err
}

// Detach points HEAD at a commit, and leaves the index and the files alone.
func (r *Repo) Detach(ctx context.Context, commit string) error {
	return r.do(ctx, "update-ref", "--no-deref", "--create-reflog", "-m", ownAction+": step", "HEAD", commit)
}

// Fold is Detach at the end of a step, which AgentMessage sees through.
func (r *Repo) Fold(ctx context.Context, commit string) error {
	return r.do(ctx, "update-ref", "--no-deref", "--create-reflog", "-m", ownAction+": "+TakingBack, "HEAD", commit)
}

// Attach points HEAD at a ref, and leaves the index and the files alone.
func (r *Repo) Attach(ctx context.Context, ref string) error { return r.do(ctx, attach(ref)...) }

func attach(ref string) []string {
	return []string{"-c", "core.logAllRefUpdates=true", "symbolic-ref", "-m", ownAction + ": step", "HEAD", ref}
}
