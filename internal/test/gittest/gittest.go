// Package gittest gives unit tests a real repository and its journal in a scratch folder.
package gittest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ralph/internal/git"
	"ralph/internal/journal"
)

// Repo is a repository on the branch main, with a home folder of its own.
type Repo struct {
	*git.Repo
	Journal *journal.Journal
	// Start is its first commit.
	Start string

	t testing.TB
}

// New returns a repository whose first commit holds files, given as names and contents in turn.
func New(t testing.TB, files ...string) *Repo {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	repo, err := git.Init(t.Context(), t.TempDir(), "Test", "test@example.com")
	Must(t, err)
	r := &Repo{Repo: repo, t: t}
	r.Journal, err = journal.Open(journal.In(repo.GitDir))
	Must(t, err)
	t.Cleanup(func() { Must(t, r.Journal.Close()) })
	r.Start = r.Commit(files...)
	return r
}

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Write writes files below a folder, and returns their names.
func Write(t testing.TB, dir string, files ...string) (names []string) {
	t.Helper()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, file[0])
		Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		Must(t, os.WriteFile(path, []byte(file[1]), 0o644))
		names = append(names, file[0])
	}
	return names
}

// Read returns the content of a file below a folder, or "absent".
func Read(dir, name string) string {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return "absent"
	}
	return string(data)
}

// Commit commits files to the branch, as the user would.
func (r *Repo) Commit(files ...string) string {
	r.t.Helper()
	Must(r.t, r.Stage(r.t.Context(), Write(r.t, r.Root, files...)))
	commit, err := r.CommitHooked(r.t.Context(), git.Hooked{Message: "Change"})
	Must(r.t, err)
	return commit
}

// Child returns a commit of files on a parent, and leaves the branch and the checkout alone.
func (r *Repo) Child(parent string, files ...string) string {
	r.t.Helper()
	ctx, dir := r.t.Context(), r.t.TempDir()
	tree, err := r.View(dir, filepath.Join(dir, ".index")).OverlayFiles(ctx, parent, Write(r.t, dir, files...))
	Must(r.t, err)
	commit, err := r.CommitTree(ctx, tree, parent, "Work")
	Must(r.t, err)
	return commit
}

// Show returns a file of a commit, or "absent".
func (r *Repo) Show(rev, name string) string {
	data, err := r.StoredFile(r.t.Context(), rev, name)
	if err != nil {
		return "absent"
	}
	return string(data)
}
