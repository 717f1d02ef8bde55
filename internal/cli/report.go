package cli

import (
	"bytes"
	"fmt"
	"os"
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
			s, err := readPast(cmd.Context(), planPath)
			if err != nil {
				return err
			}
			r, out := s.report(), cmd.OutOrStdout()
			switch {
			case htmlPath != "":
				if err := writeHTML(r, htmlPath); err != nil {
					return err
				}
				_, err = fmt.Fprintln(out, "Wrote", htmlPath)
				return err
			case markdown:
				return r.Markdown(out)
			default:
				return r.Text(out, colored(out))
			}
		},
	}
	addPlanFlag(cmd, &planPath)
	cmd.Flags().BoolVar(&markdown, "markdown", false, "print Markdown")
	cmd.Flags().StringVar(&htmlPath, "html", "", "write one self-contained page to `FILE`")
	cmd.MarkFlagsMutuallyExclusive("markdown", "html")
	return cmd
}

func (s standing) report() report.Report { return report.Build(s.state, s.history.ID, time.Now()) }

func writeHTML(r report.Report, path string) error {
	var page bytes.Buffer
	if err := r.HTML(&page); err != nil {
		return err
	}
	if err := os.WriteFile(path, page.Bytes(), 0o644); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	return nil
}
