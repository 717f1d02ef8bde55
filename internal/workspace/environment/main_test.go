package environment_test

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/check"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/workspace/environment"
)

// A site is a user's checkout and one folder that stands for a slot.
type site struct {
	testing.TB
	top, checkout, slot string
	settings            config.Workspace

	env       *environment.Environment
	copy      *environment.Copy
	said, ran []string
}

// newSite makes a checkout with script, and commits what git does not ignore.
func newSite(tb testing.TB, script string) *site {
	tb.Helper()
	top, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	s := &site{TB: tb, top: top, checkout: filepath.Join(top, "app"), slot: filepath.Join(top, "slots", "one")}
	for key, value := range map[string]string{
		"TOP": top, "HOME": filepath.Join(top, "home"), "XDG_CACHE_HOME": filepath.Join(top, "home", "cache"),
		"XDG_CONFIG_HOME": filepath.Join(top, "home", "config"), "GIT_CONFIG_NOSYSTEM": "1",
		"PATH":            filepath.Join(top, "bin") + string(filepath.ListSeparator) + os.Getenv("PATH"),
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com",
		"GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com",
	} {
		tb.Setenv(key, value)
	}
	s.sh(top, "mkdir app bin home slots")
	s.user("git init -q\n" + script + "\ngit add -A; git commit -q --allow-empty -m start")
	s.sh(top, "git clone -q --shared app slots/one")
	return s
}

// prelude defines put FILE TEXT, which writes a file and the folders above it.
const prelude = `put() { mkdir -p "$(dirname "$1")"; printf '%b\n' "$2" >"$1"; }` + "\n"

func try(dir, script string, vars []string) (string, error) {
	cmd := exec.Command("sh", "-ec", prelude+script)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), vars...)
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (s *site) sh(dir, script string, vars ...string) string {
	s.Helper()
	out, err := try(dir, script, vars)
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

func (s *site) user(script string) string {
	s.Helper()
	return s.sh(s.checkout, script)
}

func (s *site) step(script string) string {
	s.Helper()
	return s.sh(s.slot, script, s.copy.Vars()...)
}

// expect runs a script in the slot and compares the words that it prints.
func (s *site) expect(script, want string) {
	s.Helper()
	if got := strings.Join(strings.Fields(s.step(script)), " "); got != want {
		s.Errorf("%s\n got %q\nwant %q", script, got, want)
	}
}

func (s *site) tryOpen() error {
	repo, err := git.Open(s.Context(), s.checkout)
	if err != nil {
		return err
	}
	say := func(text string) { s.said = append(s.said, text) }
	s.env, err = environment.Open(s.Context(), repo, s.settings, []string{".ralph/**", "local/*.md"}, say)
	if err == nil {
		s.copy = s.env.At(s.slot, filepath.Join(s.top, "record"))
	}
	return err
}

// start begins a run, and shows the checkout's commit in the slot.
func (s *site) start() {
	s.Helper()
	if err := s.tryOpen(); err != nil {
		s.Fatal(err)
	}
	s.mustShow("HEAD")
}

func (s *site) untracked(dir string) []string {
	s.Helper()
	names, err := (&git.Repo{Root: dir}).UntrackedPaths(s.Context())
	if err != nil {
		s.Fatal(err)
	}
	return names
}

// show puts a commit of the checkout's and its environment in the slot.
func (s *site) show(rev string) (failed *check.Result) {
	s.Helper()
	commit := s.user("git rev-parse " + rev)
	s.sh(s.slot, "git reset -q --hard "+commit)
	if err := s.copy.Reset(s.Context(), s.untracked(s.slot)); err != nil {
		s.Fatal(err)
	}
	s.ran = nil
	var output string
	run := func(_ context.Context, c check.Check) (check.Result, error) {
		out, err := try(s.slot, c.Run, append(s.copy.Vars(), "CI=true"))
		s.ran, output = append(s.ran, c.Run), cmp.Or(out, output)
		return check.Result{Name: c.Name, Run: c.Run, Passed: err == nil, Output: out}, nil
	}
	ran, failed, err := s.copy.Update(s.Context(), commit, run)
	if err != nil || ran != (len(s.ran) > 0) {
		s.Fatalf("Update: ran is %v after %q, with error %v\n%s", ran, s.ran, err, output)
	}
	return failed
}

func (s *site) mustShow(rev string) {
	s.Helper()
	if failed := s.show(rev); failed != nil {
		s.Fatalf("%s failed:\n%s", failed.Run, failed.Output)
	}
}

// work commits a change to a branch, as an agent would, away from the checkout's files.
func (s *site) work(branch, script string) {
	s.Helper()
	s.sh(s.top, "git clone -q app work; cd work\n"+script+
		"\ngit add -A; git commit -qm work; git push -q origin HEAD:refs/heads/"+branch+"; cd ..; rm -rf work")
}

func (s *site) expectRan(want ...string) {
	s.Helper()
	if !slices.Equal(s.ran, want) {
		s.Errorf("ran %q, want %q", s.ran, want)
	}
}

// program puts a shell script on PATH.
func (s *site) program(name, script string) {
	s.Helper()
	text := "#!/bin/sh -e\n" + prelude + script
	if err := os.WriteFile(filepath.Join(s.top, "bin", name), []byte(text), 0o755); err != nil {
		s.Fatal(err)
	}
}
