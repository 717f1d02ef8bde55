package workspace

import (
	"errors"
	"os"
	"strings"
	"testing"

	"ralph/internal/test/gittest"
)

func TestTasksLandAheadWhileAFileIsInTheWay(t *testing.T) {
	repo := gittest.New(t, "file", "start")
	b, ctx := NewBranch(repo.Repo, "main"), t.Context()
	_, err := b.Tip(ctx)
	gittest.Must(t, err)
	gittest.Write(t, repo.Root, "file", "typed")
	first := repo.Child(repo.Start, "file", "task")
	inTheWay, err := b.Advance(ctx, repo.Start, first, nil)
	if err != nil || inTheWay == nil || !strings.Contains(inTheWay.What, "file") ||
		gittest.Read(repo.Root, "file") != "typed" {
		t.Fatalf("in the way: %v; %v", inTheWay, err)
	}

	later := NewBranch(repo.Repo, "main")
	if tip, err := later.Tip(ctx); err != nil || tip != first {
		t.Fatalf("the next run lands on %s, %v", tip, err)
	}
	if _, still := errors.AsType[*InTheWay](later.CatchUp(ctx, nil)); !still {
		t.Fatal("the branch has passed over the user's edit")
	}
	gittest.Write(t, repo.Root, "file", "start")
	gittest.Must(t, later.CatchUp(ctx, nil))
	if later.Behind() || gittest.Read(repo.Root, "file") != "task" || repo.Show("main", "file") != "task" {
		t.Error("the branch has not caught up")
	}
}

func TestAFileThatTheUserDeletedStaysDeleted(t *testing.T) {
	repo := gittest.New(t, "file", "start")
	gittest.Must(t, os.Remove(repo.Root+"/file"))
	inTheWay, err := NewBranch(
		repo.Repo, "main",
	).Advance(t.Context(), repo.Start, repo.Child(repo.Start, "file", "task"), nil)
	if err != nil || inTheWay == nil || gittest.Read(repo.Root, "file") != "absent" {
		t.Errorf("in the way: %v; %v", inTheWay, err)
	}
}

func TestAdvanceNeverOverwritesACommit(t *testing.T) {
	repo := gittest.New(t, "file", "start")
	repo.Commit("mine", "mine")
	if _, err := NewBranch(
		repo.Repo, "main",
	).Advance(t.Context(), repo.Start, repo.Child(repo.Start, "a", "a"), nil); !errors.Is(
		err, ErrMoved,
	) {
		t.Errorf("got %v", err)
	}
}

func TestOneRunABranch(t *testing.T) {
	repo := gittest.New(t)
	unlock, err := NewBranch(repo.Repo, "main").Lock()
	gittest.Must(t, err)
	defer unlock()
	if _, err := NewBranch(repo.Repo, "main").Lock(); err == nil {
		t.Error("a second run has the branch too")
	}
}
