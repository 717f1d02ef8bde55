package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"ralph/internal/browser"
	"ralph/internal/check"
	"ralph/internal/config"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/proc"
	"ralph/internal/textfile"
	"ralph/internal/workspace"
)

// start does everything that comes before the first step. It finds what would
// stop the run before it changes anything.
func (e *Engine) start(ctx context.Context) error {
	if err := e.preflight(ctx); err != nil {
		return err
	}
	if err := e.checkOut(ctx); err != nil {
		return err
	}
	previous := readKept(e.Journal.Dir)
	if err := e.restorePlan(ctx); err != nil {
		return err
	}
	if err := e.open(ctx); err != nil {
		return err
	}
	if err := e.vetOnly(); err != nil {
		return err
	}
	if err := e.privatize(ctx); err != nil {
		return err
	}
	if err := e.reclaim(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	started, err := e.header(ctx)
	if err != nil {
		return err
	}
	if started.Tip, err = e.branch.Tip(ctx); err != nil {
		return err
	}
	e.equip(ctx, started.InPlace)
	reset := e.wasReset()
	if err := e.record("", started); err != nil {
		return err
	}
	if err := errors.Join(e.restart(reset), e.mirror("")); err != nil {
		return err
	}
	if err := e.archive(ctx, previous); err != nil {
		return err
	}
	return e.keep()
}

// preflight looks for what a person has to put right first.
func (e *Engine) preflight(ctx context.Context) (err error) {
	if err := e.onlyInPlace(); err != nil {
		return err
	}
	if until := e.Config.Limits.Until; until != "" {
		if e.deadline, err = config.ParseUntil(until, time.Now()); err != nil {
			return err
		}
	}
	if e.Config.Sandbox && e.Remote == nil {
		if err := proc.SandboxAvailable(); err != nil {
			return fmt.Errorf("--sandbox cannot be enforced here, so nothing was started: %w", err)
		}
	}
	wantsBrowser := func(t plan.Task) bool {
		return t.Status == plan.Open && (e.Only == "" || t.Key == e.Only) && t.WantsBrowser()
	}
	if i := slices.IndexFunc(e.Plan.Tasks, wantsBrowser); i >= 0 && !e.NoBrowser && e.Remote == nil {
		if _, err := browser.Find(e.Config.Browser.Path); err != nil {
			return fmt.Errorf("task %s has to be verified in a browser: %w; --no-browser lands such tasks marked as not seen in one", flow.Line(e.Plan.Tasks[i].ID), err)
		}
	}
	if err := e.vetBooks(); err != nil {
		return err
	}
	return e.Repo.CanCommit(ctx)
}

// vetBooks refuses a plan or a progress log that Ralph could not keep.
func (e *Engine) vetBooks() error {
	names := slices.Sorted(maps.Keys(workspace.Inside(e.Plan.Files)))
	if progress := e.Flow.Paths(e.Plan).Progress; progress != "" {
		if info, err := os.Stat(e.root.Path(progress)); err == nil && info.Size() > plan.MaxFileSize {
			return fmt.Errorf("%s is larger than %d MB; move it away, and Ralph starts a new one", progress, plan.MaxFileSize>>20)
		}
		if err := textfile.CheckCase(e.root.Path(progress)); err != nil {
			return err
		}
		names = append(names, progress)
	}
	if i := slices.IndexFunc(names, e.root.Irregular); i >= 0 {
		return fmt.Errorf("%s is a folder or a link, and Ralph has to write and commit it; put a plain file in its place", names[i])
	}
	return nil
}

// vetOnly refuses to do a single task ahead of one that it declares it needs.
func (e *Engine) vetOnly() error {
	task, ok := e.Plan.Task(e.Only)
	if !ok || !e.Plan.Declared || task.Status != plan.Open {
		return nil
	}
	for _, key := range e.Plan.Needs(task.Key, false) {
		if need, _ := e.Plan.Task(key); need.Status == plan.Open && !e.history(key).Skipped {
			return fmt.Errorf("task %s depends on %s, which is not done; do that first, or pass over it with 'ralph skip'", flow.Line(task.ID), flow.Line(need.ID))
		}
	}
	return nil
}

// open reads the plan into the journal, and settles what the flow is told.
func (e *Engine) open(ctx context.Context) (err error) {
	e.paths = e.Flow.Paths(e.Plan)
	e.settings = flow.Settings{
		Root: e.Repo.Root, Attempts: e.Config.Attempts, CommitSubject: e.Config.CommitSubject,
		Agent: e.Config.Agent, AgentGiven: e.AgentGiven, Installed: e.Installed,
		Review: e.Config.Review || e.Config.Reviewer != "", Reviewer: e.Config.Reviewer,
		NoBrowser: e.NoBrowser, ServesApp: e.Config.Browser.URL != "",
		Checks: Checks(e.Repo.Root, *e.Config, e.Plan),
	}
	e.settings.Detect = len(e.settings.Checks) == 0 && e.Config.Checks == nil
	e.ledger = &ledger{plan: e.Plan}
	if e.paths.Progress != "" {
		if e.ledger.progress, err = e.root.File(e.paths.Progress); err != nil {
			return err
		}
	}
	listing := journal.Listing(e.Plan, e.Flow.Profile().Name)
	e.Journal.View(func(s *journal.State) { e.planID = s.Instance(listing) })
	return errors.Join(context.Cause(ctx), e.list())
}

// Checks returns the checks of a run: those configured, else the plan's own,
// else those that the project's files imply.
func Checks(root string, c config.Config, p *plan.Plan) []check.Check {
	if c.Checks != nil {
		return c.Checks
	}
	var checks []check.Check
	if p != nil {
		for _, own := range p.Checks {
			checks = append(checks, check.Check{Name: own.Name, Run: own.Run})
		}
	}
	if len(checks) > 0 {
		return checks
	}
	return check.Detect(os.DirFS(root))
}

// header returns the event that says how the run is set up.
func (e *Engine) header(ctx context.Context) (journal.RunStarted, error) {
	c := e.Config
	started := journal.RunStarted{
		PID: os.Getpid(), Flow: e.Flow.Profile().Name, Branch: e.branch.Name,
		Agent: c.Agent, Model: c.Model, Fallback: c.Fallback, Jobs: c.Jobs,
		Checks: e.settings.Checks, Attempts: c.Attempts, MaxIterations: *c.MaxIterations, DonePath: e.DonePath, Only: e.Only,
		NoCommit: e.NoCommit, ByHand: e.ByHand, Held: e.Held,
	}
	why, err := e.whyWorktrees(ctx)
	if err != nil {
		return started, err
	}
	switch started.InPlace = why == ""; {
	case e.NoCommit:
		started.Where = "in your checkout, where finished tasks stay uncommitted (--no-commit)"
	case e.ByHand:
		started.Where = "in your checkout, one step a call"
	case started.InPlace:
		started.Where = "in your checkout, which is Ralph's during a step (--worktree leaves it to you)"
	case e.Remote != nil:
		started.Where = "on the fleet's workers"
	case c.Jobs > 1:
		started.Where = fmt.Sprintf("in %d worktrees, because %s", c.Jobs, why)
	default:
		started.Where = "in a worktree, because " + why
	}
	started.Notes, err = e.notes()
	return started, err
}

// whyWorktrees returns why steps do not run in the user's checkout, or "".
func (e *Engine) whyWorktrees(ctx context.Context) (string, error) {
	switch {
	case e.NoCommit || e.ByHand:
		return "", nil
	case e.Config.Jobs > 1 || e.Remote != nil:
		return "tasks run side by side", nil
	case e.Config.Sandbox:
		return "the sandbox needs one", nil
	case e.Config.Worktree:
		return "you asked for one", nil
	}
	status, err := e.Repo.Status(ctx, false)
	status.Branch = e.branch.Name // a dry run has not switched to it
	return workspace.Obstacle(e.Repo, status, e.branch.Name, e.paths.Own), err
}

// notes returns what the user should know before anything is spent.
func (e *Engine) notes() ([]string, error) {
	notes := slices.Clone(e.Notes)
	var open []plan.Task
	err := e.ask("", func(t flow.Turn) error {
		notes = slices.Concat(notes, e.Flow.Notes(t), afterKill(t.Run))
		open = e.selected(t)
		return nil
	})
	c := e.Config
	if c.Sandbox {
		notes = append(notes, "The sandbox is on: agents, checks and hooks write only to their worktree, temporary folders, caches and workspace.writable. They can still read your files and use the network.")
	}
	if limit := *c.MaxIterations; limit > 0 && limit < len(open) {
		notes = append(notes, fmt.Sprintf("The iteration cap of %d is below the %d open tasks; --max-iterations 0 lifts it.", limit, len(open)))
	}
	if (c.Jobs > 1 || c.KeepGoing) && !e.Plan.Declared && !c.Independent && len(open) > 1 {
		notes = append(notes, "The plan declares no dependencies, so its order is taken as one: tasks run in order. --independent lets them pass each other.")
	}
	return append(notes, e.outsideNeeds(open)...), err
}

// afterKill says that the last run was killed, if it was, with the warnings that
// it had no chance to sum up and those of its recovery.
func afterKill(last *journal.Run) []string {
	if last == nil || !last.Ended.IsZero() {
		return nil
	}
	notes := []string{"The last run was cut off; this one goes on from there."}
	for _, w := range last.Warnings[max(0, len(last.Warnings)-5):] {
		notes = append(notes, "From the last run: "+w.Text)
	}
	return notes
}

// outsideNeeds warns of open tasks that the selected ones depend on, but that
// the run leaves out.
func (e *Engine) outsideNeeds(selected []plan.Task) []string {
	if !e.Plan.Declared {
		return nil
	}
	in := map[string]bool{}
	for _, t := range selected {
		in[t.Key] = true
	}
	var notes []string
	for _, t := range selected {
		var ids []string
		for _, key := range e.Plan.Needs(t.Key, false) {
			if need, _ := e.Plan.Task(key); !in[key] && need.Status == plan.Open {
				ids = append(ids, need.ID)
			}
		}
		if len(ids) > 0 {
			notes = append(notes, fmt.Sprintf("Warning: %s depends on %s, which is not done and is not part of this run.", t.ID, strings.Join(ids, ", ")))
		}
	}
	return notes
}
