package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Worktree is one of a repository's working trees.
type Worktree struct {
	// Head is the commit that is checked out, and Ref its branch, if any.
	Path, Head, Ref string
}

// LinkedRoots returns the roots of the linked working trees.
func (r *Repo) LinkedRoots() (roots []string) {
	registered, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees")) // there may be none
	for _, entry := range registered {
		dir := filepath.Join(r.CommonDir, "worktrees", entry.Name())
		if root := rootOf(dir); root != "" {
			roots = append(roots, root)
		}
	}
	return roots
}

// rootOf returns the working tree that a linked git directory names, or "".
func rootOf(gitDir string) string {
	link, err := os.ReadFile(filepath.Join(gitDir, "gitdir"))
	if err != nil {
		return ""
	}
	root := filepath.Dir(strings.TrimSpace(string(link)))
	if !filepath.IsAbs(root) {
		root = filepath.Join(gitDir, root)
	}
	return root
}

// Rebasing reports whether a rebase of a branch is half done in any working tree.
func (r *Repo) Rebasing(ref string) bool {
	common := os.DirFS(r.CommonDir)
	names, _ := doublestar.Glob(common, "{,worktrees/*/}rebase-{merge,apply}/head-name") // the pattern is valid
	return slices.ContainsFunc(names, func(name string) bool {
		head, _ := fs.ReadFile(common, name) // it may have ended just now
		return strings.TrimSpace(string(head)) == ref
	})
}

// Worktrees lists the repository's working trees.
func (r *Repo) Worktrees(ctx context.Context) ([]Worktree, error) {
	out, err := r.run(ctx, "worktree", "list", "--porcelain", "-z")
	var all []Worktree
	for _, line := range fields(out) {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "worktree":
			all = append(all, Worktree{Path: filepath.FromSlash(value)})
		case "HEAD":
			if strings.Trim(value, "0") != "" {
				all[len(all)-1].Head = value
			}
		case "branch":
			all[len(all)-1].Ref = value
		}
	}
	return all, err
}

// RemoveWorktree deletes a working tree, whatever is in it.
func (r *Repo) RemoveWorktree(ctx context.Context, dir string) error {
	if err := os.RemoveAll(dir); err != nil { // git refuses one that has submodules
		return err
	}
	return r.do(ctx, "worktree", "remove", "--force", "--force", dir)
}
