package project

import (
	"context"
	"fmt"
	"path"
	"path/filepath"

	"ralph/internal/flow"
	"ralph/internal/git"
)

// Refs returns the prefix of the refs that hold the attempts made in a checkout.
func Refs(repo *git.Repo) string {
	if repo.GitDir == repo.CommonDir {
		return "refs/ralph/main"
	}
	return "refs/ralph/worktree-" + flow.FileName(filepath.Base(repo.GitDir))
}

// TaskFolder returns the name under which a task's refs and screenshots are kept.
func TaskFolder(planID, key string) string {
	if key == "" {
		return path.Join(planID, "base")
	}
	return path.Join(planID, flow.FileName(key))
}

// TaskRefs returns the prefix of the refs that hold a task's attempts.
func TaskRefs(repo *git.Repo, planID, key string) string {
	return path.Join(Refs(repo), TaskFolder(planID, key))
}

// Pin keeps what a step of a task made on a ref, so that neither a reset nor git gc
// can lose it.
func Pin(ctx context.Context, repo *git.Repo, planID, key string, step int, commit string) (ref string, err error) {
	ref = fmt.Sprintf("%s/%d-%.7s", TaskRefs(repo, planID, key), step, commit)
	if err := repo.SetRef(ctx, ref, commit); err != nil {
		return "", fmt.Errorf("save the work on a ref: %w", err)
	}
	return ref, nil
}

// UncommittedRef returns the ref that stands in for a branch under --no-commit.
func UncommittedRef(repo *git.Repo, branch string) string {
	return path.Join(Refs(repo), "uncommitted", flow.FileName(branch))
}
