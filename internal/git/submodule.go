package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// keptRefs is the prefix of the refs that hold commits of submodules.
const keptRefs = "refs/ralph/submodules/"

// Submodule returns the working tree of the submodule at path, or nil if it is
// not filled. It is fit for commands only: its git directories are not known.
func (r *Repo) Submodule(path string) *Repo {
	root := filepath.Join(r.Root, path)
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil || !filepath.IsLocal(path) {
		return nil
	}
	return &Repo{Root: root, Hold: r.Hold, Exclusive: r.Exclusive, Writable: r.Writable, Env: r.Env}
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
		if err := r.updateSubmodule(ctx, strings.TrimSuffix(key, "path")+"url", path, source, source.Submodule(whole)); err != nil {
			return err
		}
		if inner := r.Submodule(path); inner != nil {
			if err := inner.updateSubmodules(ctx, source, whole); err != nil {
				return err
			}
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
	if lacking == nil {
		return nil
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
	return r.do(ctx, append([]string{"-c", "protocol.file.allow=always", "fetch", "--quiet", "--prune", "--no-tags", "--recurse-submodules=no", "--", from.Root}, refspecs...)...)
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

// ChangedSubmodules returns the submodules whose tracked files have uncommitted
// changes, a list that is never nil, and those that the index has at another
// commit than HEAD has.
func (r *Repo) ChangedSubmodules(ctx context.Context) (edited, moved []string, err error) {
	out, err := r.run(ctx, "status", "--porcelain=v2", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=untracked")
	edited = []string{}
	for _, line := range fields(out) { // 1 XY S<commit><tracked><untracked> mH mI mW hH hI path
		f := strings.SplitN(line, " ", 9)
		if f[0] != "1" || f[2][0] != 'S' {
			continue
		}
		if f[2][2] == 'M' {
			edited = append(edited, f[8])
		}
		if f[6] != f[7] {
			moved = append(moved, f[8])
		}
	}
	return edited, moved, err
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

// KeepHead copies the commit that from has checked out, and returns the ref that
// holds it, or "" if one did already. Each repository's commands run in that one
// alone, so a confined from stays so.
func (r *Repo) KeepHead(ctx context.Context, from *Repo) (string, error) {
	commit, err := from.Resolve(ctx, "HEAD")
	if err != nil || commit == "" {
		return "", err
	}
	ref := keptRefs + commit
	if kept, err := r.Resolve(ctx, ref); err != nil || kept != "" {
		return "", err
	}
	revs := commit + "\n"
	if head, err := r.Resolve(ctx, "HEAD"); err == nil && head != "" {
		if shared, _ := from.Resolve(ctx, head+"^{commit}"); shared != "" { // without it, the pack is only larger
			revs += "^" + shared + "\n"
		}
	}
	pack, err := from.exec(ctx, command{args: []string{"pack-objects", "--quiet", "--revs", "--stdout"}, stdin: revs})
	if err != nil {
		return "", err
	}
	if _, err := r.exec(ctx, command{args: []string{"index-pack", "--stdin"}, stdin: pack}); err != nil {
		return "", err
	}
	// A shallow from may lack history that r needs, and a ref to that would break r.
	if err := r.do(ctx, "rev-list", "--quiet", "--objects", commit, "--not", "--all", "--"); err != nil {
		return "", err
	}
	return ref, r.SetRef(ctx, ref, commit)
}

// StashIn stashes the uncommitted changes of a submodule.
func (r *Repo) StashIn(ctx context.Context, submodule string) error {
	inner := *r
	inner.Root = filepath.Join(r.Root, submodule)
	return inner.do(ctx, "stash", "push", "--quiet", "--message", "Edits made during a step of Ralph's")
}
