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
	"slices"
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
			return errors.New(
				`git does not know who you are; run 'git config user.name "Your Name"' and 'git config user.email ADDRESS'`,
			)
		}
	}
	rules, err := r.CommitRules(ctx)
	if err != nil || !rules.Signed {
		return err
	}
	tree, err := r.line(ctx, "mktree")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, signPatience, errors.New("it seems to wait for a passphrase"))
	defer cancel()
	err = r.supervised(
		ctx, command{args: []string{"commit-tree", signFlag(true), "-m", "signing test", tree}},
	)
	if err != nil {
		return fmt.Errorf(
			"commits here are signed, and signing fails unattended (%w); "+
				"unlock the key in gpg-agent or ssh-agent, or turn off commit.gpgsign",
			err,
		)
	}
	return nil
}

func signFlag(signed bool) string {
	if signed {
		return "--gpg-sign"
	}
	return "--no-gpg-sign"
}

// commitHooks are the hooks that git commit runs.
var commitHooks = []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"}

// CommitRules is what git's configuration says about commits.
type CommitRules struct {
	Signed bool
	// Hooked is set when it names a commit hook, which then needs no file.
	Hooked bool
}

// CommitRules reads the configuration.
func (r *Repo) CommitRules(ctx context.Context) (CommitRules, error) {
	all, err := r.settings(ctx)
	hooked := slices.ContainsFunc(all, func(s setting) bool {
		return strings.HasPrefix(s.key, "hook.") && strings.HasSuffix(s.key, ".event") &&
			slices.Contains(commitHooks, s.value)
	})
	unsigned := slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(all.get("commit.gpgsign")))
	return CommitRules{Signed: !unsigned, Hooked: hooked}, err
}

// CommitHooks returns the files of the hooks that git would run in a commit, each
// with a digest of its content.
func (r *Repo) CommitHooks() map[string]string {
	hooks := map[string]string{}
	for _, name := range commitHooks {
		file := filepath.Join(r.Hooks, name)
		if info, err := os.Stat(file); err == nil && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows") {
			script, _ := os.ReadFile(file) // one that cannot be read may yet be run
			hooks[name] = fmt.Sprintf("%x", sha256.Sum256(script))
		}
	}
	return hooks
}

// HookError reports a commit that a hook refused.
type HookError struct {
	Hook, Output string
	Code         int
}

func (e *HookError) Error() string { return "the " + e.Hook + " hook refused the commit" }

// Broken reports whether the hook could not start a program at all.
func (e *HookError) Broken() bool { return e.Code == 126 || e.Code == 127 || e.Code < 0 }

// Hooked says how to commit with r.Hooks.
type Hooked struct {
	Message string
	// Unverified passes over the hooks that can refuse.
	Unverified bool
	// To, unless empty, is the ref to commit to in place of HEAD's branch. It must
	// be at the same commit. HEAD moves there only after the pre-commit and
	// prepare-commit-msg hooks have seen its branch, and what they do to that branch
	// is marked as an agent's.
	To string
}

// CommitHooked commits the index as the user would, but unsigned, and returns the
// commit. A hook's refusal is a *HookError.
func (r *Repo) CommitHooked(ctx context.Context, h Hooked) (string, error) {
	c := command{
		args: []string{"commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--cleanup=whitespace", "--message", h.Message},
	}
	if h.Unverified {
		c.args = append(c.args, "--no-verify")
	}
	if h.To != "" {
		// That moment is the editor's turn. Git appends a file name to its command.
		editor := proc.Quote(r.cmd(command{args: attach(h.To)}).Args) + " && :"
		c.args, c.env = append(c.args, "--edit", "--no-status", "--no-verbose"), []string{"GIT_EDITOR=" + editor, AgentEnv}
	}
	if err := r.withHooks(ctx, c); err != nil {
		return "", err
	}
	return r.ReadRef(context.WithoutCancel(ctx), "HEAD")
}

// Overtaken reports whether a commit failed because a hook had made one itself.
// The hooks have then all passed, and Draft returns their message.
func Overtaken(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && strings.Contains(failed.Stderr, "but expected")
}

// Draft returns the message of the last commit that was begun here.
func (r *Repo) Draft() (string, error) {
	message, err := os.ReadFile(filepath.Join(r.GitDir, "COMMIT_EDITMSG"))
	return string(message), err
}

// PreCommit runs only the pre-commit hook. Its refusal is a *HookError.
func (r *Repo) PreCommit(ctx context.Context) error {
	return r.withHooks(ctx, command{args: []string{"hook", "run", "--ignore-missing", "pre-commit"}})
}

func (r *Repo) withHooks(ctx context.Context, c command) error {
	trace := filepath.Join(r.GitDir, "ralph-trace.json")
	_ = os.Remove(trace) // git appends
	defer os.Remove(trace)
	c.args, c.hooks = append([]string{"-c", "core.hooksPath=" + r.Hooks}, c.args...), true
	c.env = append(c.env, "GIT_TRACE2_EVENT="+trace, "LC_MESSAGES=C")
	err := r.supervised(ctx, c)
	if failed, ok := errors.AsType[*Error](err); ok {
		if hook, code := failedHook(trace); hook != "" {
			return &HookError{Hook: hook, Output: failed.Stderr, Code: code}
		}
	}
	return err
}

// failedHook returns the hook that git's trace shows failing. Neither git's
// output nor its exit code says which it was.
func failedHook(trace string) (hook string, code int) {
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
			return hooks[e.Child], e.Code
		}
	}
	return "", 0
}

// Committer returns the name and address under which commits are made, and
// whether they are signed.
func (r *Repo) Committer(ctx context.Context) (who string, signed bool, err error) {
	ident, err := r.line(ctx, "var", "GIT_COMMITTER_IDENT")
	if err != nil {
		return "", false, err
	}
	rules, err := r.CommitRules(ctx)
	return ident[:strings.LastIndex(ident, ">")+1], rules.Signed, err
}
