package git

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"ralph/internal/crashpoint"
	"ralph/internal/excerpt"
	"ralph/internal/proc"
)

// signPatience is how long signing may take before it is thought to be waiting
// for a passphrase.
const signPatience = 8 * time.Second

// CanCommit returns why git could not make a commit with nobody at the
// keyboard, or nil.
func (r *Repo) CanCommit(ctx context.Context) error {
	for _, who := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if r.do(ctx, "var", who) != nil {
			return errors.New(`git does not know who you are; run 'git config user.name "Your Name"' and 'git config user.email ADDRESS'`)
		}
	}
	sign, err := r.signing(ctx)
	if err != nil || sign != "--gpg-sign" {
		return err
	}
	tree, err := r.line(ctx, "mktree")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, signPatience, errors.New("it seems to wait for a passphrase"))
	defer cancel()
	if err := r.supervised(ctx, command{args: []string{"commit-tree", sign, "-m", "signing test", tree}}); err != nil {
		return fmt.Errorf("commits here are signed, and signing fails unattended (%w); unlock the key in gpg-agent or ssh-agent, or turn off commit.gpgsign", err)
	}
	return nil
}

// signing returns the flag that makes commit-tree sign if git commit would.
func (r *Repo) signing(ctx context.Context) (string, error) {
	on, err := r.line(ctx, "config", "--type=bool", "--default=false", "commit.gpgsign")
	if on == "true" {
		return "--gpg-sign", err
	}
	return "--no-gpg-sign", err
}

// CommitHooks returns the installed hooks that take part in a commit.
func (r *Repo) CommitHooks() []string {
	return slices.DeleteFunc([]string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"}, func(hook string) bool {
		_, err := os.Stat(filepath.Join(r.Hooks, hook))
		return err != nil
	})
}

// HookError reports a commit that a hook refused.
type HookError struct{ Hook, Output string }

func (e *HookError) Error() string { return "the " + e.Hook + " hook refused the commit" }

// Commit commits the index on HEAD as the user would, with r.Hooks and their
// signing, and returns the commit. A hook's refusal is a *HookError.
func (r *Repo) Commit(ctx context.Context, message string) (string, error) {
	c := command{
		args:  []string{"-c", "core.hooksPath=" + r.Hooks, "commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--message", message},
		hooks: true,
	}
	var err error
	if len(r.CommitHooks()) == 0 {
		_, err = r.exec(ctx, c)
	} else {
		err = r.commitWithHooks(ctx, c)
	}
	if err != nil {
		return "", err
	}
	return r.ReadRef(context.WithoutCancel(ctx), "HEAD")
}

func (r *Repo) commitWithHooks(ctx context.Context, c command) error {
	trace := filepath.Join(r.GitDir, "ralph-trace.json")
	_ = os.Remove(trace) // git appends
	defer os.Remove(trace)
	c.env = []string{"GIT_TRACE2_EVENT=" + trace}
	err := r.supervised(ctx, c)
	if failed, ok := errors.AsType[*Error](err); ok {
		if hook := failedHook(trace); hook != "" {
			return &HookError{Hook: hook, Output: failed.Stderr}
		}
	}
	return err
}

// maxOutput bounds what is kept of the output of the user's programs.
const maxOutput = 256 << 10

// supervised runs a command that starts programs of the user's, so that none
// of them outlives it.
func (r *Repo) supervised(ctx context.Context, c command) error {
	defer crashpoint.Around("git", c.name())()
	output := excerpt.Tail{Limit: maxOutput}
	cmd := r.cmd(c)
	cmd.Stdout, cmd.Stderr = &output, &output
	code, err := proc.Run(ctx, cmd)
	if err == nil && code != 0 {
		return &Error{Command: c.name(), Code: code, Stderr: strings.TrimSpace(output.String())}
	}
	return err
}

// failedHook returns the hook that git's trace shows failing. Neither git's
// output nor its exit code says which it was.
func failedHook(trace string) string {
	data, _ := os.ReadFile(trace) // without a trace, no hook is known to have failed
	var top string
	hooks := map[int]string{}
	for line := range bytes.Lines(data) {
		var e struct {
			Event, SID string
			Child      int    `json:"child_id"`
			Hook       string `json:"hook_name"`
			Code       int
		}
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		if top == "" {
			top = e.SID
		}
		switch {
		case e.SID != top: // a git that a hook ran
		case e.Event == "child_start":
			hooks[e.Child] = e.Hook
		case e.Event == "child_exit" && e.Code != 0 && hooks[e.Child] != "":
			return hooks[e.Child]
		}
	}
	return ""
}

// FastForward moves the branch that is checked out here, with its files, to
// commit. It refuses if that would touch an edit or an untracked file.
func (r *Repo) FastForward(ctx context.Context, commit string) error {
	return r.do(ctx, "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", commit)
}

// InTheWay reports whether FastForward refused, and so has changed nothing.
func InTheWay(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && refusal.MatchString(failed.Stderr)
}

var refusal = regexp.MustCompile(`would be (overwritten|removed)|would lose|not uptodate|not concluded|unmerged files|Not possible to fast-forward`)

// operations lists what git leaves in its directory while a command is half
// done, with the command that can be told to give up.
var operations = []struct{ marker, command string }{
	{"rebase-apply/applying", "am"},
	{"rebase-apply", "rebase"},
	{"rebase-merge", "rebase"},
	{"MERGE_HEAD", "merge"},
	{"CHERRY_PICK_HEAD", "cherry-pick"},
	{"REVERT_HEAD", "revert"},
	{"sequencer", "cherry-pick"},
}

// HalfDone returns the command that is half done here, or "".
func (r *Repo) HalfDone() string { return r.HalfDoneSince(time.Time{}) }

// HalfDoneSince is HalfDone for a command that was run after the given time.
func (r *Repo) HalfDoneSince(since time.Time) string {
	for _, op := range operations {
		if info, err := os.Stat(filepath.Join(r.GitDir, op.marker)); err == nil && info.ModTime().After(since) {
			return op.command
		}
	}
	return ""
}

// Quit forgets whatever is half done, and leaves HEAD, the index and the files
// as they are.
func (r *Repo) Quit(ctx context.Context) error {
	for range operations {
		op := r.HalfDone()
		if op == "" {
			break
		}
		if err := r.do(ctx, op, "--quit"); err != nil {
			return err
		}
	}
	return nil
}

// Committer returns the name and address under which commits are made, and
// whether they are signed.
func (r *Repo) Committer(ctx context.Context) (who string, signed bool, err error) {
	ident, err := r.line(ctx, "var", "GIT_COMMITTER_IDENT")
	if err != nil {
		return "", false, err
	}
	sign, err := r.signing(ctx)
	return ident[:strings.LastIndex(ident, ">")+1], sign == "--gpg-sign", err
}
