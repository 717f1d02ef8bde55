package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"

	"ralph/internal/git"
)

// The release that wrote journal version 1 made its slots as linked worktrees of the
// user's repository. This file reads what a killed run of it left in them.

// madeByFirstRelease returns what setup had made in such a slot, which is no work.
func madeByFirstRelease(ctx context.Context, folder string) pathSet {
	if Folder(folder).Irregular(".git") {
		return nil
	}
	linked, err := git.Open(ctx, folder)
	if err != nil {
		return nil
	}
	var record struct{ Made []string }
	data, _ := Folder(linked.GitDir).File("ralph-slot.json")
	_ = json.Unmarshal(data, &record) // a slot that had no setup has no record
	return newPathSet(record.Made)
}

// ReleaseBranches detaches such slots from the branch that their hooks were shown, so
// that it can be checked out again. One that an agent moved is left to be salvaged.
func ReleaseBranches(ctx context.Context, repo *git.Repo) error {
	trees, err := repo.Worktrees(ctx)
	for _, tree := range trees {
		if tree.Ref == "" || tree.Head == "" || !SameFolder(filepath.Dir(tree.Path), string(HomeOf(repo))) {
			continue
		}
		slot := repo.At(tree.Path)
		if moves, unusable := slot.MovesSince(ctx, "HEAD", ""); unusable == nil && len(moves) == 0 {
			err = errors.Join(err, slot.Detach(ctx, tree.Head))
		}
	}
	return err
}
