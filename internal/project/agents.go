package project

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
)

// OpenAgent returns a built-in or configured agent.
func OpenAgent(c *config.Config, name string) (*agent.Agent, error) {
	return agent.New(name, c.Agents[name])
}

// InstalledAgents returns the agents that can be started, the user's own first.
func InstalledAgents(c *config.Config, root string) []string {
	own := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Agents)), func(name string) bool {
		a, err := OpenAgent(c, name)
		return err != nil || !a.Own()
	})
	builtin := slices.DeleteFunc(agent.Names(), func(name string) bool { return slices.Contains(own, name) })
	return slices.DeleteFunc(append(own, builtin...), func(name string) bool {
		a, err := OpenAgent(c, name)
		return err != nil || a.Installed(root) != nil
	})
}

// namedAgents returns, once each, the agents that a run may call: those of the
// settings, and those of its tasks.
func namedAgents(c *config.Config, ofTasks ...string) (names []string) {
	for _, choice := range c.Choices(ofTasks...) {
		if !slices.Contains(names, choice.Agent) {
			names = append(names, choice.Agent)
		}
	}
	return names
}

// TaskAgents returns the agents that the tasks of the run name for themselves.
// The error is of the first that is unknown here.
func (c Choices) TaskAgents() (names []string, unknown error) {
	named := slices.DeleteFunc(slices.Clone(c.Plan.Tasks), func(t plan.Task) bool {
		turn := flow.Turn{Plan: c.Plan, Task: t}
		return turn.TaskAgent() == "" || !t.Due(c.Only) || !c.Flow.Selects(turn)
	})
	if len(named) == 0 {
		return nil, nil
	}
	state, err := c.history()
	if err != nil {
		return nil, err
	}
	history := state.Plan(state.Instance(journal.Listing(c.Plan, "")))
	known := flow.Settings{Installed: append(slices.Sorted(maps.Keys(c.Config.Agents)), agent.Names()...)}
	for _, t := range named {
		if history.Task(t.Key).Skipped {
			continue
		}
		name := flow.Turn{Settings: known, Plan: c.Plan, Task: t}.TaskAgent()
		if _, err := OpenAgent(c.Config, name); err != nil && unknown == nil {
			unknown = fmt.Errorf("%s: %w", t.File, err)
		}
		names = append(names, name)
	}
	return names, unknown
}

// vetNames makes sure that every agent the run may call is known, whether or
// not it is installed.
func (c Choices) vetNames() error {
	for _, name := range namedAgents(c.Config) {
		if _, err := OpenAgent(c.Config, name); err != nil {
			return err
		}
	}
	_, err := c.TaskAgents()
	return err
}

// ChooseAgent settles the first agent if the user has named none, and returns
// the lines that say so.
func ChooseAgent(c *config.Config, usual string, installed []string) (notes []string, err error) {
	switch {
	case c.Agent != "":
		return nil, nil
	case slices.Contains(installed, usual):
		c.Agent = usual
		return []string{"Using " + usual + ", this flow's usual agent; --agent names another."}, nil
	case len(installed) > 0:
		c.Agent = installed[0]
		return []string{"Using " + c.Agent + ", since " + usual + " is not installed; --agent names another."}, nil
	default:
		return nil, fmt.Errorf(
			"no coding agent is installed; install one of %s, or describe your own under [agents.NAME] in %s",
			strings.Join(agent.Names(), ", "), config.FileName)
	}
}

// VetAgents makes sure that every agent the run may call can be started and
// can be held to its budget. It returns what the user should know about them.
func VetAgents(c *config.Config, root string, ofTasks ...string) (notes []string, err error) {
	for _, name := range namedAgents(c, ofTasks...) {
		a, err := OpenAgent(c, name)
		if err != nil {
			return nil, err
		}
		if err := a.Installed(root); err != nil {
			return nil, err
		}
		warnings, err := vetBudget(c, name, a, ofTasks...)
		if err != nil {
			return nil, err
		}
		notes = slices.Concat(notes, warnings, vetEffort(c, a, ofTasks), a.Notices(os.Environ()))
	}
	return notes, nil
}

// ErrUnpriced is the fault of an agent that a budget in dollars cannot hold.
var ErrUnpriced = errors.New("reports no cost, so a budget in dollars cannot be kept")

// vetBudget makes sure that an agent can be held to the budget.
func vetBudget(c *config.Config, name string, a *agent.Agent, ofTasks ...string) (notes []string, err error) {
	unpriced := func(choice config.Choice) bool { return choice.Agent == name && !a.ReportsCost(a.Model(choice.Model)) }
	if c.Limits.BudgetUSD > 0 && c.Limits.BudgetTokens == 0 && slices.ContainsFunc(c.Choices(ofTasks...), unpriced) {
		cure := "add a token cap with --budget-tokens, or limit the run with --until or --max-iterations"
		if a.ReportsTokens() {
			cure += fmt.Sprintf(", or set prices.%s under [agents.%s] in %s", agent.DefaultPrice, name, config.FileName)
		}
		return nil, fmt.Errorf("%s %w; %s", name, ErrUnpriced, cure)
	}
	if c.Limits.BudgetTokens > 0 && !a.ReportsTokens() {
		notes = append(notes, "Warning: "+name+" reports no tokens, so what it uses does not count against the budget.")
	}
	return notes, nil
}

// vetEffort tells of an effort that cannot reach its agent.
func vetEffort(c *config.Config, a *agent.Agent, ofTasks []string) []string {
	asks := func(choice config.Choice) bool { return choice.Agent == a.Name() && choice.Effort != "" }
	if a.TakesEffort() || !slices.ContainsFunc(c.Choices(ofTasks...), asks) {
		return nil
	}
	return []string{a.Name() + " has no setting for effort, and runs at its own."}
}
