package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/runner"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// slot is one that no run uses: a killed run may have left work in any of its own.
const slot = workspace.FirstSlot - 1

// scratch is the worktree in which the agent drafts.
type scratch struct {
	Drafter
	brief  Brief
	runner *runner.Local
	dir    journal.Dir
	base   string
	// copies are the user's uncommitted files.
	copies plan.Files
	// agents are those still to be tried, and steps counts their runs.
	agents []string
	steps  int
}

func (d Drafter) openScratch(ctx context.Context, b Brief) (*scratch, error) {
	c, dir := d.Config, journal.In(d.Repo.GitDir).Planning()
	mask, err := project.Secrets(ctx, d.Repo, c)
	if err != nil {
		return nil, err
	}
	sandboxed, _, err := project.Sandbox(c)
	if err != nil {
		return nil, err
	}
	slots := workspace.NewWorktrees(ctx, workspace.Options{
		Repo: d.Repo, Home: workspace.HomeOf(d.Repo), Settings: c.Workspace, Bare: true, Sandboxed: sandboxed, Mask: mask,
	})
	branch, err := d.Repo.Branch(ctx)
	if err != nil {
		return nil, err
	}
	var base string
	if branch == "" {
		base, err = d.Repo.Resolve(ctx, "HEAD")
	} else {
		base, err = workspace.NewBranch(d.Repo, branch).Tip(ctx)
	}
	if err != nil {
		return nil, err
	}
	at := &scratch{
		Drafter: d, brief: b, base: base, agents: append([]string{c.Agent}, c.Fallback...),
		runner: runner.NewMachine(d.Repo, slots, mask).With(*c, dir), dir: dir,
	}
	if at.copies, err = at.uncommitted(ctx); err != nil {
		return nil, err
	}
	return at, os.RemoveAll(dir.Steps())
}

// answers returns globs of the files in which an answer may come. Agents that
// know Ralph write a prd.json, whatever they are told.
func (d *scratch) answers() []string {
	globs := []string{file, "**/prd.json"}
	if filepath.IsLocal(d.brief.Path) {
		globs = append(globs, plan.Literal(d.brief.Path))
	}
	return globs
}

func (d *scratch) close(ctx context.Context) error {
	return workspace.HomeOf(d.Repo).Remove(ctx, d.Repo, workspace.SlotName(slot, step.Agent))
}

// ask runs an agent, and returns its answer, or nil if it gave none. The last
// answer, if there is one, is there for it to correct.
func (d *scratch) ask(ctx context.Context, prompt string, last []byte) ([]byte, error) {
	given := plan.Files{file: last}
	if d.brief.Existing != nil {
		given[d.brief.Path] = d.brief.Existing.Files[d.brief.Path]
	}
	for {
		name := d.agents[0]
		result, err := d.run(ctx, name, prompt, given)
		switch {
		case err != nil || ctx.Err() != nil:
			return nil, cmp.Or(context.Cause(ctx), err)
		case result.Outcome == agent.Finished:
			answer := answerIn(result, given, prompt)
			if answer == nil && result.Question != "" {
				return nil, fmt.Errorf("%s asks: %s\nAdd your answer to the goal, and run this again", name, result.Question)
			}
			if answer == nil {
				return last, nil
			}
			return answer, nil
		case result.Settled() || len(d.agents) == 1:
			return nil, stopped(name, result.Result)
		}
		d.agents = d.agents[1:]
		d.Observer.Warn(fmt.Sprintf("%v; going on with %s", stopped(name, result.Result), d.agents[0]))
	}
}

func stopped(name string, r agent.Result) error {
	text := name + " did not finish: " + cmp.Or(r.Detail, string(r.Outcome))
	if !r.ResetAt.IsZero() {
		text += "; its limit lifts at " + r.ResetAt.Local().Format("15:04 on 2 January")
	}
	return errors.New(strings.TrimSuffix(text+"; "+r.Cure, "; "))
}

func (d *scratch) run(ctx context.Context, name, prompt string, given plan.Files) (step.Result, error) {
	d.steps++
	call := step.Call{ID: d.steps, Step: step.Step{Kind: step.Agent, Name: "plan"}, Agent: name, Prompt: prompt}
	call.Effort = d.Config.Effort
	if name == d.Config.Agent {
		call.Model = d.Config.Model
	}
	watched, inputs := d.answers(), maps.Clone(given)
	for name, data := range d.copies {
		watched, inputs[name] = append(watched, plan.Literal(name)), data
	}
	d.Observer.Asking(call)
	heard := &hearing{Observer: d.Observer}
	product, err := d.runner.Run(ctx, step.Job{
		Slot:    slot,
		Attempt: d.steps,
		From:    step.At(d.base),
		Inputs:  inputs,
		Watch:   watched,
		Own:     watched,
		Calls:   []step.Call{call},
	}, heard)
	if product.Commit != "" && !product.Empty() {
		err = errors.Join(err, d.keep(context.WithoutCancel(ctx), product.Commit))
	}
	err = errors.Join(err, d.keepCopies(heard.result.Left))
	maps.DeleteFunc(heard.result.Left, func(name string, _ []byte) bool { return !workspace.Matches(d.answers(), name) })
	return heard.result, err
}

// keep saves what the agent changed besides its answer.
func (d *scratch) keep(ctx context.Context, commit string) error {
	ref := fmt.Sprintf("%s/planning/%.7s", project.Refs(d.Repo), commit)
	if err := d.Repo.SetRef(ctx, ref, commit); err != nil {
		return err
	}
	d.Observer.Warn(
		"the agent changed other files in its scratch copy; yours are untouched, and 'git show " + ref + "' shows what it did",
	)
	return nil
}

// hearing is the step.Observer of one run.
type hearing struct {
	Observer
	result step.Result
}

func (*hearing) Started() error { return nil }

func (h *hearing) Finished(_ int, r step.Result) error {
	h.result = r
	h.Ended(r)
	return nil
}
