package cli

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

// openAgent returns a built-in or configured agent.
func openAgent(c *config.Config, name string) (*agent.Agent, error) {
	return agent.New(name, c.Agents[name])
}

// installedAgents returns the agents that can be started, the user's own first.
func installedAgents(c *config.Config, root string) []string {
	own := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Agents)), func(name string) bool {
		a, err := openAgent(c, name)
		return err != nil || !a.Own()
	})
	builtin := slices.DeleteFunc(agent.Names(), func(name string) bool { return slices.Contains(own, name) })
	return slices.DeleteFunc(append(own, builtin...), func(name string) bool {
		a, err := openAgent(c, name)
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

// taskAgents returns the agents that the tasks of the run name for themselves.
// The error is of the first that is unknown here.
func (s *session) taskAgents() (names []string, unknown error) {
	named := slices.DeleteFunc(slices.Clone(s.Plan.Tasks), func(t plan.Task) bool {
		turn := flow.Turn{Plan: s.Plan, Task: t}
		return turn.TaskAgent() == "" || !t.Due(s.Only) || !s.Flow.Selects(turn)
	})
	if len(named) == 0 {
		return nil, nil
	}
	state, err := journal.Read(s.dir())
	if err != nil {
		return nil, err
	}
	history := state.Plan(state.Instance(journal.Listing(s.Plan, "")))
	known := flow.Settings{Installed: append(slices.Sorted(maps.Keys(s.Config.Agents)), agent.Names()...)}
	for _, t := range named {
		if history.Task(t.Key).Skipped {
			continue
		}
		name := flow.Turn{Settings: known, Plan: s.Plan, Task: t}.TaskAgent()
		if _, err := openAgent(s.Config, name); err != nil && unknown == nil {
			unknown = fmt.Errorf("%s: %w", t.File, err)
		}
		names = append(names, name)
	}
	return names, unknown
}

// vetNames makes sure that every agent the run may call is known, whether or
// not it is installed.
func (s *session) vetNames() error {
	for _, name := range namedAgents(s.Config) {
		if _, err := openAgent(s.Config, name); err != nil {
			return err
		}
	}
	_, err := s.taskAgents()
	return err
}

// chooseAgent settles the first agent if the user has named none, and returns
// the lines that say so.
func chooseAgent(c *config.Config, usual string, installed []string) (notes []string, err error) {
	switch {
	case c.Agent != "":
		return nil, nil
	case slices.Contains(installed, usual):
		c.Agent = usual
		return []string{"Using " + usual + ", this flow's usual agent; --agent names another."}, nil
	case len(installed) > 0:
		c.Agent = installed[0]
		return []string{fmt.Sprintf("Using %s, since %s is not installed; --agent names another.", c.Agent, usual)}, nil
	default:
		return nil, fmt.Errorf("no coding agent is installed; install one of %s, or describe your own under [agents.NAME] in %s", strings.Join(agent.Names(), ", "), config.FileName)
	}
}

// vetAgents makes sure that every agent the run may call can be started and
// can be held to its budget. It returns what the user should know about them.
func vetAgents(c *config.Config, root string, ofTasks ...string) (notes []string, err error) {
	for _, name := range namedAgents(c, ofTasks...) {
		a, err := openAgent(c, name)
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

var errUnpriced = errors.New("reports no cost, so a budget in dollars cannot be kept")

// vetBudget makes sure that an agent can be held to the budget.
func vetBudget(c *config.Config, name string, a *agent.Agent, ofTasks ...string) (notes []string, err error) {
	unpriced := func(choice config.Choice) bool { return choice.Agent == name && !a.ReportsCost(a.Model(choice.Model)) }
	if c.Limits.BudgetUSD > 0 && c.Limits.BudgetTokens == 0 && slices.ContainsFunc(c.Choices(ofTasks...), unpriced) {
		cure := "add a token cap with --budget-tokens, or limit the run with --until or --max-iterations"
		if a.ReportsTokens() {
			cure += fmt.Sprintf(", or set prices.%s under [agents.%s] in %s", agent.DefaultPrice, name, config.FileName)
		}
		return nil, fmt.Errorf("%s %w; %s", name, errUnpriced, cure)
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

// staff settles the agents.
func (s *session) staff() error {
	if s.remote != nil {
		return s.staffRemote()
	}
	s.Installed = installedAgents(s.Config, s.root)
	chosen, err := chooseAgent(s.Config, s.Flow.Profile().Agent, s.Installed)
	if err != nil {
		return err
	}
	ofTasks, err := s.taskAgents()
	if err != nil {
		return err
	}
	vetted, err := vetAgents(s.Config, s.root, ofTasks...)
	s.Notes = append(append(s.Notes, chosen...), vetted...)
	return err
}
