package project

import (
	"cmp"
	"slices"
)

// handAgent is the manual loop's usual agent, whatever the flow's.
const handAgent = "claude"

// Staffed returns the choices with their agents settled. With the error that keeps a
// run from starting, it returns them as far as they could be.
func (c Choices) Staffed() (Choices, error) {
	c.Config, c.Notes = new(*c.Config), slices.Clip(c.Notes)
	if c.Remote {
		return c.staffedRemotely()
	}
	c.Installed = InstalledAgents(c.Config, string(c.Root))
	chosen, err := ChooseAgent(c.Config, c.Flow.Profile().Agent, c.Installed)
	if err != nil {
		return c, err
	}
	ofTasks, err := c.TaskAgents()
	if err != nil {
		return c, err
	}
	vetted, err := VetAgents(c.Config, string(c.Root), ofTasks...)
	c.Notes = slices.Concat(c.Notes, chosen, vetted)
	return c, err
}

// staffedRemotely is Staffed for agents that need not be installed, or even known, here.
func (c Choices) staffedRemotely() (Choices, error) {
	if c.Config.Agent == "" {
		usual := c.Flow.Profile().Agent
		chosen, _ := ChooseAgent(c.Config, usual, []string{usual}) // fails only without any
		c.Notes = append(c.Notes, chosen...)
	}
	ofTasks, _ := c.TaskAgents() // a worker may know one that is unknown here
	for _, name := range namedAgents(c.Config, ofTasks...) {
		if slices.Contains(c.Installed, name) {
			continue
		}
		c.Installed = append(slices.Clip(c.Installed), name)
		a, err := OpenAgent(c.Config, name)
		if err != nil {
			if limits := c.Config.Limits; limits.BudgetUSD > 0 || limits.BudgetTokens > 0 {
				c.Notes = append(c.Notes, "Warning: "+name+" is not configured here; "+
					"what it uses counts against the budget only if it reports that.")
			}
			continue
		}
		warnings, err := vetBudget(c.Config, name, a)
		if err != nil {
			return c, err
		}
		c.Notes = append(c.Notes, warnings...)
	}
	return c, nil
}

// ForRun is Staffed for a plan that may be finished. That needs no agent, but a
// mistyped name is still a mistake.
func (c Choices) ForRun() (Choices, error) {
	c, err := c.Staffed()
	if named, _ := c.Plan.Task(c.Only); err == nil || c.Plan.Unfinished() || named.Due(c.Only) || c.FinalReview {
		return c, err
	}
	return c, c.vetNames()
}

// ForRehearsal is Staffed for a dry run, which only warns of an agent that cannot start.
func (c Choices) ForRehearsal() (Choices, error) {
	c, err := c.Staffed()
	if err == nil {
		return c, nil
	}
	c.Config.Agent = cmp.Or(c.Config.Agent, c.Flow.Profile().Agent)
	if unknown := c.vetNames(); unknown != nil && !c.Remote {
		return c, unknown
	}
	c.Notes = append(c.Notes, "Warning: a real run would not start: "+err.Error())
	return c, nil
}

// ForHand is Staffed for a call of the manual loop, which takes one task at a time and
// has no cap. An agent has to be installed only if Ralph performs the step.
func (c Choices) ForHand(performs bool) (Choices, error) {
	c.Config = new(*c.Config)
	c.Config.Jobs, c.Config.KeepGoing, c.Config.MaxIterations = 1, false, new(int)
	if c.Config.Agent == "" && slices.Contains(c.Installed, handAgent) {
		c.Config.Agent = handAgent
	}
	c, err := c.Staffed()
	c.Config.Agent = cmp.Or(c.Config.Agent, handAgent)
	if performs {
		return c, err
	}
	return c, c.vetNames()
}
