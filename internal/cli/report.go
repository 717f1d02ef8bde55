package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"ralph/internal/view/report"
)

func reportCommand() *cobra.Command {
	var planPath, htmlPath string
	var markdown bool
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Say what needs you, what to look at, what landed and what it cost",
		Long: `Report on the plan over all its runs: what needs you, what to look at closely,
what landed and on what evidence, and where time and money went.`,
		Example: `  ralph report
  ralph report --html report.html`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := readPast(cmd, planPath)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			switch {
			case htmlPath != "":
				if err := s.report().SaveHTML(htmlPath); err != nil {
					return err
				}
				_, err = fmt.Fprintln(out, "Wrote", htmlPath)
				return err
			case markdown:
				return s.report().Markdown(out)
			default:
				return report.Build(s.Standing, time.Now()).Text(out, terminalOf(out))
			}
		},
	}
	addPlanFlag(cmd, &planPath)
	cmd.Flags().BoolVar(&markdown, "markdown", false, "print Markdown")
	cmd.Flags().StringVar(&htmlPath, "html", "", "write a self-contained page to `FILE`; only a report is overwritten")
	cmd.MarkFlagsMutuallyExclusive("markdown", "html")
	return cmd
}

// report returns the report as it is sent to others.
func (s standing) report() report.Report {
	s.Commands = s.Commands.Portable()
	return report.Build(s.Standing, time.Now())
}
