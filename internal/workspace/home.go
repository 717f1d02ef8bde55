package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/file/atomicfile"
	"ralph/internal/git"
	"ralph/internal/step"
)

// Home is the folder that holds the worktrees of one checkout. It is not under
// .git, where agents and test runners refuse to work.
type Home string

// HomeOf returns the usual Home of a checkout, in the user's cache folder.
func HomeOf(repo *git.Repo) Home {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = filepath.Join(os.TempDir(), "ralph-"+strconv.Itoa(os.Getuid()))
	}
	if resolved, err := filepath.EvalSymlinks(cache); err == nil {
		cache = resolved // as git and other tools report their paths
	}
	digest := sha256.Sum256([]byte(repo.GitDir))
	return Home(filepath.Join(cache, "ralph", fmt.Sprintf("%s-%x", filepath.Base(repo.Root), digest[:6])))
}

// SlotName returns the name of the worktree in which job number n runs a kind of step.
func SlotName(n int, kind step.Kind) string {
	if kind == step.Check {
		return "room-" + strconv.Itoa(n)
	}
	return "slot-" + strconv.Itoa(n)
}

// stateDir is the folder in a Home that holds what Ralph knows of each worktree.
const stateDir = ".state"

// Names returns the names of the worktrees that there is anything of.
func (h Home) Names(repo *git.Repo) (names []string, err error) {
	for _, dir := range []string{string(h), filepath.Join(string(h), stateDir)} {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("list worktrees: %w", err)
		}
		for _, entry := range entries {
			if name, _, _ := strings.Cut(entry.Name(), "."); name != "" {
				names = append(names, name)
			}
		}
	}
	for _, root := range repo.LinkedRoots() {
		if filepath.Dir(root) == string(h) {
			names = append(names, filepath.Base(root))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

// Folder returns where the worktree of that name has its files.
func (h Home) Folder(name string) string { return h.site(name).folder }

// Remove deletes a worktree, and the Home with its last one.
func (h Home) Remove(ctx context.Context, repo *git.Repo, name string) error {
	err := h.site(name).remove(ctx, repo)
	_ = os.Remove(filepath.Join(string(h), stateDir)) // these stay if another worktree does
	_ = os.Remove(string(h))
	return err
}

// site is where one worktree is on disk.
type site struct {
	home Home
	name string
	// folder holds its files. State holds Ralph's index of them and its record of the
	// environment, where no confined step can write.
	folder, state string
}

// The files in a site's state.
const (
	// folderFile names the folder, if that is not the worktree's own name.
	folderFile  = "folder"
	retiredFile = "retired"
)

func (h Home) site(name string) site {
	s := site{home: h, name: name, state: filepath.Join(string(h), stateDir, name)}
	renamed, _ := os.ReadFile(s.path(folderFile)) // most have none
	s.folder = filepath.Join(string(h), cmp.Or(string(renamed), name))
	return s
}

func (s site) path(name string) string { return filepath.Join(s.state, name) }

func (s site) exists() bool {
	_, err := os.Lstat(s.folder)
	return err == nil
}

func (s site) make() error {
	if err := errors.Join(os.MkdirAll(s.state, 0o700), os.MkdirAll(s.folder, 0o700)); err != nil {
		return fmt.Errorf("make a worktree: %w", err)
	}
	return nil
}

// retire marks a folder as one that must not be used again.
func (s site) retire() error { return atomicfile.Write(s.path(retiredFile), nil, 0o600) }

// retired also holds for a folder that an earlier release made.
func (s site) retired() bool {
	_, marked := os.Stat(s.path(retiredFile))
	_, known := os.Stat(s.state)
	return marked == nil || known != nil && s.exists()
}

// renew gives the worktree an empty folder under a new path, which no process
// that remembers the old one can write to.
func (s site) renew(ctx context.Context, repo *git.Repo) (site, error) {
	_ = s.remove(ctx, repo) // such a process may keep some of the old folder alive
	if err := os.RemoveAll(s.state); err != nil {
		return s, fmt.Errorf("remove a worktree: %w", err)
	}
	name := s.name + "." + strings.ToLower(rand.Text()[:6])
	if err := atomicfile.Write(s.path(folderFile), []byte(name), 0o600); err != nil {
		return s, err
	}
	return s.home.site(s.name), nil
}

func (s site) remove(ctx context.Context, repo *git.Repo) error {
	first := filepath.Join(string(s.home), s.name)
	entries, _ := os.ReadDir(string(s.home)) // without a home, there is nothing in it
	var errs []error
	for _, entry := range entries {
		if name, _, _ := strings.Cut(entry.Name(), "."); name == s.name {
			errs = append(errs, removeTree(filepath.Join(string(s.home), entry.Name())))
		}
	}
	if slices.Contains(repo.LinkedRoots(), first) {
		errs = append(errs, repo.RemoveWorktree(ctx, first))
	}
	return errors.Join(append(errs, removeTree(s.state))...)
}

// removeTree is os.RemoveAll for a folder in which tools may have made read-only ones.
func removeTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error { // RemoveAll reports what stays
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
