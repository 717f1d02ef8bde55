package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/view"
)

// Task is one task, to be shown as one of its attempts left it.
type Task struct {
	view.Standing
	Task *journal.Task
	// Attempt is zero for a task that has had none.
	Attempt view.Attempt
	Diff    string
}

// WriteTask writes a task's evidence, review, attempts and diff.
func WriteTask(w io.Writer, t Task, term view.Terminal) error {
	p := &view.Page{Terminal: term}
	p.Line("%s %s", p.Bold(view.Phrase(t.Task.ID)+":"), p.Bold(view.Phrase(t.Task.Title)))
	t.state(p)
	if t.Attempt.Number == 0 {
		if criteria := t.Unjudged(t.Task); len(criteria) > 0 {
			p.Heading("Criteria")
			p.Criteria("  ", criteria)
		}
		return p.Flush(w)
	}
	t.attempts(p)
	t.evidence(p)
	t.diff(p)
	return p.Flush(w)
}

func (t Task) state(p *view.Page) {
	state := p.Phase(t.Task.Phase(), view.State(t.Task))
	switch need := t.Need(t.Task); {
	case need != nil:
		if need.Phase == journal.PhaseBlocked {
			need.Words = nil // they are part of the attempt's evidence
		}
		p.Heading("Needs you")
		p.Need(*need)
	case t.Task.Landing != nil:
		l := *t.Task.Landing
		p.Item("  ", "%s, %s: %s %s", state, p.Proven(t.Proof(t.Task, l)), t.ShortCommit(l), view.Phrase(l.Subject))
	case t.Task.Phase() == journal.PhaseDone:
		p.Item("  ", "%s, %s: marked done, but not landed or verified by Ralph", state, p.Proven(view.Proof{}))
	case t.Task.Undone != nil:
		p.Item("  ", "%s; its landed work was undone by %s", state, t.ShortCommit(t.Task.Undone.AsLanding()))
	case t.Attempt.Number == 0:
		p.Item("  ", "%s; nothing has been run for it", state)
	default:
		p.Item("  ", "%s", state)
	}
	for _, change := range slices.Concat(t.Task.Revisions, t.Task.Revising) {
		p.Item("  ", "You asked for a change: %s", view.Phrase(change))
	}
	for _, g := range t.Task.Guidance {
		p.Item("  ", "You said: %s", view.Phrase(g.Text))
	}
}

// maxListed is how many attempts are listed. A loop may have thousands.
const maxListed = 20

func (t Task) attempts(p *view.Page) {
	all := view.Attempts(t.Task)
	first := max(0, min(t.Attempt.Number-1, len(all)-maxListed))
	rows := [][]string{{"", "ATTEMPT", "TIME", "COST", "OUTCOME"}}
	for _, a := range all[first:min(first+maxListed, len(all))] {
		var spend view.Spend
		for _, s := range a.Steps() {
			spend.Add(s)
		}
		pointer := " "
		if a.Number == t.Attempt.Number {
			pointer = ">"
		}
		outcome := t.outcome(p.Palette, a, a.Number == len(all))
		rows = append(rows, []string{pointer, strconv.Itoa(a.Number), view.Duration(spend.Time), spend.Cost(), outcome})
	}
	p.Heading("Attempts")
	p.Table("", rows)
	if len(all) > 1 {
		note := fmt.Sprintf("Shown below: %d of %d. --attempt N shows another.", t.Attempt.Number, len(all))
		p.Item("   ", "%s", p.Dim(note))
	}
}

func (t Task) outcome(p view.Palette, a view.Attempt, newest bool) string {
	if undo, landing := view.UndoOf(t.Task, a); undo != nil {
		return "landed " + t.ShortCommit(landing) + ", undone by " + t.ShortCommit(undo.AsLanding())
	}
	switch landing, rejection := view.LandingOf(t.Task, a), a.Last().Rejection; {
	case landing != nil:
		return p.Good("landed") + " " + t.ShortCommit(*landing)
	case a.Last().Landed:
		return "landed, and was reopened"
	case rejection != nil:
		return p.Bad("rejected:") + " " + view.Phrase(rejection.Reason)
	case newest && t.Task.Active:
		return p.Accent("running")
	case newest && t.Task.NeedsUser():
		return view.State(t.Task)
	default:
		return "did not finish"
	}
}

func (t Task) evidence(p *view.Page) {
	landing, proof := view.LandingOf(t.Task, t.Attempt), t.ProofSoFar(t.Task, t.Attempt)
	if landing != nil {
		proof = t.Proof(t.Task, *landing)
	}
	if len(proof.Criteria) > 0 {
		p.Heading("Criteria")
		p.Criteria("  ", proof.Criteria)
	}
	p.Heading("Evidence")
	for _, line := range proof.Lines() {
		p.Item("  ", "%s", line)
	}
	for _, path := range proof.Screenshots {
		p.Raw("  " + view.Line(path))
	}
	if landing != nil {
		for _, remark := range landing.Remarks {
			p.Item("  "+p.Warn("!")+" ", "%s", view.Phrase(remark.Text))
		}
	}
	if r := t.Attempt.Last().Rejection; r != nil {
		p.Item("  "+p.Bad("✗")+" ", "%s", view.Phrase(r.Reason))
		if r.Cause != journal.CauseReview || len(proof.Reviews) == 0 { // else the review follows
			p.Quote("    ", view.Grounds(t.Attempt.Last()))
		}
	}
	for _, s := range proof.Reviews {
		p.Heading(strings.TrimSpace("Review " + p.Dim(view.Line(cmp.Or(s.Step.Role, s.Agent)))))
		p.Quote("  ", view.Words(flow.ReviewText(s)))
	}
}

// diff adds the patch, which is never wrapped and keeps its tabs.
func (t Task) diff(p *view.Page) {
	p.Heading("Diff")
	if t.Diff == "" {
		hadWork := func(s *journal.Step) bool { return len(s.Before.Changes) > 0 }
		if slices.ContainsFunc(t.Attempt.Steps(), hadWork) && t.Task.Ref != "" {
			p.Item("  ", "It has been cleaned away. The task's last work was saved on %s.", view.Line(t.Task.Ref))
		} else {
			p.Item("  ", "No change to the code is kept.")
		}
		return
	}
	for line := range strings.Lines(t.Diff) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i, cell := range cells {
			cells[i] = view.Clean(cell)
		}
		switch line = strings.Join(cells, "\t"); {
		case strings.HasPrefix(line, "diff "), strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
			line = p.Bold(line)
		case strings.HasPrefix(line, "+"):
			line = p.Good(line)
		case strings.HasPrefix(line, "-"):
			line = p.Bad(line)
		case strings.HasPrefix(line, "@@"):
			line = p.Accent(line)
		}
		p.Raw(line)
	}
}
