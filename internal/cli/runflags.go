package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ralph/internal/agent"
	"ralph/internal/check"
	"ralph/internal/config"
	"ralph/internal/flow"
	"ralph/internal/project"
)

// runFlags are the flags of run, and of the commands that work like it.
type runFlags struct {
	// cmd is the command that has the flags.
	cmd   *cobra.Command
	flows project.Flows
	// core holds the flags of every flow, and groups those of single ones.
	core   *pflag.FlagSet
	groups []*pflag.FlagSet
	// overlays copy the flags that were given into the configuration.
	overlays []func(*config.Config)
	// remote is nil unless an Extension has one.
	remote Remote

	plan, task        string
	branch            string
	detach            bool
	dryRun, noBrowser bool
	noCommit          bool
	finalReview       bool
	// byHand is set in the manual loop, and starts in the call that opens it.
	byHand, starts bool
	output         outputFlags
}

func newRunFlags() *runFlags {
	f := &runFlags{flows: allFlows(), core: pflag.NewFlagSet("run", pflag.ContinueOnError)}
	set := f.core
	set.SortFlags = false
	set.StringVar(&f.plan, "plan", "", "the plan's file or folder (default: found in the usual places)")
	set.StringVar(&f.branch, "branch", "", "the `name` of the branch for a plan that names none; it holds for later runs")
	setting(
		f, set.StringP, "flow", "",
		"the way of working: "+strings.Join(f.flows.Names(), ", ")+" (default: by the plan's shape)",
		func(c *config.Config, v string) { c.Flow = v },
	)
	setting(
		f, set.StringP, "agent", "",
		"the agent, also --tool: "+strings.Join(agent.Names(), ", ")+", or one of ralph.toml",
		func(c *config.Config, v string) { c.Agent = v },
	)
	setting(
		f, set.StringP, "model", "", "the first agent's model, or a tier: opus, sonnet, haiku",
		func(c *config.Config, v string) { c.Model = v },
	)
	setting(
		f, set.StringSliceP, "fallback", "", "agents to use while the first is limited or down",
		func(c *config.Config, v []string) { c.Fallback = v },
	)
	setting(
		f, set.StringArrayP, "check", "",
		"a `command` that must pass; repeat it for more (default: configured, else detected)", setChecks,
	)
	setting(
		f, set.StringP, "on-red", "", "what to do if a check is red at the start: stop, fix or ignore",
		func(c *config.Config, v string) { c.OnRed = v },
	)
	setting(
		f, set.BoolP, "review", "", "have every task reviewed before it lands (the default)",
		func(c *config.Config, v bool) { c.Review, c.ReviewSet = v, true },
	)
	setting(
		f, set.StringP, "reviewer", "", "the `agent` that reviews; implies --review",
		func(c *config.Config, v string) { c.Reviewer, c.Review = v, true },
	)
	setting(
		f, set.BoolP, "no-review", "", "review only work with findings; what no test proves lands as unproven",
		func(c *config.Config, v bool) { c.Review = !v },
	)
	set.BoolVar(&f.noBrowser, "no-browser", false, "land tasks that ask for a browser, marked as not seen in one")
	set.StringVar(&f.task, "task", "", "do only the task with this `id`")
	setting(f, set.IntP, "jobs", "j", "how many tasks run side by side", func(c *config.Config, v int) { c.Jobs = v })
	setting(
		f, set.BoolP, "independent", "", "let tasks pass each other in a plan that declares no dependencies",
		func(c *config.Config, v bool) { c.Independent = v },
	)
	setting(
		f, set.BoolP, "keep-going", "k", "go on with other tasks when one is blocked",
		func(c *config.Config, v bool) { c.KeepGoing = v },
	)
	setting(
		f, set.BoolP, "no-overlap", "", "start a task only once those it depends on have landed",
		func(c *config.Config, v bool) { c.Overlap = !v },
	)
	setting(
		f, set.BoolP, "worktree", "", "work in worktrees, and leave the checkout to you (the default)",
		func(c *config.Config, v bool) { c.Worktree = config.Turned(v) },
	)
	setting(
		f, set.BoolP, "in-place", "", "work in your checkout, without a sandbox",
		func(c *config.Config, v bool) { c.Worktree = config.Turned(!v) },
	)
	setting(
		f, set.BoolP, "sandbox", "", "refuse to start unless the sandbox can be enforced",
		func(c *config.Config, v bool) { c.Sandbox = config.Turned(v) },
	)
	setting(
		f, set.BoolP, "no-sandbox", "", "let agents, checks and hooks write wherever you can",
		func(c *config.Config, v bool) { c.Sandbox = config.Turned(!v) },
	)
	setting(
		f, set.IntP, "attempts", "", "attempts at a task before it is blocked (default: the flow's)",
		func(c *config.Config, v int) { c.Attempts = v },
	)
	setting(
		f, set.IntP, "max-iterations", "", "attempts in the whole run; 0 is no cap (default: the flow's)",
		func(c *config.Config, v int) { c.MaxIterations = &v },
	)
	setting(
		f, set.Float64P, "budget", "", "start no agent once the run has cost this many `dollars`; 0 is no limit",
		func(c *config.Config, v float64) { c.Limits.BudgetUSD = v },
	)
	setting(
		f, set.Int64P, "budget-tokens", "", "start no agent once the run has used this many tokens; 0 is no limit",
		func(c *config.Config, v int64) { c.Limits.BudgetTokens = v },
	)
	setting(
		f, set.StringP, "until", "", "start no agent after this `time`, such as 07:00",
		func(c *config.Config, v string) { c.Limits.Until = v },
	)
	setting(
		f, set.IntP, "reserve", "", "leave this `percent` of a subscription's window unused",
		func(c *config.Config, v int) { c.Limits.Reserve = v },
	)
	set.BoolVar(&f.noCommit, "no-commit", false, "leave finished tasks uncommitted in the checkout")
	set.BoolVar(&f.dryRun, "dry-run", false, "show what would be done, and change nothing")
	f.output.addTo(set)
	for name, fl := range f.flows.Configurers() {
		own := pflag.NewFlagSet(name, pflag.ContinueOnError)
		own.SortFlags = false
		fl.Flags(own)
		f.groups = append(f.groups, own)
	}
	return f
}

