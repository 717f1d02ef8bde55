package git

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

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

// CommitHooks returns the hooks that git would run in a commit, each with a
// digest of its file.
func (r *Repo) CommitHooks() map[string]string {
	hooks := map[string]string{}
	for _, name := range []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"} {
		file := filepath.Join(r.Hooks, name)
		if info, err := os.Stat(file); err == nil && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows") {
			script, _ := os.ReadFile(file) // one that cannot be read may yet be run
			hooks[name] = fmt.Sprintf("%x", sha256.Sum256(script))
		}
	}
	return hooks
}

// HookError reports a commit that a hook refused.
type HookError struct{ Hook, Output string }

func (e *HookError) Error() string { return "the " + e.Hook + " hook refused the commit" }

// Commit commits the index on HEAD as the user would, with r.Hooks and their
// signing, and returns the commit. A hook's refusal is a *HookError.
func (r *Repo) Commit(ctx context.Context, message string) (string, error) {
	return r.commit(ctx, nil, "--message", message)
}

// CommitTo is Commit to another ref, which must be at the same commit as HEAD.
// HEAD moves there only after the pre-commit and prepare-commit-msg hooks have
// seen its branch. That is the editor's turn, and if it fails git commits nothing.
// What hooks do to the branch meanwhile is marked as an agent's.
func (r *Repo) CommitTo(ctx context.Context, ref, message string) (string, error) {
	editor := proc.Quote(r.cmd(command{args: attach(ref)}).Args) + " && :" // git appends a file name
	return r.commit(ctx, []string{"GIT_EDITOR=" + editor, AgentEnv}, "--edit", "--no-status", "--no-verbose", "--message", message)
}

func (r *Repo) commit(ctx context.Context, env []string, flags ...string) (string, error) {
	c := command{
		args: append([]string{"-c", "core.hooksPath=" + r.Hooks, "commit", "--quiet", "--allow-empty", "--cleanup=whitespace"}, flags...),
		env:  env, hooks: true,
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
	c.env = append(c.env, "GIT_TRACE2_EVENT="+trace)
	err := r.supervised(ctx, c)
	if failed, ok := errors.AsType[*Error](err); ok {
		if hook := failedHook(trace); hook != "" {
			return &HookError{Hook: hook, Output: failed.Stderr}
		}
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
