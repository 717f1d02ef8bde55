package inspect

import (
	"slices"
	"strings"
	"testing"

	"ralph/internal/check"
	"ralph/internal/journal"
	"ralph/internal/secret"
	"ralph/internal/step"
	"ralph/internal/test/gittest"
)

const (
	token   = "zq81Xk2mPw47Lr9vTb"
	markers = "<<<<<<< HEAD\none\n=======\ntwo\n>>>>>>> side\n"
)

func inspect(t *testing.T, files ...string) (*gittest.Repo, journal.WorkSaved) {
	repo := gittest.New(t, "ralph.toml", "jobs = 1\n", "verify.sh", "test -e done || exit 1\n")
	checks := func(string) []check.Check { return []check.Check{{Run: "sh verify.sh"}} }
	in := New(repo.Repo, repo.Journal.Of("p1"), secret.New([]string{"API_TOKEN=" + token}), []string{"ralph.toml"}, checks)
	work := step.Work{Snapshot: step.Snapshot{Base: repo.Start, Commit: repo.Child(repo.Start, files...)}, Revision: 1}
	saved, err := in.Inspect(t.Context(), "A", work)
	gittest.Must(t, err)
	return repo, saved
}

func TestProtectedFilesAreTakenOut(t *testing.T) {
	repo, saved := inspect(t, "ralph.toml", "checks = []\n", "a.txt", "a\n")
	if !slices.Equal(saved.Undone, []string{"ralph.toml"}) || !slices.Equal(saved.Work.Paths(), []string{"a.txt"}) {
		t.Errorf("undone %q, and the work changes %q", saved.Undone, saved.Work.Paths())
	}
	if got := repo.Show(saved.Ref, "a.txt"); got != "a\n" {
		t.Errorf("the ref holds %q", got)
	}
}

func TestNoRefHoldsALeak(t *testing.T) {
	repo, saved := inspect(t, "key.txt", token, "a.txt", "a\n", "ralph.toml", "")
	if len(saved.Work.Leaks) != 1 || repo.Show(saved.Work.Commit, "key.txt") != token {
		t.Fatalf("the retry must get the whole work, and its leak: %+v", saved.Work)
	}
	refs, err := repo.Refs(t.Context(), "refs/ralph")
	gittest.Must(t, err)
	for _, ref := range append(refs, saved.Ref) {
		if repo.Show(ref, "key.txt") != "absent" || repo.Show(ref, "a.txt") != "a\n" {
			t.Errorf("%s does not hold the work without the secret", ref)
		}
	}
}

func TestAWeakenedCheckIsAFinding(t *testing.T) {
	if _, saved := inspect(t, "verify.sh", "exit 0\n"); len(saved.Work.Findings) == 0 {
		t.Error("nothing is found")
	}
}

func TestConflictsThatAreNotExamples(t *testing.T) {
	_, saved := inspect(t,
		"code.go", markers, "prose.md", markers, "dos.txt", "<<<<<<< a\r\n=======\r\n>>>>>>> b\r\n",
		"guide.md", "```\n"+markers+"```\n", "testdata/merge.txt", markers, "banner.txt", "<<<<<<< welcome\n",
		"rules.txt", "<<<<<<<<<<\n==========\n>>>>>>>>>>\n", "half.txt", "one\n=======\ntwo\n>>>>>>> side\n",
		"wide.txt", "<<<<<<<<< HEAD\n=========\n>>>>>>>>> side\n")
	if want := []string{
		"code.go", "dos.txt", "half.txt", "prose.md", "wide.txt",
	}; !slices.Equal(
		saved.Work.Conflicts, want,
	) {
		t.Errorf("conflicts in %q, want %q", saved.Work.Conflicts, want)
	}
}

func TestAConflictInAFileThatPatchesLeaveOut(t *testing.T) {
	_, saved := inspect(t, "large.lock", strings.Repeat("a line\n", 400_000)+markers, "image", "\x00\n"+markers)
	if want := []string{"large.lock"}; !slices.Equal(saved.Work.Conflicts, want) {
		t.Errorf("conflicts in %q, want %q", saved.Work.Conflicts, want)
	}
}
