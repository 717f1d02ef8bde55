package land

import (
	"slices"
	"testing"

	"ralph/internal/step"
	"ralph/internal/test/gittest"
)

// A check of B on A's unlanded work is a check of B on the commit that A lands as.
func TestBookkeepingDoesNotChangeTheCode(t *testing.T) {
	repo := gittest.New(t, "plan", "open")
	l, ctx := NewLineage(repo.Repo), t.Context()
	a, err := l.Stack(ctx, step.Snapshot{Base: repo.Start, Commit: repo.Child(repo.Start, "a", "a")}, repo.Start)
	gittest.Must(t, err)
	b := step.Snapshot{Base: a.Commit, Commit: repo.Child(a.Commit, "b", "b")}
	landed := repo.Child(repo.Start, "a", "a", "plan", "done")
	l.note(landed, repo.Start, l.Code(a.Commit))

	stacked, err := l.Stack(ctx, b, landed)
	gittest.Must(t, err)
	if l.Code(stacked.Commit) != l.CodeOf(b, b.Base) || l.CodeOf(b, repo.Start) == l.CodeOf(b, b.Base) {
		t.Error("the codes do not follow what the commits are made of")
	}
	if got := repo.Show(stacked.Commit, "plan") + repo.Show(
		stacked.Commit, "a",
	) + repo.Show(stacked.Commit, "b"); got != "doneab" {
		t.Errorf("stacked, the files hold %q", got)
	}
}

func TestStackNamesConflicts(t *testing.T) {
	repo := gittest.New(t, "file", "start\n")
	work := step.Snapshot{Base: repo.Start, Commit: repo.Child(repo.Start, "file", "mine\n", "other", "x")}
	stacked, err := NewLineage(repo.Repo).Stack(t.Context(), work, repo.Commit("file", "theirs\n"))
	if err != nil || !slices.Equal(stacked.Conflicts, []string{"file"}) {
		t.Errorf("conflicts %q, %v", stacked.Conflicts, err)
	}
}

func TestComplainsOfMore(t *testing.T) {
	const base = "old.js:3: no-undef\n2 problems in 0.31s\n"
	for output, want := range map[string]bool{
		"old.js:7: no-undef\n2 problems in 0.45s":    false,
		"ok   new_test.js\n✓ adds\n" + base:          false,
		"new.js:1: no-undef\n" + base:                true,
		"refusing to commit a file that holds a key": true,
	} {
		if got := complainsOfMore(output, base); got != want {
			t.Errorf("%q complains of more: %t", output, got)
		}
	}
}
