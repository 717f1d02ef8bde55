package workspace

import (
	"context"
	"errors"

	"ralph/internal/git"
)

// hooked reports whether making the commit starts any hook.
func (c Commit) hooked(repo *git.Repo) bool { return c.Rules.Hooked || len(repo.CommitHooks()) > 0 }

// parent returns the commit's parent, or "" if it is the branch's first.
func (c Commit) parent(branch *Branch) string {
	if branch.Unborn(c.Base) {
		return ""
	}
	return c.Base
}

// ofIndex makes the commit from a repository's index, without any hook.
func (c Commit) ofIndex(ctx context.Context, repo *git.Repo, branch *Branch) (string, error) {
	tree, err := repo.WriteTree(ctx)
	if err != nil {
		return "", err
	}
	return repo.Create(
		ctx,
		git.Commit{Tree: tree, Parent: c.parent(branch), Message: c.Message, Author: c.Author, Signed: c.Rules.Signed},
	)
}

// ofDraft makes the commit from one that the hooks have had their say in.
func (c Commit) ofDraft(ctx context.Context, repo *git.Repo, branch *Branch, draft string) (string, error) {
	_, message, err := repo.Authored(ctx, draft)
	if err != nil {
		return "", err
	}
	return repo.Create(ctx, git.Commit{
		Tree: draft + "^{tree}", Parent: c.parent(branch), Message: message, Author: c.Author, Signed: c.Rules.Signed,
	})
}

// draft commits the index with the hooks, unsigned, to a ref or else to HEAD. A
// formatter in the pre-commit hook often mends files and then refuses, so that a
// person stages them and commits again; draft does that too, once.
func (c Commit) draft(ctx, hooks context.Context, repo *git.Repo, to string) (string, error) {
	if c.Hooks == OnlyPreCommit {
		return "", repo.PreCommit(hooks)
	}
	asked := git.Hooked{Message: c.Message, Unverified: c.Hooks == SkipVerify, To: to}
	commit, refusal := repo.CommitHooked(hooks, asked)
	if hook, ok := errors.AsType[*git.HookError](refusal); !ok || hook.Hook != "pre-commit" {
		return commit, refusal
	}
	status, err := repo.Status(ctx, false)
	if err != nil {
		return "", err
	}
	var mended []string
	for _, change := range status.Changes {
		if change.Staged && change.Edited {
			mended = append(mended, change.Path)
		}
	}
	if len(mended) == 0 {
		return "", refusal
	}
	if err := repo.Stage(ctx, mended); err != nil {
		return "", err
	}
	return repo.CommitHooked(hooks, asked)
}
