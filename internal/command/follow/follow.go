// Package follow stays with a pull request: what its reviewers and its CI ask for
// becomes tasks, and what lands is pushed and answered.
//
// It keeps no state of its own, so a kill loses none. A request has a task if a
// title in the plan holds its key, and an answer if a reply on GitHub does.
package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"ralph/internal/command/forge"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/view"
)

// tasksPerRound bounds the work between two pushes.
const tasksPerRound = 20

// Plan is the plan that the pull request came from.
type Plan interface {
	// Standing returns how it stands now.
	Standing(ctx context.Context) (view.Standing, error)
	// Add appends a task, and returns its id.
	Add(ctx context.Context, t plan.NewTask) (string, error)
	// Run works on one task, and returns what that cost in dollars. A task that
	// does not land is no error.
	Run(ctx context.Context, j Job) (float64, error)
}

// Job is a task to run.
type Job struct {
	ID string
	// Details are for the agent, and do not belong in the plan.
	Details string
	// No agent may start beyond Deadline, or once Budget is spent, unless it is 0.
	Deadline time.Time
	Budget   float64
}

// Limits bound a Follower.
type Limits struct {
	// Rounds is how often it may work and push.
	Rounds int
	Time   time.Duration
	// Budget is in dollars; 0 is no limit.
	Budget float64
	// Pause is the time between two looks at the pull request.
	Pause time.Duration
	// UntilGreen ends it once CI has finished and nothing is left to do.
	UntilGreen bool
}

// Follower follows one pull request.
type Follower struct {
	Pull   forge.Pull
	Trust  *forge.Trust
	Branch *Branch
	Plan   Plan
	Limits Limits
	Out    io.Writer

	deadline time.Time
	rounds   int
	spent    float64
	// halt is why no further task may be run.
	halt error
	said map[string]bool
}

// outlook is what one look at the pull request found.
type outlook struct {
	plan view.Standing
	// todo holds the requests that an agent is to work on.
	todo []request
	// unsettled says what else keeps the pull request from being ready, if anything.
	unsettled error
	// waiting is set while CI runs.
	waiting bool
}

var errMerged = errors.New("merged")

