package rebase

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/engine/attempt"
	"ralph/internal/engine/halt"
	"ralph/internal/engine/land"
	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/step"
)

// carrier takes one commit to a new parent.
type carrier struct {
	project *project.Project
	driver  *attempt.Driver
	chore   *attempt.Chore
	series  series
	pick    pick
	parent  string
	// task is what agents are told that the commit is for.
	task plan.Task
}

func (p pick) subject() string {
	subject, _, _ := strings.Cut(p.Message, "\n")
	return subject
}

// carry returns the checked copy of a commit on a parent. That is the parent itself for
// a commit of the user's of which nothing is left.
func (r *Rebaser) carry(abort context.Context, s series, p pick, parent string) (_ journal.Heir, err error) {
	ctx, mask := context.WithoutCancel(abort), r.Project.Mask
	c := &carrier{project: r.Project, driver: r.Driver, series: s, pick: p, parent: parent}
	var listed bool
	if c.task, listed = r.Driver.Store.Plan().Task(p.task); !listed {
		c.task = plan.Task{ID: p.ID[:7], Title: mask.Mask(p.subject()), Description: mask.Mask(p.Message)}
	}
	for _, change := range r.Driver.Log.Task(p.task).Revisions {
		c.task.Notes += "\n\nThe user has since had this changed, in this commit or a later one: " + change
	}
	name := fmt.Sprintf("%.12s on %.12s", p.ID, parent)
	if c.chore, err = r.Driver.Chore(name, journal.ChoreStarted{ID: c.task.ID, Title: c.task.Title}); err != nil {
		return journal.Heir{}, err
	}
	if err := c.forgetPruned(ctx); err != nil {
		return journal.Heir{}, err
	}
	if c.chore.History().Pending == nil {
		if err := c.fit(abort); err != nil {
			return journal.Heir{}, err
		}
		if err := c.commit(ctx, r.Branch.Name); err != nil {
			return journal.Heir{}, err
		}
	}
	h := c.chore.History()
	heir := journal.Heir{Commit: h.Pending.Commit, Remarks: h.Pending.Remarks}
	if len(h.Rejections()) > 0 {
		heir.Refitted = &h.Work
	}
	return heir, nil
}

// forgetPruned starts the chore afresh if git no longer has what it made.
func (c *carrier) forgetPruned(ctx context.Context) error {
	h := c.chore.History()
	made := h.Work.Commit
	if h.Pending != nil {
		made = h.Pending.Commit
	}
	if made == "" {
		return nil
	}
	if kept, err := c.project.Repo.Resolve(ctx, made+"^{commit}"); err != nil || kept != "" {
		return err
	}
	return c.chore.Record(journal.Reset{})
}

// fit returns once the chore's work has passed the checks.
func (c *carrier) fit(abort context.Context) error {
	if h := c.chore.History(); len(h.Rejections()) == 0 {
		misfit, err := c.try(abort)
		if err != nil || misfit == nil {
			return err
		}
		if err := c.reject(context.WithoutCancel(abort), misfit); err != nil {
			return err
		}
	}
	return c.resolve(abort)
}

// try lets git merge the commit, and checks the result. It returns nil if that fits.
func (c *carrier) try(abort context.Context) (*land.Misfit, error) {
	if c.chore.History().Work.Base == "" {
		if err := c.merge(context.WithoutCancel(abort)); err != nil {
			return nil, err
		}
	}
	work := c.chore.History().Work
	misfit := &land.Misfit{Stacked: land.Stacked{Snapshot: work.Snapshot, Conflicts: work.Conflicts}}
	if len(misfit.Conflicts) > 0 {
		return misfit, nil
	}
	red, err := c.red(abort, step.Merged, work.Snapshot)
	if err != nil || len(red) == 0 {
		return nil, err
	}
	if misfit.Result.Checks, err = c.blame(abort, red); err != nil || len(misfit.Result.Checks) == 0 {
		return nil, err
	}
	return misfit, nil
}

