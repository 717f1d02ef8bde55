package config

import (
	"fmt"
	"strings"
	"time"

	"ralph/internal/agent"
	"ralph/internal/check"
)

// configKeys is the one list of settings. Reading, defaults, validation and
// the reference all come from it.
var configKeys = table[Config]{
	field("plan", func(c *Config) *string { return &c.Plan }, text).
		doc("found in the usual places", "The plan: a file or a folder of tasks."),
	field("flow", func(c *Config) *string { return &c.Flow }, text).
		doc("chosen by the plan's shape", "The flow to run."),
	field("agent", func(c *Config) *string { return &c.Agent }, text).
		doc("the flow's, if installed", "A built-in agent, or one defined under `[agents.NAME]`."),
	field("model", func(c *Config) *string { return &c.Model }, text).
		doc("the agent's", "The model of the first agent; fallbacks keep their own."),
	field("effort", func(c *Config) *agent.Effort { return &c.Effort }, effort, knownEffort).
		doc("the agent's", "How hard models think: `low`, `medium`, `high`, `xhigh` or `max`."),
	field("fallback", func(c *Config) *[]string { return &c.Fallback }, listOf(text), noneBlank).
		doc("none", "Agents to use, in order, while the agent is limited or down."),
	field("checks", func(c *Config) *[]check.Check { return &c.Checks }, listOf(oneCheck), runnable).
		doc("the plan's, else detected", "What must pass before a task lands: commands, or tables with the keys below. `[]` runs none."),
	field("protect", func(c *Config) *[]string { return &c.Protect }, listOf(text), noneBlank, patterns).
		doc("none", "Patterns of paths that an attempt may not touch. `ralph.toml` is always protected."),
	field("jobs", func(c *Config) *int { return &c.Jobs }, integer[int], atLeast(1)).
		preset("1", "How many tasks run side by side."),
	field("attempts", func(c *Config) *int { return &c.Attempts }, integer[int], atLeast(0)).
		doc("the flow's", "Attempts at a task before it is blocked."),
	field("max_iterations", func(c *Config) **int { return &c.MaxIterations }, optional(integer[int]), ifSet(atLeast(0))).
		doc("the flow's", "Attempts in one run, over all tasks. `0` means no cap."),
	field("commit_subject", func(c *Config) *string { return &c.CommitSubject }, text, subject).
		doc("the flow's", "The subject of a task's commit; `{id}` and `{title}` are filled in."),
	field("commit_plan", func(c *Config) *bool { return &c.CommitPlan }, boolean).
		preset("true", "Commit the plan, the progress log and the flow's records with each task."),
	field("keep_going", func(c *Config) *bool { return &c.KeepGoing }, boolean).
		preset("false", "After a task is blocked, go on with those that do not depend on it."),
	field("independent", func(c *Config) *bool { return &c.Independent }, boolean).
		preset("false", "In a plan that declares no dependencies, do not treat order as one."),
	field("overlap", func(c *Config) *bool { return &c.Overlap }, boolean).
		preset("true", "With several jobs, let a task start from the work of those it depends on while they are checked and reviewed."),
	field("worktree", func(c *Config) *Switch { return &c.Worktree }, onOrOff).
		doc("`true`", "Work in worktrees. `false` works in the checkout, without a sandbox, where one job and no modified file allow."),
	field("review", func(c *Config) *bool { return &c.Review }, boolean).
		then(func(c *Config) { c.ReviewSet = true }).
		preset("true", "Have every task reviewed. `false` reviews only work with findings."),
	field("reviewer", func(c *Config) *string { return &c.Reviewer }, text).
		doc("the agent", "The agent that reviews."),
	field("sandbox", func(c *Config) *Switch { return &c.Sandbox }, onOrOff).
		doc("on where it can be enforced", "Confine what agents, checks and hooks may write. `true` refuses to start without it."),
	field("on_red", func(c *Config) *string { return &c.OnRed }, text, oneOf(StopOnRed, FixRed, IgnoreRed)).
		preset(`"stop"`, "When a check fails before any work: `stop`, `fix` it in the first task, or `ignore` the failures that it already has."),
	field("prompts", func(c *Config) *string { return &c.Prompts }, text).
		preset(`".ralph/prompts"`, "The folder of templates that replace the built-in prompts."),

	field("last_attempt.agent", func(c *Config) *string { return &c.LastAttempt.Agent }, text).
		doc("the step's", "The agent that writes the code of a task's last attempt."),
	field("last_attempt.model", func(c *Config) *string { return &c.LastAttempt.Model }, text).
		doc("the step's", "Its model."),
	field("last_attempt.effort", func(c *Config) *agent.Effort { return &c.LastAttempt.Effort }, effort, knownEffort).
		doc("the step's", "Its effort."),

	field("limits.step", func(c *Config) *time.Duration { return &c.Limits.Step }, duration, atLeast[time.Duration](0)).
		then(func(c *Config) { c.Limits.StepSet = true }).
		preset(`"60m"`, "The longest that one agent run or check may take."),
	field("limits.idle", func(c *Config) *time.Duration { return &c.Limits.Idle }, duration, atLeast[time.Duration](0)).
		then(func(c *Config) { c.Limits.IdleSet = true }).
		preset(`"10m"`, "The longest silence of an agent outside a tool call. It applies to text agents only when set."),
	field("limits.wait", func(c *Config) *time.Duration { return &c.Limits.Wait }, duration, atLeast[time.Duration](0)).
		preset(`"8h"`, "The longest usage limit to wait out. A longer one stops the run."),
	field(
		"limits.reset_margin", func(c *Config) *time.Duration { return &c.Limits.ResetMargin }, duration,
		atLeast[time.Duration](0),
	).
		preset(`"30s"`, "Added to a usage limit's reset time."),
	field(
		"limits.backoff", func(c *Config) *time.Duration { return &c.Limits.Backoff }, duration,
		atLeast[time.Duration](0),
	).
		preset(`"5s"`, "The first pause after a transient fault."),
	field("limits.budget_usd", func(c *Config) *float64 { return &c.Limits.BudgetUSD }, number, finite, atLeast(0.0)).
		doc("none", "Dollars for one run, tested before each agent step."),
	field(
		"limits.budget_tokens", func(c *Config) *int64 { return &c.Limits.BudgetTokens }, integer[int64],
		atLeast[int64](0),
	).
		doc("none", "Tokens for one run, tested before each agent step."),
	field("limits.until", func(c *Config) *string { return &c.Limits.Until }, text, timeOfDay).
		doc("none", "When to stop: `\"07:00\"`, or an RFC 3339 time in quotes."),
	field("limits.reserve", func(c *Config) *int { return &c.Limits.Reserve }, integer[int], percent).
		preset("0", "The percentage of a subscription's usage window to leave unspent."),

	field("workspace.copy", func(c *Config) *[]string { return &c.Workspace.Copy }, listOf(text), noneBlank, inside).
		doc("none", "Untracked files that a slot needs and Ralph does not bring by itself."),
	field("workspace.setup", func(c *Config) *string { return &c.Workspace.Setup }, text).
		doc("detected", "A shell command that installs dependencies in a slot. What it makes is never committed."),
	field("workspace.prepare", func(c *Config) *string { return &c.Workspace.Prepare }, text).
		doc("detected", "A shell command that builds what git ignores from tracked files. It runs for each new tree."),
	field("workspace.writable", func(c *Config) *[]string { return &c.Workspace.Writable }, listOf(text), noneBlank).
		doc("none", "More paths that may be written under `sandbox`."),

	field("browser.serve", func(c *Config) *string { return &c.Browser.Serve }, text).
		doc("none", "A shell command that starts the app for a browser check."),
	field("browser.url", func(c *Config) *string { return &c.Browser.URL }, text, webAddress).
		doc("none", "The page that a browser check loads."),
	field("browser.path", func(c *Config) *string { return &c.Browser.Path }, text).
		doc("found", "The Chrome or Chromium executable."),

	field("notify.webhook", func(c *Config) *string { return &c.Notify.Webhook }, text, webAddress).
		doc("none", "A URL that is sent news of the run."),
	field("notify.command", func(c *Config) *string { return &c.Notify.Command }, text).
		doc("none", "A shell command that is run with news of the run."),

	{name: "steps", read: readSteps, validate: func(*Config) error { return nil }},
	{name: "agents", read: readAgents, validate: func(*Config) error { return nil }},
}

