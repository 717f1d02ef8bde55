package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"ralph/internal/agent"
)

// stepNames are the values of RALPH_STEP, which [steps.NAME] may name.
var stepNames = []string{
	"plan", "design", "implement", "review", "fix", "cleanup", "sync", "pm", "developer", "qa", "resolve",
	"branch_review", "confirm",
}

// A Choice is who does a step. An empty field leaves that open.
type Choice struct {
	Agent, Model string
	Effort       agent.Effort
}

// A Wish is an agent step as its flow asks for it.
type Wish struct {
	// Step is the step's name, and Agent and Model are what the flow or the task names, if anything.
	Step, Agent, Model string
	// LastAttempt is set for a step that writes the code of a task's last attempt.
	LastAttempt bool
}

// Choose returns who does a step.
//
// The agent is the first that is named by [last_attempt], the wish, [steps.NAME]
// and the run. A table's model is for the table's own agent, or else for the
// agent that the step would have without the table, so that no agent is given
// another's model.
func (c *Config) Choose(w Wish) Choice {
	name := c.usualAgent(w)
	if w.LastAttempt {
		name = cmp.Or(c.LastAttempt.Agent, name)
	}
	return c.ChooseFor(name, w)
}

// ChooseFor is Choose for a given agent, such as a fallback that stands in.
func (c *Config) ChooseFor(name string, w Wish) Choice {
	choice := Choice{Agent: name, Model: w.Model}
	apply := func(table Choice, implied string) {
		if cmp.Or(table.Agent, implied) == name {
			choice.Model = cmp.Or(table.Model, choice.Model)
		}
		choice.Effort = cmp.Or(table.Effort, choice.Effort)
	}
	apply(Choice{Model: c.Model, Effort: c.Effort}, c.Agent)
	apply(c.Steps[w.Step], c.impliedAgent(w.Step))
	if w.LastAttempt {
		apply(c.LastAttempt, cmp.Or(c.Steps[w.Step].Agent, c.Agent))
	}
	return choice
}

func (c *Config) usualAgent(w Wish) string { return cmp.Or(w.Agent, c.Steps[w.Step].Agent, c.Agent) }

// impliedAgent returns the agent of a step whose table names none.
func (c *Config) impliedAgent(step string) string {
	if step == "review" || step == "branch_review" || step == "confirm" {
		return cmp.Or(c.Reviewer, c.Agent)
	}
	return c.Agent
}

// Choices returns, once each, every choice that the settings can lead to, with
// the given agents of tasks. A model that a flow or a task names is not known here.
func (c *Config) Choices(ofTasks ...string) (choices []Choice) {
	wishes := []Wish{{}, {Step: "review", Agent: c.Reviewer}}
	for _, step := range slices.Sorted(maps.Keys(c.Steps)) {
		if step != "review" {
			wishes = append(wishes, Wish{Step: step})
		}
	}
	for _, step := range []string{"implement", "fix", "developer"} {
		wishes = append(wishes, Wish{Step: step, LastAttempt: true})
	}
	add := func(choice Choice) {
		if choice.Agent != "" && !slices.Contains(choices, choice) {
			choices = append(choices, choice)
		}
	}
	for _, w := range wishes {
		add(c.Choose(w))
	}
	for _, name := range slices.Concat(c.Fallback, ofTasks) {
		for _, w := range wishes {
			add(c.ChooseFor(name, w))
		}
	}
	return choices
}

var choiceKeys = table[Choice]{
	field("agent", func(c *Choice) *string { return &c.Agent }, text).
		doc("`agent`", "The agent for the step whose `RALPH_STEP` is NAME. "+
			"`reviewer` and a task's own agent come first."),
	field("model", func(c *Choice) *string { return &c.Model }, text).
		doc("`model`", "Its model."),
	field("effort", func(c *Choice) *agent.Effort { return &c.Effort }, effort, knownEffort).
		doc("`effort`", "Its effort."),
}

func effort(v value) (agent.Effort, error) {
	s, err := text(v)
	return agent.Effort(strings.ToLower(s)), err
}

func knownEffort(e agent.Effort) error {
	if e == "" {
		return nil
	}
	var levels []string
	for _, level := range agent.Efforts() {
		levels = append(levels, string(level))
	}
	return oneOf(levels...)(string(e))
}

// readSteps lays each [steps.NAME] over what an earlier file said of NAME.
func readSteps(c *Config, v value) error {
	if c.Steps == nil {
		c.Steps = map[string]Choice{}
	}
	return v.each("tables written [steps.NAME]", func(name string, entry value) error {
		name = strings.ToLower(name)
		if err := oneOf(stepNames...)(name); err != nil {
			return entry.errorf("%w", err)
		}
		choice := c.Steps[name]
		if other, named := entry.entry("agent").data.(string); named && other != choice.Agent {
			choice.Model = "" // it was another agent's
		}
		err := choiceKeys.read(&choice, entry)
		c.Steps[name] = choice
		return err
	})
}