// red returns the checks that fail on some code.
func (c *carrier) red(ctx context.Context, name string, on step.Snapshot) ([]step.Checked, error) {
	s, err := turn.Get(c.driver.Turns, c.chore.Key, func(t flow.Turn) step.Step { return c.turn(t).CheckStep(name) })
	if err != nil || len(s.Checks) == 0 && c.project.Config.Workspace.Setup == "" {
		return nil, err
	}
	s.Excused = nil
	result, err := c.chore.Check(ctx, s, on)
	return result.Red(), err
}

// blame returns those of the red checks that the move has broken. A commit on the way
// to the tip may be as red as it was before. Red at either end is for the user to decide.
func (c *carrier) blame(ctx context.Context, red []step.Checked) ([]step.Checked, error) {
	for _, end := range []struct {
		commit, name string
		tolerated    bool
	}{{c.pick.ID, "the commits as they are", !c.pick.last}, {c.series.onto, c.series.ontoName, false}} {
		there, err := c.red(ctx, step.Baseline, step.At(end.commit))
		if err != nil {
			return nil, err
		}
		there = slices.DeleteFunc(there, func(check step.Checked) bool { return !among(red, check) })
		switch onRed := c.project.Config.OnRed; {
		case end.tolerated || onRed == config.IgnoreRed:
			red = slices.DeleteFunc(red, func(check step.Checked) bool { return among(there, check) })
		case len(there) > 0 && onRed != config.FixRed:
			// The next run checks anew, since the cure may be outside git.
			return nil, errors.Join(c.chore.Record(journal.Carried{}), halt.For(journal.ReasonRedChecks,
				"Nothing has moved, because a check is red on %s already: %s.\n"+
					"Mend it, or run with --on-red fix or --on-red ignore.",
				end.name, flow.Red(journal.CauseCheck, step.Result{Checks: there}).Reason))
		}
		if len(red) == 0 {
			break
		}
	}
	return red, nil
}

func among(checks []step.Checked, check step.Checked) bool {
	return slices.ContainsFunc(checks, func(other step.Checked) bool { return other.Name == check.Name })
}

// excused returns the names of the checks that blame has let off.
func (c *carrier) excused(t flow.Turn) (names []string) {
	for _, s := range flow.Steps(t.History.Steps()).Named(step.Baseline) {
		if c.project.Config.OnRed == config.IgnoreRed || s.From.Commit == c.pick.ID && !c.pick.last {
			for _, check := range s.Result.Red() {
				names = append(names, check.Name)
			}
		}
	}
	return names
}

// reject opens the round in which an agent makes the commit fit.
func (c *carrier) reject(ctx context.Context, misfit *land.Misfit) error {
	r := journal.Rejected{Cause: journal.CauseConflict, Reason: misfit.Error()}
	if len(misfit.Conflicts) == 0 {
		r = journal.Rejected(flow.Red(journal.CauseMerged, misfit.Result))
		r.Reason = "on top of " + c.series.ontoName + ", " + r.Reason
	}
	meanwhile, err := c.project.Repo.Summary(ctx, c.series.tip, c.series.onto)
	if err != nil {
		return err
	}
	r.Feedback = strings.TrimSpace(r.Feedback + "\n\nLanded meanwhile:\n" + c.project.Mask.Mask(meanwhile))
	r.Free, r.Resolve = true, true
	saved, err := c.chore.Inspect(ctx, misfit.Stacked)
	if err != nil {
		return err
	}
	return c.chore.Record(saved, r)
}

// refit is the flow of a commit that does not fit. Its driver adds the resolve step.
type refit struct{}

func (refit) Profile() flow.Profile       { return flow.Profile{Name: "rebase", SubjectOnly: true} }
func (refit) Paths(*plan.Plan) flow.Paths { return flow.Paths{} }

func (refit) Next(t flow.Turn) flow.Move {
	return flow.First(t, flow.Verify, flow.ReviewIfNeeded, func(flow.Turn) flow.Move { return flow.Land{} })
}

// turn makes a turn of the chore one of the commit's task, alone on the branch.
func (c *carrier) turn(t flow.Turn) flow.Turn {
	if c.task.Key == "" {
		t.Plan = &plan.Plan{}
	}
	t.Task, t.State, t.Paths = c.task, &journal.Plan{Told: t.State.Told}, flow.Paths{}
	t.Excused, t.MustFix, t.NoBrowser = c.excused(t), nil, true
	return t
}

