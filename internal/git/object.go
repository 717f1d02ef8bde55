package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CommitTree returns a new commit of tree. It is Ralph's own plumbing, so it is
// not signed and no hook sees it.
func (r *Repo) CommitTree(ctx context.Context, tree, parent, message string) (string, error) {
	return r.line(ctx, "commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, tree)
}

// EmptyCommit returns a commit that holds nothing and has no parent, always
// the same one. It stands in for the tip of a branch that has no commit yet.
func (r *Repo) EmptyCommit(ctx context.Context) (string, error) {
	tree, err := r.line(ctx, "mktree")
	if err != nil {
		return "", err
	}
	commit := "tree " + tree + "\nauthor Ralph <> 0 +0000\ncommitter Ralph <> 0 +0000\n\nBefore the first commit\n"
	id, err := r.exec(ctx, command{args: []string{"hash-object", "-w", "-t", "commit", "--stdin"}, stdin: commit})
	return strings.TrimSpace(id), err
}

// Tree returns a commit's tree.
func (r *Repo) Tree(ctx context.Context, commit string) (string, error) {
	return r.line(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// Message returns a commit's whole message.
func (r *Repo) Message(ctx context.Context, commit string) (string, error) {
	out, err := r.run(ctx, "log", "-1", "--no-show-signature", "--format=%B", commit, "--")
	return strings.TrimSpace(out), err
}

// Summary returns a line for each of the newest commits that to has and from
// lacks, with the files that it changed.
func (r *Repo) Summary(ctx context.Context, from, to string) (string, error) {
	return r.line(
		ctx, "log", "--max-count=20", "--no-show-signature", "--no-color", "--format=%h %s", "--stat=100,80,10",
		from+".."+to, "--",
	)
}

// File returns the content that a checkout of rev would give path, or nil if
// rev has no such file.
func (r *Repo) File(ctx context.Context, rev, path string) ([]byte, error) {
	if id, err := r.Resolve(ctx, rev+":"+path); err != nil || id == "" {
		return nil, err
	}
	out, err := r.run(ctx, "cat-file", "--filters", rev+":"+path)
	return append([]byte{}, out...), err
}

// Contains reports whether commit is tip or one of its ancestors.
func (r *Repo) Contains(ctx context.Context, tip, commit string) (bool, error) {
	err := r.do(ctx, "merge-base", "--is-ancestor", commit, tip)
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// MergeBase returns the newest common ancestor of two commits, or "".
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	id, err := r.line(ctx, "merge-base", a, b)
	if saidNo(err) {
		return "", nil
	}
	return id, err
}

// Replay applies what commit changed since its parent base to onto, touching
// no file, and returns the tree. The files that conflict hold markers in it.
func (r *Repo) Replay(ctx context.Context, base, commit, onto string) (tree string, conflicts []string, err error) {
	// Before 2.40 merge-tree cannot be told the merge base. Giving onto's tree
	// the same parent makes it that, however the branch was rewritten.
	if onto, err = r.CommitTree(ctx, onto+"^{tree}", base, "the branch"); err != nil {
		return "", nil, err
	}
	return r.Merge(ctx, commit, onto)
}

// Merge is Replay for an onto that descends from the parent of commit.
func (r *Repo) Merge(ctx context.Context, commit, onto string) (tree string, conflicts []string, err error) {
	out, err := r.run(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", onto, commit)
	// A conflict and a bad commit both exit 1; only a conflict prints a tree.
	if merged := fields(out); len(merged) > 0 && (err == nil || saidNo(err)) {
		return merged[0], merged[1:], nil
	}
	return "", nil, err
}

// Overlay returns the tree of rev with some entries replaced.
func (r *Repo) Overlay(ctx context.Context, rev string, entries []Entry) (tree string, err error) {
	return r.editTree(ctx, rev, func(env []string) error { return r.setIndex(ctx, entries, env) })
}

// TakeFiles returns the tree of rev with some paths as another has them.
func (r *Repo) TakeFiles(ctx context.Context, rev, from string, paths []string) (tree string, err error) {
	theirs, err := r.Changed(ctx, rev, from)
	if err != nil {
		return "", err
	}
	return r.Overlay(ctx, rev, slices.DeleteFunc(theirs, func(e Entry) bool { return !slices.Contains(paths, e.Path) }))
}

// OverlayFiles returns rev's tree with paths as they are in the working tree.
// It leaves the index alone.
func (r *Repo) OverlayFiles(ctx context.Context, rev string, paths []string) (tree string, err error) {
	return r.editTree(ctx, rev, func(env []string) error { return r.stage(ctx, paths, env) })
}

// editTree returns rev's tree after edit has changed it in a scratch index,
// which env names.
func (r *Repo) editTree(ctx context.Context, rev string, edit func(env []string) error) (tree string, err error) {
	dir, err := os.MkdirTemp(r.tempDir(), "ralph-index-")
	if err != nil {
		return "", fmt.Errorf("make a scratch index: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(dir, "index")}
	if _, err := r.exec(ctx, command{args: []string{"read-tree", rev}, env: env}); err != nil {
		return "", err
	}
	if err := edit(env); err != nil {
		return "", err
	}
	tree, err = r.exec(ctx, command{args: []string{"write-tree"}, env: env})
	return strings.TrimSpace(tree), err
}

// tempDir returns the folder for temporary files that r's commands may write to.
func (r *Repo) tempDir() string {
	for _, entry := range slices.Backward(r.Env) {
		if dir, ok := strings.CutPrefix(entry, "TMPDIR="); ok {
			return dir
		}
	}
	return os.TempDir()
}

// IndexCommit returns a commit of the index on parent. It fails while the index
// holds a conflict.
func (r *Repo) IndexCommit(ctx context.Context, parent, message string) (string, error) {
	tree, err := r.WriteTree(ctx)
	if err != nil {
		return "", err
	}
	return r.CommitTree(ctx, tree, parent, message)
}

// Author is who wrote a commit, and when. The zero Author is the user, now.
type Author struct{ Name, Email, Date string }

// Authored returns a commit's author and its whole message.
func (r *Repo) Authored(ctx context.Context, commit string) (Author, string, error) {
	out, err := r.run(ctx, "log", "-1", "--no-show-signature", "--format=format:%an%x00%ae%x00%aI%x00%B", commit, "--")
	if err != nil {
		return Author{}, "", err
	}
	f := strings.SplitN(out, "\x00", 4)
	return Author{Name: f[0], Email: f[1], Date: f[2]}, f[3], nil
}

// Commit is a commit to be made for the user's branch.
type Commit struct {
	// Parent is "" for a branch's first commit.
	Tree, Parent, Message string
	Author                Author
	Signed                bool
}

// Create makes a commit without any hook, and returns it.
func (r *Repo) Create(ctx context.Context, c Commit) (string, error) {
	create := command{
		args: []string{"commit-tree", signFlag(c.Signed), c.Tree}, stdin: strings.TrimSpace(c.Message) + "\n",
	}
	if c.Parent != "" {
		create.args = append(create.args, "-p", c.Parent)
	}
	if a := c.Author; a != (Author{}) {
		create.env = []string{"GIT_AUTHOR_NAME=" + a.Name, "GIT_AUTHOR_EMAIL=" + a.Email, "GIT_AUTHOR_DATE=" + a.Date}
	}
	id, err := r.exec(ctx, create)
	return strings.TrimSpace(id), err
}

// Recommit returns a commit of tree on parent, with the author and message of
// another. It is signed if the user's commits are.
func (r *Repo) Recommit(ctx context.Context, like, tree, parent string) (string, error) {
	author, message, err := r.Authored(ctx, like)
	if err != nil {
		return "", err
	}
	rules, err := r.CommitRules(ctx)
	if err != nil {
		return "", err
	}
	return r.Create(ctx, Commit{Tree: tree, Parent: parent, Message: message, Author: author, Signed: rules.Signed})
}
