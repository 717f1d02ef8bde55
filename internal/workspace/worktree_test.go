package workspace

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"ralph/internal/plan"
	"ralph/internal/step"
	"ralph/internal/test/gittest"
)

func newWorktrees(t *testing.T, repo *gittest.Repo) *Worktrees {
	return NewWorktrees(
		t.Context(), Options{Repo: repo.Repo, Home: HomeOf(repo.Repo), Branch: NewBranch(repo.Repo, "main")},
	)
}

func jobOf(task string, kind step.Kind, from step.Snapshot) step.Job {
	s := step.Step{Kind: kind}
	if kind == step.Agent {
		s.Effect = step.Builds
	}
	return step.Job{
		Slot: FirstSlot, TaskID: task, Branch: "main", From: from, Own: []string{"plan"}, Calls: []step.Call{{Step: s}},
	}
}

// show returns a slot that shows a job, and its folder.
func show(t *testing.T, slots Slots, job step.Job) (Slot, string) {
	t.Helper()
	slot, err := slots.Slot(t.Context(), job.Slot, job.Kind())
	gittest.Must(t, err)
	gittest.Must(t, slot.Show(t.Context(), job))
	return slot, string(slot.Folder())
}

func TestCaptureTakesTheFilesWhateverBecameOfGit(t *testing.T) {
	repo := gittest.New(t, "kept", "old", "gone", "x", "plan", "open", ".gitignore", "*.js")
	slot, dir := show(t, newWorktrees(t, repo), jobOf("A", step.Agent, step.At(repo.Start)))
	gittest.Write(t, dir, "kept", "new", "deep/added", "added", "plan", "done", "built.js", "x")
	gittest.Must(t, errors.Join(os.Remove(dir+"/gone"), os.RemoveAll(dir+"/.git")))
	p, err := slot.Capture(t.Context())
	gittest.Must(t, err)
	for name, want := range map[string]string{"kept": "new", "deep/added": "added", "gone": "absent", "plan": "open", "built.js": "absent"} {
		if got := repo.Show(p.Commit, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if p.Base != repo.Start || !slices.Equal(p.Ignored, []string{"built.js"}) || gittest.Read(repo.Root, "kept") != "old" {
		t.Errorf("product %+v", p)
	}
}

func TestARoomThatCouldNotShowATreeCanStillBeCaptured(t *testing.T) {
	repo := gittest.New(t, "file", "x")
	job := jobOf("A", step.Check, step.At(repo.Start))
	slot, _ := show(t, newWorktrees(t, repo), job)
	job.From.Commit = strings.Repeat("1", len(repo.Start))
	if err := slot.Show(t.Context(), job); err == nil {
		t.Fatal("a commit that does not exist was shown")
	}
	if p, err := slot.Capture(t.Context()); err != nil || !p.Unchanged {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestNoLinkLeadsBackIntoTheSlot(t *testing.T) {
	repo := gittest.New(t, "lib/file", "x")
	slot, dir := show(t, newWorktrees(t, repo), jobOf("A", step.Agent, step.At(repo.Start)))
	if err := errors.Join(os.Symlink(dir+"/built/data", dir+"/lib/in"), os.Symlink(dir+"-other", dir+"/out")); err != nil {
		t.Skip("links cannot be made here:", err)
	}
	p, err := slot.Capture(t.Context())
	gittest.Must(t, err)
	if in, out := repo.Show(p.Commit, "lib/in"), repo.Show(p.Commit, "out"); in != "../built/data" || out != dir+"-other" {
		t.Errorf("the links lead to %q and %q", in, out)
	}
}

func TestAFileThatIsNoLongerIgnoredIsNamed(t *testing.T) {
	repo := gittest.New(t, ".gitignore", "app.lock")
	gittest.Write(t, repo.Root, "app.lock", "mine")
	slot, dir := show(t, newWorktrees(t, repo), jobOf("A", step.Agent, step.At(repo.Start)))
	gittest.Write(t, dir, ".gitignore", "other")
	p, err := slot.Capture(t.Context())
	gittest.Must(t, err)
	if repo.Show(p.Commit, "app.lock") != "absent" || len(p.Warnings) != 1 ||
		!strings.Contains(p.Warnings[0], "app.lock") {
		t.Errorf("product %+v", p)
	}
}

func TestIgnoredFilesLastForOneTask(t *testing.T) {
	repo := gittest.New(t, ".gitignore", "*.js")
	slots := newWorktrees(t, repo)
	for i, c := range []struct{ task, want string }{{"A", "absent"}, {"A", "mine"}, {"B", "absent"}} {
		slot, dir := show(t, slots, jobOf(c.task, step.Agent, step.At(repo.Start)))
		if got := gittest.Read(dir, "built.js"); got != c.want {
			t.Errorf("job %d finds %q, want %q", i, got, c.want)
		}
		gittest.Write(t, dir, "built.js", "mine")
		_, err := slot.Capture(t.Context())
		gittest.Must(t, err)
	}
}

func TestRewind(t *testing.T) {
	repo := gittest.New(t, "old", "old")
	job := jobOf("A", step.Check, step.Snapshot{Base: repo.Start, Commit: repo.Child(repo.Start, "own", "raw")})
	job.Mendable = []string{"own"}
	slot, dir := show(t, newWorktrees(t, repo), job)
	rewind := func(files ...string) []string {
		gittest.Write(t, dir, files...)
		mended, err := slot.Rewind(t.Context())
		gittest.Must(t, err)
		_, err = slot.Command(Grant{})
		gittest.Must(t, err)
		return mended
	}
	rewind("built", "x", "old", "rewritten")
	if got := gittest.Read(dir, "built") + gittest.Read(dir, "old"); got != "xold" {
		t.Errorf("the next check finds %q", got)
	}
	mended := rewind("own", "tidy", "old", "rewritten")
	p, err := slot.Capture(t.Context())
	gittest.Must(t, err)
	if !slices.Equal(mended, job.Mendable) || repo.Show(p.Commit, "own") != "tidy" || repo.Show(p.Commit, "old") != "old" {
		t.Errorf("mended %q, and the product is %+v", mended, p)
	}
}

func TestASalvagedWorktreeIsNotUsedAgain(t *testing.T) {
	repo := gittest.New(t, "a", "a")
	job := jobOf("A", step.Agent, step.At(repo.Start))
	_, dir := show(t, newWorktrees(t, repo), job)
	gittest.Write(t, dir, "half", "half")

	next := newWorktrees(t, repo)
	p, err := next.Salvage(t.Context(), job)
	gittest.Must(t, err)
	job.From = p.Snapshot
	if _, fresh := show(t, next, job); fresh == dir || gittest.Read(fresh, "half") != "half" ||
		gittest.Read(dir, "a") != "absent" {
		t.Errorf("the work goes on in %s, after %s", fresh, dir)
	}
}

func TestCommitHoldsTheCodeAndTheRecords(t *testing.T) {
	repo := gittest.New(t, "plan", "open")
	slot, err := newWorktrees(t, repo).Slot(t.Context(), FirstSlot, step.Check)
	gittest.Must(t, err)
	work := step.Snapshot{Base: repo.Start, Commit: repo.Child(repo.Start, "a", "a")}
	commit, err := slot.Commit(
		t.Context(), t.Context(), Commit{Snapshot: work, Files: plan.Files{"plan": []byte("done")}, Message: "Add a"},
	)
	gittest.Must(t, err)
	got := repo.Show(commit, "a") + repo.Show(commit, "plan") + repo.Show(commit+"^", "plan") + repo.Show("main", "plan")
	if got != "adoneopenopen" {
		t.Errorf("the commit, its parent and the branch hold %q", got)
	}
}

// In a sandbox, a worktree goes from one commit to the next by writing only what differs.
func TestAConfinedRoomHoldsEachCommitExactly(t *testing.T) {
	repo := gittest.New(t, "a", "1", "b", "1", "plan", "open")
	slots := NewWorktrees(t.Context(), Options{Repo: repo.Repo, Home: HomeOf(repo.Repo), Sandboxed: true})
	rewritten := repo.Child(repo.Start, "a", "2", "deep/[n]ew", "1")
	for i, commit := range []string{repo.Start, rewritten, repo.Child(repo.Start, "deep", "a file"), repo.Start, rewritten} {
		slot, dir := show(t, slots, jobOf("A", step.Check, step.Snapshot{Base: repo.Start, Commit: commit}))
		for _, name := range []string{"a", "b", "plan", "deep/[n]ew", "built"} {
			if got, want := gittest.Read(dir, name), repo.Show(commit, name); got != want {
				t.Errorf("commit %d: %s is %q, want %q", i, name, got, want)
			}
		}
		gittest.Write(t, dir, "b", "by a check", "plan", "by a check", "built", "x")
		_, err := slot.Rewind(t.Context())
		gittest.Must(t, err)
	}
}
