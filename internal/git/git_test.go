package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// fixture is a repository that none of the user's settings reach.
type fixture struct {
	*Repo
	t *testing.T
}

func newFixture(t *testing.T) fixture {
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(t.TempDir(), "config"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	repo, err := Init(t.Context(), t.TempDir(), "Test", "test@example.com")
	if err != nil {
		t.Fatal(err)
	}
	return fixture{repo, t}
}

func (f fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// write takes names and contents in turn.
func (f fixture) write(files ...string) {
	f.t.Helper()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(f.Root, file[0])
		f.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(file[1]), 0o644)))
	}
}

// commit writes files, and commits everything.
func (f fixture) commit(files ...string) string {
	f.t.Helper()
	f.write(files...)
	f.check(f.do(f.t.Context(), "add", "--all"))
	id, err := f.CommitHooked(f.t.Context(), Hooked{Message: "Change"})
	f.check(err)
	return id
}

func TestStatus(t *testing.T) {
	f := newFixture(t)
	status, err := f.Status(t.Context(), false)
	if err != nil || status.Head != "" || status.Branch != "main" {
		t.Fatalf("before the first commit: %+v, %v", status, err)
	}
	head := f.commit(".gitignore", "*.log\n", "an edited file", "1", "staged", "1")
	f.write("an edited file", "22", "staged", "22", "intended", "1", "# not a header", "1", "run.log", "1")
	f.check(f.Stage(t.Context(), []string{"staged"}))
	f.check(f.do(t.Context(), "add", "--intent-to-add", "intended"))
	f.check(f.Detach(t.Context(), head))

	status, err = f.Status(t.Context(), true)
	f.check(err)
	type state struct{ InHead, Staged, Edited, Untracked, Ignored bool }
	got := map[string]state{}
	for _, c := range status.Changes {
		got[c.Path] = state{!c.Absent(), c.Staged, c.Edited, c.Untracked, c.Ignored}
	}
	want := map[string]state{
		"an edited file": {InHead: true, Edited: true},
		"staged":         {InHead: true, Staged: true},
		"intended":       {Staged: true, Edited: true},
		"# not a header": {Untracked: true},
		"run.log":        {Ignored: true},
	}
	if diff := cmp.Diff(want, got); diff != "" || status.Head != head || status.Branch != "" {
		t.Errorf("head %q, branch %q, changes (-want +got):\n%s", status.Head, status.Branch, diff)
	}
}

func TestDiff(t *testing.T) {
	f := newFixture(t)
	from := f.commit("gone", "1\n2\n", "é 語", "old\nsame\n")
	f.check(os.Remove(filepath.Join(f.Root, "gone")))
	to := f.commit("é 語", "new\nsame\nmore\n", "image", "\x00\x01")

	diff, err := f.Diff(t.Context(), from, to)
	f.check(err)
	type change struct {
		Added, Removed int
		Absent         bool
	}
	got := map[string]change{}
	for _, file := range diff.Files {
		got[file.Path] = change{file.Added, file.Removed, file.Absent()}
	}
	want := map[string]change{"gone": {Removed: 2, Absent: true}, "image": {}, "é 語": {Added: 2, Removed: 1}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
	if !strings.HasPrefix(diff.Patch, "diff --git a/gone ") || !strings.HasSuffix(diff.Patch, "+more\n") {
		t.Errorf("patch:\n%s", diff.Patch)
	}
}

func TestReplayNamesConflicts(t *testing.T) {
	f := newFixture(t)
	base := f.commit("both", "base\n")
	work := f.commit("both", "work\n", "own", "work\n")
	f.check(f.do(t.Context(), "reset", "--hard", base))
	onto := f.commit("both", "landed\n")

	tree, conflicts, err := f.Replay(t.Context(), base, work, onto)
	if err != nil || !slices.Equal(conflicts, []string{"both"}) {
		t.Fatalf("conflicts = %q, %v", conflicts, err)
	}
	if own, err := f.File(t.Context(), tree, "own"); err != nil || string(own) != "work\n" {
		t.Errorf("the file that does not conflict = %q, %v", own, err)
	}
}

func TestMovesSinceTellsAgentFromUser(t *testing.T) {
	f := newFixture(t)
	start := f.commit()
	f.Env = []string{AgentEnv}
	agents := f.commit()
	f.Env = []string{"GIT_REFLOG_ACTION=commit"} // what git writes when it is not told
	users := f.commit()

	moves, err := f.MovesSince(t.Context(), "HEAD", "")
	if err != nil || len(moves) != 2 {
		t.Fatalf("moves = %+v, %v", moves, err)
	}
	if m := moves[0]; m.From != start || m.To != agents || !m.ByAgent() || m.Commits() {
		t.Errorf("the agent's move = %+v", m)
	}
	if m := moves[1]; m.From != agents || m.To != users || m.ByAgent() || !m.Commits() {
		t.Errorf("the user's move = %+v", m)
	}
}

func TestFailedHookPassesOverTheGitThatAHookRan(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "trace")
	const events = `{"event":"version","sid":"top"}
{"event":"child_start","sid":"top","child_id":0,"hook_name":"pre-commit"}
{"event":"child_start","sid":"top/inner","child_id":0,"hook_name":"post-checkout"}
{"event":"child_exit","sid":"top/inner","child_id":0,"code":1}
{"event":"child_exit","sid":"top","child_id":0,"code":0}
{"event":"child_start","sid":"top","child_id":1,"hook_name":"commit-msg"}
{"event":"child_exit","sid":"top","child_id":1,"code":1}
`
	if err := os.WriteFile(trace, []byte(events), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, _ := failedHook(trace); got != "commit-msg" {
		t.Errorf("failedHook = %q, want commit-msg", got)
	}
}

func TestDigestPassesOverWhatItIsTold(t *testing.T) {
	f := newFixture(t)
	var digests []string
	for _, files := range [][]string{
		{"code", "1", "plan", "open"}, {"plan", "done", "docs/1/task.md", "new"}, {"docs/1/guide.md", "new"}, {"src/code", "2"},
	} {
		digest, err := f.Digest(t.Context(), f.commit(files...), []string{"plan", "docs/*/task.md"})
		f.check(err)
		digests = append(digests, digest)
	}
	if digests[0] != digests[1] || digests[1] == digests[2] || digests[2] == digests[3] {
		t.Errorf("digests = %q", digests)
	}
}

func TestWidenKeepsBinaryFiles(t *testing.T) {
	f := newFixture(t)
	const long = "first\n2\n3\n4\n5\n6\n"
	from, to := f.commit("test", long, "image", "\x00a"), f.commit("test", long+"7\n", "image", "\x00b")
	diff, err := f.Diff(t.Context(), from, to)
	f.check(err)
	patch, err := f.Widen(t.Context(), from, to, diff, func(path string) bool { return path == "test" })
	if err != nil || !strings.Contains(patch, "\n first\n") || !strings.Contains(patch, "Binary files a/image") {
		t.Errorf("Widen = %q, %v", patch, err)
	}
}
