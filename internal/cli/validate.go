package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/config"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
	"ralph/internal/suggest"
	"ralph/internal/view"
)

func validateCommand() *cobra.Command {
	var planPath string
	cmd := &cobra.Command{
		Use:   "validate [PLAN]",
		Short: "Check the plan, and show the order of work",
		Long: "Check the plan: every error and warning with its file and line, then the order of\n" +
			"work and what could run side by side. It exits 1 if there is an error.",
		Example: `  ralph validate
  ralph validate tasks/prd.json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				planPath = args[0]
			}
			p, err := findProject(cmd.Context())
			if err != nil {
				return err
			}
			c, err := config.Load(p.root)
			if err != nil {
				return err
			}
			read, err := p.openPlan(cmp.Or(p.relative(planPath), c.Plan), "")
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, planfile.ErrNone) {
				return err
			}
			if err != nil {
				return &exitError{exitWorkLeft, err} // what validate is there to find
			}
			return validate(cmd.OutOrStdout(), read, p.ask(cmd, &c).Commands(read))
		},
	}
	cmd.Flags().StringVar(&planPath, "plan", "", "the plan's file or folder (default: found in the usual places)")
	return cmd
}

func validate(w io.Writer, p *plan.Plan, c suggest.Commands) error {
	var out strings.Builder
	counts := map[plan.Severity]int{}
	for _, problem := range p.Validate() {
		counts[problem.Severity]++
		fmt.Fprintln(&out, problem)
	}
	fmt.Fprintf(&out, "%s: %s, %s, %s\n", view.Line(p.Path), view.Count(len(p.Tasks), "task"),
		view.Count(counts[plan.Error], "error"), view.Count(counts[plan.Warning], "warning"))
	writeOrder(&out, p, c)
	writeSetAside(&out, p, c)
	if err := writeWrapped(w, out.String()); err != nil {
		return err
	}
	if counts[plan.Error] > 0 {
		return &exitError{code: exitWorkLeft}
	}
	return nil
}

// writeOrder lists the open tasks, numbered by the round in which they can start.
func writeOrder(w io.Writer, p *plan.Plan, c suggest.Commands) {
	waves, widest := p.Waves(), 0
	if len(waves) == 0 {
		return
	}
	fmt.Fprintln(w, "\nOrder of work:")
	for i, wave := range waves {
		widest = max(widest, len(wave))
		number := fmt.Sprintf("%d.", i+1)
		for _, t := range wave {
			fmt.Fprintf(w, "%5s %s  %s\n", number, view.Line(t.ID), view.Clip(view.Line(t.Title), 100))
			number = "+"
		}
	}
	switch {
	case widest > 1:
		fmt.Fprintf(w, "\nTasks joined by + can run side by side: %s\n",
			c.RunWith(fmt.Sprintf("-j %d", min(widest, 8))))
	case !p.Declared && len(waves) > 1:
		fmt.Fprintf(w, "\nThe plan declares no dependencies, so tasks run in this order. "+
			"'%s' adds them, so that -j can help.\n", c.Plan("plan --deps"))
	}
}

func writeSetAside(w io.Writer, p *plan.Plan, c suggest.Commands) {
	for i, t := range p.SetAside() {
		if i == 0 {
			fmt.Fprintf(w, "\nSet aside; '%s' does one:\n", c.RunTask("ID"))
		}
		fmt.Fprintf(w, "%5s %s  %s\n", "", view.Line(t.ID), view.Clip(view.Line(t.Title), 100))
	}
}
