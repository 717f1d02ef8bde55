package doctor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"ralph/internal/agent"
	"ralph/internal/config"
)

// Agents looks at the agents that a run would call, its tasks' own among them,
// and at the others that are installed, whose faults stop nothing.
func Agents(ctx context.Context, root string, c *config.Config, ofTasks, installed []string) []Finding {
	var names []string
	roles := map[string]string{}
	add := func(role string, more ...string) {
		for _, name := range more {
			if name != "" && !slices.Contains(names, name) {
				names, roles[name] = append(names, name), role
			}
		}
	}
	add("agent", c.Agent)
	add("reviewer", c.Reviewer)
	add("agent", ofTasks...)
	add("agent", c.LastAttempt.Agent)
	for _, step := range slices.Sorted(maps.Keys(c.Steps)) {
		add("agent", c.Steps[step].Agent)
	}
	add("fallback", c.Fallback...)
	add("", installed...)
	if len(names) == 0 {
		return []Finding{noAgent(ctx, root)}
	}
	each := make([][]Finding, len(names))
	var probes sync.WaitGroup
	for i, name := range names {
		probes.Go(func() { each[i] = probe(ctx, root, name, roles[name], c.Agents[name]) })
	}
	probes.Wait()
	return slices.Concat(each...)
}

// noAgent says how to install the agents that come first.
func noAgent(ctx context.Context, root string) Finding {
	const offered = 3
	var cures []string
	for _, name := range agent.Names()[:offered] {
		for _, f := range probe(ctx, root, name, "agent", agent.Spec{}) {
			cures = append(cures, name+": "+f.Cure)
		}
	}
	cures = append(cures, "or install another of "+strings.Join(agent.Names()[offered:], ", "),
		"or describe your own under [agents.NAME] in "+config.FileName)
	return Finding{Stop, "agent", "no coding agent is installed", strings.Join(cures, "\n")}
}

// probe looks at one agent. Its role is empty if the run has no use for it.
func probe(ctx context.Context, root, name, role string, spec agent.Spec) []Finding {
	topic := cmp.Or(role, "unused")
	a, err := agent.New(name, spec)
	if err != nil {
		return []Finding{Failure(Stop, topic, err)}
	}
	health := a.Probe(ctx, root)
	label := strings.TrimSpace(name + " " + health.Version)
	var findings []Finding
	for _, problem := range health.Problems {
		f := Finding{Stop, topic, label + ": " + problem.What, problem.Cure}
		switch {
		case role == "":
			f.Level = Aside
		case problem.Advice || role == "fallback" && a.Installed(root) == nil:
			f.Level = Warning
		}
		findings = append(findings, f)
	}
	if len(findings) > 0 {
		return findings
	}
	f := fine(topic, label+", "+cmp.Or(health.Login, "installed (its login is not checked)"))
	if role == "" {
		f.Level = Aside
	}
	return []Finding{f}
}
