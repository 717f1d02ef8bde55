package enginetest

import (
	"context"
	"errors"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/check"
	"ralph/internal/runner"
	"ralph/internal/step"
	"ralph/internal/test/gittest"
)

// Broken is the file that turns every check red while it says "yes".
const Broken = "broken"

// Runner is a step.Runner that only makes commits. Its agents claim whatever they write.
type Runner struct {
	// Writes holds the files of the next steps that edit, as names and contents in turn.
	Writes [][]string
	// Says holds the messages of the next steps that only read. After those, they approve.
	Says []string
	// Dies leaves each job open, as a kill would.
	Dies bool

	repo *gittest.Repo
	ran  []string
	// left is what the last job made.
	left step.Product
}

// ErrDied is the error of a Runner that Dies.
var ErrDied = errors.New("the runner died")

// Ran returns the names of the steps that have run since it was last asked.
func (r *Runner) Ran() string {
	defer func() { r.ran = nil }()
	return strings.Join(r.ran, " ")
}

// Run implements step.Runner.
func (r *Runner) Run(ctx context.Context, job step.Job, o step.Observer) (_ step.Product, err error) {
	if err := o.Started(); err != nil {
		return step.Product{}, err
	}
	r.left = step.Product{Snapshot: job.From, Unchanged: true}
	if job.Edits() && len(r.Writes) > 0 {
		written := r.repo.Child(job.From.Commit, r.Writes[0]...)
		r.Writes, r.left.Unchanged = r.Writes[1:], false
		if r.left.Commit, err = r.repo.CommitTree(ctx, written+"^{tree}", job.From.Base, "Work"); err != nil {
			return step.Product{}, err
		}
	}
	if r.Dies {
		return step.Product{}, ErrDied
	}
	call := job.Calls[0]
	r.ran = append(r.ran, call.Step.Name)
	return r.left, o.Finished(call.ID, r.result(job, call.Step))
}

func (r *Runner) result(job step.Job, s step.Step) step.Result {
	ended := agent.Result{Outcome: agent.Finished, Message: "Result: APPROVED"}
	switch {
	case s.Kind == step.Check:
		result := step.Result{Result: agent.Result{Outcome: agent.Finished}}
		for _, c := range s.Checks {
			passed := r.repo.Show(job.From.Commit, Broken) != "yes"
			checked := check.Result{Name: c.Label(), Run: c.Command(), Passed: passed}
			result.Checks = append(result.Checks, step.Checked{Result: checked})
		}
		return result
	case job.Edits():
		ended.Message = "<promise>DONE</promise>"
	case len(r.Says) > 0:
		ended.Message, r.Says = r.Says[0], r.Says[1:]
	}
	return runner.Read(nil, s, ended)
}

// Resume implements step.Runner.
func (r *Runner) Resume(context.Context, step.Job, step.Observer) (step.Product, error) {
	return r.left, nil
}
