// Package draft has an agent write a plan, or add dependencies to one. The agent
// works in a throwaway worktree, and nothing but a valid answer is taken from it.
package draft

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"ralph/internal/agent"
	"ralph/internal/check"
	"ralph/internal/config"
	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// rounds is how many answers an agent may give before Ralph gives up.
const rounds = 3

// file is where the agent is asked to put its answer.
const file = "ralph-draft.json"

//go:embed prompts
var prompts embed.FS

// Brief says what is wanted.
type Brief struct {
	// Path is the plan's file.
	Path string
	// Goal is what a new plan is for, and NotesFile where that was written, if anywhere.
	Goal, NotesFile string
	// Checks are those that will judge each task.
	Checks []check.Check
	// Existing, unless nil, is a plan that is to get dependencies; there is no goal then.
	Existing *plan.Plan
}

// Observer hears how a draft is going.
type Observer interface {
	Asking(call step.Call)
	Activity(id int, e agent.Event)
	Ended(r step.Result)
	// Refused reports what is wrong with an answer.
	Refused(faults []string)
	// Warn reports anything else that the user should know.
	Warn(text string)
}

// Drafter asks for plans in a repository, whose journal the caller must hold.
type Drafter struct {
	Repo *git.Repo
	// Config names the agent.
	Config *config.Config
	// Prompts are the user's templates, which replace the built-in ones by name.
	Prompts  plan.Files
	Observer Observer
}

// Write drafts a valid plan, writes it to the brief's path, and returns it. After
// an error that file is as it was.
func (d Drafter) Write(ctx context.Context, b Brief) (*plan.Plan, error) {
	before, err := workspace.Folder(d.Repo.Root).File(b.Path)
	if err != nil {
		return nil, err
	}
	p, err := d.draft(ctx, b)
	if err != nil {
		return nil, err
	}
	if err := d.save(ctx, b, p, before); err != nil {
		return nil, errors.Join(err, d.rescue(p.Files[b.Path]))
	}
	return p, nil
}

func (d Drafter) draft(ctx context.Context, b Brief) (*plan.Plan, error) {
	templates, err := flow.ParsePrompts(flow.Prompts(prompts), d.Prompts)
	if err != nil {
		return nil, err
	}
	scratch, err := d.openScratch(ctx, b)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err := scratch.close(context.WithoutCancel(ctx)); err != nil {
			d.Observer.Warn(fmt.Sprintf("the scratch copy could not be removed (%v); 'ralph clean' tries again", err))
		}
	}()
	var answer []byte
	var faults []string
	for range rounds {
		text, err := render(templates, prompt{Brief: b, File: file, Faults: faults, Again: answer != nil})
		if err != nil {
			return nil, err
		}
		if answer, err = scratch.ask(ctx, text, answer); err != nil {
			return nil, err
		}
		var p *plan.Plan
		if p, faults = d.judge(ctx, b, answer); len(faults) == 0 {
			return p, nil
		}
		d.Observer.Refused(faults)
	}
	gaveUp := fmt.Errorf(
		"no valid answer in %d tries, so %s is not changed; try other words, or another --agent or --model", rounds,
		b.Path,
	)
	if answer == nil {
		return nil, gaveUp
	}
	return nil, errors.Join(gaveUp, d.rescue(answer))
}

// prompt is what a template sees.
type prompt struct {
	Brief
	// File is where the answer goes.
	File string
	// Faults are those of the last answer. Again says that File holds it.
	Faults []string
	Again  bool
}

// Open returns the tasks of the existing plan that are still to do.
func (b Brief) Open() []plan.Task {
	if b.Existing == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(b.Existing.Tasks), func(t plan.Task) bool { return t.Status != plan.Open })
}

func render(templates *template.Template, p prompt) (string, error) {
	name := "plan.md"
	if p.Existing != nil {
		name = "plan-deps.md"
	}
	var text strings.Builder
	if err := templates.ExecuteTemplate(&text, name, p); err != nil {
		return "", fmt.Errorf("write the prompt: %w", err)
	}
	return strings.TrimSpace(text.String()) + "\n", nil
}