// Follow returns nil if the pull request is merged, or if in the end it is green
// and answered. Otherwise it says what is left.
func (f *Follower) Follow(ctx context.Context) error {
	f.deadline, f.said = time.Now().Add(f.Limits.Time), map[string]bool{}
	f.Branch.Due = true
	for {
		o, err := f.look(ctx)
		switch cause := forge.CauseOf(err); {
		case errors.Is(err, errMerged):
			f.say("The pull request is merged. If work has landed since, 'ralph pr' opens a new one.")
			return nil
		case cause == forge.RateLimited || cause == forge.Unavailable:
			f.say("%v Trying again until %s.", err, view.Clock(f.deadline, time.Now()))
			o = outlook{unsettled: err, waiting: true}
		case err != nil:
			return err
		}
		if len(o.todo) > 0 {
			if err := f.work(ctx, o.todo); err != nil {
				return err
			}
			continue
		}
		left := time.Until(f.deadline)
		if left <= 0 || f.Limits.UntilGreen && !o.waiting {
			return o.unsettled
		}
		select {
		case <-time.After(min(left, f.Limits.Pause)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// look brings the branch in step with the pull request, answers what has been
// dealt with, and returns what has not.
func (f *Follower) look(ctx context.Context) (o outlook, err error) {
	standing, err := f.Pull.Standing(ctx)
	switch {
	case err != nil:
		return o, err
	case standing.Merged:
		return o, errMerged
	case !standing.Open():
		return o, fmt.Errorf("%s is closed, so nothing more is pushed; what has landed is on %s, "+
			"and 'ralph pr' opens a new pull request", f.Pull.URL(), f.Branch.Name)
	}
	head, err := f.Branch.Sync(ctx, f.say)
	if err != nil {
		return o, err
	}
	if o.plan, err = f.Plan.Standing(ctx); err != nil {
		return o, err
	}
	requests, err := f.comments(ctx, o.plan.Plan.Tasks)
	if err != nil {
		return o, err
	}
	for _, r := range requests {
		if err := f.sort(ctx, r, &o); err != nil {
			return o, err
		}
	}
	err = f.checks(ctx, standing, head, &o)
	return o, err
}

// sort deals with a request by how its task stands.
func (f *Follower) sort(ctx context.Context, r request, o *outlook) error {
	switch t := r.task; {
	case t == nil || t.Phase() == journal.PhasePending || t.Phase() == journal.PhaseRunning:
		o.todo = append(o.todo, r)
	case t.Unfinished():
		f.unsettle(o, "task %s needs you; 'ralph report' says why", t.ID)
	case t.Landing != nil && t.Phase() == journal.PhaseDone && r.comment != nil:
		return f.answer(ctx, r, o)
	}
	return nil
}

// answer replies to a comment whose task has landed, once GitHub has the commit.
func (f *Follower) answer(ctx context.Context, r request, o *outlook) error {
	landing := *r.task.Landing
	landing.Commit = cmp.Or(o.plan.Moved[landing.Commit], landing.Commit) // the user may have rebased it
	pushed, err := f.Branch.Publish(ctx, landing.Commit, f.say)
	if err != nil {
		return err
	}
	if !pushed {
		f.unsettle(o, "%s has no reply, since %s is not on the branch any more",
			r.comment.URL, view.Commit(landing.Commit))
		return nil
	}
	if err := f.Pull.Reply(ctx, *r.comment, reply(r, landing)); err != nil {
		return err
	}
	f.say("Replied to %s with %s.", r.comment.URL, view.Commit(landing.Commit))
	return nil
}

// work does one round, or returns the limit that forbids it.
func (f *Follower) work(ctx context.Context, todo []request) error {
	if err := f.limit(); err != nil {
		return fmt.Errorf("%w, with %s left; the same command goes on from here", err, view.Count(len(todo), "request"))
	}
	for _, r := range todo[:min(len(todo), tasksPerRound)] {
		if f.limit() != nil {
			break
		}
		if err := f.run(ctx, r); err != nil {
			return err
		}
	}
	f.rounds++
	return nil
}

func (f *Follower) limit() error {
	switch {
	case f.rounds >= f.Limits.Rounds:
		return fmt.Errorf("stopped after %s (--rounds)", view.Count(f.rounds, "round"))
	case f.Limits.Budget > 0 && f.spent >= f.Limits.Budget:
		return fmt.Errorf("stopped after spending $%.2f (--budget)", f.spent)
	case !time.Now().Before(f.deadline):
		return fmt.Errorf("stopped after %s (--for)", view.Duration(f.Limits.Time))
	default:
		return f.halt
	}
}

// run gives a request its task, unless it has one, and runs that.
func (f *Follower) run(ctx context.Context, r request) (err error) {
	job := Job{Details: r.details, Deadline: f.deadline}
	if f.Limits.Budget > 0 {
		job.Budget = f.Limits.Budget - f.spent
	}
	if r.task != nil {
		job.ID = r.task.ID
	} else if job.ID, err = f.Plan.Add(ctx, r.wanted); err != nil {
		return err
	}
	f.say("Task %s: %s", job.ID, r.wanted.Title)
	spent, err := f.Plan.Run(ctx, job)
	if err != nil {
		return err
	}
	f.spent += spent
	after, err := f.Plan.Standing(ctx)
	if err != nil {
		return err
	}
	switch t := taskOf(r.key, after.Plan.Tasks); {
	case t == nil || t.Phase() == journal.PhasePending:
		f.halt = fmt.Errorf("the run ended before task %s did", job.ID)
	case t.Landing != nil:
		f.Branch.Due = true
	}
	return nil
}

// unsettle tells of something that keeps the pull request from being ready.
func (f *Follower) unsettle(o *outlook, format string, args ...any) {
	err := fmt.Errorf(format, args...)
	f.say("Not ready: %v.", err)
	o.unsettled = errors.Join(o.unsettled, err)
}

// say prints a line, unless an earlier look has.
func (f *Follower) say(format string, args ...any) {
	line := view.Phrase(fmt.Sprintf(format, args...))
	if !f.said[line] {
		f.said[line] = true
		fmt.Fprintln(f.Out, line)
	}
}

// request is something that the pull request asks for.
type request struct {
	// key is unique to it, and stands in its task's title.
	key     string
	wanted  plan.NewTask
	details string
	// task is nil until it has one.
	task *journal.Task
	// comment is the one to answer; nil for CI.
	comment *forge.Comment
}

// titled returns the title of a request's task. It becomes a commit's subject.
func titled(key, words string) string {
	const longest = 100
	return forge.Defuse(view.Clip(view.Line(words), longest)) + " (" + key + ")"
}

func taskOf(key string, tasks []*journal.Task) *journal.Task {
	for _, t := range tasks {
		if strings.Contains(t.Title, "("+key+")") {
			return t
		}
	}
	return nil
}
