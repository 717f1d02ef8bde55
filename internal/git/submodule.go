package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// UpdateSubmodules checks out every submodule at the commit that the index
// names. They come from source, another working tree, where it has them, so
// that no network or login is needed.
func (r *Repo) UpdateSubmodules(ctx context.Context, source *Repo) error {
	out, err := r.run(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	if saidNo(err) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, entry := range fields(out) {
		key, path, _ := strings.Cut(entry, "\n")
		var args []string
		local := filepath.Join(source.Root, path)
		if _, err := os.Stat(filepath.Join(local, ".git")); err == nil && filepath.IsLocal(path) {
			args = []string{"-c", "protocol.file.allow=always", "-c", strings.TrimSuffix(key, "path") + "url=" + local}
		}
		// An active submodule with a URL needs no write to the shared configuration.
		args = append(args, "-c", "submodule.active=.", "submodule", "--quiet", "update", "--init", "--recursive", "--force", "--checkout", "--", path)
		if err := r.supervised(ctx, command{args: args}); err != nil {
			return err
		}
	}
	return nil
}

// EditedSubmodules returns the submodules whose tracked files have uncommitted
// changes. The list is never nil.
func (r *Repo) EditedSubmodules(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "status", "--porcelain=v2", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=untracked")
	paths := []string{}
	for _, line := range fields(out) { // 1 XY S<commit><tracked><untracked> mH mI mW hH hI path
		if f := strings.SplitN(line, " ", 9); f[0] == "1" && f[2][0] == 'S' && f[2][2] == 'M' {
			paths = append(paths, f[8])
		}
	}
	return paths, err
}

// StashIn stashes the uncommitted changes of a submodule.
func (r *Repo) StashIn(ctx context.Context, submodule string) error {
	inner := *r
	inner.Root = filepath.Join(r.Root, submodule)
	return inner.do(ctx, "stash", "push", "--quiet", "--message", "Edits made during a step of Ralph's")
}
