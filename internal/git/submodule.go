package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// KeptRef returns the ref on which Keep holds a commit of a submodule.
func KeptRef(commit string) string { return "refs/ralph/submodules/" + commit }

// Submodule returns the working tree of the submodule at path, or nil if it is
// not filled. It is fit for commands only: its git directories are not known.
func (r *Repo) Submodule(path string) *Repo {
	root := filepath.Join(r.Root, path)
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil || !filepath.IsLocal(path) {
		return nil
	}
	inner := r.At(root)
	inner.Exclusive = r.Exclusive
	return inner
}

// UpdateSubmodules checks out every submodule at the commit that the index
// names. They come from source, another working tree, where it has them, so
// that no network or login is needed; their origin is the same as there.
func (r *Repo) UpdateSubmodules(ctx context.Context, source *Repo) error {
	return r.updateSubmodules(ctx, source, "")
}

// updateSubmodules is UpdateSubmodules for r at the path within in source.
func (r *Repo) updateSubmodules(ctx context.Context, source *Repo, within string) error {
	out, err := r.run(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	if saidNo(err) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, entry := range fields(out) {
		key, path, _ := strings.Cut(entry, "\n")
		whole := filepath.Join(within, path)
		err := r.updateSubmodule(
			ctx, strings.TrimSuffix(key, "path")+"url", path, source, source.Submodule(whole),
		)
		if err != nil {
			return err
		}
		inner := r.Submodule(path)
		if inner == nil {
			continue
		}
		if err := inner.do(ctx, "clean", "--quiet", "--force", "-d"); err != nil {
			return err
		}
		if err := inner.updateSubmodules(ctx, source, whole); err != nil {
			return err
		}
	}
	return nil
}

// updateSubmodule checks out one submodule. Local, unless nil, is source's copy.
func (r *Repo) updateSubmodule(ctx context.Context, urlKey, path string, source, local *Repo) error {
	var args []string
	keeper := source
	if local != nil {
		args, keeper = []string{"-c", "protocol.file.allow=always", "-c", urlKey + "=" + local.Root}, local
	}
	// An active submodule with a URL needs no write to the shared configuration.
	args = append(args, "-c", "submodule.active=.", "submodule", "--quiet", "update", "--init", "--force", "--checkout")
	lacking := r.supervised(ctx, command{args: append(args, "--no-fetch", "--", path)})
	inner := r.Submodule(path)
	if inner == nil {
		return lacking
	}
	if local != nil {
		if err := inner.takeOrigin(ctx, local); err != nil {
			return err
		}
	}
	if err := inner.do(ctx, "config", "remote.origin.pushurl", nowhere); err != nil || lacking == nil {
		return err
	}
	commit, err := r.Resolve(ctx, ":0:"+path)
	if err != nil {
		return err
	}
	// If neither has the commit, the update asks the origin.
	if inner.fetchLocal(ctx, keeper, commit) != nil && keeper != source {
		_ = inner.fetchLocal(ctx, source, commit)
	}
	return r.supervised(ctx, command{args: append(args, "--", path)})
}

func (r *Repo) fetchLocal(ctx context.Context, from *Repo, refspecs ...string) error {
	return r.do(
		ctx,
		append(
			[]string{
				"-c", "protocol.file.allow=always", "fetch", "--quiet", "--prune", "--no-tags", "--recurse-submodules=no", "--",
				from.Root,
			},
			refspecs...)...)
}

// takeOrigin gives a clone of local the origin that local has, and what it knows
// of the branches there.
func (r *Repo) takeOrigin(ctx context.Context, local *Repo) error {
	const key, branches = "remote.origin.url", "refs/remotes/origin/"
	if url, _ := r.line(ctx, "config", "--get", key); url != local.Root { // one without an origin is no such clone
		return nil
	}
	url, err := local.line(ctx, "config", "--get", key)
	if saidNo(err) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := r.fetchLocal(ctx, local, "+"+branches+"*:"+branches+"*", "^"+branches+"HEAD"); err != nil {
		return err
	}
	if head, err := local.line(ctx, "symbolic-ref", "--quiet", branches+"HEAD"); err == nil {
		if err := r.do(ctx, "symbolic-ref", branches+"HEAD", head); err != nil {
			return err
		}
	}
	return r.do(ctx, "config", "--", key, url)
}

// Submodules returns the paths that the index has as submodules.
func (r *Repo) Submodules(ctx context.Context) (paths []string, err error) {
	out, err := r.run(ctx, "ls-files", "--stage", "-z")
	for _, line := range fields(out) {
		if meta, path, _ := strings.Cut(line, "\t"); strings.HasPrefix(meta, "160000 ") {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// Unpushed reports whether HEAD is on no branch that a remote is known to have.
func (r *Repo) Unpushed(ctx context.Context) (bool, error) {
	out, err := r.run(ctx, "rev-list", "--max-count=1", "HEAD", "--not", "--remotes", "--")
	return out != "", err
}

// Dirty reports whether the working tree has changes or untracked files, not
// counting those within its submodules.
func (r *Repo) Dirty(ctx context.Context) (bool, error) {
	status, err := r.Status(ctx, false)
	return slices.ContainsFunc(status.Changes, func(c Change) bool { return !c.Submodule() }), err
}

// Keep copies a commit of another repository, and returns the ref that holds it,
// or "" if one did already.
func (r *Repo) Keep(ctx context.Context, from *Repo, commit string) (string, error) {
	ref := KeptRef(commit)
	if kept, err := r.Resolve(ctx, ref); err != nil || kept != "" {
		return "", err
	}
	var shared string
	if head, err := r.Resolve(ctx, "HEAD"); err == nil && head != "" {
		shared, _ = from.Resolve(ctx, head+"^{commit}") // without it, the pack is only larger
	}
	if err := r.Receive(ctx, from, commit, shared); err != nil {
		return "", err
	}
	// A shallow from may lack history that r needs, and a ref to that would break r.
	if err := r.do(ctx, "rev-list", "--quiet", "--objects", commit, "--not", "--all", "--"); err != nil {
		return "", err
	}
	return ref, r.SetRef(ctx, ref, commit)
}

// Receive copies a commit of another repository, with what it holds beyond the
// commit known, which may be "". Each repository's commands run in that one alone,
// so a confined from stays so.
func (r *Repo) Receive(ctx context.Context, from *Repo, commit, known string) error {
	revs := commit + "\n"
	if known != "" {
		revs += "^" + known + "\n"
	}
	pack, err := from.exec(ctx, command{args: []string{"pack-objects", "--quiet", "--revs", "--stdout"}, stdin: revs})
	if err != nil {
		return err
	}
	_, err = r.exec(ctx, command{args: []string{"unpack-objects", "-q"}, stdin: pack})
	return err
}

// CommitAll returns a commit on HEAD of all the files here that git does not
// ignore, and leaves HEAD, the index and the files as they are.
func (r *Repo) CommitAll(ctx context.Context, message string) (string, error) {
	tree, err := r.editTree(ctx, "HEAD", func(env []string) error {
		_, err := r.exec(ctx, command{args: []string{"add", "--all"}, env: env})
		return err
	})
	if err != nil {
		return "", err
	}
	return r.CommitTree(ctx, tree, "HEAD", message)
}

// Discard makes the files agree with HEAD, and removes the untracked ones that
// git does not ignore.
func (r *Repo) Discard(ctx context.Context) error {
	if err := r.ResetTree(ctx, "HEAD"); err != nil {
		return err
	}
	return r.do(ctx, "clean", "--quiet", "--force", "-d")
}
