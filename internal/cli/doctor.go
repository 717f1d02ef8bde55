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
	"ralph/internal/engine"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/view"
)

func doctorCommand() *cobra.Command {
	flags := newRunFlags()
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Look for anything that would stop a run",
		Long: `Look at git, your identity, hooks and signing, the settings, the plan, the checks,
each agent's version and login, and the browser, and give each problem its cure.

It spends no tokens, runs no check and changes nothing. It exits 1 if something
would stop a run.`,
		Example: `  ralph doctor
  ralph doctor --agent codex --plan tasks/prd.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return writeFindings(cmd.OutOrStdout(), examine(cmd.Context(), flags))
		},
	}
	for _, name := range []string{"plan", "flow", "agent", "fallback", "reviewer", "check", "no-browser"} {
		cmd.Flags().AddFlag(flags.core.Lookup(name))
	}
	cmd.Flags().SetNormalizeFunc(otherNames)
	return cmd
}

// examine sets up a run as far as it can without changing anything, and goes on
// past every failure that it can.
func examine(ctx context.Context, flags *runFlags) (findings []doctor.Finding) {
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
	s := newSession(p)
	if s.Request, err = flags.request(p, nil); err != nil {
		stop("settings", err)
		return findings
	}
	usual := flags.flows[0].Profile().Agent
	var ofTasks []string
	if s.Plan, err = s.openPlan(s.PlanPath, s.DonePath); err != nil {
		stop("plan", err)
	} else if findings = append(findings, doctor.Plan(s.Plan)...); runnable(s.Plan) == nil {
		if err := s.load(flags, nil); err != nil {
			stop("flow", err)
		} else {
			usual = s.Flow.Profile().Agent
			if ofTasks, err = s.taskAgents(); err != nil {
				stop("agent", err)
				ofTasks = nil
			}
		}
	}
	c := s.Config
	s.Installed = installedAgents(c, s.root)
	_, _ = chooseAgent(c, usual, s.Installed) // Agents says more about there being none
	findings = slices.Concat(findings,
		doctor.Checks(s.root, c, engine.Checks(s.root, *c, s.Plan)),
		doctor.Agents(ctx, s.root, c, ofTasks, s.Installed),
		doctor.Browser(c, s.Plan, flags.noBrowser),
		doctor.Sandbox(c))
	if count(findings, doctor.Stop) == 0 {
		findings = append(findings, s.examineStart(ctx, ofTasks)...)
	}
	return findings
}

// examineStart rehearses a run whose parts are all in order.
func (s *session) examineStart(ctx context.Context, ofTasks []string) (findings []doctor.Finding) {
	_, err := vetAgents(s.Config, s.root, ofTasks...)
	if err == nil {
		s.Journal, err = journal.Scratch(s.dir())
	}
	if err == nil {
		_, err = engine.New(s.Options).Rehearse(ctx)
	}
	if err != nil {
		return []doctor.Finding{doctor.Failure(doctor.Stop, "run", err)}
	}
	s.Journal.View(func(state *journal.State) {
		run := state.LastRun()
		findings = append(findings, doctor.Finding{Topic: "run", Text: fmt.Sprintf("%s flow, on %s, %s", run.Flow, run.Branch, run.Where)})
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
	marks := map[doctor.Level]string{doctor.Fine: paint.Good("✓"), doctor.Aside: paint.Dim("·"), doctor.Warning: paint.Warn("!"), doctor.Stop: paint.Bad("✗")}
	var out strings.Builder
	for _, f := range findings {
		out.WriteString(marks[f.Level] + " " + view.Pad(f.Topic, column) + strings.ReplaceAll(view.Clean(f.Text), "\n", margin))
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
	if _, err := io.WriteString(w, out.String()); err != nil {
		return err
	}
	return exit
}