// resolve makes the moves of refit until the work may land.
func (c *carrier) resolve(ctx context.Context) error {
	overrides, err := project.Prompts(c.project.Repo.Root, c.project.Config)
	if err != nil {
		return err
	}
	// The user's other templates may be written for what their own flow provides.
	maps.DeleteFunc(
		overrides,
		func(file string, _ []byte) bool { return !strings.EqualFold(path.Base(file), "resolve.md") },
	)
	rules, err := flow.NewDriver(refit{}, overrides)
	for err == nil {
		if question := c.chore.History().Question; question != "" {
			return c.giveUp("the agent asks: " + flow.Line(question))
		}
		var move flow.Move
		move, err = turn.Ask(c.driver.Turns, c.chore.Key, func(t flow.Turn) (flow.Move, error) {
			return rules.Decide(c.turn(t))
		})
		switch move := move.(type) {
		case flow.Run:
			err = c.chore.Perform(ctx, move)
		case flow.Reject:
			err = c.judge(ctx, journal.Rejected(move))
		case flow.Block:
			return c.giveUp(move.Reason)
		case flow.Land:
			return nil
		}
	}
	return err
}

// judge ends a round, unless only checks have failed that the move has not broken.
func (c *carrier) judge(ctx context.Context, r journal.Rejected) error {
	h := c.chore.History()
	checked := flow.Steps(h.Round().Steps).Named(step.Verify).Last()
	if r.Cause != journal.CauseCheck || len(checked.Step.Excused) > 0 {
		return c.chore.Record(r)
	}
	broken, err := c.blame(ctx, checked.Result.Red())
	if err != nil {
		return err
	}
	if len(broken) == 0 {
		return c.chore.Record(journal.Carried{}) // the checks run again, with their excuses
	}
	return c.chore.Record(r)
}

// giveUp ends the run. The next one has fresh resolve steps.
func (c *carrier) giveUp(reason string) error {
	stop := halt.For(journal.ReasonBlocked, "Nothing has moved, because %s (%s) cannot be put on top of %s: %s.\n"+
		"The same command tries again. To do it yourself: %s",
		flow.Line(c.task.ID), flow.Line(c.task.Title), c.series.ontoName, strings.TrimRight(reason, "."), c.series.byHand)
	return errors.Join(stop, c.chore.Record(journal.Reopened{}))
}

// commit makes the copy, with the original's author and message, and records it. As in
// git's own rebase it is signed, and no commit hook runs.
func (c *carrier) commit(ctx context.Context, branch string) error {
	repo, h := c.project.Repo, c.chore.History()
	made := journal.Committed{Branch: branch}
	made.Commit, made.Subject = c.parent, c.project.Mask.Mask(c.pick.subject())
	changed, changedErr := repo.Changed(ctx, c.parent, h.Work.Commit)
	had, hadErr := repo.Touched(ctx, c.pick.ID)
	if err := errors.Join(changedErr, hadErr); err != nil {
		return err
	}
	if len(changed) == 0 && len(had) > 0 && c.pick.task == "" {
		text := c.task.ID + " is left out, since all of it is in " + c.series.ontoName
		return c.chore.Record(made, journal.Notice{Text: text})
	}
	var err error
	if made.Commit, err = repo.Recommit(ctx, c.pick.ID, h.Work.Commit+"^{tree}", c.parent); err != nil {
		return fmt.Errorf("commit %s anew: %w", c.task.ID, err)
	}
	if _, err := project.Pin(ctx, repo, c.driver.Log.Plan(), c.chore.Key, 0, made.Commit); err != nil {
		return err
	}
	notice := journal.Notice{Text: fmt.Sprintf("%.7s becomes %.7s %s", c.pick.ID, made.Commit, made.Subject)}
	if rejections := h.Rejections(); len(rejections) > 0 {
		remark := "an agent fitted it to " + c.series.ontoName + ": " + rejections[0].Reason
		made.Remarks = []journal.Remark{{Kind: journal.RemarkResolved, Text: remark}}
		notice.Text, notice.Warning = notice.Text+"; "+remark, c.pick.task == ""
	}
	return c.chore.Record(made, notice)
}
