package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Series returns the commits that tip has and none of the others, oldest first. It
// leaves out merges, and counts them.
func (r *Repo) Series(ctx context.Context, tip string, others ...string) (commits []string, merges int, err error) {
	args := append([]string{"rev-list", "--topo-order", "--reverse", "--parents", tip, "--not"}, others...)
	out, err := r.run(ctx, append(args, "--")...)
	for line := range strings.Lines(out) {
		if ids := strings.Fields(line); len(ids) > 2 {
			merges++
		} else {
			commits = append(commits, ids[0])
		}
	}
	return commits, merges, err
}

// ForkPoint returns the newest ancestor of commit at which a ref has ever stood, as far
// as its reflog tells, or "". Unlike a merge base, it is found after an amendment too.
func (r *Repo) ForkPoint(ctx context.Context, ref, commit string) (string, error) {
	id, err := r.line(ctx, "merge-base", "--fork-point", ref, commit)
	if saidNo(err) {
		return "", nil
	}
	return id, err
}

// Texts are the versions of one file in a merge. One that does not exist is nil.
type Texts struct{ Base, Ours, Theirs []byte }

// MergeText merges two versions of a text, and reports whether that went without a conflict.
func (r *Repo) MergeText(ctx context.Context, t Texts) (merged []byte, clean bool, err error) {
	return r.mergeFile(ctx, t)
}

// UniteText merges two versions of a text. Where they conflict it keeps both, ours first.
func (r *Repo) UniteText(ctx context.Context, t Texts) (merged []byte, clean bool, err error) {
	// Without --diff3, lines that two insertions have in common would be kept only once.
	return r.mergeFile(ctx, t, "--union", "--diff3")
}

func (r *Repo) mergeFile(ctx context.Context, t Texts, flags ...string) (merged []byte, clean bool, err error) {
	dir, err := os.MkdirTemp(r.tempDir(), "ralph-merge-")
	if err != nil {
		return nil, false, fmt.Errorf("make a folder to merge in: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	args := append([]string{"merge-file", "--stdout", "--quiet"}, flags...)
	for i, text := range [][]byte{t.Ours, t.Base, t.Theirs} {
		file := filepath.Join(dir, strconv.Itoa(i))
		if err := os.WriteFile(file, text, 0o600); err != nil {
			return nil, false, fmt.Errorf("write a text to merge: %w", err)
		}
		args = append(args, file)
	}
	out, err := r.run(ctx, args...)
	// The exit code counts the conflicts, or says that a file is binary.
	if failed, ok := errors.AsType[*Error](err); ok && failed.Code > 0 {
		return nil, false, nil
	}
	return []byte(out), err == nil, err
}

// StoreBlob stores content as it is, and returns its id.
func (r *Repo) StoreBlob(ctx context.Context, content []byte) (string, error) {
	id, err := r.exec(ctx, command{args: []string{"hash-object", "-w", "--no-filters", "--stdin"}, stdin: string(content)})
	return strings.TrimSpace(id), err
}

// Trunk returns the branch that others start from, or "" if there is no telling: the
// default branch of upstream or origin, else main or master. Of a local branch and
// its remote one, it is the one that is further on.
func (r *Repo) Trunk(ctx context.Context) (string, error) {
	candidates := [][2]string{{"main", "origin/main"}, {"master", "origin/master"}}
	for _, remote := range []string{"origin", "upstream"} {
		if head, err := r.line(ctx, "symbolic-ref", "--quiet", "--short", "refs/remotes/"+remote+"/HEAD"); err == nil {
			candidates = append([][2]string{{strings.TrimPrefix(head, remote+"/"), head}}, candidates...)
		}
	}
	for _, names := range candidates {
		local, localErr := r.Resolve(ctx, BranchRef(names[0]))
		remote, remoteErr := r.Resolve(ctx, "refs/remotes/"+names[1])
		switch err := errors.Join(localErr, remoteErr); {
		case err != nil:
			return "", err
		case local == "" && remote == "":
			continue
		case remote == "":
			return names[0], nil
		case local == "":
			return names[1], nil
		}
		if further, err := r.Contains(ctx, local, remote); further || err != nil {
			return names[0], err
		}
		return names[1], nil
	}
	return "", nil
}

// MoveTree takes the index and the files from one commit to another, and keeps what is
// uncommitted. Like FastForward, it refuses if that would touch an edit.
func (r *Repo) MoveTree(ctx context.Context, from, to string) error {
	// Without this, a file that was only touched counts as edited.
	if err := r.do(ctx, "update-index", "-q", "--unmerged", "--refresh"); err != nil && !saidNo(err) {
		return err
	}
	return r.do(ctx, "read-tree", "-m", "-u", from, to)
}