// setting declares a flag that, when given, overrules the configuration.
func setting[T any](
	f *runFlags, declare func(name, short string, value T, usage string) *T, name, short, usage string,
	apply func(*config.Config, T),
) {
	var unset T
	value := declare(name, short, unset, usage)
	f.overlays = append(f.overlays, func(c *config.Config) {
		if f.core.Changed(name) {
			apply(c, *value)
		}
	})
}

func setChecks(c *config.Config, commands []string) {
	c.Checks = []check.Check{}
	for _, run := range commands {
		c.Checks = append(c.Checks, check.Check{Run: run})
	}
}

// addTo gives a command the flags.
func (f *runFlags) addTo(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().AddFlagSet(f.core)
	for _, own := range f.groups {
		cmd.Flags().AddFlagSet(own)
	}
	cmd.Flags().SetNormalizeFunc(otherNames)
	cmd.MarkFlagsMutuallyExclusive("worktree", "in-place")
	cmd.MarkFlagsMutuallyExclusive("sandbox", "no-sandbox")
}

// otherNames accepts a flag under the name that an older tool gave it.
func otherNames(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	switch name {
	case "tool":
		name = "agent"
	case "debug-stream":
		name = "verbose"
	}
	return pflag.NormalizedName(name)
}

// given reports whether a flag is on the command line.
func (f *runFlags) given(name string) bool {
	return f.core.Changed(name) ||
		slices.ContainsFunc(f.groups, func(own *pflag.FlagSet) bool { return own.Changed(name) })
}

// ask returns what the flags ask for, over the configuration. Args may hold the
// iteration cap.
func (f *runFlags) ask(p site, args []string) (project.Ask, error) {
	c, err := config.Load(p.root)
	if err != nil {
		return project.Ask{}, err
	}
	for _, overlay := range f.overlays {
		overlay(&c)
	}
	if len(args) > 0 {
		limit, err := strconv.Atoi(args[0])
		if err != nil {
			return project.Ask{}, fmt.Errorf("%q is not a number of iterations; a plan is named with --plan", args[0])
		}
		c.MaxIterations = &limit
	}
	r := flow.Request{
		Config: &c, PlanPath: f.plan, Given: f.given, FromRoot: p.relative, NoCommit: f.noCommit, ByHand: f.byHand,
		Starts: f.starts,
	}
	for _, fl := range f.flows.Configurers() {
		if err := fl.Configure(&r); err != nil {
			return project.Ask{}, err
		}
	}
	r.PlanPath, r.DonePath = cmp.Or(p.relative(r.PlanPath), c.Plan), p.relative(r.DonePath)
	a := p.ask(f.cmd, &c)
	a.Request, a.Task, a.Branch = r, f.task, f.branch
	a.AgentGiven, a.NoBrowser, a.FinalReview = f.core.Changed("agent"), f.noBrowser, f.finalReview
	a.Remote, a.Invocation = f.remote != nil && f.remote.Wanted(), p.invocation(f.cmd)
	if f.byHand {
		a.Held = flagsToHold(f.cmd.Flags())
	}
	return a, c.Validate()
}
