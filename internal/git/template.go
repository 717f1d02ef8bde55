package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/lazy"
)

// Template makes throw-away repositories that look like the user's. One has their
// history, refs and settings, borrows their objects, and has nowhere to push, so
// whatever is done in it stays there. Making one starts no process.
type Template struct {
	source *Repo
	// files are those of a git directory that are the same in each.
	files map[string][]byte
}

// The files in a throw-away git directory that stand in for the user's own
// configuration files.
const (
	globalFile = "ralph-global-config"
	systemFile = "ralph-system-config"
)

// nowhere is where a throw-away repository pushes to.
const nowhere = "/nowhere/only-ralph-moves-the-branch"

// ownKeys matches the settings that describe how a repository is stored, or that
// lead git to write into its folders. They do not carry over to another.
var ownKeys = lazy.Compile(`^(` +
	`core\.(bare|worktree|repositoryformatversion|hookspath|sparsecheckout.*|fsmonitor|splitindex|ignorestat)|` +
	`(extensions|include|includeif|maintenance)\..*|index\.sparse|lfs\.storage|remote\..*\.pushurl)$`)

// Template returns the template for copies of the repository as it is now.
func (r *Repo) Template(ctx context.Context) (*Template, error) {
	all, err := r.settings(ctx)
	if err != nil {
		return nil, err
	}
	refs, err := r.run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
	if err != nil {
		return nil, err
	}
	in := func(scope string) settings {
		return all.where(func(s setting) bool { return s.scope == scope && !strings.HasPrefix(s.key, "include") })
	}
	t := &Template{source: r, files: map[string][]byte{
		"config":                  localSettings(all).file(),
		globalFile:                in("global").file(),
		systemFile:                in("system").file(),
		"packed-refs":             []byte(refs),
		"objects/info/alternates": []byte(filepath.ToSlash(filepath.Join(r.CommonDir, "objects")) + "\n"),
	}}
	for _, name := range []string{"shallow", "info/exclude", "info/attributes"} {
		data, err := os.ReadFile(filepath.Join(r.CommonDir, name))
		if err == nil {
			t.files[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read the repository's %s: %w", name, err)
		}
	}
	return t, nil
}

// localSettings returns the configuration of a throw-away repository.
func localSettings(all settings) settings {
	local := all.where(func(s setting) bool {
		// An identity may be included on condition of the checkout's path.
		carried := s.scope == "local" || s.scope == "worktree" || s.scope == "global" && strings.HasPrefix(s.key, "user.")
		return carried && !ownKeys().MatchString(s.key) || s.key == "extensions.objectformat"
	})
	for _, s := range all {
		if remote, isURL := strings.CutSuffix(s.key, ".url"); isURL && strings.HasPrefix(remote, "remote.") {
			local = append(local, setting{key: remote + ".pushurl", value: nowhere})
		}
	}
	return append(local,
		setting{key: "core.repositoryformatversion", value: "1"},
		setting{key: "core.logallrefupdates", value: "true"},
		setting{key: "core.fsmonitor", value: "false"},
		setting{key: "gc.auto", value: "0"},
		setting{key: "maintenance.auto", value: "false"},
		// Its commits are thrown away with it. Ralph signs the one that lands.
		setting{key: "commit.gpgsign", value: "false"},
		setting{key: "tag.gpgsign", value: "false"},
	)
}

// Head is where a throw-away repository stands.
type Head struct {
	// Commit is "" on a branch that has none yet, and Branch for a detached HEAD.
	Commit, Branch string
}

// files returns the files of a git directory that say so.
func (h Head) files() map[string][]byte {
	if h.Branch == "" {
		return map[string][]byte{"HEAD": []byte(h.Commit + "\n")}
	}
	files := map[string][]byte{"HEAD": []byte("ref: " + BranchRef(h.Branch) + "\n")}
	if h.Commit != "" {
		files[BranchRef(h.Branch)] = []byte(h.Commit + "\n")
	}
	return files
}

// Make gives the folder of view a new repository with a copy of its index, in
// place of any that is there. Only the clones of submodules stay.
func (t *Template) Make(view *Repo, head Head) error {
	index, err := os.ReadFile(view.Index)
	if err != nil {
		return fmt.Errorf("read the index: %w", err)
	}
	written, err := os.Stat(view.Index)
	if err != nil {
		return fmt.Errorf("read the index: %w", err)
	}
	dir := filepath.Join(view.Root, ".git")
	if err := emptyGitDir(dir); err != nil {
		return fmt.Errorf("clear %s: %w", dir, err)
	}
	errs := []error{os.MkdirAll(filepath.Join(dir, "refs"), 0o755)}
	for _, files := range []map[string][]byte{t.files, head.files(), {"index": index}} {
		for name, data := range files {
			path := filepath.Join(dir, name)
			errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
		}
	}
	// Git distrusts the recorded size and time of a file that is as new as the index.
	errs = append(errs, os.Chtimes(filepath.Join(dir, "index"), written.ModTime(), written.ModTime()))
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("make a repository in %s: %w", view.Root, err)
	}
	return nil
}

func emptyGitDir(dir string) error {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return os.RemoveAll(dir)
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() != "modules" || !entry.IsDir() {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// In returns the throw-away repository in a folder. A step may have done anything
// to it, so its commands are confined to writable, unless that is nil.
func (t *Template) In(dir string, writable, env []string) *Repo {
	gitDir := filepath.Join(dir, ".git")
	return &Repo{
		Root: dir, GitDir: gitDir, CommonDir: gitDir, Hooks: t.source.Hooks,
		Hold: t.source.Hold, Patience: t.source.Patience, Exclusive: true, Writable: writable,
		// Without its .git, the folder must not pass for part of a repository above it.
		Env: append(slices.Clip(env), "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir)),
	}
}

// Stands reports whether a throw-away repository's HEAD is as Make left it.
func (r *Repo) Stands(head Head) bool {
	for name, want := range head.files() {
		path := filepath.Join(r.GitDir, name)
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
			return false
		}
		if have, err := os.ReadFile(path); err != nil || string(have) != string(want) {
			return false
		}
	}
	return true
}

// HasIndexOf reports whether a throw-away repository's index is still Make's copy of a view's.
func (r *Repo) HasIndexOf(view *Repo) bool {
	copied, copiedErr := os.Lstat(filepath.Join(r.GitDir, "index"))
	original, originalErr := os.Lstat(view.Index)
	return errors.Join(copiedErr, originalErr) == nil && copied.ModTime().Equal(original.ModTime()) &&
		copied.Size() == original.Size()
}

// OwnConfigEnv returns the variables with which git config --global and --system
// act on a throw-away repository's copies of those files.
func (r *Repo) OwnConfigEnv() []string {
	return []string{
		"GIT_CONFIG_GLOBAL=" + filepath.Join(r.GitDir, globalFile),
		"GIT_CONFIG_SYSTEM=" + filepath.Join(r.GitDir, systemFile),
	}
}

// Sparse reports whether a sparse checkout has been set up here.
func (r *Repo) Sparse() bool {
	_, err := os.Lstat(filepath.Join(r.GitDir, "info", "sparse-checkout"))
	return err == nil
}
