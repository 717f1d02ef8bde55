package engine

import (
	"context"
	"slices"
	"strings"

	"ralph/internal/check"
	"ralph/internal/config"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// baseline runs checks on the branch as it is, and returns the red ones.
func (e *Engine) baseline(ctx context.Context, slot int, checks []check.Check) ([]step.Checked, error) {
	if len(checks) == 0 {
		return nil, nil
	}
	tip, err := e.branch.Tip(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	s := step.Step{Kind: step.Check, Name: step.Baseline, Checks: checks}
	result, err := e.check(ctx, "", slot, s, step.At(tip))
	return result.Red(), err
}

// openingChecks makes sure that no agent is paid to fail on a check that was
// red before it came.
func (e *Engine) openingChecks(ctx context.Context) error {
	red, err := e.baseline(ctx, workspace.FirstSlot, e.current().Checks)
	if err != nil {
		return err
	}
	return e.heed(red)
}

// heed does what the user has asked for about checks that are red on the branch.
func (e *Engine) heed(red []step.Checked) error {
	if len(red) == 0 {
		return nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	switch e.Config.OnRed {
	case config.FixRed:
		e.settings.MustFix = red
		return e.record("", journal.Notice{Text: "the first task has to turn these green: " + strings.Join(names(red), ", ")})
	case config.IgnoreRed:
		e.settings.Excused = names(red)
		return e.record("", journal.Notice{Text: "not held against tasks until first seen green: " + strings.Join(names(red), ", "), Warning: true})
	}
	advice := ""
	if !e.pool.InPlace {
		advice = "\nThe checks ran in a worktree, which has only committed files. If they pass in your checkout, list what they need (such as .env) in workspace.copy, and the command that installs dependencies in workspace.setup, in ralph.toml."
	}
	return halt(journal.ReasonRedChecks, "A check is red before any work: %s.\nMend it, or run with --on-red fix (the first task must turn it green) or --on-red ignore (it is not held against tasks until it is first seen green).%s",
		flow.Red(journal.CauseCheck, step.Result{Checks: red}).Reason, advice)
}

func names(checks []step.Checked) []string {
	all := make([]string, len(checks))
	for i, c := range checks {
		all[i] = c.Name
	}
	return all
}

// blameless returns a halt if the run's checks that failed a task are red on the
// branch too, so that the task is not at fault.
func (t *task) blameless(ctx context.Context, failed []step.Checked) error {
	settings := t.current()
	suspects := slices.DeleteFunc(slices.Clone(settings.Checks), func(c check.Check) bool {
		return !slices.Contains(names(failed), c.Label()) || slices.Contains(names(settings.MustFix), c.Label())
	})
	red, err := t.baseline(ctx, t.slot, suspects)
	if err != nil || len(red) == 0 {
		return err
	}
	if err := t.record(t.key, journal.Reopened{}); err != nil {
		return err
	}
	return halt(journal.ReasonRedChecks, "The branch itself has turned red: %s without any task's work. The attempts are returned; mend the check, then start Ralph again.",
		flow.Red(journal.CauseCheck, step.Result{Checks: red}).Reason)
}

// learn takes in the checks that passed on landed work: one that was found is
// fixed from now on, and one that was red no longer has an excuse.
func (e *Engine) learn(checks []step.Checked) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := &e.settings
	s.MustFix = nil
	for _, c := range checks {
		if c.Passed {
			s.Excused = slices.DeleteFunc(slices.Clone(s.Excused), func(name string) bool { return name == c.Name })
		}
		if c.Detected && !check.Includes(s.Checks, c.Run) {
			s.Checks, s.Detect = append(slices.Clip(s.Checks), check.Check{Name: c.Name, Run: c.Run}), false
		}
	}
}
