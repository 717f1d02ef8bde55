// Package branchreview has fresh agents read the whole branch against the whole plan. A
// second agent confirms each finding, which then becomes a task like any other.
//
// The review is one chore, and each reading a round of it. What a round has done is in
// the journal, so a review that is asked for again repeats no step.
package branchreview

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/engine/attempt"
	"ralph/internal/engine/halt"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// MaxRounds is how often in a row findings become tasks. One more reading follows, whose
// findings are left to the user.
const MaxRounds = 3

// Reviewer reviews one branch. No task may run meanwhile.
type Reviewer struct {
	Project *project.Project
	Branch  *workspace.Branch
	Driver  *attempt.Driver
}

// Round reads the branch once. It reports whether there are new tasks, after which it
// is to be called again. If findings are left to the user, the error is a halt.
func (r *Reviewer) Round(abort context.Context) (added bool, err error) {
	ctx := context.WithoutCancel(abort)
	if added, err := r.addTasks(ctx); added || err != nil { // a killed run may owe some
		return added, err
	}
	tip, err := r.Branch.Tip(ctx)
	if err != nil {
		return false, err
	}
	at := r.standing(tip)
	switch {
	case at.open > 0:
		text := fmt.Sprintf("the branch is not reviewed as a whole, since tasks are still open: %d", at.open)
		return false, r.Driver.Log.Record("", journal.Notice{Text: text, Warning: true})
	case at.untold != nil:
		return false, r.conclude(*at.untold)
	}
	round, err := r.open(ctx, tip, at.rounds+1)
	if err != nil {
		return false, err
	}
	findings, err := round.confirmed(abort)
	if err != nil {
		return false, err
	}
	if err := r.Driver.Store.Refresh(ctx); err != nil {
		return false, err
	}
	result := sort(findings, r.Driver.Store.Plan(), at.rounds < MaxRounds)
	result.Commit = tip
	if err := round.chore.Record(result); err != nil {
		return false, err
	}
	if len(result.Tasks) == 0 {
		return r.standing(tip).open > 0, r.conclude(result) // the user may have added one
	}
	return r.addTasks(ctx)
}

// standing is how far the review has come.
type standing struct {
	// open counts the plan's unfinished tasks, and rounds the last readings that added some.
	open, rounds int
	// untold is the end of a review of this tip, if a kill kept the user from hearing of it.
	untold *journal.BranchReviewed
}

func (r *Reviewer) standing(tip string) (at standing) {
	r.Driver.Log.View(func(s *journal.State, p *journal.Plan) {
		at.open = p.Unfinished()
		for _, review := range slices.Backward(p.Reviews) {
			if len(review.Tasks) > 0 {
				at.rounds++
				continue
			}
			told := slices.ContainsFunc(s.Runs[review.Run:], func(run *journal.Run) bool { return !run.Ended.IsZero() })
			if at.rounds == 0 && review.Commit == tip && !told {
				at.untold = &review.BranchReviewed
			}
			break
		}
	})
	return at
}

// sort parts the findings that become tasks from those that are left to the user: the
// plan cannot take them, or a task has failed to mend them before.
func sort(findings []journal.Finding, p *plan.Plan, mend bool) (result journal.BranchReviewed) {
	for _, f := range findings {
		next, err := p.Add(taskOf(f))
		if err != nil || !mend || slices.ContainsFunc(p.Tasks, func(t plan.Task) bool { return t.Title == f.Title }) {
			result.Left = append(result.Left, f)
			continue
		}
		p, f.Title = next.Plan, next.Task.Title
		result.Tasks = append(result.Tasks, f)
	}
	return result
}

func taskOf(f journal.Finding) plan.NewTask {
	criterion := "This finding of the review of the whole branch is mended: " + f.Text
	return plan.NewTask{Title: f.Title, Criteria: []string{criterion}}
}

// addTasks writes into the plan those tasks of the last round that it has never had.
func (r *Reviewer) addTasks(ctx context.Context) (added bool, err error) {
	if err := r.Driver.Store.Refresh(ctx); err != nil {
		return false, err
	}
	var owed []journal.Finding
	r.Driver.Log.View(func(_ *journal.State, p *journal.Plan) {
		if len(p.Reviews) == 0 {
			return
		}
		known := p.Histories()
		owed = slices.DeleteFunc(slices.Clone(p.Reviews[len(p.Reviews)-1].Tasks), func(f journal.Finding) bool {
			return slices.ContainsFunc(known, func(t *journal.Task) bool { return t.Title == f.Title })
		})
	})
	if len(owed) == 0 {
		return false, nil
	}
	var notices []journal.Payload
	err = r.Driver.Store.Edit(ctx, func(p *plan.Plan) (*plan.Plan, error) {
		for _, f := range owed {
			next, err := p.Add(taskOf(f))
			if err != nil {
				return nil, err
			}
			text := "the review of the branch added " + flow.Line(next.Task.ID) + ": " + f.Title
			p, notices = next.Plan, append(notices, journal.Notice{Text: text, Warning: true})
		}
		return p, nil
	})
	if err != nil {
		return false, err
	}
	return true, r.Driver.Log.Record("", notices...)
}

// conclude says how the review has ended.
func (r *Reviewer) conclude(result journal.BranchReviewed) error {
	if len(result.Left) == 0 {
		return r.Driver.Log.Record("", journal.Notice{Text: "the review of the branch finds nothing more to mend"})
	}
	var list strings.Builder
	for _, f := range result.Left {
		list.WriteString("\n- " + flow.Line(f.Text))
	}
	return halt.For(journal.ReasonFindings, "The review of the whole branch leaves these findings to you:%s",
		list.String())
}

// open takes up a round on a tip.
func (r *Reviewer) open(ctx context.Context, tip string, number int) (*round, error) {
	subject, err := r.subject(ctx, tip)
	if err != nil {
		return nil, err
	}
	title := fmt.Sprintf("the whole branch, round %d", number)
	chore, err := r.Driver.Chore("review", journal.ChoreStarted{ID: "review", Title: title})
	if err != nil {
		return nil, err
	}
	work := step.Work{Snapshot: step.At(tip)}
	if err := chore.Record(journal.WorkSaved{Work: &work}); err != nil {
		return nil, err
	}
	return &round{project: r.Project, turns: r.Driver.Turns, chore: chore, subject: subject}, nil
}

// Vet returns why a plan is not ready to be reviewed as a whole, given its history. The
// tasks that a review has added are done on the way.
func Vet(p *plan.Plan, history *journal.Plan) error {
	var open []string
	for _, t := range p.Tasks {
		added := slices.ContainsFunc(history.Reviews, func(r journal.BranchReview) bool {
			return slices.ContainsFunc(r.Tasks, func(f journal.Finding) bool { return f.Title == t.Title })
		})
		if t.Status == plan.Open && !history.Task(t.Key).Skipped && !added {
			open = append(open, flow.Line(t.ID))
		}
	}
	if len(open) == 0 {
		return nil
	}
	return fmt.Errorf("the branch cannot be held against the whole plan while tasks are open (%s); "+
		"'ralph run --final-review' does them first, and 'ralph skip ID' leaves one out", workspace.Some(open))
}
