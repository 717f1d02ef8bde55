package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/control"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/suggest"
	"ralph/internal/workspace"
)

// Obey carries out an order about a plan that no run is working on, and returns what to
// tell the user. For an undo, see Undo.
func Obey(ctx context.Context, p *project.Project, j *journal.Journal, o control.Order) (said string, err error) {
	r, err := recordsForOrder(ctx, p, j)
	if err != nil {
		return "", err
	}
	return r.obey(ctx, o)
}

// recordsForOrder is openRecords without a run, which would have switched to the plan's
// branch. It refuses a version of the plan that lacks marks which are there: to record it
// would reopen those tasks.
func recordsForOrder(ctx context.Context, p *project.Project, j *journal.Journal) (records, error) {
	name, err := p.BranchName(ctx)
	if err != nil {
		return records{}, err
	}
	elsewhere, err := p.Elsewhere(ctx, name)
	if err != nil {
		return records{}, err
	}
	log := p.Log(j)
	unmarked := func(t plan.Task) bool { return t.Status != plan.Done && log.Task(t.Key).Landing != nil }
	if len(elsewhere) > 0 && slices.ContainsFunc(p.Plan.Tasks, unmarked) {
		return records{}, notCheckedOut(name)
	}
	return openRecords(p, j, workspace.NewBranch(p.Repo, name))
}

// obey carries out an order that needs no step, and returns what to tell the user.
func (r records) obey(ctx context.Context, o control.Order) (said string, err error) {
	commands := r.commands(o.From)
	defer func() { err = commands.Explain(err) }()
	o.Text = r.project.Mask.Mask(o.Text)
	switch o.Verb {
	case control.Tell:
		return r.tell(o)
	case control.Add:
		return r.add(ctx, o)
	case control.Revise:
		return r.revise(ctx, o)
	}
	p := r.store.Plan()
	task, err := lookUp(p, o.ID)
	if err != nil {
		return "", err
	}
	event, err := interpret(o, p.Path, task, r.log.Task(task.Key), r.project.Flow.Profile(), commands)
	if err != nil {
		return "", err
	}
	outcomes := map[control.Verb]string{
		control.Retry: "has fresh attempts", control.Skip: "is skipped", control.Answer: "has your answer",
	}
	return flow.Line(task.ID) + " " + outcomes[o.Verb] + ".", r.files.Unblock(task.Key, event)
}

func lookUp(p *plan.Plan, id string) (plan.Task, error) {
	task, ok := p.Lookup(id)
	if !ok {
		return task, p.NoTask(id)
	}
	return task, nil
}

// tell keeps the user's words for every later prompt.
func (r records) tell(o control.Order) (said string, err error) {
	var earlier []string
	if !o.Clear {
		r.log.View(func(_ *journal.State, p *journal.Plan) { earlier = slices.Clone(p.Told) })
	}
	text := strings.TrimSpace(o.Text)
	switch {
	case text == "":
		return "What you told agents is withdrawn.", r.log.Record("", journal.Told{Clear: true})
	case slices.Contains(earlier, text):
		return "Every later step is told that already.", nil
	case len(strings.Join(earlier, ""))+len(text) > control.MaxText:
		return "", fmt.Errorf("with what you said before, that is more than %d KB for every prompt; "+
			"add --clear to put it in the place of the rest", control.MaxText>>10)
	default:
		return "Every later step is told.", r.log.Record("", journal.Told{Text: text, Clear: o.Clear})
	}
}

// interpret returns the event that an order about a task of the plan at path comes to.
func interpret(
	o control.Order, path string, task plan.Task, h journal.Task, profile flow.Profile, c suggest.Commands,
) (journal.Payload, error) {
	id := flow.Line(task.ID)
	switch phase := h.Phase(); {
	case phase == journal.PhaseDone:
		return nil, fmt.Errorf("%s is done; '%s' has it changed, and '%s' takes it back",
			id, c.Revise(task.ID), c.Task("undo", task.ID))
	case o.Verb == control.Skip && profile.SkipRefusal != "":
		return nil, fmt.Errorf("%s %s", path, profile.SkipRefusal)
	case o.Verb == control.Skip:
		return journal.Skipped{Fingerprint: task.Fingerprint()}, nil
	case o.Verb == control.Answer && phase != journal.PhaseWaiting:
		return nil, fmt.Errorf("%s has asked no question; '%s' gives it a hint", id, c.Retry(task.ID))
	case o.Verb == control.Answer:
		return journal.Answered{Text: o.Text}, nil
	case phase == journal.PhaseRunning && profile.RunningAdvice != "":
		return nil, fmt.Errorf("%s %s", path, profile.RunningAdvice)
	case phase == journal.PhaseRunning:
		return nil, fmt.Errorf("%s is running; wait until it has ended, or skip it first", id)
	case h.SetAside():
		return nil, fmt.Errorf("%s is set aside in the plan; '%s' does it", id, c.RunTask(task.ID))
	case phase == journal.PhaseSkipped && !h.Skipped:
		return nil, fmt.Errorf("%s is cancelled in the plan; change its status there", id)
	default:
		return journal.Reopened{Hint: o.Text}, nil
	}
}
