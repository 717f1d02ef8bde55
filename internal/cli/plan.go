package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"ralph/internal/command/draft"
	"ralph/internal/config"
	"ralph/internal/project"
	"ralph/internal/view"
)

type planFlags struct {
	plan, agent, model string
	deps               bool
}

func planCommand() *cobra.Command {
	var flags planFlags
	cmd := &cobra.Command{
		Use:   "plan [GOAL | FILE]",
		Short: "Have an agent draft a plan",
		Long: `Have an agent read the repository and draft a prd.json of small stories, with
criteria and dependencies, from a sentence or a file of notes ("-" is stdin).
Ralph validates the draft, sends errors back, and shows the order of work.

The agent works in a scratch copy of your files, so only the plan changes.
An unfinished plan is never overwritten.`,
		Example: `  ralph plan "let people export their notes as CSV"
  ralph plan NOTES.md --agent codex
  ralph plan --deps`,
		RunE: func(cmd *cobra.Command, args []string) error { return draftPlan(cmd, flags, args) },
	}
	set := cmd.Flags()
	set.BoolVar(&flags.deps, "deps", false, "add dependencies to the existing plan, so that -j can help")
	set.StringVar(&flags.plan, "plan", "", "the plan's JSON file (default: the one in use, else prd.json)")
	set.StringVar(&flags.agent, "agent", "", "the agent that drafts (default: configured, else the first installed)")
	set.StringVar(&flags.model, "model", "", "its model, or a tier: opus, sonnet, haiku")
	set.SetNormalizeFunc(otherNames)
	return cmd
}

// drafting is a hold, with what 'ralph plan' is asked for.
type drafting struct {
	*hold
	project.Ask
}

func draftPlan(cmd *cobra.Command, flags planFlags, args []string) error {
	ctx := cmd.Context()
	h, err := takeHold(ctx)
	if err != nil {
		return err
	}
	defer h.close()
	c, err := config.Load(h.root)
	if err != nil {
		return err
	}
	s := drafting{hold: h, Ask: h.ask(cmd, &c)}
	s.PlanPath = cmp.Or(s.relative(flags.plan), c.Plan)
	var brief draft.Brief
	if flags.deps {
		brief, err = s.depsBrief(args)
	} else {
		brief, err = s.goalBrief(cmd.InOrStdin(), args)
	}
	if err != nil {
		return err
	}
	out := &draftView{w: cmd.OutOrStdout(), Palette: view.Palette(colored(cmd.OutOrStdout()))}
	d, err := s.drafter(ctx, flags, out)
	if err != nil {
		return err
	}
	ctx, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	drafted, err := d.Write(ctx, brief)
	if err != nil && ctx.Err() != nil {
		return &exitError{code: exitInterrupted}
	}
	if err != nil {
		return &exitError{exitWorkLeft, err}
	}
	out.saved(drafted, s.ask(cmd, &c).Commands(drafted)) // it may be the usual plan now
	return nil
}

// drafter settles the agent, and takes the checkout's journal.
func (s drafting) drafter(ctx context.Context, flags planFlags, out *draftView) (d draft.Drafter, err error) {
	c := s.Config
	c.Agent = cmp.Or(append([]string{flags.agent, c.Agent}, project.InstalledAgents(c, s.root)...)...)
	// Drafting is the only step, so its choice becomes the settings'.
	choice := c.Choose(config.Wish{Step: "plan", Agent: flags.agent})
	c.Agent, c.Model, c.Effort = choice.Agent, cmp.Or(flags.model, choice.Model), choice.Effort
	c.Reviewer, c.Steps, c.LastAttempt = "", nil, config.Choice{}
	if _, err := project.ChooseAgent(c, "", nil); err != nil {
		return d, err
	}
	notes, err := project.VetAgents(c, s.root)
	if err != nil {
		return d, err
	}
	d = draft.Drafter{Repo: s.repo, Config: c, Observer: out}
	if d.Prompts, err = project.Prompts(s.root, c); err != nil {
		return d, err
	}
	for _, note := range notes {
		out.line(out.Dim("·"), view.Line(note))
	}
	return d, s.begin(ctx)
}
