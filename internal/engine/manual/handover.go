package manual

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/check/guard"
	"ralph/internal/config"
	"ralph/internal/file/atomicfile"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/project"
	"ralph/internal/runner"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Pending returns what the loop has left in the checkout, if that is for an unfinished
// task of the log's plan, on that branch.
func Pending(log journal.Log, branch string) (last *journal.Handover) {
	log.View(func(s *journal.State, p *journal.Plan) {
		c := s.Checkout
		if c.Handover == nil || c.Plan != p.ID || c.Branch != branch {
			return
		}
		if t := p.Task(c.Handover.Task); slices.Contains(p.Tasks, t) && t.Status.Runnable() && !t.Skipped {
			last = c.Handover
		}
	})
	return last
}

func (l *Loop) handover() *journal.Handover { return Pending(l.Driver.Log, l.Branch.Name) }

// Reclaim lets an automatic run go on from the loop: what is in the checkout becomes
// the task's work, and the checkout is left clean.
func (l *Loop) Reclaim(ctx context.Context) error {
	last := l.handover()
	if last == nil {
		return nil
	}
	if blocker, err := l.Project.Root.File(flow.BlockerFile); err != nil || blocker != nil {
		return err // the run stops at it, and the user may be at work on the task
	}
	c := l.newCall(Hand{Action: Perform}, last.Task)
	if _, err := c.takeOver(ctx); err != nil {
		return err
	}
	if err := l.Checkout.Release(ctx); err != nil {
		return err
	}
	text := "going on from the manual loop, with what it left in the checkout as the work on " + c.log.Task(c.key).ID
	return c.log.Record(c.key, journal.Notice{Text: text})
}

// takeOver takes up the task and the checkout, with what is in it as the task's work.
// It reports whether that amounts to a step: choosing, or finishing one.
func (c *call) takeOver(ctx context.Context) (took bool, err error) {
	found, err := c.survey(ctx)
	if err != nil {
		return false, err
	}
	if err := c.spareEarlierEdits(found); err != nil {
		return false, err
	}
	store, was := c.loop.Driver.Store, c.log.Task(c.key)
	listed, _ := store.Plan().Task(c.key)
	if err := c.task.Begin(ctx, listed); err != nil {
		return false, err
	}
	switch work := c.log.Task(c.key).Work; {
	case c.last != nil || work.Empty():
		if took, err = c.takeIn(ctx, found.Snapshot, was.Work); err != nil {
			return false, err
		}
	case !found.Empty():
		return false, fmt.Errorf(
			"%s has saved work to go on from, and your checkout has other changes; commit or stash them first",
			flow.Line(listed.ID),
		)
	}
	if err := errors.Join(c.announce(found), store.Keep()); err != nil {
		return false, err
	}
	return took || was.Work.Base == "" && c.hand.Action != Perform, c.loop.Checkout.Occupy(ctx, found)
}

// spareEarlierEdits refuses to choose a task while the user has edits that its commit
// would take along. They are the task's if another tool has begun it.
func (c *call) spareEarlierEdits(found workspace.Found) error {
	if c.last != nil || found.Empty() || c.loop.Branch.Private() {
		return nil
	}
	move, err := c.task.Decide()
	if _, fresh := move.(flow.Run); fresh {
		return fmt.Errorf(
			"you have uncommitted changes, which would enter the commit of %s; commit or stash them, then call again",
			flow.Line(c.log.Task(c.key).ID),
		)
	}
	return err
}

// survey returns what is in the checkout. Unless an agent reports, a change to the
// settings is the user's own, and one to a protected file is theirs to undo.
func (c *call) survey(ctx context.Context) (workspace.Found, error) {
	p, checkout := c.loop.Project, c.loop.Checkout
	var theirs []string
	if c.last != nil {
		theirs = slices.Clone(c.last.Theirs)
	}
	if c.last != nil && c.hand.Action == Report {
		return checkout.Survey(ctx, theirs, false)
	}
	found, err := checkout.Survey(ctx, append(theirs, config.FileName), c.last == nil)
	if err != nil || found.Empty() {
		return found, err
	}
	changed, err := p.Repo.Changed(ctx, found.Base, found.Commit)
	for _, entry := range changed {
		if len(guard.Protected([]string{entry.Path}, project.Protected(p.Config))) > 0 {
			return found, fmt.Errorf("%s is protected, so no task may change it; commit or undo the change first", entry.Path)
		}
	}
	return found, err
}

// announce says, as a task is chosen, what becomes of the checkout's changes.
func (c *call) announce(found workspace.Found) error {
	var notices []journal.Payload
	if c.last == nil && !found.Empty() {
		notices = append(notices, journal.Notice{Text: "your uncommitted changes count as work on this task"})
	}
	if c.last == nil && len(found.LeftOut) > 0 {
		text := "these files stay out of the task's commit unless you 'git add' them: " + workspace.Some(found.LeftOut)
		notices = append(notices, journal.Notice{Text: text})
	}
	return c.log.Record(c.key, notices...)
}

// stillOffered reports whether the last call offered the same steps, and none has been
// taken since.
func (c *call) stillOffered(run flow.Run) bool {
	h := c.log.Task(c.key)
	return c.last != nil && c.last.Offered == run[0].Label() && c.last.After == len(h.Steps()) && c.last.Serial == h.Serial
}

// handOver leaves the task's work in the checkout, with what its next step needs.
func (c *call) handOver(ctx context.Context) error {
	h := c.log.Task(c.key)
	if !c.loop.Checkout.Taken() || !h.Status.Runnable() || h.Work.Base == "" {
		return nil
	}
	if err := c.task.CatchUp(ctx); err != nil {
		return err
	}
	next := journal.Handover{Task: c.key, After: len(h.Steps()), Serial: h.Serial, Unseen: c.hand.Action == Perform}
	move, err := c.task.Decide()
	if run := offered(move); run != nil && h.Phase() == journal.PhaseRunning {
		err = c.offer(run, &next)
	}
	return errors.Join(
		err, c.loop.Driver.Store.Keep(), c.loop.Checkout.HandOver(ctx, c.log.Task(c.key).Work.Snapshot, next),
	)
}

// offer readies the checkout for agent steps, and writes their prompts.
func (c *call) offer(run flow.Run, next *journal.Handover) error {
	p := c.loop.Project
	if next.Offered = run[0].Label(); c.stillOffered(run) {
		next.Since = c.last.Since
	} else {
		files, err := c.loop.Driver.Turns.Working(c.key)
		if err != nil {
			return err
		}
		var steps []step.Step
		for _, call := range run {
			steps = append(steps, call.Step)
			if call.Signal != "" {
				files = files.With(call.Signal, nil)
			}
		}
		if err := p.Root.Write(files); err != nil {
			return err
		}
		next.Since = runner.Outdate(p.Root, steps...)
	}
	for i, call := range run {
		// An agent that the user starts lacks the variables of one of Ralph's.
		prompt := strings.ReplaceAll(p.Mask.Mask(call.Prompt), "$RALPH_EVIDENCE_DIR", c.evidence())
		file := c.log.Dir().Path("offered", fmt.Sprintf("prompt-%d.md", i+1))
		if err := atomicfile.Write(file, []byte(prompt), 0o600); err != nil {
			return fmt.Errorf("write the prompt: %w", err)
		}
		c.outcome.Prompts = append(c.outcome.Prompts, file)
	}
	return nil
}
