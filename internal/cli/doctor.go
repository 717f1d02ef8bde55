package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/command/doctor"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/proc/sandbox"
	"ralph/internal/project"
	"ralph/internal/secret"
	"ralph/internal/view"
)

func doctorCommand() *cobra.Command {
	flags := newRunFlags()
	var trial bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Look for anything that would stop a run",
		Long: `Look at git, your identity, hooks and signing, the settings, the plan, the checks,
each agent's version and login, and the browser, and give each problem its cure.

It spends no tokens, runs no check and changes nothing. It exits 1 if something
would stop a run.

With --run, each agent and model that the settings name then does one tiny step
in a temporary repository. That proves the login, and spends a few tokens.`,
		Example: `  ralph doctor
  ralph doctor --agent codex --plan tasks/prd.json
  ralph doctor --run --agent claude --model haiku`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return writeFindings(cmd.OutOrStdout(), examine(cmd.Context(), flags, trial))
		},
	}
	flags.cmd = cmd
	for _, name := range []string{"plan", "flow", "agent", "model", "fallback", "reviewer", "check", "no-browser"} {
		cmd.Flags().AddFlag(flags.core.Lookup(name))
	}
	cmd.Flags().BoolVar(&trial, "run", false, "have each agent do one tiny step, which spends tokens")
	cmd.Flags().SetNormalizeFunc(otherNames)
	return cmd
}

// examine sets up a run as far as it can without changing anything, and goes on
// past every failure that it can.
func examine(ctx context.Context, flags *runFlags, trial bool) (findings []doctor.Finding) {
	stop := func(topic string, err error) { findings = append(findings, doctor.Failure(doctor.Stop, topic, err)) }
	p, err := findRepository(ctx)
	if err == nil {
		findings = doctor.Git(ctx, p.repo)
	} else {
		stop("git", err)
		if !errors.Is(err, git.ErrNoRepository) {
			return findings
		}
	}
	ask, err := flags.ask(p, nil)
	if err != nil {
		stop("settings", err)
		return findings
	}
	choices, usual := project.Choices{Ask: ask}, flags.flows[0].Profile().Agent
	var ofTasks []string
	if choices.Plan, err = p.openPlan(ask.PlanPath, ask.DonePath); err != nil {
		stop("plan", err)
	} else if findings = append(findings, doctor.Plan(choices.Plan)...); choices.Plan.Refusal() == nil {
		if whole, err := ask.Choose(choices.Plan, flags.flows); err != nil {
			stop("flow", err)
		} else {
			choices, usual = whole, whole.Flow.Profile().Agent
			if ofTasks, err = choices.TaskAgents(); err != nil {
				stop("agent", err)
				ofTasks = nil
			}
		}
	}
	c := choices.Config
	choices.Installed = project.InstalledAgents(c, p.root)
	_, _ = project.ChooseAgent(c, usual, choices.Installed) // Agents says more about there being none
	findings = slices.Concat(findings,
		doctor.Checks(p.root, c, project.Checks(p.root, *c, choices.Plan)),
		doctor.Agents(ctx, p.root, c, ofTasks, choices.Installed),
		doctor.Browser(c, choices.Plan, flags.noBrowser),
		doctor.Sandbox(c))
	if count(findings, doctor.Stop) == 0 {
		findings = append(findings, p.examineStart(ctx, choices, ofTasks)...)
	}
	if trial {
		findings = append(findings, p.tryAgents(ctx, choices, ofTasks)...)
	}
	return findings
}

// tryAgents gives a step to each installed agent that a run may call, confined as it would be there.
func (p site) tryAgents(ctx context.Context, choices project.Choices, ofTasks []string) []doctor.Finding {
	c := choices.Config
	trial := doctor.Trial{Root: p.root, Config: c, Mask: secret.New(project.Environ(c))}
	if on, _, _ := project.Sandbox(c); on { // another finding reports one that cannot be had
		trial.Sandbox = sandbox.New(sandbox.Options{Closed: []string{p.root}, Extra: c.Workspace.Writable, Root: p.root})
	}
	missing := func(choice config.Choice) bool { return !slices.Contains(choices.Installed, choice.Agent) }
	return trial.Run(ctx, slices.DeleteFunc(c.Choices(ofTasks...), missing))
}

// examineStart rehearses a run whose parts are all in order.
func (p site) examineStart(ctx context.Context, choices project.Choices, ofTasks []string) (findings []doctor.Finding) {
	var j *journal.Journal
	_, err := project.VetAgents(choices.Config, p.root, ofTasks...)
	if err == nil {
		j, err = journal.Scratch(p.dir())
	}
	if err == nil {
		_, err = rehearsal(ctx, choices, j)
	}
	if err != nil {
		return []doctor.Finding{doctor.Failure(doctor.Stop, "run", err)}
	}
	j.View(func(state *journal.State) {
		run := state.LastRun()
		findings = append(
			findings, doctor.Finding{Topic: "run", Text: fmt.Sprintf("%s flow, on %s, %s", run.Flow, run.Branch, run.Where)},
		)
		for _, note := range run.Notes {
			findings = append(findings, doctor.Finding{Level: doctor.Aside, Topic: "note", Text: note})
		}
	})
	return findings
}

func count(findings []doctor.Finding, level doctor.Level) (n int) {
	for _, f := range findings {
		if f.Level == level {
			n++
		}
	}
	return n
}

func writeFindings(w io.Writer, findings []doctor.Finding) error {
	const column = 10
	paint, margin := view.Palette(colored(w)), "\n"+strings.Repeat(" ", 2+column)
	marks := map[doctor.Level]string{
		doctor.Fine: paint.Good("✓"), doctor.Aside: paint.Dim("·"), doctor.Warning: paint.Warn("!"),
		doctor.Stop: paint.Bad("✗"),
	}
	var out strings.Builder
	for _, f := range findings {
		out.WriteString(
			marks[f.Level] + " " + view.Pad(f.Topic, column) + strings.ReplaceAll(view.Clean(f.Text), "\n", margin),
		)
		for cure := range strings.Lines(view.Clean(f.Cure)) {
			out.WriteString(margin + paint.Accent("→ "+strings.TrimSpace(cure)))
		}
		out.WriteString("\n")
	}
	var exit error
	if stops := count(findings, doctor.Stop); stops > 0 {
		exit = &exitError{code: exitWorkLeft}
		fmt.Fprintf(&out, "\n%s would stop a run.\n", view.Count(stops, "problem"))
	} else {
		out.WriteString("\nNothing found that would stop a run.\n")
	}
	if err := writeWrapped(w, out.String()); err != nil {
		return err
	}
	return exit
}
