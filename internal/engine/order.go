package engine

import (
	"cmp"
	"context"
	"fmt"

	"ralph/internal/control"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/workspace"
)

// Obey carries out an order about a plan that no run is working on.
func Obey(ctx context.Context, p *project.Project, j *journal.Journal, o control.Order) error {
	current, err := p.Repo.Branch(ctx)
	if err != nil {
		return err
	}
	r, err := openRecords(p, j, workspace.NewBranch(p.Repo, cmp.Or(p.Plan.Branch, current)))
	if err != nil {
		return err
	}
	_, err = r.obey(o)
	return err
}

// obey records what an order about a task comes to, and returns the task's key.
func (r records) obey(o control.Order) (key string, err error) {
	p := r.store.Plan()
	task, ok := p.Lookup(o.ID)
	if !ok {
		return "", fmt.Errorf("%s has no task %q; 'ralph status' lists the ids", p.Path, o.ID)
	}
	o.Text = r.project.Mask.Mask(o.Text)
	event, err := interpret(o, p.Path, task, r.log.Task(task.Key), r.project.Flow.Profile())
	if err != nil {
		return "", err
	}
	return task.Key, r.files.Unblock(task.Key, event)
}

// interpret returns the event that an order about a task of the plan at path comes to.
func interpret(o control.Order, path string, task plan.Task, h journal.Task, profile flow.Profile) (journal.Payload, error) {
	id, word := flow.Line(task.ID), flow.ShellWord(task.ID)
	switch phase := h.Phase(); {
	case phase == journal.PhaseDone:
		return nil, fmt.Errorf("%s is done; to have it done again, clear its mark in the plan", id)
	case o.Verb == control.Skip && profile.SkipRefusal != "":
		return nil, fmt.Errorf("%s %s", path, profile.SkipRefusal)
	case o.Verb == control.Skip:
		return journal.Skipped{Fingerprint: task.Fingerprint()}, nil
	case o.Verb == control.Answer && phase != journal.PhaseWaiting:
		return nil, fmt.Errorf("%s has asked no question; 'ralph retry %s --hint TEXT' gives it a hint", id, word)
	case o.Verb == control.Answer:
		return journal.Answered{Text: o.Text}, nil
	case phase == journal.PhaseRunning && profile.RunningAdvice != "":
		return nil, fmt.Errorf("%s %s", path, profile.RunningAdvice)
	case phase == journal.PhaseRunning:
		return nil, fmt.Errorf("%s is running; wait until it has ended, or skip it first", id)
	case h.SetAside():
		return nil, fmt.Errorf("%s is set aside in the plan; 'ralph run --task %s' does it", id, word)
	case phase == journal.PhaseSkipped && !h.Skipped:
		return nil, fmt.Errorf("%s is cancelled in the plan; change its status there", id)
	default:
		return journal.Reopened{Hint: o.Text}, nil
	}
}