var checkKeys = table[check.Check]{
	field("run", func(c *check.Check) *string { return &c.Run }, text).
		doc("required", "The shell command."),
	field("name", func(c *check.Check) *string { return &c.Name }, text).
		doc("the command", "What reports call the check."),
	field("dir", func(c *check.Check) *string { return &c.Dir }, text, folderInside).
		doc("the root", "The folder in which it runs."),
	field("paths", func(c *check.Check) *[]string { return &c.Paths }, listOf(text), noneBlank, patterns).
		doc("all", "Patterns from the root. The check is passed over for a task that changes no file they cover."),
	field("report", func(c *check.Check) *string { return &c.Report }, text, patternInside).
		doc("none", "A pattern, from `dir`, of the JUnit XML files that it writes."),
	field("serial", func(c *check.Check) *bool { return &c.Serial }, boolean).
		doc("`false`", "Never run this check for two tasks at once."),
	field("timeout", func(c *check.Check) *time.Duration { return &c.Timeout }, duration, atLeast[time.Duration](0)).
		doc("`limits.step`", "The longest that this check may take."),
}

var agentKeys = table[agent.Spec]{
	field("command", func(s *agent.Spec) *[]string { return &s.Command }, commandLine, program).
		doc("the built-in's", "The whole command line, as a list or one string. `{model}`, `{effort}`, `{mcp_config}` "+
			"and `{prompt_file}` are filled in; without the last, the prompt arrives on stdin."),
	field("format", func(s *agent.Spec) *string { return &s.Format }, text, oneOf(agent.Formats()...)).
		doc("the built-in's, else `\"text\"`", "How to read its output: `"+strings.Join(agent.Formats(), "`, `")+"`."),
	entries("env", func(s *agent.Spec) *map[string]string { return &s.Env }).
		doc("none", "Variables added to its environment."),
	entries("models", func(s *agent.Spec) *map[string]string { return &s.Models }).
		doc("none", "Its names for the tiers `opus`, `sonnet` and `haiku`."),
	{name: "prices", read: readPrices},
}

// defaults returns the preset values as a settings file.
func defaults() []byte {
	var file []byte
	for _, k := range configKeys {
		if k.literal != "" {
			file = fmt.Appendf(file, "%s = %s\n", k.name, k.literal)
		}
	}
	return file
}

// Reference returns a Markdown table of every key, its default and its meaning.
func Reference() string {
	return "| Key | Default | Meaning |\n|---|---|---|\n" +
		configKeys.rows("") + checkKeys.rows("checks[].") + choiceKeys.rows("steps.NAME.") +
		agentKeys.rows("agents.NAME.") + priceKeys.rows("agents.NAME.prices.MODEL.")
}
