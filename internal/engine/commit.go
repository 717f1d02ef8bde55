package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"ralph/internal/file/excerpt"
	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// landingSlot returns the slot in which the commit is made: the task's own,
// which has what hooks need, or for work done elsewhere the only local one.
func (c *candidate) landingSlot(ctx context.Context) (*workspace.Slot, error) {
	n := c.slot
	if c.Remote != nil {
		n = workspace.FirstSlot
	}
	return c.pool.Slot(ctx, n, c.stacked.Commit)
}

// commit makes the task's commit, with the user's hooks and signing.
func (c *candidate) commit(abort context.Context, slot *workspace.Slot, l *landing) (string, error) {
	ctx := context.WithoutCancel(abort)
	hooks, cancel := withLimit(abort, c.Config.Limits.Step)
	defer cancel()
	commit, err := slot.Commit(ctx, hooks, c.stacked, l.books, c.mask.Mask(l.move.Message()))
	if hook, refused := errors.AsType[*git.HookError](err); refused && hook.Hook == "commit-msg" && l.move.Body != "" {
		// The body is Ralph's own addition, and the project's rules may allow none.
		commit, err = slot.Commit(ctx, hooks, c.stacked, l.books, c.mask.Mask(l.move.Subject))
	}
	if hook, refused := errors.AsType[*git.HookError](err); refused {
		output := excerpt.Of(c.mask.Mask(hook.Output), 8<<10)
		if hook.Hook != "pre-commit" && !l.move.Proposed {
			return "", fmt.Errorf("the %s hook refuses Ralph's subject %q. No attempt was used: set commit_subject in ralph.toml to one that it accepts, such as \"chore: {title}\", and start Ralph again\n%s", hook.Hook, l.move.Subject, output)
		}
		reason := hook.Error()
		if !slot.InPlace() && strings.Contains(output, "not found") {
			reason += " in a worktree, which has ignored files such as node_modules only through workspace.setup or workspace.copy"
		}
		return "", c.fault(journal.Rejected{Cause: journal.CauseHook, Reason: reason, Feedback: output})
	}
	if err != nil {
		return "", fmt.Errorf("commit the task: %w", err)
	}
	if len(slot.Repo().CommitHooks()) > 0 {
		if err := c.afterHooks(abort, slot, commit, l); err != nil {
			return "", err
		}
	}
	if slot.InPlace() {
		return commit, nil
	}
	return commit, slot.Write(absent(workspace.Inside(l.removed())))
}

func withLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("a hook or the signing of the commit took longer than limits.step (%s)", limit))
}

// fault returns the refusal for a rejection, which uses no attempt in a round
// that resolves.
func (c *candidate) fault(r journal.Rejected) error {
	err := c.ask(c.key, func(t flow.Turn) error {
		r.Free, r.Resolve = t.Resolving(), t.Resolving()
		return nil
	})
	if err != nil {
		return err
	}
	return &refusal{r}
}

// afterHooks takes in what hooks have changed in a commit: books are as they
// left them, and code is checked again.
func (c *candidate) afterHooks(abort context.Context, slot *workspace.Slot, commit string, l *landing) error {
	ctx := context.WithoutCancel(abort)
	changed, err := c.Repo.Changed(ctx, c.stacked.Commit, commit)
	if err != nil {
		return err
	}
	altered := false
	for _, entry := range changed {
		_, book := l.books[entry.Path]
		if _, written := l.After[entry.Path]; book && written {
			if l.After[entry.Path], err = slot.File(entry.Path); err != nil {
				return err
			}
		}
		altered = altered || !book
	}
	if err := store(c.Journal.Dir, landingFile, l); err != nil || !altered {
		return err
	}
	c.code = commit
	result, err := c.recheck(abort, step.At(commit))
	if err != nil || len(result.Red()) == 0 {
		return err
	}
	r := journal.Rejected(flow.Red(journal.CauseCheck, result))
	r.Reason = "after a commit hook had changed the code, " + r.Reason
	return c.fault(r)
}
