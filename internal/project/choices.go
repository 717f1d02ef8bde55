package project

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/file/textfile"
	"ralph/internal/flow"
	"ralph/internal/flow/loop"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/suggest"
	"ralph/internal/workspace"
)

// Ask is what a command line asks for.
type Ask struct {
	flow.Request
	// Repo is nil outside a repository, where a run can only be examined.
	Repo *git.Repo
	// Root is the user's checkout.
	Root workspace.Folder
	// At is where the user is.
	At suggest.Place
	// Task is the id of the one task to do, as typed, if there is such a limit.
	Task string
	// Branch is the branch for a plan that names none: the one asked for, now or in an
	// earlier run.
	Branch string
	// AgentGiven says that a flag named the agent.
	AgentGiven bool
	NoBrowser  bool
	// FinalReview has the whole branch reviewed once the tasks are done.
	FinalReview bool
	// Remote says that the steps go to other machines.
	Remote     bool
	Invocation journal.Invocation
	// Held are the flags that hold for the next call of the manual loop.
	Held []string
}

// Choices are what an Ask comes to for one plan. Config names the attempts and the
// iteration cap and, once they are Staffed, the agent.
type Choices struct {
	Ask
	Plan *plan.Plan
	Flow *flow.Driver
	// Only is the key of the Task.
	Only string
	// Notes are lines for the run's header.
	Notes []string
}

// Choose returns the choices for a plan that is fit to be run, in the flow that is asked
// for or that suits it, and with what that flow's own files hold.
func (a Ask) Choose(p *plan.Plan, flows Flows) (Choices, error) {
	if err := p.Refusal(); err != nil {
		return Choices{}, a.Commands(p).Explain(err)
	}
	only, known := p.Lookup(a.Task)
	if a.Task != "" && !known {
		return Choices{}, a.Commands(p).Explain(p.NoTask(a.Task))
	}
	f, err := flows.Choose(a.Config.Flow, p)
	if err != nil {
		return Choices{}, err
	}
	c, err := a.In(f, p)
	if err != nil {
		return Choices{}, err
	}
	if a.Task != "" {
		c.Only = only.Key
	}
	files, err := a.Root.Read(c.Flow.Paths(p).Reads)
	if err != nil {
		return Choices{}, fmt.Errorf("read the flow's files: %w", err)
	}
	c.Installed = InstalledAgents(c.Config, string(a.Root))
	if err := c.Flow.Recall(&c.Request, p, files); err != nil {
		return Choices{}, a.Commands(p).Explain(err)
	}
	return c, nil
}

// In returns the choices for a plan in a given flow, with that flow's defaults.
func (a Ask) In(f flow.Flow, p *plan.Plan) (Choices, error) {
	c, profile := new(*a.Config), f.Profile()
	c.Attempts = cmp.Or(c.Attempts, profile.Attempts)
	c.MaxIterations = cmp.Or(c.MaxIterations, &profile.MaxIterations)
	if !c.Limits.StepSet {
		c.Limits.Step = cmp.Or(profile.StepLimit, c.Limits.Step)
	}
	overrides, err := Prompts(string(a.Root), c)
	if err != nil {
		return Choices{}, err
	}
	a.Config = c
	driver, err := flow.NewDriver(f, overrides)
	return Choices{Ask: a, Plan: p, Flow: driver}, err
}

// Loop returns the choices for giving the prompt at a path from the root again and again.
func (a Ask) Loop(path string) (Choices, error) {
	p, err := OpenPrompt(string(a.Root), path)
	if err != nil {
		return Choices{}, err
	}
	a.Config = new(*a.Config)
	a.Config.Jobs = 1
	return a.In(loop.Flow{}, p)
}

// Commands returns those to suggest about a plan that no run has opened.
func (a Ask) Commands(p *plan.Plan) suggest.Commands {
	state, err := a.history()
	if err != nil { // whatever is suggested will report it
		state = &journal.State{}
	}
	return suggest.For(state, state.Preview(journal.Listing(p, "")), a.At)
}

func (a Ask) history() (*journal.State, error) {
	if a.Repo == nil {
		return &journal.State{}, nil
	}
	return journal.Read(journal.In(a.Repo.GitDir))
}

// Prompts returns the user's templates.
func Prompts(root string, c *config.Config) (plan.Files, error) {
	return workspace.Folder(root).Read([]string{path.Join(plan.Literal(c.Prompts), "*.{md,MD}")})
}

// maxPrompt bounds a loop's prompt, far above what any model can take.
const maxPrompt = 4 << 20

// OpenPrompt reads the prompt at a path from the root, as a plan.
func OpenPrompt(root, path string) (*plan.Plan, error) {
	data, err := workspace.Folder(root).File(path)
	switch text := textfile.Text(data); {
	case err != nil:
		return nil, fmt.Errorf("read the prompt: %w", err)
	case data == nil:
		return nil, fmt.Errorf("read the prompt: there is no file %s; write in it what the agent is to do", path)
	case len(data) > maxPrompt:
		return nil, fmt.Errorf("read the prompt: %s is larger than 4 MB; "+
			"keep the instructions in it, and name the other files there", path)
	case strings.TrimSpace(text) == "":
		return nil, fmt.Errorf("read the prompt: %s is empty; write in it what the agent is to do", path)
	default:
		return loop.Plan(path, text), nil
	}
}

// StillHeld returns those flags of the plan's last call by hand that are not given now.
func (c Choices) StillHeld(state *journal.State, given func(flag string) bool) (held []string) {
	id := state.Instance(journal.Listing(c.Plan, ""))
	for _, run := range state.Runs {
		if run.Plan == id && run.ByHand {
			held = run.Held
		}
	}
	return slices.DeleteFunc(slices.Clone(held), func(arg string) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		return given(name)
	})
}
