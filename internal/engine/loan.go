package engine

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
	"ralph/internal/runner"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Between two calls of the manual loop the checkout is the user's, with a task's
// work in it. This file takes it from them, and gives it back.

// loan returns what the manual loop has left in the checkout, if that is for an
// unfinished task of this plan, on this branch.
func (e *Engine) loan() (loan *journal.Loan) {
	e.Journal.View(func(s *journal.State) {
		c := s.Checkout
		if c.Loan == nil || c.Plan != e.planID || c.Branch != e.branch.Name {
			return
		}
		p := s.Plan(e.planID)
		if t := p.Task(c.Loan.Task); slices.Contains(p.Tasks, t) && t.Status.Runnable() && !t.Skipped {
			loan = c.Loan
		}
	})
	return loan
}

// reclaim lets an automatic run go on from the manual loop: what is in the
// checkout becomes the task's work, and the checkout is left clean.
func (e *Engine) reclaim(ctx context.Context) error {
	loan := e.loan()
	if e.ByHand || loan == nil {
		return nil
	}
	if blocker, err := e.root.File(flow.BlockerFile); err != nil || blocker != nil {
		return err // the run stops at it, and the user may be at work on the task
	}
	e.equip(ctx, true)
	m := &manual{task: &task{Engine: e, key: loan.Task, slot: workspace.FirstSlot}, Hand: Hand{Action: Perform}, lent: loan}
	if _, err := m.borrow(ctx); err != nil {
		return err
	}
	notice := journal.Notice{Text: "going on from the manual loop, with what it left in the checkout as the work on " + e.history(m.key).ID}
	return errors.Join(e.pool.Release(ctx), e.record(m.key, notice))
}

// borrow takes up the task and the checkout, with what is in it as the task's
// work. It reports whether that amounts to a step: choosing, or finishing one.
func (m *manual) borrow(ctx context.Context) (took bool, err error) {
	found, err := m.survey(ctx)
	if err != nil {
		return false, err
	}
	if err := m.spareEarlierEdits(found); err != nil {
		return false, err
	}
	p, _ := m.books()
	listed, _ := p.Task(m.key)
	was := m.history(m.key)
	if err := m.begin(ctx, listed, was); err != nil {
		return false, err
	}
	switch work := m.history(m.key).Work; {
	case m.lent != nil || work.Empty():
		if took, err = m.takeIn(ctx, found.Snapshot, was.Work); err != nil {
			return false, err
		}
	case !found.Empty():
		return false, fmt.Errorf("%s has saved work to go on from, and your checkout has other changes; commit or stash them first", flow.Line(listed.ID))
	}
	if err := errors.Join(m.announce(found), m.keep()); err != nil {
		return false, err
	}
	return took || was.Work.Base == "" && m.Action != Perform, m.pool.Borrow(ctx, found)
}

// spareEarlierEdits refuses to choose a task while the user has edits that its
// commit would take along. They are the task's if another tool has begun it.
func (m *manual) spareEarlierEdits(found workspace.Found) error {
	if m.lent != nil || found.Empty() || m.branch.Private() {
		return nil
	}
	move, err := m.decide()
	if _, fresh := move.(flow.Run); fresh {
		return fmt.Errorf("you have uncommitted changes, which would enter the commit of %s; commit or stash them, then call again", flow.Line(m.history(m.key).ID))
	}
	return err
}

// survey returns what is in the checkout. Unless an agent reports, a change to
// the settings is the user's own, and one to a protected file is theirs to undo.
func (m *manual) survey(ctx context.Context) (workspace.Found, error) {
	var theirs []string
	if m.lent != nil {
		theirs = slices.Clone(m.lent.Theirs)
	}
	if m.lent != nil && m.Action == Report {
		return m.pool.Survey(ctx, theirs, false)
	}
	found, err := m.pool.Survey(ctx, append(theirs, config.FileName), m.lent == nil)
	if err != nil || found.Empty() {
		return found, err
	}
	changed, err := m.Repo.Changed(ctx, found.Base, found.Commit)
	for _, entry := range changed {
		if len(guard.Protected([]string{entry.Path}, m.protected())) > 0 {
			return found, fmt.Errorf("%s is protected, so no task may change it; commit or undo the change first", entry.Path)
		}
	}
	return found, err
}

// maxNamed bounds the files that a notice names.
const maxNamed = 5

// announce says, as a task is chosen, what becomes of the checkout's changes.
func (m *manual) announce(found workspace.Found) error {
	var notices []journal.Payload
	if m.lent == nil && !found.Empty() {
		notices = append(notices, journal.Notice{Text: "your uncommitted changes count as work on this task"})
	}
	if names := found.LeftOut; m.lent == nil && len(names) > 0 {
		if len(names) > maxNamed {
			names = append(slices.Clone(names[:maxNamed]), fmt.Sprintf("and %d more", len(names)-maxNamed))
		}
		notices = append(notices, journal.Notice{Text: "these files stay out of the task's commit unless you 'git add' them: " + strings.Join(names, ", ")})
	}
	return m.record(m.key, notices...)
}

// stillOffered reports whether the last call offered the same steps, and none
// has been taken since.
func (m *manual) stillOffered(run flow.Run) bool {
	h := m.history(m.key)
	return m.lent != nil && m.lent.Offered == run[0].Label() && m.lent.After == len(h.Steps()) && m.lent.Serial == h.Serial
}

// lend leaves the task's work in the checkout, with what its next step needs.
func (m *manual) lend(ctx context.Context) error {
	h := m.history(m.key)
	if m.key == "" || !m.pool.Taken() || !h.Status.Runnable() || h.Work.Base == "" {
		return nil
	}
	if _, err := m.catchUp(ctx); err != nil {
		return err
	}
	loan := journal.Loan{Task: m.key, After: len(h.Steps()), Serial: h.Serial, Unseen: m.Action == Perform}
	move, err := m.decide()
	if run := (Position{Move: move}).Offered(); run != nil && h.Phase() == journal.PhaseRunning {
		err = m.offer(run, &loan)
	}
	return errors.Join(err, m.keep(), m.pool.Lend(ctx, m.history(m.key).Work.Snapshot, loan))
}

// offer readies the checkout for agent steps, and writes their prompts.
func (m *manual) offer(run flow.Run, loan *journal.Loan) error {
	if loan.Offered = run[0].Label(); m.stillOffered(run) {
		loan.Since = m.lent.Since
	} else {
		files, err := m.working(m.key)
		if err != nil {
			return err
		}
		var steps []step.Step
		for _, c := range run {
			steps = append(steps, c.Step)
			if c.Signal != "" {
				files = files.With(c.Signal, nil)
			}
		}
		if err := m.root.Write(files); err != nil {
			return err
		}
		loan.Since = runner.Outdate(m.root, steps...)
	}
	for i, c := range run {
		// An agent that the user starts lacks the variables of one of Ralph's.
		prompt := strings.ReplaceAll(m.mask.Mask(c.Prompt), "$RALPH_EVIDENCE_DIR", m.evidence())
		m.prompts = append(m.prompts, m.Journal.Dir.Path("offered", fmt.Sprintf("prompt-%d.md", i+1)))
		if err := atomicfile.Write(m.prompts[i], []byte(prompt), 0o600); err != nil {
			return err
		}
	}
	return nil
}
