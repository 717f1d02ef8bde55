// Package baseline runs the checks on the branch as it is, so that no agent is paid to
// fail on one that was red before it came.
package baseline

import (
	"context"
	"slices"
	"strings"

	"ralph/internal/check"
	"ralph/internal/config"
	"ralph/internal/engine/halt"
	"ralph/internal/engine/job"
	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Baseline checks one branch.
type Baseline struct {
	Log      journal.Log
	Branch   *workspace.Branch
	Slots    workspace.Slots
	Jobs     *job.Jobs
	Settings *turn.Settings
	// OnRed is what the user wants done about a check that is red at the start.
	OnRed string
	// Records are the plan's files and the progress log.
	Records []string
	// Own are globs of all the files that Ralph writes.
	Own []string
}

// run returns those of checks that are red on the branch.
func (b *Baseline) run(ctx context.Context, slot int, checks []check.Check) ([]step.Checked, error) {
	if len(checks) == 0 {
		return nil, nil
	}
	tip, err := b.Branch.Tip(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	result, err := b.Jobs.Check(
		ctx, "", slot, step.Step{Kind: step.Check, Name: step.Baseline, Checks: checks}, step.At(tip),
	)
	return result.Red(), err
}

// Open runs the opening checks, and does what the user has asked for about red ones.
func (b *Baseline) Open(ctx context.Context) error {
	red, err := b.run(ctx, workspace.FirstSlot, b.Settings.Now().Checks)
	if err != nil {
		return err
	}
	return b.heed(ctx, red)
}

// Recall is Open for a run of many calls, whose task is based on a commit. It goes by
// the last result for as long as that holds.
func (b *Baseline) Recall(ctx context.Context, base string) error {
	h := b.Log.Task("")
	last := flow.Steps(h.Steps()).Where(func(s *journal.Step) bool { return s.Result.Settled() }).Last()
	same := func(a, b check.Check) bool { return a.Command() == b.Command() }
	if last == nil || !slices.EqualFunc(last.Step.Checks, b.Settings.Now().Checks, same) {
		return b.Open(ctx)
	}
	red := last.Result.Red()
	if len(red) > 0 && (b.OnRed == config.StopOnRed || last.From.Base != base) {
		return b.Open(ctx)
	}
	return b.heed(ctx, red)
}

func (b *Baseline) heed(ctx context.Context, red []step.Checked) error {
	list := strings.Join(names(red), ", ")
	switch {
	case len(red) == 0:
		return nil
	case b.OnRed == config.FixRed:
		b.Settings.MustFix(red)
		return b.Log.Record("", journal.Notice{Text: "the first task has to turn these green: " + list})
	case b.OnRed == config.IgnoreRed:
		b.Settings.Excuse(names(red))
		return b.Log.Record("", journal.Notice{Text: "only new failures are held against tasks: " + list, Warning: true})
	}
	return halt.For(
		journal.ReasonRedChecks,
		"A check is red before any work: %s.\nMend it, or run with --on-red fix (the first task must turn it green) "+
			"or --on-red ignore (only new failures are held against tasks).%s",
		reason(red),
		b.aboutRecords(red)+advice(b.Slots.Omitted(context.WithoutCancel(ctx))),
	)
}

// advice says what the checks lacked that the user's checkout has.
func advice(o workspace.Omitted) string {
	if o.Nothing {
		return ""
	}
	var lines strings.Builder
	lines.WriteString("\nThe checks ran in a clean room: the committed files, and your ignored dependencies. " +
		"If they pass in your checkout, workspace.setup in ralph.toml can install what is missing, " +
		"and --in-place serves a project that cannot leave its folder.")
	add := func(what string, files []string, cure string) {
		if len(files) > 0 {
			lines.WriteString("\nIt lacks " + what + " " + workspace.Some(files) + ". If the checks need any, " + cure + ".")
		}
	}
	add("your uncommitted changes to", o.Edited, "commit them")
	add("your untracked files", o.Untracked, "commit it, or list it in workspace.copy in ralph.toml")
	add(
		"the large or built", o.Ignored,
		"list it in workspace.copy, or name the command that builds it in workspace.prepare, in ralph.toml",
	)
	return lines.String()
}

// Excuse returns a halt if the run's checks that failed a task are red on the branch
// too, so that the task is not at fault. Its attempts are then returned.
func (b *Baseline) Excuse(ctx context.Context, key string, slot int, failed []step.Checked) error {
	settings := b.Settings.Now()
	suspects := slices.DeleteFunc(slices.Clone(settings.Checks), func(c check.Check) bool {
		redBefore := slices.Contains(names(settings.MustFix), c.Label()) || slices.Contains(settings.Excused, c.Label())
		return redBefore || !slices.Contains(names(failed), c.Label())
	})
	red, err := b.run(ctx, slot, suspects)
	if err != nil || len(red) == 0 {
		return err
	}
	if err := b.Log.Record(key, journal.Reopened{}); err != nil {
		return err
	}
	return halt.For(journal.ReasonRedChecks, "The branch itself has turned red: %s without any task's work. "+
		"The attempts are returned; mend the check, then start Ralph again.%s", reason(red), b.aboutRecords(red))
}

// Suspects reports whether a red check names a file that only the user and Ralph write.
func (b *Baseline) Suspects(red []step.Checked) bool { return b.aboutRecords(red) != "" }

func (b *Baseline) aboutRecords(red []step.Checked) string {
	named := slices.DeleteFunc(slices.Clone(b.Records), func(name string) bool {
		return name == "" || !slices.ContainsFunc(red, func(c step.Checked) bool { return strings.Contains(c.Output, name) })
	})
	for _, c := range red {
		for word := range strings.FieldsFuncSeq(c.Output, endsPath) {
			if word = strings.TrimPrefix(word, "./"); workspace.Matches(b.Own, word) && !slices.Contains(named, word) {
				named = append(named, word)
			}
		}
	}
	if len(named) == 0 {
		return ""
	}
	return "\nIt complains of " + workspace.Some(named) + ", which Ralph writes and no agent may change. " +
		"Format that as the check wants it, or have the check pass over it, as with a line in .prettierignore."
}

func endsPath(r rune) bool { return strings.ContainsRune(" \t\r\n:'\"`,()", r) }

// OnRedHook returns what to do about a commit hook that refuses the branch itself. It
// is passed over only while a red check is, which may be the reason.
func (b *Baseline) OnRedHook() string {
	if b.OnRed == config.IgnoreRed && len(b.Settings.Now().Excused) == 0 {
		return config.StopOnRed
	}
	return b.OnRed
}

func reason(red []step.Checked) string {
	return flow.Red(journal.CauseCheck, step.Result{Checks: red}).Reason
}

func names(checks []step.Checked) []string {
	all := make([]string, len(checks))
	for i, c := range checks {
		all[i] = c.Name
	}
	return all
}
