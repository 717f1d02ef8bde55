package land

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/engine/halt"
	"ralph/internal/file/excerpt"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/secret"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Hooks makes commits with the user's hooks and signing, and tells whose fault a
// refusal is.
type Hooks struct {
	repo  *git.Repo
	log   journal.Log
	slots workspace.Slots
	mask  *secret.Masker
	// onRed returns what the user wants done about what is red on the branch itself.
	onRed func() string

	rules git.CommitRules
	// files are the hooks as the last landing, or the start, found them.
	files map[string]string
}

// NewHooks returns the hooks of a repository as they are now.
func NewHooks(
	ctx context.Context, repo *git.Repo, log journal.Log, slots workspace.Slots, mask *secret.Masker,
	onRed func() string,
) (*Hooks, error) {
	rules, err := repo.CommitRules(ctx)
	return &Hooks{
		repo: repo, log: log, slots: slots, mask: mask, onRed: onRed, rules: rules, files: repo.CommitHooks(),
	}, err
}

func (h *Hooks) any() bool { return h.rules.Hooked || len(h.repo.CommitHooks()) > 0 }

// slot returns where a landing's commit is made. Hooks run in the clean room. Without
// any, it is the agent's slot, which then holds the base of its next task.
func (h *Hooks) slot(ctx context.Context, l Landing) (workspace.Slot, error) {
	if h.any() {
		return h.slots.Slot(ctx, l.Slot, step.Check)
	}
	return h.slots.Slot(ctx, l.Slot, step.Agent)
}

// commit makes the commit of stacked and records. It may add a remark to the entry.
func (h *Hooks) commit(
	abort context.Context, slot workspace.Slot, l Landing, stacked step.Snapshot, records plan.Files, entry *Entry,
) (string, error) {
	if err := h.vet(l); err != nil {
		return "", err
	}
	ctx := context.WithoutCancel(abort)
	asked := workspace.Commit{
		Snapshot: stacked, Files: records, Message: entry.Message, Author: entry.Author, Rules: h.rules,
	}
	commit, err := slot.Commit(ctx, abort, asked)
	hook, refused := errors.AsType[*git.HookError](err)
	if refused && hook.Hook == "commit-msg" && asked.Message != entry.Landed.Subject {
		// The body is Ralph's own addition, and the project's rules may allow none.
		asked.Message = entry.Landed.Subject
		commit, err = slot.Commit(ctx, abort, asked)
		hook, refused = errors.AsType[*git.HookError](err)
	}
	if !refused {
		if err != nil {
			return "", fmt.Errorf("commit the task: %w", err)
		}
		return commit, nil
	}
	output := excerpt.Of(h.mask.Mask(hook.Output), 8<<10)
	refusal := &Refusal{journal.Rejected{Cause: journal.CauseHook, Reason: hook.Error(), Feedback: output}}
	switch {
	case hook.Broken():
		return "", fmt.Errorf(
			"the %s hook cannot run (exit code %d). No attempt was used: install what it needs, and start Ralph again\n%s",
			hook.Hook, hook.Code, output,
		)
	case hook.Hook != "pre-commit" && entry.Proposed:
		return "", refusal
	case hook.Hook != "pre-commit":
		return "", fmt.Errorf(
			"the %s hook refuses Ralph's subject %q. No attempt was used: set commit_subject in ralph.toml "+
				"to one that it accepts, such as \"chore: {title}\", and start Ralph again\n%s",
			hook.Hook,
			entry.Landed.Subject,
			output,
		)
	}
	// The work is at fault unless the hook says the same without it.
	_, err = slot.Commit(
		ctx, abort,
		workspace.Commit{Snapshot: step.At(stacked.Base), Files: records, Rules: h.rules, Hooks: workspace.OnlyPreCommit},
	)
	without, refusedToo := errors.AsType[*git.HookError](err)
	switch {
	case err != nil && !refusedToo:
		return "", fmt.Errorf("try the pre-commit hook without the work: %w", err)
	case !refusedToo || complainsOfMore(hook.Output, without.Output) || h.onRed() == config.FixRed:
		return "", refusal
	case h.onRed() == config.StopOnRed:
		return "", halt.For(
			journal.ReasonRedChecks,
			"The pre-commit hook refused the commit, and refuses one of only %s too. No attempt was used: "+
				"mend the hook or what it complains of, and start Ralph again.\n%s",
			strings.Join(slices.Sorted(maps.Keys(records)), " and "),
			output,
		)
	}
	entry.Landed.Remarks = append(entry.Landed.Remarks, journal.Remark{
		Kind: journal.RemarkUnverified,
		Text: "the pre-commit hook was passed over, since it is as red without this task (--on-red ignore)",
	})
	asked.Hooks = workspace.SkipVerify
	return slot.Commit(ctx, abort, asked)
}

var (
	// varying matches what differs between two runs of a tool that find the same.
	varying = lazy.Compile(`[0-9]+`)
	// praise matches a line that is no complaint.
	praise = lazy.Compile(`(?i)^\W*(ok\b|pass)|passed|skipped|[✓✔]|^\W*$`)
)

// complainsOfMore reports whether a hook's output has a complaint that another lacks.
func complainsOfMore(output, other string) bool {
	known := slices.Collect(strings.Lines(varying().ReplaceAllString(other+"\n", "")))
	for line := range strings.Lines(varying().ReplaceAllString(output+"\n", "")) {
		if !praise().MatchString(line) && !slices.Contains(known, line) {
			return true
		}
	}
	return false
}

// vet keeps an agent from quietly getting past a commit hook by tampering with it.
// Ralph cannot tell who did that, so it puts nothing back. A hook that the work itself
// changes is left to the guard, since that may be the task.
func (h *Hooks) vet(l Landing) error {
	now := h.repo.CommitHooks()
	for _, name := range slices.Sorted(maps.Keys(h.files)) {
		file := filepath.Join(h.repo.Hooks, name)
		within, _ := filepath.Rel(h.repo.Root, file) // one that is not within is not in the work
		switch {
		case l.Work.Touches(filepath.ToSlash(within)):
			delete(now, name)
		case now[name] == "":
			return fmt.Errorf("the %s hook was removed or switched off during the run, so nothing more was committed; "+
				"put %s back, or start Ralph again to go on without it", name, file)
		case now[name] != h.files[name]:
			err := h.log.Record(
				l.Task, journal.Notice{Text: "the hook " + file + " changed during the run", Warning: true},
			)
			if err != nil {
				return err
			}
		}
	}
	h.files = now
	return nil
}
