package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/config"
	"ralph/internal/engine"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/proc"
	"ralph/internal/project"
	"ralph/internal/step"
	"ralph/internal/view"
)

// rehearse shows the header of a run, its tasks and the commands of the first, and
// with --verbose the first prompt. The session's journal must be a scratch one.
func (s *session) rehearse(cmd *cobra.Command, flags outputFlags) error {
	flags.plain = true
	openOutput(cmd, flags, s, nil)
	r, err := rehearsal(cmd.Context(), s.Choices, s.Journal)
	if err != nil || flags.json {
		return err
	}
	s.writeRehearsal(cmd.OutOrStdout(), r, flags.verbose)
	return nil
}

func (s *session) writeRehearsal(w io.Writer, r engine.Rehearsal, prompts bool) {
	fmt.Fprintf(w, "\nDry run: nothing is changed. %s to do:\n", view.Count(len(r.Tasks), "task"))
	for _, t := range r.Tasks {
		fmt.Fprintf(w, "  %s  %s\n", view.Line(t.ID), view.Line(t.Title))
	}
	for _, t := range r.Waiting {
		fmt.Fprintf(w, "\n%s needs you first, and may hold up the others; 'ralph status' says why.\n", view.Line(t.ID))
	}
	if len(r.Steps) == 0 {
		return
	}
	fmt.Fprintf(w, "\nFirst step: %s\n", s.describeCall(r.Steps[0]))
	for _, call := range r.Steps[1:] {
		fmt.Fprintf(w, "Then: %s\n", s.describeCall(call))
	}
	switch prompt := r.Steps[0].Prompt; {
	case prompt == "":
	case prompts:
		fmt.Fprintf(w, "\n%s", view.Clean(prompt))
	default:
		fmt.Fprintln(w, "Add --verbose to read the first prompt.")
	}
}

// describeCall names a step, and the commands that would perform it.
func (s *session) describeCall(call flow.Call) string {
	var commands []string
	if call.Kind == step.Check {
		for _, c := range call.Checks {
			commands = append(commands, c.Command())
		}
	} else if a, err := project.OpenAgent(s.Config, call.Agent); err == nil {
		choice := s.Config.ChooseFor(call.Agent, config.Wish{Step: call.Name, Model: call.Model})
		commands = append(commands, proc.Quote(a.CommandLine(a.Model(choice.Model), choice.Effort)))
	}
	if len(commands) == 0 {
		return view.Line(call.Label())
	}
	return view.Line(call.Label() + ", by " + strings.Join(commands, "; "))
}

// rehearsal returns what a run would begin with. The journal must be a scratch one.
func rehearsal(ctx context.Context, c project.Choices, j *journal.Journal) (engine.Rehearsal, error) {
	p, err := project.Resolve(ctx, c)
	if err != nil {
		return engine.Rehearsal{}, err
	}
	return engine.Rehearse(ctx, p, j, c.Remote)
}
